import json
from pathlib import Path

import click

from swarmscope.cli.options import BROKER, FILE, FORMAT, MODEL, with_settings
from swarmscope.cli.reaching import Live, with_live
from swarmscope.cli.reading import Reading, progress_bar
from swarmscope.cli.running import run_kafka_job
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.settings import Settings


@click.command()
@click.argument("files", metavar="[FILE...]", nargs=-1, type=FILE)
@click.option("--swarm", help="Only this swarm.")
@with_settings(*FORMAT, *BROKER, *MODEL)
@with_live
def history(files: tuple[Path, ...], swarm: str | None, settings: Settings, live: Live) -> None:
    """List past intent checkpoints, interrupt diagnostics and competence statistics.

    Prints a line of JSON for each swarm, from the workers' saved state, or from replaying FILE.
    """
    from swarmscope.pipeline.history import history as history_of
    from swarmscope.pipeline.monitor import Monitor

    if files:
        monitor, reading = Monitor(settings), Reading(files, settings)
        with progress_bar() as progress:
            for _ in monitor.replay(reading.items(progress)):
                pass
        reading.finish()
        histories = {name: monitor.history(name) for name in monitor.swarms()}
    else:
        histories = {name: history_of(state, settings) for name, state in run_kafka_job(live.states()).items()}
    if swarm is not None and swarm not in histories:
        raise SwarmscopeError(f"there is no swarm called {swarm!r}")
    for name in sorted(histories) if swarm is None else [swarm]:
        click.echo(json.dumps({"swarm": name} | histories[name]))
