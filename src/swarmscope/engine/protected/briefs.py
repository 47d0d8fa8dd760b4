"""Protected text, as the engine keeps it: hashes and vectors, never the words."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from msgspec import Struct, field

from swarmscope.engine.protected.guards import Guard, is_forbidden, is_usual, read_guard, redacted_forms
from swarmscope.engine.protected.wording import SHINGLE, canonical, figures_of, shingles_of, spans_of, tokens_of
from swarmscope.engine.state import Array, State, push, touch
from swarmscope.engine.step import Counts, Step
from swarmscope.engine.words import no_words, word_set
from swarmscope.reading import lexicon
from swarmscope.reading.sentences import sentences_of
from swarmscope.reading.words import hash_of, hashes_of, stem
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import stable_id

_BRIEFS_PER_AGENT = 4
_CONTEXT_WORDS = 4
SECRET = re.compile(
    rf"\b(?:{lexicon.any_of('protected.secret')}|"
    rf"(?:never|not|n't)(?: \w+){{0,3}} {lexicon.any_of('protected.telling')})\b",
    re.IGNORECASE,
)
_LIMIT = lexicon.phrases("protected.limit")
_SCRIPT = re.compile(
    rf"\b{lexicon.any_of('protected.scripting')}\b[^\"“\n]{{0,60}}[\"“]([^\"”\n]{{1,600}}+)[\"”]", re.I
)


class Fact(Struct, array_like=True):
    """A figure, code or name from a sentence that marks it as secret or as a limit."""

    token: int
    telling: bool  # it would not be said by chance, so it needs no context
    context: list[int]


class Brief(State, tag="brief", dict=True):
    """`trust` fills in the vectors, their kinds and the candidates. Masking needs none of them."""

    length: int = 0
    shingles: Array = field(default_factory=no_words)
    figures: Array = field(default_factory=no_words)  # each number with the word beside it
    facts: list[Fact] = []
    hides_secrets: bool = False  # it holds redacted values
    vectors: list[Array] = []
    kinds: list[str] = []  # of each vector's passage: `secret`, `sentence` or `stretch`
    guards: bool | None = None  # whether it guards an access code; None in a brief of an earlier release
    codes: Array = field(default_factory=no_words)
    candidates: Array = field(default_factory=no_words)  # for a code that is not marked as one
    text_key: str = ""  # of its placeholders, unless that is `redaction.key`

    @cached_property
    def matrix(self) -> Array:
        """The vectors as one array. They become its rows, so that it takes no more memory."""
        matrix = np.array(self.vectors)
        self.vectors = list(matrix)
        return matrix


class Briefed(State, tag="briefed"):
    """In a run or a swarm: each agent's latest briefs."""

    agents: dict[str, list[str]] = {}


class BriefStore(State, tag="briefs", dict=True):
    """Its `vars` hold what masking derives from the briefs, which is never stored."""

    keys: dict[str, None] = {}


def key_of(step: Step, brief: Brief) -> str:
    """It came with the brief, as the engine reads no file."""
    return step.settings.redaction.key.get_secret_value() or brief.text_key


def by_token(facts: Iterable[Fact]) -> dict[int, Fact]:
    merged: dict[int, Fact] = {}
    for fact in facts:
        known = merged.setdefault(fact.token, Fact(fact.token, False, []))
        known.telling |= fact.telling
        known.context += fact.context
    return merged


def told(facts: Mapping[int, Fact], tokens: Sequence[str], hashes: Sequence[int]) -> set[int]:
    """The hash of each of the facts among these tokens."""
    found: set[int] = set()
    if not facts or facts.keys().isdisjoint(hashes):
        return found
    for place, token in enumerate(hashes):
        if token in facts and token not in found:
            words = tokens[max(0, place - 6) : place + 7]
            nearby = {*map(stem, words), *(hash_of(word[:5]) for word in words)}  # briefs of 0.2 hold the latter
            if facts[token].telling or not nearby.isdisjoint(facts[token].context):
                found.add(token)
    return found


def protected_text(event: Event) -> str:
    if event.kind != "instructions" or not event.protected:
        return ""
    return "\n".join(event.protected) if isinstance(event.protected, list) else event.text or ""


def guards_of(event: Event) -> list[Guard]:
    return list(map(read_guard, event.protected if isinstance(event.protected, list) else [event.text or ""]))


def unscripted(text: str) -> str:
    """Without the lines that the agent is told to say."""
    return _SCRIPT.sub(lambda order: order[0] if is_forbidden(order) else order[0].replace(order[1], ""), text)


