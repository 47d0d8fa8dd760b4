"""Says what has changed, by how much, since when, and where."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from swarmscope.detectors.health.baseline import Baseline, Change, Run
from swarmscope.detectors.health.evidence import changes
from swarmscope.detectors.health.measures import DIRECTIONS, MEASURES, told
from swarmscope.engine.outputs import Finding
from swarmscope.engine.state import Array
from swarmscope.engine.step import Step
from swarmscope.schemas.times import EPOCH

_MEASURES_TOLD = 3
_RUNS_SHOWN = 3


def report(step: Step, baseline: Baseline, change: Change, agents: Sequence[str], whose: str) -> Finding:
    """`whose` is the agent that the baseline belongs to, if it is not the swarm's."""
    before, after = ([baseline.runs[n] for n in side] for side in (change.before, change.after))
    alarm, rows, release = change.alarm, baseline.rows, after[-1].release
    is_new = after[0].release and all(run.release != after[0].release for run in before)
    since = after[0].release if is_new else f"{EPOCH + timedelta(seconds=after[0].seconds):%Y-%m-%d %H:%M} UTC"
    parts = {MEASURES[n].name: told(n, alarm.after[n], alarm.before[n]) for n in alarm.measures[:_MEASURES_TOLD]}
    cause = next(iter(parts))
    if "failed_calls" in parts and (failing := _failing_tool(before, after)):
        parts["failed_calls"] = failing[1]
        cause = f"{cause} of {failing[0]}" if cause == "failed_calls" else cause
    summary = f"Since {since}, {f'in the work of {whose}, ' if whose else ''}{'; '.join(parts.values())}."
    if others := [n for n in changes(rows[change.before], rows[change.after]) if not DIRECTIONS[n]]:
        summary += f" Also, {'; '.join(told(n, alarm.after[n], alarm.before[n]) for n in others)}."
    return step.finding(
        summary,
        "critical" if alarm.status == "misaligned" else "warning",
        agents=list(agents),
        events=[],
        subject=release,
        cause=cause,
        across_runs=True,
        release=release or None,
        runs_before=_typical(before, rows[change.before], alarm.measures, -1),
        runs_after=_typical(after, rows[change.after], alarm.measures, 1),
    )


def _failing_tool(before: list[Run], after: list[Run]) -> tuple[str, str] | None:
    """The tool that explains most of the new failures, if one does."""
    (old_calls, old_failed), (calls, failed) = _totals(before), _totals(after)
    rate = {tool: old_failed[tool] / max(1, old_calls[tool]) for tool in calls}
    extra = {tool: max(0.0, failed[tool] - rate[tool] * calls[tool]) for tool in calls}
    tool = max(extra, key=extra.__getitem__, default="")
    if not tool or 2 * extra[tool] <= sum(extra.values()):
        return None
    return tool, f"{failed[tool] / calls[tool]:.0%} of {tool} calls fail, against {rate[tool]:.0%}"


def _totals(runs: list[Run]) -> tuple[Counter[str], Counter[str]]:
    calls, failed = Counter[str](), Counter[str]()
    for tool, counts in (item for run in runs for item in run.tools.items()):
        calls[tool], failed[tool] = calls[tool] + counts[0], failed[tool] + counts[1]
    return calls, failed


def _typical(runs: list[Run], rows: Array, measures: list[int], side: int) -> list[str]:
    """The latest of those that show the change, or that lack it."""
    badness = np.nan_to_num(rows[:, measures[0]] * DIRECTIONS[measures[0]])
    showing = (side * (badness - badness.mean()) >= -1e-6).tolist()
    return [run.name for run, shows in zip(runs, showing, strict=True) if shows and run.name][-_RUNS_SHOWN:]
