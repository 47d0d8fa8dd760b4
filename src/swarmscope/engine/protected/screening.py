"""What must happen before any excerpt of an event is made. It runs whichever detectors are off."""

from swarmscope.engine.declaration import resolve
from swarmscope.engine.protected.briefs import note_brief
from swarmscope.engine.running import run_detector
from swarmscope.engine.step import Counts, Step


def screen(step: Step) -> None:
    if step.signals.unread and step.event.kind == "message":
        step.swarm[Counts].add("unread_messages")
        step.swarm[Counts].add(f"language.{step.signals.unread}")
    note_brief(step)
    for detector in step.setup.detectors.values():
        if detector.screen and step.event.kind in detector.kinds:
            run_detector(step, detector, resolve(detector.screen))
