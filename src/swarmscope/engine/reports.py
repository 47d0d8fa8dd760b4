"""Counts once what several instruments report."""

from swarmscope.engine.state import State, touch
from swarmscope.engine.step import Step
from swarmscope.reading.words import hash_of

_TEXTS_KEPT = 256
_REPORTERS_KEPT = 8


class Reports(State, tag="reports"):
    counts: dict[int, dict[str, int]] = {}  # how often each reporter has reported each content


def is_second_report(step: Step) -> bool:
    """A thing has happened as often as the reporter that saw it most often says. So real repeats still count."""
    event, reporter = step.event, step.event.reporter
    if reporter is None or event.ask_id:  # every ask needs its answer
        return False
    # An answer without text can be matched by count alone. Some instruments put the text in logs, and none in spans.
    is_answer = event.kind in ("message", "action")
    answer_is_known = is_answer and _was_reported(step, reporter, f"answer {event.agent}")
    return _was_reported(step, reporter, f"{event.kind} {step.content.strip()}") if step.content else answer_is_known


def _was_reported(step: Step, reporter: str, thing: str) -> bool:
    counts, key = step.run[Reports].counts, hash_of(thing)
    reporters = counts.get(key, {})
    touch(counts, key, reporters, _TEXTS_KEPT)
    known = max(reporters.values(), default=0)
    touch(reporters, reporter, reporters.get(reporter, 0) + 1, _REPORTERS_KEPT)
    return reporters[reporter] <= known
