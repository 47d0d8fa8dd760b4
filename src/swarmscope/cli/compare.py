import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich import box
from rich.table import Table

from swarmscope.cli.options import FILE, LOGS, MODEL, with_settings
from swarmscope.cli.reading import Reading, progress_bar
from swarmscope.cli.terminal import console, plain
from swarmscope.detectors.health import HealthVerdict
from swarmscope.schemas.errors import SettingsError, SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings

if TYPE_CHECKING:
    from swarmscope.pipeline.monitor import Monitor

Measured = dict[str, list[dict[str, float]]]  # each swarm's runs

_WORSE = 3  # the exit status
_LEAST_RUNS = 5  # with fewer, no difference could be told from chance
_ALL = "(all)"


@click.command()
@click.argument("old", type=FILE)
@click.argument("new", type=FILE)
@click.option("--output", type=click.Choice(["json", "summary"]), help="[default: summary on a terminal, else json]")
@with_settings(*LOGS, *MODEL)
def compare(old: Path, new: Path, output: str | None, settings: Settings) -> None:
    """Tell whether the runs in NEW are worse than those in OLD, and exit 3 if so.

    Each is a file or a folder, as for `replay`. Swarms are compared by name. If the two share no name, all of OLD is
    compared with all of NEW.

    \b
      swarmscope compare runs/main runs/my-branch
    """
    from swarmscope.detectors.health.comparison import compare_runs
    from swarmscope.embeddings.backends import load_embedder
    from swarmscope.pipeline.monitor import Monitor

    if not settings.health.enabled:
        raise SettingsError("compare takes its measures from `health`, and health.enabled is false")
    embedder = load_embedder(settings)
    before, after = (_measure(path, Monitor(settings, embedder)) for path in (old, new))
    if before.keys().isdisjoint(after):
        before, after = ({_ALL: [run for runs in side.values() for run in runs]} for side in (before, after))
    counts = {name: [len(side.get(name, ())) for side in (before, after)] for name in sorted(before | after)}
    names = [name for name, runs in counts.items() if min(runs) >= _LEAST_RUNS]
    if not names:
        most = max(counts.values(), key=min)
        raise SwarmscopeError(
            f"too few runs: a swarm needs {_LEAST_RUNS} on each side, and has {most[0]} and {most[1]}"
        )
    swarms = []
    for name in names:
        found = compare_runs(before[name], after[name], settings.for_swarm(name).health, len(names))
        swarms.append({"swarm": name, "runs": counts[name]} | found._asdict())
    is_worse, left_out = any(swarm["worse_by"] for swarm in swarms), [name for name in counts if name not in names]
    if output == "json" or (output is None and not sys.stdout.isatty()):
        click.echo(json.dumps({"worse": is_worse, "swarms": swarms, "too_few_runs": left_out}))
    else:
        _show(swarms, left_out)
    if is_worse:
        click.get_current_context().exit(_WORSE)


def _measure(path: Path, monitor: "Monitor") -> Measured:
    reading, measured = Reading([path], monitor.settings), defaultdict[str, list[dict[str, float]]](list)
    outcomes: dict[tuple[str, str | None], bool] = {}
    runs: dict[tuple[str, str | None], dict[str, float]] = {}
    with progress_bar() as progress:
        for record in monitor.replay(_with_ends(reading.items(progress), outcomes)):
            if isinstance(record, HealthVerdict) and "success" not in record.values:
                runs[record.swarm, record.run] = values = dict(record.values)
                measured[record.swarm].append(values)
    reading.finish()
    for key in outcomes.keys() & runs.keys():
        runs[key]["success"] = float(outcomes[key])
    return measured


def _with_ends(
    items: Iterable[Event | Rejected], outcomes: dict[tuple[str, str | None], bool]
) -> Iterator[Event | Rejected]:
    """Runs that are open at the end of the recording expire. The outcomes are noted on the way."""
    latest: dict[tuple[str, str | None], Event] = {}
    for item in items:
        if isinstance(item, Event) and item.kind == "outcome":
            outcomes[item.swarm, item.run] = bool(item.success)
        elif isinstance(item, Event) and item.kind == "end":
            latest.pop((item.swarm, item.run), None)
        elif isinstance(item, Event) and item.run is not None:
            latest[item.swarm, item.run] = item
        yield item
    for (swarm, run), last in latest.items():
        yield Event(id="end of the recording", time=last.time, swarm=swarm, run=run, agent="clock", kind="end")


def _show(swarms: list[dict[str, Any]], left_out: list[str]) -> None:
    screen = console()
    for swarm in swarms:
        table = Table(plain(swarm["swarm"]), "OLD", "NEW", "", box=box.SIMPLE_HEAD)
        table.add_row("runs", *map(str, swarm["runs"]))
        for name in swarm["old"] | swarm["new"]:
            figures = (f"{side[name]:,.2f}" if name in side else "-" for side in (swarm["old"], swarm["new"]))
            table.add_row(name, *figures, "worse" * (name in swarm["worse_by"]))
        screen.print(table)
        screen.print(f"NEW is worse: {swarm['summary']}." if swarm["worse_by"] else "Nothing shows that NEW is worse.")
    if left_out:
        screen.print(plain(f"Too few runs on one side to compare: {', '.join(left_out)}"))
