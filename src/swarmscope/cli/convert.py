import sys
from pathlib import Path

import click

from swarmscope.cli.options import FILE, LOGS, with_settings
from swarmscope.cli.reading import Reading, progress_bar
from swarmscope.settings import Settings


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@with_settings(*LOGS)
def convert(files: tuple[Path, ...], settings: Settings) -> None:
    """Print the events in files or folders as the detectors will get them.

    Writes JSON Lines: redacted, and each call once. Reads the same files as `replay`, and needs no model.

    \b
      swarmscope convert transcript.jsonl > events.jsonl
    """
    reading = Reading(files, settings)
    with progress_bar() as progress:
        for event in reading.first_reports(progress):
            # With its reporter, a real repeat could be taken for a second report when this is read again.
            event = event.model_copy(update={"reporter": None}) if event.reporter else event
            sys.stdout.buffer.write(event.to_json() + b"\n")
    sys.stdout.buffer.flush()
    reading.finish()