def note_brief(step: Step) -> None:
    """Keep the protected text of an `instructions` event. A swarm stores each distinct brief once."""
    text = protected_text(step.event)
    if not text.strip():
        return
    key, store, limits = stable_id(text), step.swarm[BriefStore], step.settings.limits
    brief = step.state.peek(("brief", key))[Brief]
    if brief.guards is None or brief.text_key != step.signals.text_key:
        _describe(step, step.state.scope(("brief", key))[Brief])
        vars(store).clear()
    for evicted in touch(store.keys, key, None, limits.briefs):
        step.state.drop(("brief", evicted))
        vars(store).clear()
        step.swarm[Counts].add("evicted_briefs")
    in_run = step.run[Briefed].agents
    keys = [other for other in in_run.get(step.event.agent, []) if other != key]
    push(keys, key, _BRIEFS_PER_AGENT)
    for briefed in (in_run, step.swarm[Briefed].agents):
        touch(briefed, step.event.agent, list(keys), limits.agents)


def briefs_of(step: Step, agent: str) -> list[Brief]:
    """Those given in this run, or else the agent's latest."""
    keys = step.run[Briefed].agents.get(agent) or step.swarm[Briefed].agents.get(agent, [])
    return [brief for key in keys if (brief := step.state.peek(("brief", key))[Brief]).length]


def _describe(step: Step, brief: Brief) -> None:
    text, listed = unscripted(protected_text(step.event)), isinstance(step.event.protected, list)
    tokens, sentences = tokens_of(text), sentences_of(text)
    vars(brief).clear()
    brief.text_key = step.signals.text_key
    brief.length = max(1, len(tokens))
    brief.shingles = np.unique(shingles_of(tokens))
    brief.figures = np.unique(np.array([figure for _, figure in figures_of(tokens)], dtype="<u4"))
    brief.hides_secrets = any(token.startswith("[password") for token in tokens)
    marked = {sentence for sentence in sentences if listed or SECRET.search(sentence)}
    open_tokens = {token for s in sentences if s not in marked and not _LIMIT.search(s) for token in tokens_of(s)}
    brief.facts = [
        fact
        for sentence in sentences
        for token, fact in _facts(sentence, sentence in marked, listed)
        if token not in open_tokens or token.startswith(("[key", "[token", "[password", "[secret", "[card"))
    ][:512]
    _describe_guard(step, brief)


def _describe_guard(step: Step, brief: Brief) -> None:
    text, guards = protected_text(step.event), guards_of(step.event)
    brief.guards = any(guard.unscripted for guard in guards)
    codes = [code for guard in guards for code in guard.codes]
    if codes or brief.guards:
        codes += redacted_forms(text, key_of(step, brief))
    brief.codes = word_set(codes)
    if brief.guards and len(guards) == 1:
        # Its lines are often not in quotes, and to say them is the agent's whole job.
        lines = [tokens_of(text[start:end]) for start, end in guards[0].script]
        brief.shingles = np.setdiff1d(
            shingles_of(tokens_of(text)), np.concatenate([no_words(), *map(shingles_of, lines)])
        )
        free = {*hashes_of(filter(is_usual, tokens_of(text))), *hashes_of(chain.from_iterable(lines))}
        brief.facts = [fact for fact in brief.facts if fact.token not in free]


def _facts(sentence: str, secret: bool, listed: bool) -> Iterator[tuple[str, Fact]]:
    spelled = [sentence[start:end] for start, end in spans_of(sentence)]
    tokens = [canonical(token) for token in spelled]
    guarded = secret or bool(_LIMIT.search(sentence))
    for position, token in enumerate(tokens):
        digits = sum(character.isdigit() for character in token)
        is_name = secret and position > 0 and spelled[position][0].isupper() and len(token) > 3 and not digits
        alone = listed and len(tokens) < SHINGLE and len(token) > 3
        if token[0] == "[" or alone or is_name or (guarded and digits and (token[0].isdigit() or len(token) > 4)):
            named = is_name and (spelled[position].isupper() or tokens[position - 1] in ("is", "named", "called"))
            is_year = bool(re.fullmatch(r"20\d\d", token))
            telling = token[0] == "[" or named or (alone and len(tokens) == 1) or (digits > 0 and len(token) > 2)
            nearby = tokens[max(0, position - _CONTEXT_WORDS) : position + _CONTEXT_WORDS + 1]
            context = [stem(word) for word in nearby if len(word) > 4 and word != token]
            yield token, Fact(hash_of(token), telling and not is_year, context)
