"""All that one event says by itself. Each fact is worked out on first use, and once."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from swarmscope.reading.effects import Effect, effect_of
from swarmscope.reading.failures import has_failed
from swarmscope.reading.sources import source_of
from swarmscope.reading.text import Text
from swarmscope.reading.values import Value, leaves_of, values_in
from swarmscope.schemas.events import Event
from swarmscope.schemas.tool_settings import Source, Tool

_CHARACTERS_READ = 16_384


class Facts:
    def __init__(self, event: Event, tools: Sequence[Tool] = ()):
        self._event, self._tools = event, tools

    @cached_property
    def text(self) -> Text:
        return Text(self._event.text or "")

    @cached_property
    def arguments(self) -> list[tuple[str, str]]:
        """Each of an action's values as text, with its name."""
        event = self._event
        return list(leaves_of([event.target, event.text if event.arguments is None else event.arguments]))

    @cached_property
    def values(self) -> list[Value]:
        """In its text, or in an action's arguments."""
        named = (f"{name}: {text}" for name, text in self.arguments)
        text = "\n".join(named) if self._event.kind == "action" else self._event.text or ""
        return list(values_in(text[:_CHARACTERS_READ]))

    @cached_property
    def effect(self) -> Effect:
        """Of an action."""
        guess = effect_of(self._event)
        told = next((tool.effect for tool in self._described() if tool.effect), None)
        return guess._replace(kind=told, certain=True, outward=told == "send", parts=()) if told else guess

    @cached_property
    def source(self) -> Source:
        """Who writes an action's result."""
        told = next((tool.source for tool in self._described() if tool.source), None)
        return told or source_of(self._event.tool, self.effect)

    @cached_property
    def failed(self) -> bool:
        """Whether a result says that its call failed."""
        return has_failed(self._event)

    def _described(self) -> list[Tool]:
        return [tool for tool in self._tools if fnmatchcase(self._event.tool or "", tool.name)]
