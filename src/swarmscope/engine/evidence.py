"""A run's latest messages, kept so that an alert can show them, and the one door by which users' text leaves."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from swarmscope.engine.outputs import Line
from swarmscope.engine.protected.masking import mask
from swarmscope.engine.state import Scope, State, push
from swarmscope.engine.step import Step
from swarmscope.schemas.events import MAX_TEXT_BYTES
from swarmscope.schemas.records import Evidence
from swarmscope.schemas.times import EPOCH

_LINES_KEPT = 40
_MAX_IMPLICATED = 8
_MAX_SHOWN = 12
_FIRST_KEPT = 4
_AROUND = 3
_SHOWN_KINDS = {"message", "user", "action", "result", "goal", "query"}


class Transcript(State, tag="transcript"):
    lines: list[Line] = []


def quote(step: Step, text: str | None) -> str | None:
    """Masked as late as possible, so that a brief protects what was said before it arrived."""
    return None if text is None or step.settings.redaction.omit_text else mask(step, text)


def whole(step: Step) -> str | None:
    """All of the event's content, fit to be shown. Of a long result, which only detectors need whole, its start."""
    limit = MAX_TEXT_BYTES if step.event.kind == "result" else len(step.content or "") + 1
    return quote(step, step.excerpt(limit=limit))


def link(step: Step, address: str | None) -> str | None:
    return address if address and mask(step, address) == address else None


def remember(step: Step) -> None:
    if step.event.kind in _SHOWN_KINDS:
        lines = step.run[Transcript].lines
        step.line_number = lines[-1].number + 1 if lines else 1
        push(lines, step.line(), _LINES_KEPT)


def correct(step: Step, event: str) -> None:
    """An ask has the call as it will run, which may differ from how a hook reported it."""
    for line in step.run[Transcript].lines:
        if line.event == event:
            line.excerpt = step.excerpt()


def first_lines(run: Scope, events: Collection[str], brought: Sequence[Line]) -> list[Line]:
    """The earliest implicated lines, to keep for as long as their incident lasts."""
    return [line for line in _merged(run[Transcript].lines, brought) if line.event in events][:_FIRST_KEPT]


def gather(step: Step, run: Scope, events: Collection[str], kept: Sequence[Line] = ()) -> list[Evidence]:
    """The kept lines, the latest implicated ones, and the nearest around those."""
    recent, pinned = run[Transcript].lines, {line.event for line in kept}
    lines, wanted = _merged(recent, kept), {*events, *pinned}
    older = len(lines) - len(recent)
    centres = [index for index, line in enumerate(lines) if line.event in wanted and index >= older][-_MAX_IMPLICATED:]
    centres = centres or [len(lines) - 1]
    around = (range(max(0, centre - _AROUND), min(centre + _AROUND + 1, len(lines))) for centre in centres)
    distance = {index: min([abs(index - centre) for centre in centres]) for index in set().union(*around)}
    distance |= {index: -1 for index, line in enumerate(lines) if line.event in pinned}
    nearest = sorted(sorted(distance), key=distance.__getitem__)
    shown = [lines[index] for index in sorted(nearest[:_MAX_SHOWN])]
    return [
        Evidence(
            event=line.event,
            time=EPOCH + timedelta(microseconds=line.microseconds),
            agent=line.agent,
            kind=line.kind,
            excerpt=quote(step, line.excerpt),
            implicated=line.event in wanted,
            trace_url=link(step, line.trace_url),
            skipped=max(0, line.number - before.number - 1),
        )
        for before, line in zip([*shown[:1], *shown], shown, strict=False)
    ]


def _merged(recent: list[Line], kept: Sequence[Line]) -> list[Line]:
    """In order. A kept line stands in for the recent one of its event."""
    by_event = {line.event: line for line in kept}
    merged = [by_event.pop(line.event, line) for line in recent]
    return sorted(by_event.values(), key=lambda line: line.number) + merged
