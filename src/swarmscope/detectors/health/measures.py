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

    @property
    def form(self) -> str:
        """Of its figure, such as `{:.0%}`."""
        return self.words[self.words.index("{") : self.words.index("}") + 1]

    prior: float = 0.5  # the chance that it is among those that a change makes worse


# Baselines store their rows in this order.
MEASURES = (
    Measure("success", -1, "{:.0%} of runs succeed"),
    Measure("failed_calls", 1, "{:.0%} of calls fail"),
    Measure("lasting_calls", -1, "{:.0%} of runs get a lasting call done"),
    Measure("gave_up", 1, "{:.0%} of runs give up"),
    Measure("ended_on_failure", 1, "{:.0%} of runs end on a failed call"),
    Measure("repeated_calls", 1, "{:.0%} of calls are repeats"),
    Measure("no_calls", 1, "{:.0%} of runs make no call"),
    Measure("handed_over", 1, "{:.0%} of runs are handed to a person", 0.2),
    Measure("incidents", 1, "a run has {:.2f} incidents", 0.1),
    Measure("r", -1, "R is {:.2f}", 0.05),
    Measure("steps", 0, "a run takes {:,.0f} steps"),
    Measure("tokens", 0, "a run uses {:,.0f} tokens"),
    Measure("cost", 0, "a run costs {:,.2f}"),
    Measure("expired", 0, "{:.0%} of runs expire without an end"),
)
NAMES = [measure.name for measure in MEASURES]
DIRECTIONS = np.array([measure.worse for measure in MEASURES])


def values_of(work: Work, incidents: int, r: float | None, expired: bool | None) -> dict[str, float]:
    """`expired` is None for a stretch of events, which has no end to judge."""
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
    if expired is not None:
        values |= {"gave_up": work.gave_up, "ended_on_failure": work.last_failed, "expired": expired}
    return {name: round(float(value), 6) for name, value in values.items() if value is not None}


def as_row(values: Mapping[str, float]) -> Array:
    return np.array([values.get(name, nan) for name in NAMES], dtype="<f4")


def named(row: Array) -> dict[str, float]:
    return {name: value for name, value in zip(NAMES, row.round(6).tolist(), strict=True) if not isnan(value)}


def means(rows: Array) -> Array:
    """NaN for a measure that no run has."""
    columns = rows.T.astype(float, order="C")  # sums along a row in memory are several times quicker
    known = ~np.isnan(columns)
    counts = np.add.reduce(known, axis=1, dtype=float)
    counts[counts == 0] = nan
    found: Array = np.add.reduce(np.where(known, columns, 0), axis=1) / counts
    return found


def told(index: int, after: float, before: float) -> str:
    measure = MEASURES[index]
    return f"{measure.words.format(after)}, against {measure.form.format(before)}"
