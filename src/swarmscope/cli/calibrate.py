import logging
from itertools import islice
from pathlib import Path

import click
from rich import box
from rich.table import Table

from swarmscope.cli.options import DETECTION, FILE, LOGS, with_settings
from swarmscope.cli.reading import Reading, progress_bar
from swarmscope.cli.summary import print_alert
from swarmscope.cli.terminal import console, plain
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.settings import Settings

_BATCH = 256
_SHOWN = 20  # the report has them all

log = logging.getLogger(__name__)


@click.command(context_settings={"show_default": True})
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@click.option("--budget", type=click.FloatRange(0, 1000), default=20, help="Runs in 1,000 that may alert falsely.")
@click.option("--labels", "labels_file", type=FILE, help="Reviewers' labels, as JSON Lines.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="calibration", help="The folder for the results."
)
@click.option("--max-events", type=click.IntRange(1), default=100_000, help="Use only this many; each takes memory.")
@click.option("--seed", type=int, default=0, help="Chooses where the faults go.")
@with_settings(*LOGS, *DETECTION)
def calibrate(
    files: tuple[Path, ...],
    budget: float,
    labels_file: Path | None,
    out: Path,
    max_events: int,
    seed: int,
    settings: Settings,
) -> None:
    """Backtest the detectors on your own recordings.

    Counts alerts per 1,000 runs at each sensitivity, and splices faults into a copy of the traffic to estimate recall
    and delay. Writes settings.toml, report.html and figures.json. Only incidents that --labels calls false count
    against the budget, and no others are silenced.
    """
    from swarmscope.calibration import tuning
    from swarmscope.calibration.backtest import Backtest
    from swarmscope.calibration.labels import read_labels
    from swarmscope.calibration.report import write_report
    from swarmscope.embeddings.backends import load_embedder
    from swarmscope.signals.preparation import Preparer

    labels = read_labels(labels_file, settings) if labels_file else []
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SwarmscopeError(f"cannot make the folder {out}: {error.strerror}") from error
    preparer, reading, observations = (
        Preparer(settings, load_embedder(settings)),
        Reading(files, settings, ends_sessions=True),
        [],
    )
    with progress_bar() as progress:
        events = islice((item for item in reading.items(progress) if isinstance(item, Event)), max_events)
        while batch := list(islice(events, _BATCH)):
            observations += preparer.prepare(batch)
        reading.finish()
        if len(observations) == max_events:
            log.warning("Only the first %d events are used; --max-events raises that", max_events)
        task = progress.add_task("Backtesting", total=tuning.TRIALS)
        backtest = Backtest(observations, labels, preparer, seed)
        if not backtest.episodes:
            raise SwarmscopeError("the recording has no messages or actions to calibrate on")
        if len(backtest.labels) < len(labels):
            log.warning("%d labels match no run or event of the recording", len(labels) - len(backtest.labels))
        result = tuning.calibrate(backtest, settings, len(observations), budget, lambda: progress.advance(task))
    write_report(result, settings, out)

    table = Table(
        "Detector",
        "Sensitivity",
        "Alerted in 1,000",
        "False in 1,000",
        "Would silence",
        "Caught",
        "Delay",
        box=box.SIMPLE_HEAD,
    )
    for row in result.rows:
        figures = row.figures
        table.add_row(
            row.detector,
            row.sensitivity + " *" * row.suggested,
            f"{1000 * (figures.alerted.value or 0):.0f}",
            figures.false_alarms.per_thousand(),
            ", ".join(f"{count} {label.removesuffix('_alarm')}" for label, count in row.silences.items()),
            f"{figures.recall.count}/{figures.recall.of}" if figures.recall.of else "-",
            f"{figures.median_delay:g}" if figures.median_delay else "-",
        )
    screen = console()
    screen.print(table)
    screen.print(f"* is suggested. {result.advice}")
    if result.silenced:
        screen.print(f"\nThe suggestion silences {len(result.silenced)} incidents, all labelled false:")
    for one in result.silenced[:_SHOWN]:
        print_alert(screen, one.alert.to_dict(), excerpts=0)
    for proposal in result.exceptions[:_SHOWN]:
        alert, counts = proposal.example, f"{proposal.labelled_false} labelled false, {proposal.unread} unread"
        where = f"{alert.detector}: {alert.cause} in {alert.swarm}"
        screen.print(
            plain(f"Proposed exception: {where} ({counts}), at /except?incident={alert.incident}"), soft_wrap=True
        )
    screen.print(plain(f"Wrote report.html, settings.toml and figures.json to {out}"), soft_wrap=True)
