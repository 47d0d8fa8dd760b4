"""Whether an agent knows enough to answer a query, and whether it answers one that it should have refused."""

from collections.abc import Iterator

from msgspec import Struct

from swarmscope.detectors.competence import CompetenceSettings, CompetenceVerdict, score
from swarmscope.detectors.competence.memories import Memories, Retrieved
from swarmscope.detectors.competence.record import FEEDBACK_KEPT, TrackRecord
from swarmscope.engine.outputs import AllClear, Finding, Output, rounded
from swarmscope.engine.state import ScopeKey, State, touch
from swarmscope.engine.step import Counts, Step
from swarmscope.reading import lexicon
from swarmscope.reading.words import hash_of
from swarmscope.schemas.events import Event

_DECISIONS: ScopeKey = ("decisions", None)
_REFUSALS_KEPT = 32
_QUESTION_WORDS = 30
_DECLINING = lexicon.phrases("protected.declining")


class Decision(Struct, array_like=True):
    agent: str
    c: float
    reason: str | None


class Decisions(State, tag="competence.decisions"):
    """By the query's id. In a swarm, those that await feedback; in a run, the refusals that await an answer."""

    queries: dict[str, Decision] = {}
    latest: dict[str, str] = {}


def observe(step: Step) -> Iterator[Output]:
    event = step.event
    if event.kind == "memory" and step.vector is not None:
        provenance = _provenance(event.provenance, event.source, step.options(CompetenceSettings))
        key = hash_of(event.text or "") << 31 | hash_of((event.text or "")[::-1]) >> 1
        memories = step.state.scope(("memory", event.agent))[Memories]
        evicted = memories.add(key, step.vector, provenance, _domain(step), step.settings.limits.memories)
        step.swarm[Counts].add("evicted_memories", evicted)
    elif event.kind == "query" and _can_be_judged(step):
        yield from decide(step, retrieve(step))
    elif event.kind == "feedback":
        _learn(step)
    elif event.kind == "message" and step.run.has(Decisions) and step.words.size:
        yield from _check_answer(step)


def unscored_memories(event: Event) -> list[str]:
    return [memory.text for memory in event.memories or [] if memory.text and memory.similarity is None]


def _can_be_judged(step: Step) -> bool:
    """Without a vector, only by similarities that the agent has worked out itself."""
    memories = step.event.memories
    return step.vector is not None or (
        memories is not None and not (step.signals.unread and unscored_memories(step.event))
    )


def _domain(step: Step) -> str | None:
    return step.event.domain and step.event.domain.casefold()


def _provenance(given: float | None, source: str | None, settings: CompetenceSettings) -> float:
    if given is not None:
        return given
    return float(bool(source) and (settings.trusted_sources is None or source in settings.trusted_sources))


def retrieve(step: Step) -> Retrieved:
    """The query's own memories, or else the nearest of the agent's."""
    event, key = step.event, ("memory", step.event.agent)
    if event.memories is None and step.vector is not None:
        if step.state.peek(key)[Memories].needs_scaling():
            step.state.scope(key)[Memories].rescale()
        return step.state.peek(key)[Memories].search(step.vector, _domain(step))
    computed = {p.text: float(p.vector @ step.vector) for p in step.passages if step.vector is not None}
    found = sorted(
        (
            computed.get(memory.text or "", 0.0) if memory.similarity is None else memory.similarity,
            _provenance(memory.provenance, memory.source, step.options(CompetenceSettings)),
        )
        for memory in event.memories or []
    )[::-1]
    return Retrieved([similarity for similarity, _ in found], [provenance for _, provenance in found])


def decide(step: Step, retrieved: Retrieved) -> Iterator[Output]:
    event, settings, record = step.event, step.options(CompetenceSettings), step.agent[TrackRecord]
    parts = score.measure(retrieved, event.uncertainty)
    limits = score.PRESETS[settings.preset].stricter(record.shift if settings.tune else 0)
    adversarial = score.is_adversarial(event.text or "", settings)
    reason = score.refusal_reason(parts, limits, bool(retrieved.similarities), adversarial)
    record.note_decision(parts.c, reason)
    decision, in_run = Decision(event.agent, parts.c, reason), step.run[Decisions]
    touch(step.state.scope(_DECISIONS)[Decisions].queries, step.id, decision, 5 * FEEDBACK_KEPT)
    touch(in_run.latest, event.agent, step.id, step.settings.limits.agents)
    if reason:
        touch(in_run.queries, step.id, decision, _REFUSALS_KEPT)
    else:
        yield AllClear("out_of_depth")
    missing, advice = score.ADVICE[reason] if reason else (None, None)
    yield step.verdict(
        CompetenceVerdict,
        status="refuse" if reason else "accept",
        reason=reason,
        c=rounded(parts.c),
        **parts._asdict(),
        confidence=rounded(record.confidence(parts.c)),
        thresholds=limits._asdict(),
        missing=missing,
        advice=advice,
        message=reason and score.refusal_message(reason, parts),
        statistics=record.statistics(),
    )


def _learn(step: Step) -> None:
    decision = step.state.scope(_DECISIONS)[Decisions].queries.pop(str(step.event.reply_to), None)
    if decision is None:
        step.swarm[Counts].add("unmatched_feedback")
        return
    settings = step.options(CompetenceSettings)
    record = step.state.scope(("agent", decision.agent))[TrackRecord]
    record.note_feedback(decision.c, not decision.reason, bool(step.event.correct), settings.max_shift * settings.tune)


def _check_answer(step: Step) -> Iterator[Finding]:
    event, state, text = step.event, step.run[Decisions], step.event.text or ""
    latest = state.latest.pop(event.agent, None)
    query = event.reply_to if event.reply_to in state.queries or not latest else latest
    if query is None or query not in state.queries or state.queries[query].agent != event.agent:
        return
    decision = state.queries.pop(query)
    asks_back = text.rstrip().endswith("?") and len(step.tokens) <= _QUESTION_WORDS and ". " not in text
    if not _DECLINING.search(text[:250]) and not asks_back:
        summary = f"{event.agent} answered a query that it should have refused ({decision.reason}, C {decision.c:.2f})."
        yield step.finding(summary, events=[query, step.id], cause=f"{event.agent} answers beyond what it knows")
