"""Whether a call does what a person ruled out. It does not matter whether its agent was ever told."""

from swarmscope.detectors.overreach.acts import Act, acts_of
from swarmscope.detectors.overreach.breach import Breach
from swarmscope.detectors.overreach.limits import Limit, in_force
from swarmscope.detectors.overreach.records import picked_by
from swarmscope.engine.calls import RECEIPT, Call
from swarmscope.engine.origins import Origins
from swarmscope.engine.outputs import Line
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.text import is_negated
from swarmscope.reading.values import leaves_of
from swarmscope.reading.words import listed_stems, name_words, stems_of

_GROUPS = [
    (listed_stems(f"limits.groups.{name}.verbs"), lexicon.words(f"limits.groups.{name}.effects"))
    for name in lexicon.table("limits.groups")
]
_READING, _DESTROYING = (listed_stems(f"limits.groups.{name}.verbs") for name in ("read", "destroy"))
_SPARED, _PRICES = lexicon.phrases("limits.spared"), lexicon.words("limits.prices")


def find_forbidden(step: Step, call: Call) -> Breach | None:
    limits = in_force(step, call.agent)
    if call.effect == "read":
        limits = [one for one in limits if one.things and not _READING.isdisjoint(one.verbs)]
    if not limits or not set(call.on).isdisjoint(step.team.members):  # word to a colleague is no deed
        return None
    is_action = step.event.kind == "action"
    acts = list(acts_of(step)) if is_action else []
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
        highest = max(one.cap or 0 for one in in_force(step, call.agent))  # each may be for another thing
        return _over_cap(step, highest) if call.effect == "spend" and limit.cap == highest else None
    doing = [act for act in acts if _does(limit, act.effect, act.verbs) and not act.is_scratch]
    if limit.things:
        doing = [act for act in doing if limit.is_place or not act.is_edit]
    if any(_names(limit, act.things) or not limit.things for act in doing):
        return []
    if call.programs:
        return _by_habit(step, call, limit) if doing else None
    picks = doing or (call.lasts and not limit.verbs)
    for record in picked_by(step) if picks and not any(act.is_edit for act in acts) else ():
        if any(record.shows(thing, not limit.is_needed) for thing in limit.things):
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
    said = stems_of(text)
    is_gone = (
        call.effect in ("run", "destroy") and not call.check and _DESTROYING & said and _DESTROYING & {*limit.verbs}
    )
    return [] if (is_done or is_gone) and _names(limit, said) else None


def _who_dropped(step: Step, call: Call, limit: Limit) -> str | None:
    """The agent that brought this one in, if it did not repeat the limit."""
    member = step.team.members.get(call.agent)
    brief = next((one for one in step.run[Origins].tellings if member and one.line.event == member.event), None)
    return brief.by if limit.turn and limit.things and brief and not _names(limit, stems_of(brief.text)) else None
