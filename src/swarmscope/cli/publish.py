from pathlib import Path

import click

from swarmscope.cli.options import BROKER, FILE, LOGS, TOPICS, with_settings
from swarmscope.cli.reaching import Live, with_live
from swarmscope.cli.reading import Reading, progress_bar
from swarmscope.cli.running import run_kafka_job
from swarmscope.settings import Settings


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@with_settings(*LOGS, *BROKER, *TOPICS)
@with_live
def publish(files: tuple[Path, ...], settings: Settings, live: Live) -> None:
    """Put the events in files or folders onto the bus.

    Reads the same files as `replay`, redacts them, creates the topic if need be, and returns when Kafka has taken
    everything. Records that cannot be used go to swarmscope.rejected.
    """
    reading = Reading(files, settings)
    with progress_bar() as progress:
        run_kafka_job(live.publish(reading.items(progress)))
    click.echo(f"Published {reading.events} events to {live.name}", err=True)
    reading.finish()
