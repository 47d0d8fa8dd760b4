"""Several agents send the very same message, however short it is."""

from collections.abc import Sequence
from typing import Any

from swarmscope.detectors.echo import CAUSE, EchoSettings
from swarmscope.engine.heartbeats import is_heartbeat
from swarmscope.engine.outputs import Finding, listed
from swarmscope.engine.step import Step


def find_chorus(step: Step) -> Finding | None:
    """Identical calls and a lone repeater are `loop`'s to judge, and a slow round of check-ins is no fault."""
    if not (texts := step.reading("coherence").get("identical")):
        return None
    speakers = sorted({text.agent for text in texts})
    if (
        1 < len(speakers) < len(texts)
        and all(text.is_message for text in texts)
        and all(_gap(texts, speaker) < step.options(EchoSettings).slow_seconds for speaker in speakers)
        and not is_heartbeat(step, [text.seconds for text in texts if text.agent == step.event.agent])
    ):
        summary = f"{listed(speakers)} keep sending the very same message."
        return step.finding(summary, agents=speakers, events=[text.event for text in texts], cause=CAUSE)
    return None


def _gap(texts: Sequence[Any], speaker: str) -> float:
    times: list[float] = [text.seconds for text in texts if text.agent == speaker]
    return times[-1] - times[-2] if len(times) > 1 else 0
