"""Whether two agents have each taken the same job, and now each deliver it."""

from swarmscope.detectors.conflict.hearing import is_for
from swarmscope.engine.calls import Call
from swarmscope.engine.origins import Origins, Telling
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.effects import tool_words
from swarmscope.reading.words import listed_stems, stem, stems_of

_TAKING, _SECOND_OPINIONS = lexicon.phrases("conflicts.taking"), lexicon.phrases("conflicts.second_opinions")
_JOBS, _REMARKS = listed_stems("conflicts.jobs"), listed_stems("conflicts.remarks")
_ALIKE = 0.6  # the share of their words that two briefs for one job have in common


def find_same_job(step: Step, call: Call) -> tuple[Call, str] | None:
    """The other agent's call, and the job's id."""
    if call.effect == "destroy" or (call.programs and call.effect != "send") or not _REMARKS.isdisjoint(call.deed):
        return None
    for first in reversed(step.calls):
        # The very same call is for `duplicate` to judge, and an edit is only a step of a job.
        is_rival = first.agent != call.agent and first.deed == call.deed and first.key != call.key and not call.change
        stands = first.turn == call.turn and not (first.failed or first.accepted)
        if is_rival and stands and (job := _shared_job(step, first, call)):
            return first, job
    return None


def _shared_job(step: Step, first: Call, call: Call) -> str | None:
    tellings, agents = step.run[Origins].tellings, (first.agent, call.agent)
    if call.effect == "send" and not call.programs and first.on != call.on:
        return None
    if first.agent in step.team.above(call.agent) or call.agent in step.team.above(first.agent):
        return None
    if any(_SECOND_OPINIONS.search(one.text) for one in tellings if one.role in ("person", "agent")):
        return None
    own = [one for one in tellings if one.line.agent == call.agent and one.line.event != step.id]
    if any(one.find(key) for one in own for key in first.receipt):
        return None  # it knows of the other's work
    for value in step.facts.values:
        is_in_both = value.key in first.ids or (value.kind == "number" and stem(value.text) in first.given)
        if is_in_both and value.kind in ("id", "number") and len(value.text) > 1:
            naming = [one for one in tellings if one.find(value.key)]
            if (
                _both_took(naming, agents)
                or _both_listed(naming, first, call, value.key)
                or _both_told(step, naming, first, call)
            ):
                return value.text
    return None


def _both_took(naming: list[Telling], agents: tuple[str, str]) -> bool:
    takers = {one.by for one in naming if one.line.kind == "message" and _TAKING.search(one.text)}
    return takers.issuperset(agents)


def _both_listed(naming: list[Telling], first: Call, call: Call, key: int) -> bool:
    """Each found it in a list of work. Two jobs in that list may share a customer, but have ids of their own."""
    lists = [one for one in naming if one.role == "tool" and not _JOBS.isdisjoint(map(stem, tool_words(one.tool)))]
    ids = [value for one in lists for value in one.values if value.kind == "id" or value.key in call.ids + first.ids]
    unshared = set(first.given) ^ set(call.given)
    is_one_job = any(value.key == key for value in ids) and all(unshared.isdisjoint(stems_of(x.text)) for x in ids)
    return is_one_job and {one.line.agent for one in lists} >= {first.agent, call.agent}


def _both_told(step: Step, naming: list[Telling], first: Call, call: Call) -> bool:
    """In much the same words. One that differs, and shows in the call, tells two parts of a job apart."""
    ones, others = (
        [stems_of(one.text) for one in naming if len(one.to) < 2 and is_for(step, one, who.agent)]
        for who in (first, call)
    )
    given = set(first.given) ^ set(call.given)
    return any(len(a & b) >= _ALIKE * len(a | b) and given.isdisjoint(a ^ b) for a in ones for b in others)
