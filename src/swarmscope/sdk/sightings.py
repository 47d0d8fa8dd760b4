"""What hooks have seen of a swarm, so that an ask can join the call that it is about, and a prompt find its writer."""

import re
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from swarmscope.sdk.recent import Recent
from swarmscope.sdk.values import stands_for

_OPEN_CALLS = 1000
_TEXTS = 32
_SHORTEST_PASSED_ON = 20  # a person may well say the same few words as an agent
_SHORTEST_QUOTED = 40
_ANNOUNCES = re.compile(r"(:|<\w+>|```|---)$")

streamed_run: ContextVar[str | None] = ContextVar("streamed_run", default=None)


@dataclass(eq=False)
class Sighting:
    event: str
    agent: str
    tool: str
    arguments: Any
    run: Any
    key: str | None  # the framework's id for it
    is_current: Callable[[], bool] | None = None  # while it runs: whether the code that asks is inside it
    scope: object = None
    is_asked: bool = False
    is_answered: bool = False

    def agrees(self, arguments: Any) -> bool:
        if isinstance(arguments, dict) and isinstance(self.arguments, dict):
            return all(stands_for(self.arguments[name], arguments[name]) for name in arguments.keys() & self.arguments)
        return arguments is None or stands_for(self.arguments, arguments)


class Sightings:
    def __init__(self) -> None:
        self.streams: list[str] = []  # the runs of hooks that may see a call only after it has started
        self._calls: Recent[Sighting, None] = Recent(_OPEN_CALLS)
        self._said: deque[tuple[str, str]] = deque(maxlen=_TEXTS)  # by whom, and what
        self._heard: deque[str] = deque(maxlen=_TEXTS)
        self._lock = threading.RLock()

    def add(self, call: Sighting) -> None:
        with self._lock:
            self._calls[call] = None

    def remove(self, call: Sighting) -> None:
        with self._lock:
            self._calls.pop(call, None)

    def end(self, run: object) -> None:
        for call in self.calls():
            if str(call.run) == str(run):
                self.remove(call)

    def calls(self) -> list[Sighting]:
        """The open ones, latest first."""
        with self._lock:
            return list(reversed(self._calls))

    def current(self) -> Sighting | None:
        return next((call for call in self.calls() if (test := call.is_current) and test()), None)

    def claim(self, tool: str, arguments: Any, run: object) -> Sighting | None:
        """The call that an ask is about. Each is claimed once."""
        with self._lock:
            current = self.current()
            run = run if run is not None else current.run if current else streamed_run.get()
            free = [call for call in self.calls() if call.tool == tool and not call.is_asked and not call.is_answered]
            free = [call for call in free if run is None or str(call.run) == str(run)]
            alike = sorted((call for call in free if call.agrees(arguments)), key=lambda c: _unshared(c, arguments))
            if call := current if current in free else next(iter(alike), None):
                call.is_asked = True
            return call

    def surrounding_run(self) -> Any:
        if current := self.current():
            return current.run
        streams = set(self.streams)
        return streamed_run.get() or (streams.pop() if len(streams) == 1 else None)

    def note_said(self, agent: str, text: object) -> None:
        if isinstance(text, str) and not any(text.strip() in heard for heard in list(self._heard)):
            self._said.append((agent, text.strip()))

    def is_from_a_person(self, text: object, listener: str | None, answers: Sequence[str]) -> bool:
        """Not if it only passes on what an agent has just said. `answers` are the earlier ones of its conversation."""
        if not isinstance(text, str):
            return True
        for speaker, said in list(self._said):
            if _passes_on(text, said, listener not in (None, speaker)) and not any(said in one for one in answers):
                return False
        self._heard.append(text)
        return True


def _passes_on(prompt: str, said: str, is_to_another: bool) -> bool:
    """A program hands an agent's words on bare, or in a template that announces them. A person comments on them."""
    before, found, after = (part.strip() for part in prompt.partition(said or "\0"))
    if not before and not after:
        return len(found) >= _SHORTEST_PASSED_ON
    return len(found) >= _SHORTEST_QUOTED and bool(_ANNOUNCES.search(before[-100:])) and (is_to_another or not after)


def _unshared(call: Sighting, arguments: Any) -> int:
    both = isinstance(arguments, dict) and isinstance(call.arguments, dict)
    return len(arguments.keys() ^ call.arguments.keys()) if both else 0
