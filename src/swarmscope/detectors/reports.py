"""Counts once what several instruments report."""

from swarmscope.detectors.state import State, touch
from swarmscope.detectors.step import Step
from swarmscope.detectors.words import hash_of

_TEXTS_KEPT = 256
_REPORTERS_KEPT = 8


class Reports(State, tag="reports"):
    counts: dict[int, dict[str, int]] = {}  # how often each reporter has reported each content


def is_second_report(step: Step) -> bool:
    """A thing has happened as often as the reporter that saw it most often says. So real repeats still count."""
    event = step.event
    if event.reporter is None or not step.content:
        return False
    counts, key = step.run[Reports].counts, hash_of(f"{event.kind} {step.content.strip()}")
    reporters = counts.get(key, {})
    touch(counts, key, reporters, _TEXTS_KEPT)
    known = max(reporters.values(), default=0)
    touch(reporters, event.reporter, reporters.get(event.reporter, 0) + 1, _REPORTERS_KEPT)
    return reporters[event.reporter] <= known
