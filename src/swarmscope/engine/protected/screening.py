"""What must happen before any excerpt of an event is made. It runs whichever detectors are off."""

from swarmscope.engine.protected.briefs import note_brief
from swarmscope.engine.running import run_detector
from swarmscope.engine.step import Counts, Step


def screen(step: Step) -> None:
    if step.signals.unread and step.event.kind == "message":
        step.swarm[Counts].add("unread_messages")
        step.swarm[Counts].add(f"language.{step.signals.unread}")
    note_brief(step)
    for detector, hook in step.setup.screens[step.event.kind]:
        run_detector(step, detector, hook)
