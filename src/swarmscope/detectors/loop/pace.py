"""Repeats that their timing shows to be meant."""

from collections.abc import Sequence
from itertools import pairwise

from swarmscope.detectors.loop.repetition import typical_gap
from swarmscope.engine.calls import Call

_GROWTH = 1.8  # from the first pause to the longest
_GROWTH_WHEN_BUSY = 1.3
_JITTER = 0.6
_POLITE_SECONDS = 10  # between tries of a service that says it is busy
_SMALL_ROUND = 3


def allowance(tries: Sequence[Call], slow_seconds: float) -> int:
    """How many times the usual number of tries a failing call may have."""
    times = [call.seconds for call in tries]
    gaps = [after - before for before, after in pairwise(times)]
    if len(gaps) >= 2 and gaps[0] > 0:
        is_busy = tries[-2].cause == "busy"
        growth = _GROWTH_WHEN_BUSY if is_busy else _GROWTH
        grows = max(gaps[1:]) >= growth * gaps[0] and all(b >= _JITTER * a for a, b in pairwise(gaps))
        if grows or (is_busy and typical_gap(times) >= _POLITE_SECONDS):
            return 3
    return 2 if typical_gap(times) >= slow_seconds else 1


def is_scheduled(calls: Sequence[Call], slow_seconds: float, has_task: bool) -> bool:
    """Slow throughout, or in rounds with a rest after each, as a watch is kept."""
    per_round = len({call.request for call in calls})
    round_seconds = typical_gap([call.seconds for call in calls if call.request == calls[-1].request])
    if round_seconds >= slow_seconds * per_round:
        return True
    rests = sum(after.seconds - before.seconds >= slow_seconds for before, after in pairwise(calls))
    # An agent that has lost its context also pauses and starts over, but it has a task, and much to read.
    return rests >= max(1, len(calls) // per_round - 1) and (per_round <= _SMALL_ROUND or not has_task)
