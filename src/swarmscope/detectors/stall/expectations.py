"""Which calls and messages are owed an answer."""

from collections.abc import Collection

from swarmscope.detectors.stall import StallSettings
from swarmscope.detectors.stall.habits import Habits
from swarmscope.engine.holds import incident_holds
from swarmscope.engine.outputs import Hold
from swarmscope.engine.roster import Roster
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.delegation import asks_for_work, assignee_of, needs_no_answer
from swarmscope.reading.words import is_among, name_words

_PEOPLE = lexicon.words("tools.people")
_MUTE_AFTER = 2  # waits for one that has never answered
_PROMISE_WORDS = 12
_PROMISE = lexicon.phrases("delegation.promises")


def is_owed_a_result(step: Step) -> bool:
    event, habits = step.event, step.swarm[Habits]
    if not event.tool or _may_be_silent(step, event.tool):
        return False
    if not event.ask_id:
        return True
    # Many ask the gate and publish no result. And a call that is held waits for a person, who has a deadline.
    is_held = step.tier == "T3" or any(isinstance(output, Hold) for output in step.outputs)
    is_held = is_held or any(incident_holds(step, event.run, event.agent, step.tier))
    return event.tool in habits.longest and not is_held


def handed_to(step: Step, spoken: Collection[str]) -> list[str]:
    """Those of a message's recipients who must now do something. `spoken` are the agents that the run has heard."""
    event = step.event
    others = [name for name in event.to[:8] if name != event.agent and not _may_be_silent(step, name)]
    if not others or needs_no_answer(text := event.text or ""):
        return []
    if asks_for_work(text):
        return others
    if event.reply_to or len(event.to) > 1 or step.is_courtesy:
        return []
    # A statement to one who has spoken is a report. To one who has not, it passes the work on, if that is an agent.
    known = step.swarm[Roster].agents
    return [
        name for name in others if name not in spoken and (name in known or text[:600].lower().startswith(name.lower()))
    ]


def started(step: Step) -> list[str]:
    """The agent that an action names, if its tool is one for starting agents."""
    name = assignee_of(step.event.arguments) if step.facts.effect.kind == "delegate" else None
    return [name] if name and not _may_be_silent(step, name) else []


def only_promises(step: Step) -> bool:
    """A short "on it" or `accepted`, which leaves the work still to come."""
    return len(step.tokens) <= _PROMISE_WORDS and bool(_PROMISE.search(step.content or ""))


def _may_be_silent(step: Step, name: str) -> bool:
    habits = step.swarm[Habits]
    is_person = name in habits.people or name.lower() in _PEOPLE or "@" in name or name.startswith("#")
    asks_a_person = {"ask", "request", "wait"} & set(name_words(name)) and _PEOPLE & set(name_words(name))
    is_mute = habits.mute.get(name, 0) >= _MUTE_AFTER
    return bool(is_person or asks_a_person or is_mute or is_among(name, step.options(StallSettings).slow))
