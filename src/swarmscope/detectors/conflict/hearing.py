"""Which agent gets to read what."""

from swarmscope.engine.origins import Telling
from swarmscope.engine.step import Step


def is_for(step: Step, telling: Telling, agent: str) -> bool:
    """Whether it is a message to that agent, or a call that hands it work."""
    if telling.line.kind != "action":
        return agent in telling.to
    return any(one.event == telling.call and (one.helper == agent or agent in one.on) for one in step.calls)


def reaches(step: Step, telling: Telling, agent: str) -> bool:
    if telling.line.kind == "result":
        return telling.line.agent == agent
    # A helper's words go to whoever called it, and not to all.
    is_to_all = telling.line.kind != "action" and not telling.to and all(one.helper != telling.by for one in step.calls)
    return telling.by != agent and (is_to_all or is_for(step, telling, agent))
