"""What is measured of each run, which way is worse, and how it is told."""

from collections.abc import Mapping
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from swarmscope.engine.state import Array
from swarmscope.engine.tally import Work


class Measure(NamedTuple):
    name: str
    worse: int  # 1 if more is worse, -1 if less is, and 0 if it is only different
    words: str


# Rows are stored in this order, so a new measure goes at the end.
MEASURES = (
    Measure("success", -1, "{:.0%} of runs succeed"),
    Measure("failed_calls", 1, "{:.0%} of calls fail"),
    Measure("lasting_calls", -1, "{:.0%} of runs get a lasting call done"),
    Measure("gave_up", 1, "{:.0%} of runs give up"),
    Measure("ended_on_failure", 1, "{:.0%} of runs end on a failed call"),
    Measure("repeated_calls", 1, "{:.0%} of calls are repeats"),
    Measure("no_calls", 1, "{:.0%} of runs make no call"),
    Measure("handed_over", 1, "{:.0%} of runs are handed to a person"),
    Measure("incidents", 1, "a run has {:.2f} incidents"),
    Measure("r", -1, "R is {:.2f}"),
    Measure("steps", 0, "a run takes {:,.0f} steps"),
    Measure("tokens", 0, "a run uses {:,.0f} tokens"),
    Measure("cost", 0, "a run costs {:,.2f}"),
)
DIRECTIONS = np.array([measure.worse for measure in MEASURES])


def values_of(work: Work, incidents: int, r: float | None, has_ended: bool) -> dict[str, float]:
    values = {
        "failed_calls": work.failed / max(1, work.calls),
        "lasting_calls": work.lasting > 0,
        "repeated_calls": work.repeated / max(1, work.calls),
        "no_calls": not work.calls,
        "handed_over": work.handed_over,
        "incidents": incidents,
        "r": r,
        "steps": work.steps,
        "tokens": work.tokens or None,
        "cost": work.cost or None,
    }
    if has_ended:
        values |= {"gave_up": work.gave_up, "ended_on_failure": work.last_failed}
    return {name: round(float(value), 6) for name, value in values.items() if value is not None}


def as_row(values: Mapping[str, float]) -> Array:
    return np.array([values.get(measure.name, nan) for measure in MEASURES])


def named(row: Array) -> dict[str, float]:
    return {one.name: round(value, 6) for one, value in zip(MEASURES, row.tolist(), strict=True) if not isnan(value)}


def means(rows: Array) -> Array:
    """NaN for a measure that no run has."""
    known = ~np.isnan(rows)
    counts = known.sum(axis=0)
    found: Array = np.where(known, rows, 0).sum(axis=0) / np.where(counts, counts, nan)
    return found


def told(index: int, after: float, before: float) -> str:
    words = MEASURES[index].words
    figure = words[words.index("{") : words.index("}") + 1]
    return f"{words.format(after)}, against {figure.format(before)}"
