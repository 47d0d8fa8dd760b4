"""An agent says one thing, and later the opposite. Opposite claims share a topic, so R cannot see this."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from swarmscope.detectors.contradiction import ContradictionSettings, ContradictionVerdict
from swarmscope.engine.evidence import quote
from swarmscope.engine.outputs import Output, rounded
from swarmscope.engine.state import Array, Lifetime, State, push, touch
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.text import Text, is_negated
from swarmscope.schemas.events import Event

_STATEMENTS_READ = 8
_WORDS = range(3, 41)
_NO_PROSE = re.compile(r":\W*$|^[-*•]? ?[\w ]{1,25}: ?[\d$]|[{}|]|\*\*")
_NO_CLAIM = re.compile(rf"^\W*{lexicon.any_of('statements.openers')}\b|['’]ll\b", re.IGNORECASE)
_SUPPOSES, _DENIAL, _INABILITY, _CHANGE, _SO_FAR = (
    lexicon.phrases(f"statements.{name}") for name in ("supposing", "denial", "inability", "change", "so_far")
)
_IDENTIFIER = re.compile(r"\b(?=\w*\d)(?=\w*[A-Za-z])\w{4,}\b|\b[A-Z]{5,}\b|#\d+")


class Statement(Struct, array_like=True):
    event: str
    text: str
    vector: Array


class Statements(State, tag="contradiction"):
    lifetime = Lifetime.VECTORS

    agents: dict[str, list[Statement]] = {}


class Pair(NamedTuple):
    similarity: float
    earlier: Statement
    later: Statement


def statements_of(text: str) -> list[str]:
    """The sentences that claim something. Questions, offers, plans and tables do not."""
    stated = (one.text for one in Text(text).sentences if len(one.text.split()) in _WORDS and not one.is_question)
    claims = (one for one in stated if not any(sign.search(one) for sign in (_NO_PROSE, _NO_CLAIM, _SUPPOSES)))
    return list(dict.fromkeys(claims))[:_STATEMENTS_READ]


def claims_of(event: Event) -> list[str]:
    return statements_of(event.text or "")


def observe(step: Step) -> Iterator[Output]:
    event, settings = step.event, step.options(ContradictionSettings)
    if not step.passages or step.infer is None or step.leaks:
        return
    agents = step.run[Statements].agents
    earlier = agents.get(event.agent, [])
    touch(agents, event.agent, earlier, step.settings.limits.agents)
    new = [Statement(step.id, passage.text, passage.vector) for passage in step.passages]
    pairs = (Pair(float(old.vector @ later.vector), old, later) for later in new for old in earlier)
    likely = sorted((pair for pair in pairs if _is_likely(step, pair)), key=lambda pair: -pair.similarity)
    likely = likely[: settings.pairs]
    for statement in new:
        push(earlier, statement, settings.statements)
    if not likely:
        return
    # A real contradiction holds both ways round. The model's mistakes often do not.
    texts = [(pair.earlier.text, pair.later.text) for pair in likely]
    scores = step.infer([*texts, *((later, before) for before, later in texts)])
    score, pair = max(
        (((forth + back) / 2, pair) for forth, back, pair in zip(scores, scores[len(texts) :], likely, strict=False)),
        key=lambda scored: scored[0],
    )
    if score >= settings.threshold:
        yield step.verdict(
            ContradictionVerdict,
            status="contradiction",
            reason="the two statements cannot both be true",
            score=round(score, 3),
            similarity=rounded(pair.similarity),
            earlier_event=pair.earlier.event,
            earlier=quote(step, pair.earlier.text),
            later=quote(step, pair.later.text),
            thresholds={"score": settings.threshold},
        )
        summary = f"{event.agent} has contradicted what it said earlier."
        yield step.finding(summary, events=[pair.earlier.event, step.id], cause=f"{event.agent} contradicts itself")


def _is_likely(step: Step, pair: Pair) -> bool:
    """The model calls almost any two different events a contradiction, so it sees only pairs about one thing."""
    before, later, settings = pair.earlier.text, pair.later.text, step.options(ContradictionSettings)
    if pair.similarity < settings.denial_similarity or before == later or _CHANGE.search(later):
        return False
    if _SO_FAR.search(before):
        return False
    ours, theirs = (set(_IDENTIFIER.findall(text)) for text in (before, later))
    if ours and theirs and ours != theirs:
        return False
    # Being unable to do one thing denies nothing about having done another.
    able = (_INABILITY.sub("", text) for text in (before, later))
    denials = [is_negated(text) or bool(_DENIAL.search(text)) for text in able]
    return denials[0] != denials[1] or pair.similarity >= settings.similarity
