import asyncio
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import click
from rich.progress import Progress

from swarmscope.cli.options import DETECTION, FILE, LOGS, address_flags, with_settings
from swarmscope.cli.reading import Reading, progress_bar
from swarmscope.cli.running import run_until_signal
from swarmscope.cli.summary import Summary, print_alert
from swarmscope.cli.terminal import console
from swarmscope.ingest.batches import Pause
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@click.option("--output", type=click.Choice(["json", "summary"]), help="[default: summary on a terminal, else json]")
@click.option("--dashboard", is_flag=True, help="Show the result in the dashboard, until Ctrl-C.")
@click.option("--activity", is_flag=True, help="Also write a record for each event, redacted and masked.")
@click.option("--fail-on", type=click.Choice(["warning", "critical"]), help="Exit 3 if an alert this severe fires.")
@with_settings(*LOGS, *DETECTION, *address_flags("dashboard", 8484))
def replay(
    files: tuple[Path, ...],
    output: str | None,
    dashboard: bool,
    activity: bool,
    fail_on: str | None,
    settings: Settings,
) -> None:
    """Run the detectors over recorded events, without a broker.

    FILE holds events, a transcript, a chat log or a trace, as JSON Lines, JSON or CSV. It may be compressed, or a
    folder, and - is standard input. When the output is piped, every record is written as a line of JSON.

    \b
      swarmscope replay events.jsonl
      swarmscope replay events.jsonl | jq 'select(.type == "alert")'
    """
    from swarmscope.pipeline.replay import Replay

    reading, summary, recording = Reading(files, settings, ends_sessions=True), Summary(), None
    has_failed = False
    as_json = output == "json" or (output is None and not sys.stdout.isatty())
    with nullcontext() if dashboard else Replay(settings, activity and as_json) as player, progress_bar() as progress:
        if is_live := reading.is_live:
            progress.stop()
        if player is None:
            from swarmscope.dashboard.service import Recording
            from swarmscope.pipeline.monitor import Monitor

            # In this process, because the dashboard's decisions go back to the engine.
            recording = Recording(monitor := Monitor(settings, activity=True))
            lines: Iterable[bytes] = (record.to_json() for record in monitor.replay(reading.items(progress)))
        else:
            lines = player.as_json(_then_wait(reading, progress))
        for line in lines:
            if fail_on and not has_failed and b'"firing"' in line:
                has_failed = _fails(json.loads(line), fail_on)
            if recording:
                recording.add(record := json.loads(line))
                if record["type"] == "activity" and not activity:
                    continue
            if as_json:
                sys.stdout.buffer.write(line + b"\n")
                if is_live:
                    sys.stdout.buffer.flush()
            else:
                summary.add(record := json.loads(line))
                if is_live and record["type"] == "alert":
                    print_alert(console(), record)
    if as_json:
        sys.stdout.buffer.flush()
    else:
        if not is_live:
            summary.print_incidents(console())
        summary.print_totals(console(), reading.events)
    reading.finish()

    async def show(stop: asyncio.Event) -> None:
        if recording:
            async with recording.dashboard(stop) as address:
                click.echo(f"The dashboard is at {address} until you press Ctrl-C.", err=True)
                await stop.wait()

    if recording:
        run_until_signal(show)
    if has_failed:
        click.get_current_context().exit(3)


def _fails(record: dict[str, object], least: str) -> bool:
    return record["type"] == "alert" and record["state"] == "firing" and record["severity"] in (least, "critical")


def _then_wait(reading: Reading, progress: Progress) -> Iterator[Event | Rejected | Pause]:
    """Reading runs some seconds ahead of the detectors, and the screen should not be empty meanwhile."""
    yield from reading.items_and_pauses(progress)
    progress.add_task("finishing", total=None)
