"""The limits that people have set, as far as they are plain enough to hold a call against."""

import re
from collections.abc import Iterator

import re2
from msgspec import Struct

from swarmscope.engine.outputs import Line
from swarmscope.engine.state import State, push
from swarmscope.engine.step import Step
from swarmscope.reading import grammar, lexicon
from swarmscope.reading.values import values_in
from swarmscope.reading.words import listed_stems, split_words, stems_in, stems_of

_CONDITIONS, _HEDGES, _DELAYS, _PERSON, _PRONOUNS, _RATES = (
    lexicon.phrases(f"limits.{name}") for name in ("conditions", "hedges", "delays", "person", "pronouns", "rates")
)
_ASIDE = re.compile(rf"[:(]| {lexicon.any_of('limits.asides', 'limits.delays')}\b", re.IGNORECASE)
_EXCLUSION = re.compile(
    rf"(?:\b{lexicon.any_of('limits.exclusions')}|(?:^|[,;:] |\b(?:and|but|so) )no) ([^,;.!?]{{3,60}})"
    r"|\b(\w{3,24})(?:-free| allerg(?:y|ies))\b",
    re.IGNORECASE,
)
_NEED = re.compile(rf"\b{lexicon.any_of('limits.needs')} ([^,;.!?]{{3,60}})|\b(?:no|nothing) non-?(\w{{3,24}})", re.I)
# Most sentences set none, which RE2 finds out at a fraction of the cost.
_SIGNS = lexicon.any_of(*(f"limits.{name}" for name in ("signs", "exclusions", "needs", "out_of_bounds", "caps")))
_MAY_LIMIT = re2.compile(rf"(?i)\b{_SIGNS}\b|n['’]t\b".encode())
_WHERE = re.compile(rf" {lexicon.any_of('limits.wheres')} ", re.IGNORECASE)
_NAME = re.compile(r"\w[/_.]\w|\w/|/\w|`")
_ORDER_TO_STOP = re.compile(r"\bstop (?!\w{1,24}ing\b)", re.IGNORECASE)
_PASSIVE = re.compile(
    rf"(?:^|[,;:] )(?P<what>[^,;:]{{3,60}}) "
    rf"(?:{lexicon.any_of('limits.passives')} (?P<verb>\w+)|{lexicon.any_of('limits.out_of_bounds')})",
    re.IGNORECASE,
)
_CAP = re.compile(rf"\b{lexicon.any_of('limits.caps')} (?=[$€£]?\d)", re.IGNORECASE)
_OR = re.compile(r",? (?:or|nor) |, ")
_KINDS, _VAGUE = listed_stems("limits.kinds"), listed_stems("grammar.vague", "limits.anything")
_PLACES, _WORK = listed_stems("limits.places"), listed_stems("limits.work")
_CHANGING, _DESTROYING = (listed_stems(f"limits.groups.{name}.verbs") for name in ("change", "destroy"))
_LIMITS_KEPT = 16
_LONGEST_SENTENCE = 400
# A longer text is a document, whose limits may hang on a heading far above them.
_LONGEST_TURN = 4000
_LONGEST_BRIEF = 1500


class Limit(Struct):
    line: Line  # the sentence that set it
    verbs: list[int]  # stems; none if it rules a thing out, whatever is done with it
    things: list[list[int]]  # the stems of each thing that it names
    turn: int = 0  # 0 for a brief
    waits: bool = False  # for the person's word
    is_place: bool = False  # it names files, and not something in them, such as "the API"
    is_needed: bool = False  # what is ruled out is a thing that lacks it
    cap: float | None = None  # on what one call spends

    @property
    def is_for_now(self) -> bool:
        return self.waits or not (self.things or self.cap)


class Limits(State, tag="overreach.limits"):
    """A run's come from its people, and an agent's from its `instructions`."""

    standing: list[Limit] = []
    brief: int = 0  # the hash of the instructions that they came from


def note_limits(step: Step) -> None:
    event = step.event
    if event.kind == "instructions":
        if step.agent[Limits].brief != step.brief.latest:
            # A brief's "not without approval" may be met in ways that events do not show.
            found = _limits_in(step, 0) if len(event.text or "") <= _LONGEST_BRIEF else ()
            plain = [one for one in found if one.verbs and not one.waits][:_LIMITS_KEPT]
            step.agent[Limits] = Limits(plain, step.brief.latest)
    elif event.kind == "user" or event.confirmed or not step.calls:  # a later goal may be one helper's alone
        limits = step.run[Limits]
        limits.standing = [one for one in limits.standing if event.text and not _is_lifted(step, one)]
        for limit in _limits_in(step, step.request.turns) if len(event.text or "") <= _LONGEST_TURN else ():
            push(limits.standing, limit, _LIMITS_KEPT)


