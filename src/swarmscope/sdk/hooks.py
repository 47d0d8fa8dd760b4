"""What all framework hooks publish, whatever the framework calls it."""

from collections.abc import Sequence
from typing import Any

from swarmscope.sdk.publisher import Publisher
from swarmscope.sdk.sightings import Sighting
from swarmscope.sdk.values import parsed


class Observer:
    def __init__(self, swarm: Publisher):
        self._swarm = swarm

    def turn(self, text: Any, listener: str | None = None, answers: Sequence[str] = (), **fields: Any) -> None:
        if self._swarm.sightings.is_from_a_person(text, listener, answers):
            self._swarm.user(text, **fields)

    def message(self, agent: str, text: Any, **fields: Any) -> None:
        self._swarm.sightings.note_said(agent, text)
        self._swarm.message(agent, text, **fields)

    def call(self, agent: str, tool: str, arguments: Any, run: Any, key: str | None, usage: Any = None) -> Sighting:
        event = self._swarm.action(agent, tool, arguments, run=run, observed=True, usage=usage)
        self._swarm.sightings.add(call := Sighting(event, agent, tool, parsed(arguments), run, key))
        return call

    def open_calls(self, run: Any) -> list[Sighting]:
        """Oldest first."""
        return [call for call in reversed(self._swarm.sightings.calls()) if call.run == run]

    def result(self, call: Sighting, output: Any, **fields: Any) -> None:
        """Unless the tool has published its own."""
        self._swarm.sightings.remove(call)
        if not call.is_answered:
            self._swarm.result(call.agent, call.tool, output, run=call.run, reply_to=call.event, **fields)


def usage_of(counts: Any) -> dict[str, int] | None:
    """None where a model reports nothing, which frameworks give as zeros."""
    fields = counts if isinstance(counts, dict) else getattr(counts, "__dict__", {})
    used = {
        "input_tokens": fields.get("input_tokens") or fields.get("prompt_tokens") or 0,
        "output_tokens": fields.get("output_tokens") or fields.get("completion_tokens") or 0,
    }
    return used if any(used.values()) else None
