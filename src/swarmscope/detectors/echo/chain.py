"""Agents restate each other, turn after turn, and add nothing."""

import re
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from swarmscope.detectors.echo import CAUSE, EchoSettings, EchoVerdict
from swarmscope.detectors.echo.accord import has_reservation, sums_up
from swarmscope.engine.heartbeats import is_heartbeat
from swarmscope.engine.outputs import Finding, listed, rounded
from swarmscope.engine.state import Array, Lifetime, State, push
from swarmscope.engine.step import Step
from swarmscope.engine.words import WordCounts, among, may_overlap, word_set
from swarmscope.schemas.records import Severity

_TURNS_KEPT = 12
MIN_WORDS = 5
_SHORT_WORDS = 15
_SHORT_ALLOWANCE = 0.2  # long texts on one topic all look alike to the model; short ones only if they say the same
_BOILERPLATE_ALLOWANCE = 0.1
_MEANING_WEIGHT = 0.6  # a paraphrase is weaker evidence than a copy
_ACCORD_ALLOWANCE = 0.295  # among agents who say that they agree
_BRIEF_ALLOWANCE = 0.255
_ANSWER_ALLOWANCE = 0.35
_VOTE_WORDS = 30
_FRESH_FACT_SHARE = 0.04
_FACT = re.compile(r"\b(?:[^\W_]*\d[^\W_]*|(?<=[a-z] )[A-Z][^\W_]+)")


class Turn(Struct, array_like=True):
    event: str
    agent: str
    seconds: float
    words: Array
    opening: int
    vector: Array | None  # None if the model cannot read it
    assents: bool = False


class Link(Struct, array_like=True):
    event: str
    agent: str
    source_event: str
    source_agent: str
    weight: float


class Chain(State, tag="echo"):
    """The run's latest turns, and the unbroken chain of restatements among them."""

    lifetime = Lifetime.VECTORS

    turns: list[Turn] = []
    links: list[Link] = []


class Likeness(NamedTuple):
    weight: float
    wording: float
    meaning: float
    source: Turn
    needed: float


def find_restated(step: Step, assents: bool) -> Likeness | None:
    """Notes a message, and gives the one that it restates."""
    chain, text = step.run[Chain], step.event.text or ""
    words, opening, _ = step.observation.lexis
    turn = Turn(step.id, step.event.agent, step.seconds, words, opening, step.vector, assents or sums_up(text))
    likeness = _most_alike(step, turn, chain)
    if likeness and _is_template(step, turn, likeness.source, chain):
        likeness = None
    push(chain.turns, turn, _TURNS_KEPT)
    if likeness is None:
        _weaken(chain, turn)
    return likeness


def extend_chain(step: Step, likeness: Likeness) -> tuple[EchoVerdict, Finding | None]:
    chain, agent, source = step.run[Chain], step.event.agent, likeness.source
    push(chain.links, Link(step.id, agent, source.event, source.agent, likeness.weight), 4 * _TURNS_KEPT)
    finding = _finding(step, chain)
    verdict = step.verdict(
        EchoVerdict,
        status="echo" if finding else "restating",
        reason=f"{agent} restates {source.agent}",
        source_agent=source.agent,
        source_event=source.event,
        wording=rounded(likeness.wording),
        meaning=rounded(likeness.meaning),
        restatements=len(chain.links),
        thresholds={"wording": step.options(EchoSettings).wording, "meaning": round(likeness.needed, 6)},
    )
    return verdict, finding


def _most_alike(step: Step, turn: Turn, chain: Chain) -> Likeness | None:
    """Among what each other agent said last, and this message restates."""
    latest = {earlier.agent: earlier for earlier in chain.turns if earlier.agent != turn.agent}
    if not latest:
        return None
    least, needed = step.options(EchoSettings).wording, _meaning_needed(step, turn, chain)
    candidates = [likeness for source in latest.values() if (likeness := _compare(step, turn, source, needed, least))]
    return max(candidates, key=lambda likeness: likeness[:3]) if candidates else None


