"""One look at two recordings, by the measures that `health` takes of each run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from swarmscope.detectors.health import HealthSettings
from swarmscope.detectors.health.evidence import SHUFFLES, chance_of, changes, status_of, worsenings
from swarmscope.detectors.health.measures import NAMES, as_row, means, named, told

Runs = Sequence[Mapping[str, float]]

FALSE_ALARMS = 0.02  # of the comparisons in which nothing has changed, at most
_SUCCESS = NAMES.index("success")


class Comparison(NamedTuple):
    status: str
    worse_by: list[str]  # measures, the clearest first
    summary: str
    old: dict[str, float]
    new: dict[str, float]


def compare_runs(old: Runs, new: Runs, settings: HealthSettings, looks: int = 1) -> Comparison:
    """`looks` is the number of comparisons that share the false alarms."""
    before, after = (np.array([as_row(run) for run in runs]) for runs in (old, new))
    usual, now = means(before), means(after)
    # Outcomes are tested apart, among the runs that have one: to have more of them is no change.
    is_success = np.arange(len(NAMES)) == _SUCCESS
    tests = []
    for columns in (is_success, ~is_success):
        sides = [np.where(columns & ~np.isnan(usual + now), rows, np.nan) for rows in (before, after)]
        sides = [rows[~np.isnan(rows).all(axis=1)] for rows in sides]
        tests += [sides] if all(map(len, sides)) else []
    worse: dict[int, float] = {}
    for sides in tests:
        found = worsenings(changes(*sides), settings.investigate)
        if found and chance_of(*sides) <= max(FALSE_ALARMS / looks / len(tests), 1 / SHUFFLES):
            worse |= found
    status = status_of(worse, settings.misaligned) if worse else "aligned"
    summary = "; ".join(told(n, now[n], usual[n]) for n in worse)
    return Comparison(status, [NAMES[n] for n in worse], summary, named(usual), named(now))