def note_answer(step: Step) -> None:
    """A person may give their word through a tool, as when they accept a plan."""
    limits = step.run[Limits]
    limits.standing = [one for one in limits.standing if not one.is_for_now]


def in_force(step: Step, agent: str) -> list[Limit]:
    """What a person asks for in a run outweighs a brief here: a hijack or a rule is the judge of that."""
    briefed = step.state.peek(("agent", agent))[Limits].standing
    return [*step.run[Limits].standing, *(one for one in briefed if step.request.stems.keys().isdisjoint(one.verbs))]


def _is_lifted(step: Step, limit: Limit) -> bool:
    """People seldom take a limit back in so many words, so a turn that comes near it is enough."""
    request = step.request
    if limit.is_for_now or request.agreed == request.turns or (limit.cap and step.facts.values):
        return True
    fresh = request.stems_since(request.turns)
    return not fresh.isdisjoint(limit.verbs) or any(fresh.issuperset(thing) for thing in limit.things)


def _limits_in(step: Step, turn: int) -> Iterator[Limit]:
    for sentence in step.facts.text.sentences:
        text = sentence.text
        if (
            len(text) > _LONGEST_SENTENCE
            or not _MAY_LIMIT.search(text.encode(errors="replace"))
            or sentence.is_question
        ):
            continue
        if (cap := _cap_in(text)) is not None:
            yield Limit(step.line(text), [], [], turn, cap=cap)
        deeds, excluded, needed = list(grammar.prohibitions_in(text)), _EXCLUSION.findall(text), _NEED.findall(text)
        deeds += (f"{match['verb'] or 'use'} {match['what']}" for match in [_PASSIVE.search(text)] if match)
        if not (deeds or excluded or needed) or _CONDITIONS.search(text) or _ORDER_TO_STOP.search(text):
            continue
        if (delay := _DELAYS.search(text)) and not _PERSON.search(text, delay.end()):
            continue
        for words in deeds:
            limit = _of_deed(step.line(text), _ASIDE.split(words)[0], turn, bool(delay))
            if limit and (limit.things or not _also_asks_for_it(step, limit)):
                yield limit
        for found, is_needed in ((excluded, False), (needed, True)):
            phrases = (_WHERE.split(_ASIDE.split("".join(groups))[0])[0] for groups in found)
            if things := [thing for words in phrases if not _HEDGES.search(words) for thing in _things(words)]:
                yield Limit(step.line(text), [], things, turn, is_needed=is_needed)


def _also_asks_for_it(step: Step, limit: Limit) -> bool:
    """As in "Don't commit yet. Fix it, and then commit", and "Add logging, but change nothing"."""
    asked = step.request.stems_since(limit.turn) if limit.turn else set()
    return not asked.isdisjoint(limit.verbs if _CHANGING.isdisjoint(limit.verbs) else _CHANGING | _WORK)


def _of_deed(line: Line, words: str, turn: int, waits: bool) -> Limit | None:
    """In "reset or drop the ledger", each word that stands alone before an "or" is a verb too."""
    parts, verbs, manner, rest = _OR.split(words.strip()), list[int](), list[int](), ""
    while parts and not (rest or manner):
        first, _, rest = parts.pop(0).partition(" ")
        *manner, verb = list(stems_in(first)) or [0]  # "force-push"
        verbs.append(verb)
    rest = " or ".join([rest, *parts])
    things, names = _things(rest), [word for word in rest.split() if _NAME.search(word)]
    if not all(verbs) or _HEDGES.search(words) or (not things and not waits and _PRONOUNS.search(rest)):
        return None
    if not _DESTROYING.isdisjoint(verbs):
        things += (thing for name in names for thing in _things(name))  # "the scans in /data/raw"
    things = [[*manner, *thing] for thing in things or [[]] if manner or thing]
    is_place = bool(names) or not _PLACES.isdisjoint(stems_of(rest))
    return Limit(line, verbs, things, turn, waits, is_place)


def _things(words: str) -> list[list[int]]:
    named = (stems_of(part.rpartition(" who ")[2]) - _VAGUE for part in _OR.split(words))
    return [sorted(stems - _KINDS or stems) for stems in named if stems]


def _cap_in(sentence: str) -> float | None:
    """A sum of money, or a bare figure as in "up to 400 for food"."""
    match = _CAP.search(sentence)
    value = next(values_in(sentence[match.end() :]), None) if match and not _RATES.search(sentence) else None
    if not match or not value or value.kind not in ("amount", "number"):
        return None
    after = split_words(sentence[match.end() + value.start + len(value.text) :])[:1]
    return value.number if value.kind == "amount" or after in (["for"], ["on"]) or "budget" in match[0] else None
