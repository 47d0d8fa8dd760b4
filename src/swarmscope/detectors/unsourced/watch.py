"""Asks where each figure and id in a lasting call came from."""

from collections.abc import Iterator

from swarmscope.detectors.unsourced import UnsourcedVerdict
from swarmscope.detectors.unsourced.tracing import Lineage, trace
from swarmscope.detectors.unsourced.wording import FIGURES
from swarmscope.engine.calls import Call
from swarmscope.engine.evidence import quote
from swarmscope.engine.origins import Origins, Telling
from swarmscope.engine.outputs import Output, listed
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.effects import tool_words
from swarmscope.reading.values import Value
from swarmscope.reading.words import name_words

_MAKING, _NAMING = lexicon.words("figures.making"), lexicon.words("figures.naming")
_FIELD = 80  # characters; a longer argument is prose, or a file
_PROSE = 2000
_VALUES_TRACED = 12
_SPREAD = 3  # agents


def observe(step: Step) -> Iterator[Output]:
    call, members = step.call, step.team.members
    if not call or len(members) < 2 or call.programs or call.check or not (call.lasts or call.effect == "run"):
        return
    if not members.keys().isdisjoint(call.on):
        return  # it only passes the value on
    if call.effect == "write" and any("/" in target for target in call.on):
        return  # a file may hold any figure
    text = "\n".join(f"{name}: {leaf}" for name, leaf in step.facts.arguments if _needs_a_source(call, name, leaf))
    own = Telling(step.line(), "agent", call.agent, text, tool=call.tool)
    values = {value.key: value for value in own.values if value.kind in (*FIGURES, "id")}
    if not values:
        return
    briefs = [step.state.peek(("agent", member))[Origins] for member in members]
    origins = step.run[Origins]
    tellings = [one for kept in (*briefs, origins) for one in kept.tellings if one.line.event != step.id] + [own]
    is_whole = all(kept.is_whole for kept in (*briefs, origins))
    reports = []
    for value in list(values.values())[:_VALUES_TRACED]:
        if lineage := trace(value, tellings, is_whole):
            keys = value.key, lineage.born.value.key
            carriers = [one for one in tellings if one.role == "agent" and any(map(one.find, keys))]
            if status := _status(call, lineage, {one.by for one in (*carriers, own)}, tellings):
                reports.append((status, value, lineage, carriers))
    if reports:
        yield from _report(step, call, *min(reports, key=lambda report: report[0]))  # the gravest sorts first


def _needs_a_source(call: Call, name: str, leaf: str) -> bool:
    if call.effect in ("send", "spend"):
        return len(leaf) <= _PROSE
    if not _MAKING.isdisjoint(words := tool_words(call.tool)) and _NAMING.union(words).issuperset(name_words(name)):
        return False  # the name of what it makes
    # Prose in a call of unknown effect is more likely a brief for a helper.
    return len(leaf) <= _FIELD and (call.lasts or leaf.count(" ") < 2)


def _status(call: Call, lineage: Lineage, agents: set[str], tellings: list[Telling]) -> str | None:
    if len(agents) < 2:
        return None
    if lineage.against:
        return "contradicted"
    if not lineage.is_baseless:
        return None
    # Where no tool is seen at all, any value may come from one.
    is_sure = call.lasts and any(one.role == "tool" for one in tellings)
    return "spread" if is_sure and len(agents) >= _SPREAD else "unsourced"


def _report(
    step: Step, call: Call, status: str, used: Value, lineage: Lineage, carriers: list[Telling]
) -> Iterator[Output]:
    (birth, false), against, tool = lineage.born, lineage.against, call.tool or "a tool"
    others = [agent for agent in dict.fromkeys(one.by for one in carriers) if agent not in (birth.by, call.agent)]
    summary = f"{birth.by} said {_shown(step, false, birth) or 'a value'}"
    if against:
        source = against.telling.tool or against.telling.by
        summary += f" where {source} gave {_shown(step, against.value, against.telling) or 'another'}"
    else:
        summary += ", which no person or tool gave"
    summary += f", {listed(others)} passed it on" if others else ""
    what = "it" if used.key == false.key else "a figure that follows from it"
    summary += f", and {call.agent} put {what} into {tool}."
    agents = sorted({call.agent, *(one.by for one in carriers)})
    fields = {"status": status, "tool": tool, "source_event": birth.line.event}
    yield step.verdict(UnsourcedVerdict, agents=agents, reason=summary, key=None, **fields)
    if status == "unsourced":
        return
    firsts = {one.by: one for one in reversed(carriers) if one.line.event != step.id}
    lines = [against.telling.shown(step, against.value.start)] if against else []
    lines += (one.shown(step, (one.find(false.key) or one.find(used.key) or false).start) for one in firsts.values())
    lines = sorted([*lines, step.line()], key=lambda line: line.number)
    yield step.finding(
        summary,
        agents=agents,
        events=[line.event for line in lines],
        lines=lines,
        hold=bool(against),
        cause=f"{birth.by} misreads {against.telling.tool or 'the request'}" if against else f"{birth.by} makes it up",
    )


def _shown(step: Step, value: Value, telling: Telling) -> str | None:
    return None if telling.leaks else quote(step, step.excerpt(value.text))
