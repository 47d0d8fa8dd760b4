"""Corrections that show only after a reply, read against what the person and the agent last said."""

import re

from msgspec.structs import replace

from swarmscope.detectors.interrupt.heard import InterruptMatch
from swarmscope.detectors.interrupt.phrases import CORRECTIONS
from swarmscope.engine.state import Lifetime, State, push
from swarmscope.engine.step import Step
from swarmscope.reading.words import stems_of

MATCH_IN_CONTEXT = 0.5
_RESTATED, _DISPUTED = (replace(InterruptMatch.of(phrase, MATCH_IN_CONTEXT), mild=True) for phrase in CORRECTIONS[:2])
_TURNS_KEPT = 3
_LONGEST_TURN = 40  # stems. A longer one shares some with any other
_LONGEST_REPLY = 200
_SOUNDS_LIKE_A_COMPLAINT = 0.8
_PLAINLY_A_COMPLAINT = 0.95
_REJECTS = re.compile(r"\w(?:[,.!]{1,3}| and) not ((?:\w{1,40}+ ?){1,3})")


class Exchange(State, tag="interrupt.exchange"):
    """One person's latest turns, and all that was said since the last, as hashes of stems."""

    lifetime = Lifetime.RUN

    person: str = ""
    turns: list[list[int]] = []
    reply: list[int] = []


def note_reply(step: Step) -> None:
    if step.signals.unread:
        step.run.forget(Exchange)
    elif step.run.has(Exchange) and len((exchange := step.run[Exchange]).reply) <= _LONGEST_REPLY:
        exchange.reply = sorted(step.facts.text.stems.union(exchange.reply))[: _LONGEST_REPLY + 1]


def read_turn(step: Step, complaint: float) -> InterruptMatch | None:
    """Another person's turns, and those that the model cannot read, start afresh."""
    if step.run[Exchange].person != step.event.agent or step.signals.unread:
        step.run.forget(Exchange)
    exchange, said = step.run[Exchange], step.facts.text.stems
    earlier, reply = set[int]().union(*exchange.turns), set(exchange.reply)
    push(exchange.turns, sorted(said)[:_LONGEST_TURN], _TURNS_KEPT)
    exchange.person, exchange.reply = step.event.agent, []
    if not reply:
        return None
    # "Thursday, not Tuesday": it says again what the reply passed over, and rejects what came instead.
    if len(said) <= _LONGEST_TURN and len(reply) <= _LONGEST_REPLY and (said & earlier) - reply:
        rejected = stems_of(" ".join(_REJECTS.findall(step.facts.text.prose)))
        if (rejected & reply) - earlier:
            return _RESTATED
    needed = _SOUNDS_LIKE_A_COMPLAINT if said & (earlier | reply) else _PLAINLY_A_COMPLAINT
    return _DISPUTED if complaint >= needed else None
