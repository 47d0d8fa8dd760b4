"""Notices when what a run has done for good is done again."""

from collections.abc import Iterator

from swarmscope.detectors.duplicate import DuplicateSettings, DuplicateVerdict
from swarmscope.detectors.duplicate.adding import Adds, adds, undoes
from swarmscope.detectors.duplicate.migration import Deeds, migrate
from swarmscope.detectors.duplicate.wishes import Wishes, note_turn
from swarmscope.engine.calls import RECEIPT, Call
from swarmscope.engine.outputs import Hold, Output
from swarmscope.engine.state import State, touch
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.words import listed_stems

_WITHOUT_A_RUN_SECONDS = 45  # nothing else tells one task from the next
_REPEATS_KEPT = 48
_NOTHING_NEW = lexicon.phrases("answers.nothing_new")
_MADE = listed_stems("answers.made")


class Repeats(State, tag="duplicate.repeats"):
    waiting: dict[str, Adds] = {}  # calls that may add a second of something, until their results


def observe(step: Step) -> Iterator[Output]:
    if step.run.has(Deeds):
        migrate(step)
    if step.event.kind in ("user", "goal"):
        note_turn(step)
    elif step.call and step.call.effect not in ("read", "note"):
        yield from _begin(step, step.call) if step.event.kind == "action" else _finish(step, step.call)


def _begin(step: Step, call: Call) -> Iterator[Output]:
    earlier = _earlier(step, call)
    if (
        not earlier
        or {"run", call.effect} & {*step.run[Wishes].several}
        or (adding := adds(step, call)) is Adds.NOTHING
    ):
        return
    touch(step.run[Repeats].waiting, call.event, adding, _REPEATS_KEPT)
    if adding is Adds.SURELY and (done := [one for one in earlier if _is_done(one)]):
        reason = f"{call.tool} has already succeeded with the same arguments"
        yield _verdict(step, call, "repeating", reason, done)
        if step.options(DuplicateSettings).hold:
            yield Hold("pending_human", "duplicate", reason, cause=str(call.tool))


def _finish(step: Step, call: Call) -> Iterator[Output]:
    adding, text = step.run[Repeats].waiting.pop(call.event, None), step.content or ""
    done = [one for one in _earlier(step, call) if _is_done(one)] if adding else []
    if (
        not done
        or not _is_done(call)
        or any(": false" not in text[m.end() : m.end() + 9] for m in _NOTHING_NEW.finditer(text, 0, RECEIPT))
    ):
        return
    # The same id twice is a service that noticed the repeat.
    if done[-1].receipt == call.receipt and (call.receipt or adding is not Adds.SURELY):
        return
    if adding is Adds.PERHAPS and _MADE.isdisjoint(call.got):
        return
    how_often = "twice" if len(done) == 1 else f"{len(done) + 1} times"
    summary = (
        f"{call.tool} succeeded {how_often} with the same arguments, and nobody had asked {call.agent} to repeat it."
    )
    yield _verdict(step, call, "duplicate", summary, done)
    agents, lines = sorted({done[0].agent, call.agent}), [*done[0].lines, *call.lines]
    yield step.finding(
        summary, agents=agents, events=[line.event for line in lines], lines=lines, subject=str(call.tool)
    )


def _is_done(call: Call) -> bool:
    return call.succeeded and call.cause != "unfinished"


def _earlier(step: Step, call: Call) -> list[Call]:
    """The same call, since a person last spoke or another tool undid anything."""
    seconds, same = step.options(DuplicateSettings).within_seconds, list[Call]()
    seconds = seconds if step.event.run else min(seconds, _WITHOUT_A_RUN_SECONDS)
    calls = [*step.ledger.lasting, *step.calls]
    if sum(one.key == call.key for one in calls) < 2:
        return same
    for one in calls:
        if one.key != call.key:
            same = [] if one.succeeded and one.tool != call.tool and undoes(one) else same
        elif one is not call and not one.accepted and one.number > step.run[Wishes].since:
            same += [one] if abs(call.seconds - one.seconds) <= seconds else []
    return same


def _verdict(step: Step, call: Call, status: str, reason: str, done: list[Call]) -> DuplicateVerdict:
    fields = {"tool": call.tool, "source_event": done[0].event, "times": len(done) + 1}
    return step.verdict(DuplicateVerdict, agents=[call.agent], status=status, reason=reason, key=None, **fields)