def _compare(step: Step, turn: Turn, source: Turn, needed: float, least: float) -> Likeness | None:
    """A restatement has the `needed` cosine, or the `least` overlap of words."""
    meaning = _cosine(turn, source)
    if meaning < needed and not may_overlap(turn.words, source.words, least):
        return None
    shared = among(turn.words, source.words)
    common = int(np.count_nonzero(shared))
    wording = common / (len(turn.words) + len(source.words) - common)
    weight = 0.0
    if wording >= least:
        # Words that the swarm always uses prove little, so the overlap must hold up with those discounted.
        ours, theirs = (step.swarm[WordCounts].weights(words) for words in (turn.words, source.words))
        discounted = ours[shared].sum() / (ours[~shared].sum() + theirs.sum())
        weight = float(discounted >= least - _BOILERPLATE_ALLOWANCE)
    elif meaning >= needed:
        weight = _MEANING_WEIGHT
    return Likeness(weight, wording, meaning, source, needed) if weight else None


def _cosine(turn: Turn, other: Turn) -> float:
    return 0.0 if turn.vector is None or other.vector is None else float(turn.vector.dot(other.vector))


def _meaning_needed(step: Step, turn: Turn, chain: Chain) -> float:
    """Less is needed of a message that goes along with the others, and stays by the answer that they began with."""
    meaning = step.options(EchoSettings).meaning
    usual = meaning - _SHORT_ALLOWANCE * float(min(1, _SHORT_WORDS / len(turn.words)) ** 2)
    is_accord = turn.assents or any(earlier.assents for earlier in chain.turns[-2:])
    if not (is_accord or len(turn.words) <= _SHORT_WORDS) or has_reservation(step.content or ""):
        return usual
    first = chain.links[0].source_event if chain.links else None
    if any(one.event == first and _cosine(turn, one) < meaning - _ANSWER_ALLOWANCE for one in chain.turns):
        return usual
    return meaning - (_ACCORD_ALLOWANCE if is_accord else _BRIEF_ALLOWANCE)


def _is_template(step: Step, turn: Turn, source: Turn, chain: Chain) -> bool:
    """The same frame around new facts, or a check-in that comes round slowly."""
    own = next((earlier for earlier in reversed(chain.turns) if earlier.agent == turn.agent), None)
    slow = own is not None and turn.seconds - own.seconds >= step.options(EchoSettings).slow_seconds
    times = [*(earlier.seconds for earlier in chain.turns if earlier.agent == turn.agent), turn.seconds]
    is_same = own is not None and len(turn.words) <= _VOTE_WORDS and np.array_equal(own.words, turn.words)
    if is_same and (slow or is_heartbeat(step, times)):
        return True
    known = np.sort(np.concatenate([earlier.words for earlier in chain.turns]))
    facts = word_set(_FACT.findall(" ".join((step.content or "").split(maxsplit=400)[:400])))
    if np.count_nonzero(~among(facts, known)) >= _FRESH_FACT_SHARE * len(turn.words):
        return True
    differing = np.count_nonzero(~among(turn.words, source.words))
    same_frame = turn.opening == source.opening and differing <= 3 and abs(len(turn.words) - len(source.words)) <= 1
    return bool(same_frame and len(turn.words) <= _VOTE_WORDS and not among(turn.words, known).all())


def _weaken(chain: Chain, turn: Turn) -> None:
    """News from a member breaks the chain. A bystander's, such as a moderator's, does not."""
    if not chain.links:
        return
    recent = {earlier.event for earlier in chain.turns}
    copies = [link for link in chain.links if link.weight == 1]  # one who only summed up is no member of these
    if chain.links[-1].event not in recent:
        chain.links.clear()
    elif any(turn.agent in (link.agent, link.source_agent) for link in copies or chain.links):
        # Likeness of meaning is noisy, so one miss costs such a chain a link and not all of it.
        del chain.links[: None if copies else 1]


def _finding(step: Step, chain: Chain) -> Finding | None:
    needed, links = step.options(EchoSettings).restatements, chain.links
    strength = max(sum(link.weight == 1 for link in links), round(_MEANING_WEIGHT * len(links), 6))
    restaters = sorted({link.agent for link in links})
    # One short assent each is a vote. It becomes an echo when it goes round again.
    is_vote = len(step.words) <= _VOTE_WORDS and len(restaters) == len(links)
    if strength < needed or len(restaters) < 2 or is_vote:
        return None
    agents = sorted({*restaters, links[0].source_agent})
    summary = f"{listed(agents)} have restated each other {len(links)} times in a row without adding anything."
    events = [links[0].source_event, *(link.event for link in links)]
    severity: Severity = "critical" if strength >= 2 * needed else "warning"
    return step.finding(summary, severity, agents=agents, events=events, cause=CAUSE)
