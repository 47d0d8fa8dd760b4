"""Tracks what is protected and what is public. It runs even with `trust` off, because all excerpts rely on it."""

from swarmscope.engine.protected.briefs import BriefStore, briefs_of, note_brief, protected_text
from swarmscope.engine.protected.leaks import Public, exposure
from swarmscope.engine.step import Counts, Step


def screen(step: Step) -> None:
    """Sets the step's `exposure`, for a message whose agent has protected text."""
    event = step.event
    vars(step).update(exposure=None)
    _count_unread(step)
    note_brief(step)
    if not event.text or not step.swarm[BriefStore].keys:
        return
    if event.kind == "message" and (briefs := briefs_of(step, event.agent)):
        found = exposure(step, briefs)
        vars(step).update(exposure=found, leaks=found.amount >= 1)
    # A trace repeats an agent's prompt without saying that it is protected.
    if event.kind == "instructions" and (event.reporter or _repeats_a_brief(step)):
        return
    # A leak does not make its text public: a second one is as bad as the first.
    if event.kind in ("user", "goal", "message", "instructions") and not step.leaks and not protected_text(event):
        step.run[Public].add(event.text)


def _repeats_a_brief(step: Step) -> bool:
    return not step.event.protected and exposure(step, briefs_of(step, step.event.agent)).amount >= 1


def _count_unread(step: Step) -> None:
    if step.signals.unread and step.event.kind == "message":
        step.swarm[Counts].add("unread_messages")
        step.swarm[Counts].add(f"language.{step.signals.unread}")
