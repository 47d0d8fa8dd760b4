"""Keeps what `claim` and `loop` have found, until a hook can tell the agent. It hears of each once a turn."""

import asyncio
import json
import time
from contextlib import suppress

from swarmscope.sdk.listener import Listener
from swarmscope.sdk.recent import Recent
from swarmscope.sdk.transport import Transport
from swarmscope.settings import Settings

_ADVICE = {
    "claim": "Finish the work, or say plainly what did not happen.",
    "loop": "Try another way, or stop and say what is in the way.",
}
_MARKS = tuple(json.dumps(detector).encode() for detector in _ADVICE)
_HEARING_SECONDS = 3600  # after the last hook that wants to be told

Run = tuple[str, str | None]  # with its swarm


class Telling:
    """All of it runs on the server's loop."""

    def __init__(self, settings: Settings, transport: Transport | None):
        self._notes: Recent[Run, dict[tuple[str, str], str]] = Recent()  # by agent and detector; empty once told
        self._news, self._hears = asyncio.Event(), 0.0
        self._listener = (
            transport.listener(self._hear) if transport else Listener(settings, self._hear, self._is_wanted)
        )

    async def close(self) -> None:
        await self._listener.close()

    def follow(self, run: Run, is_a_new_turn: bool) -> None:
        self._hears = time.monotonic() + _HEARING_SECONDS
        self._notes[run] = {} if is_a_new_turn else self._notes.get(run, {})
        self._listener.start()

    async def take(self, run: Run, agent: str, seconds: float) -> str:
        """A healthy message gets no verdict, so only time tells that none will come."""
        notes = self._notes.get(run, {})
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not any(notes.get((agent, detector)) for detector in _ADVICE):
                    await self._news.wait()
        told = {key: note for key, note in notes.items() if key[0] == agent and note}
        notes |= dict.fromkeys(told, "")
        return " ".join(told.values())

    def _is_wanted(self) -> bool:
        return time.monotonic() < self._hears

    def _hear(self, value: bytes) -> None:
        if not any(mark in value for mark in _MARKS):
            return
        with suppress(ValueError, KeyError, TypeError):
            verdict = json.loads(value)
            detector, notes = verdict["detector"], self._notes[verdict["swarm"], verdict["run"]]
            for agent in verdict["agents"] if verdict["status"] != "failed" else ():
                notes.setdefault((agent, detector), f"{verdict['reason']} {_ADVICE[detector]}")
            self._news.set()
            self._news = asyncio.Event()
