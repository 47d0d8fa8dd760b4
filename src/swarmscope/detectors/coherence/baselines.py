"""What R usually is, for a swarm or an agent."""

from collections.abc import Sequence
from statistics import median

from swarmscope.detectors.coherence import CoherenceSettings
from swarmscope.engine.state import Lifetime, State

Readings = dict[int, list[float]]  # by the size of the window, on which R depends strongly

_RUN_READINGS = 3
_FIRST_OF_A_FAULT = 3  # readings before an incident stops the learning
_PARTIAL_READINGS = 4  # times as many for a window that is not full, whose R is much noisier
_MIXED_READINGS = 2  # times as many where all sizes have to be taken together


class Baseline(State, tag="coherence.baseline"):
    """A swarm's or an agent's readings, across runs."""

    lifetime = Lifetime.LEARNED

    readings: Readings = {}
    latest_r: float | None = None
    latest_baseline: float | None = None
    stands_alone: bool = False  # after a reset, the other agents say nothing about this one
    dropped: dict[str, list[tuple[int, float]]] = {}  # each open run's readings below the baseline, with their sizes


class AllAgents(State, tag="coherence.agents"):
    """The readings of all of a swarm's agents, for one that is new or speaks seldom."""

    lifetime = Lifetime.LEARNED

    readings: Readings = {}


def baseline_of(
    size: int, in_run: list[float], sources: Sequence[Readings], settings: CoherenceSettings
) -> float | None:
    """From the first source that has enough readings."""
    needed = settings.min_readings * (1 if size >= settings.window else _PARTIAL_READINGS)
    for readings in sources:
        if len(readings.get(size, ())) >= min(needed, settings.baseline_readings):
            return _level(readings[size], in_run)
        # Failing that, all sizes together. They may be few, and a fault's first readings must not set their level.
        if len(mixed := [r for some in readings.values() for r in some]) >= settings.min_readings * _MIXED_READINGS:
            return _level(mixed, in_run, passed_over=_FIRST_OF_A_FAULT)
    return None


def _level(usual: list[float], in_run: list[float], passed_over: int = 0) -> float:
    """R differs widely between healthy runs. So a drop must be one from this run's level too, or from a low one."""
    if len(in_run) >= _RUN_READINGS:
        return min(median(in_run), median(usual))
    return sorted(usual)[max(len(usual) // 20, min(passed_over, len(usual) // 4))]
