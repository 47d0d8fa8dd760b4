"""What a run has lately been told, and by whom, so that a value can be traced to the event that first gave it.

Results are the hot path, and few are ever asked about. So the text is only kept here, and read when someone asks.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from swarmscope.engine.evidence import Transcript
from swarmscope.engine.outputs import Line
from swarmscope.engine.state import State, push
from swarmscope.engine.step import Step
from swarmscope.reading.values import Value, values_in

Role = Literal["person", "tool", "receipt", "agent"]  # a receipt may only repeat what its call said

_CHARACTERS_OF_EACH = 4000
_CHARACTERS_KEPT = 24_000
_TELLINGS_KEPT = 64
_BRIEFS_KEPT = 4
_AROUND = 80  # characters
_PEOPLES_KINDS = ("user", "goal", "instructions")


class Telling(Struct, array_like=True):
    """A person's turn, a result, or what an agent said, be it in a message or in a call."""

    line: Line  # without its excerpt
    role: Role
    by: str  # for a helper's answer, the helper
    text: str  # not masked yet
    is_cut: bool = False
    to: list[str] = []
    tool: str | None = None
    call: str | None = None  # its event
    leaks: bool = False

    @property
    def values(self) -> tuple[Value, ...]:
        return _values_in(self.text)

    def find(self, key: int) -> Value | None:
        return next((value for value in self.values if value.key == key), None)

    def shown(self, step: Step, around: int = 0) -> Line:
        """As evidence: the passage around that place in its text."""
        start = max(0, around - _AROUND)
        return replace(self.line, excerpt=None if self.leaks else step.excerpt("…" * bool(start) + self.text[start:]))


class Origins(State, tag="origins"):
    """A run's is fed by its events, and an agent's by its latest `instructions`."""

    tellings: list[Telling] = []  # oldest first
    characters: int = 0
    has_forgotten: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether a value that is not here was never told."""
        return not self.has_forgotten and not any(one.is_cut for one in self.tellings)

    def of(self, key: int) -> Iterator[Telling]:
        """Those that hold the value with this key. The first of them gave it."""
        return (one for one in self.tellings if one.find(key))

    def add(self, telling: Telling) -> None:
        self.tellings.append(telling)
        self.characters += len(telling.text)
        while self.characters > _CHARACTERS_KEPT or len(self.tellings) > _TELLINGS_KEPT:
            self.characters -= len(self.tellings.pop(0).text)
            self.has_forgotten = True


def remember(step: Step) -> None:
    event, call = step.event, step.call
    by, text, role = event.agent, event.text, _role(step)
    if role and event.kind == "action":
        text = "\n".join(f"{name}: {leaf}" for name, leaf in step.facts.arguments)
    elif call and role == "agent":
        by = call.helper or by
    elif text and event.kind == "instructions":
        # Only its values, so that a long brief is known whole, and none of its words can be shown.
        text = " ".join(text[one.start : one.start + len(one.text) + 1] for one in _values_in(step.facts.text.whole))
    if not role or not text:
        return
    line = replace(step.run[Transcript].lines[-1] if step.line_number else step.line(), excerpt=None)
    kept = text[:_CHARACTERS_OF_EACH]
    is_cut = len(text) > len(kept) or bool(event.text_length)
    tool, asked = (call.tool, call.event) if call else (event.tool, None)
    telling = Telling(line, role, by, kept, is_cut, event.to, tool, asked, step.leaks)
    if event.kind == "instructions":
        telling.leaks, briefs = True, step.agent[Origins].tellings
        briefs[:] = [one for one in briefs if one.text != kept]
        push(briefs, telling, _BRIEFS_KEPT)
    else:
        step.run[Origins].add(telling)


def _role(step: Step) -> Role | None:
    kind, call = step.event.kind, step.call
    if kind == "result":
        if call is None:
            return "tool"
        # A helper that publishes nothing may have tools of its own, so it counts as one.
        return "agent" if call.helper else "receipt" if call.lasts or call.failed or call.effect == "note" else "tool"
    if kind == "action":
        return "agent" if call and call.effect in ("delegate", "run", "send") and not call.programs else None
    return (
        "agent" if kind == "message" else "person" if kind in _PEOPLES_KINDS else "tool" if kind == "memory" else None
    )


@lru_cache(maxsize=2 * _TELLINGS_KEPT)
def _values_in(text: str) -> tuple[Value, ...]:
    return tuple(values_in(text))
