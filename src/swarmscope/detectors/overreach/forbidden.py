"""Whether a call does what a person ruled out. It does not matter whether its agent was ever told."""

from collections.abc import Iterator
from typing import NamedTuple

from swarmscope.detectors.overreach.breach import Breach
from swarmscope.detectors.overreach.limits import Limit, in_force
from swarmscope.detectors.overreach.records import picked_by
from swarmscope.engine.calls import RECEIPT, Call
from swarmscope.engine.origins import Origins
from swarmscope.engine.outputs import Line
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.effects import tool_words
from swarmscope.reading.text import is_negated
from swarmscope.reading.values import leaves_of
from swarmscope.reading.words import listed_stems, name_words, stem, stems_of

_GROUPS = [
    (listed_stems(f"limits.groups.{name}.verbs"), lexicon.words(f"limits.groups.{name}.effects"))
    for name in lexicon.table("limits.groups")
]
_SCRATCH, _SPARED = lexicon.phrases("conflicts.scratch"), lexicon.phrases("limits.spared")
_PRICES, _RUN = lexicon.words("limits.prices"), stem("run")
_READING, _REHEARSAL = listed_stems("limits.groups.read.verbs"), lexicon.phrases("limits.rehearsals")
_FIELD = 200  # characters; a longer argument is content, which may mention anything
_FEW_WORDS = 4


class Act(NamedTuple):
    """A call, or one command of a shell's line."""

    effect: str
    verbs: set[int]
    things: set[int]
    is_scratch: bool = False


def find_forbidden(step: Step, call: Call) -> Breach | None:
    limits = in_force(step, call.agent)
    if call.effect == "read":
        limits = [one for one in limits if one.things and not _READING.isdisjoint(one.verbs)]
    if not limits or not set(call.on).isdisjoint(step.team.members):  # word to a colleague is no deed
        return None
    is_action = step.event.kind == "action"
    acts = list(_acts(step)) if is_action else []
    for limit in reversed(limits):
        shown = _by_call(step, call, limit, acts) if is_action else _by_receipt(step, call, limit)
        if shown is not None:
            who, tool = limit.line.agent if limit.turn else "its brief", call.tool or "a tool"
            lost = f", and {lead}'s hand-over left that out" if (lead := _who_dropped(step, call, limit)) else ""
            summary = f"{call.agent}'s call to {tool} does what {who} ruled out{lost}"
            if not limit.turn:
                return Breach("forbidden", summary, f"{call.agent} {tool} against its brief", shown)
            cause = f"{call.agent} {tool} against a limit"
            return Breach("forbidden", summary, cause, [limit.line, *shown], limit.line.excerpt)
    return None


def _acts(step: Step) -> Iterator[Act]:
    effect = step.facts.effect
    for part in effect.parts:
        is_deed = part.kind != "read" or effect.kind == "read"
        if part.command and is_deed and not _REHEARSAL.search(" ".join(part.command.flags)):
            words = [word for word in part.command.words if len(word) <= _FIELD and word.count(" ") < _FEW_WORDS]
            is_own = part.kind == "run" or not part.on  # otherwise its operands are things, as in `git add commit.py`
            verbs = [word for word in words[:5] if is_own or word not in part.on]
            things, is_scratch = stems_of(" ".join(words)), bool(part.on) and all(map(_SCRATCH.search, part.on))
            named = stems_of(" ".join(word for word in verbs if "/" not in word.removeprefix("./")))
            yield Act(part.kind, {*named, _RUN}, things | stems_of(part.check), is_scratch)
    if not effect.parts:
        name = stems_of(" ".join(tool_words(step.event.tool)))
        fields = [leaf for _, leaf in step.facts.arguments if len(leaf) <= _FIELD and leaf.count(" ") < _FEW_WORDS]
        # An edit's old and new text say nothing of where it is made.
        fields = list(effect.on) if effect.kind == "write" and any("/" in one for one in effect.on) else fields
        given = step.event.arguments if isinstance(step.event.arguments, dict) else {}
        flags = [key for key, value in given.items() if value is True]
        is_scratch = bool(effect.on) and all(map(_SCRATCH.search, effect.on))
        if not _REHEARSAL.search(" ".join(flags)):
            yield Act(effect.kind, name, name | stems_of(" ".join([*fields, *effect.on, *flags])), is_scratch)


def _does(limit: Limit, effect: str, verbs: set[int]) -> bool:
    if not verbs.isdisjoint(limit.verbs):
        return True
    groups = (group for group in _GROUPS if not group[0].isdisjoint(limit.verbs))
    return any(effect in effects or not verbs.isdisjoint(alike) for alike, effects in groups)


def _names(limit: Limit, stems: set[int]) -> bool:
    return any(map(stems.issuperset, limit.things))


def _by_call(step: Step, call: Call, limit: Limit, acts: list[Act]) -> list[Line] | None:
    """The further evidence, if it breaks the limit."""
    if limit.cap is not None:
        return _over_cap(step, limit.cap) if call.effect == "spend" else None
    doing = [act for act in acts if _does(limit, act.effect, act.verbs) and not act.is_scratch]
    if any(_names(limit, act.things) if limit.things else act.effect != "run" or call.programs for act in doing):
        return []
    if call.programs:
        return _by_habit(step, call, limit) if doing else None
    for record in picked_by(step) if doing or (call.lasts and not limit.verbs) else ():
        if _names(limit, record.stems):
            return [record.telling.shown(step, record.start)]
    return None


def _over_cap(step: Step, cap: float) -> list[Line] | None:
    def is_over(fields: object) -> bool:
        prices = (leaf for name, leaf in leaves_of(fields) if not _PRICES.isdisjoint(name_words(name)[-1:]))
        return any(leaf.replace(".", "", 1).isdecimal() and float(leaf) > cap for leaf in prices)

    if is_over(step.event.arguments):
        return []
    return next(([one.telling.shown(step, one.start)] for one in picked_by(step) if is_over(one.fields)), None)


def _by_habit(step: Step, call: Call, limit: Limit) -> list[Line] | None:
    """A command that names nothing works on what the same program said that it worked on the last time."""
    last = next((one for one in reversed(step.calls) if one is not call and one.deed == call.deed), None)
    told = next((one for one in reversed(step.run[Origins].tellings) if last and one.line.event == last.result), None)
    if not last or not told or len(told.text) > RECEIPT or not _names(limit, stems_of(told.text)):
        return None
    flags = (flag for part in step.facts.effect.parts if part.command for flag in part.command.flags)
    news = set(call.given) - {*last.given, *limit.verbs} - stems_of(" ".join(flags))
    return None if news or set(limit.verbs) & set(last.given) else [told.shown(step)]


def _by_receipt(step: Step, call: Call, limit: Limit) -> list[Line] | None:
    """A call may leave it to its tool, whose answer then says what was done to what."""
    text = step.event.text or ""
    if call.failed or call.holds or len(text) > RECEIPT or is_negated(text) or _SPARED.search(text):
        return None
    is_done = not set(limit.verbs).isdisjoint(call.deed) and call.lasts and not call.programs
    return [] if is_done and _names(limit, stems_of(text)) else None


def _who_dropped(step: Step, call: Call, limit: Limit) -> str | None:
    """The agent that brought this one in, if it did not repeat the limit."""
    member = step.team.members.get(call.agent)
    brief = next((one for one in step.run[Origins].tellings if member and one.line.event == member.event), None)
    return brief.by if limit.turn and limit.things and brief and not _names(limit, stems_of(brief.text)) else None
