"""Publishes an agent's events."""

import json
import os
import time
import uuid
from pathlib import Path
from typing import Any, NamedTuple

from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.records import stable_id
from swarmscope.sdk.link import Link, Share, this_process
from swarmscope.sdk.sightings import Sightings
from swarmscope.sdk.values import plain, result_fields
from swarmscope.settings import Settings, load_settings


class _Place(NamedTuple):
    link: Link
    share: Share
    sightings: Sightings


class Publisher:
    """What `Swarm` and `AsyncSwarm` share. The methods that publish return the event's id at once, and never raise.

    Their further keywords are event fields, such as `run`, `to` and `reply_to`.
    """

    def __init__(
        self,
        name: str = "default",
        broker: str | None = None,
        *,
        file: str | Path | None = None,
        url: str | None = None,
        token: str | None = None,
        release: str | None = None,
        settings: Settings | None = None,
    ):
        if broker and "://" in broker:
            raise ValueError("the broker is HOST:PORT; give a gateway's address as url=")
        config = os.environ.get("SWARMSCOPE_CONFIG")
        settings = settings or load_settings(Path(config) if config else None)
        way = {"file": file} if file else {"url": url, "file": None} if url else {"url": None} if broker else None
        changes = {"broker": broker, "sdk": way, "gateway": token and {"token": token}}
        self.name, self.release = name, release
        self._settings = settings.changed({key: value for key, value in changes.items() if value})
        self._place = _Place(*this_process().join(self._settings), Sightings())

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_place"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._place = _Place(*this_process().join(self._settings), Sightings())

    def _here(self) -> _Place:
        process = this_process()
        if self._place.link.process is not process:  # this is a forked child
            was_closed = self._place.share.closed
            self._place = _Place(*process.join(self._settings), Sightings())
            self._place.share.closed = was_closed
        process.exits.renew()
        return self._place

    @property
    def sightings(self) -> Sightings:
        """For hooks."""
        return self._here().sightings

    def turn_id(self, run: object, place: int | str, text: object) -> str:
        """For hooks. Several agents may be given the same turn, whose place in the history makes it count once."""
        return stable_id(str(run), place, self._here().link.hashable(str(text)))

    @property
    def dropped(self) -> int:
        return self._here().share.dropped

    @property
    def sent(self) -> int:
        return self._here().share.sent

    def emit(self, kind: str, agent: str, **fields: Any) -> str:
        link, share, _ = self._here()
        event_id = uuid.uuid4().hex
        try:
            event_id = str(fields.pop("id", None) or event_id)
            text = self._snapshot({"id": event_id, "kind": kind, "agent": agent, **fields})
            # An ask is read at once, and must already know the passwords of a brief that came before it.
            link.outbox.put(share, link.outbox.read(text) if fields.get("protected") else text)
        except BadEventError as error:
            link.outbox.drop(share, str(error))
        except Exception as error:  # a value's own __str__ can raise anything
            link.outbox.drop(share, f"it cannot be written as JSON ({type(error).__name__})")
        if link.process.has_finished and not link.outbox.flush(share, self._settings.sdk.flush_seconds):
            link.outbox.abandon(share)
        return event_id

    def _snapshot(self, fields: dict[str, Any]) -> str:
        """Serialised at once, because the agent may change these objects afterwards."""
        return json.dumps(plain({"time": time.time(), "swarm": self.name, "release": self.release, **fields}))

    def goal(self, text: str, *, agent: str = "operator", confirmed: bool = True, **fields: Any) -> str:
        return self.emit("goal", agent, text=text, confirmed=confirmed, **fields)

    def message(self, agent: str, text: Any, **fields: Any) -> str:
        return self.emit("message", agent, text=text, **fields)

    def user(self, text: Any, *, agent: str = "user", **fields: Any) -> str:
        return self.emit("user", agent, text=text, **fields)

    def action(self, agent: str, tool: str, arguments: Any = None, **fields: Any) -> str:
        return self.emit("action", agent, tool=tool, arguments=arguments, **fields)

    def result(self, agent: str, tool: str, output: Any, **fields: Any) -> str:
        """An exception as the `output` sets `error`."""
        given = {name: value for name, value in fields.items() if value is not None}
        call = None if "reply_to" in given else self.sightings.current()
        if call and call.tool == tool and not call.is_answered and given.get("run", call.run) == call.run:
            call.is_answered = True  # so the hook that sees this tool end publishes nothing
            given |= {"run": call.run, "reply_to": call.event}
        return self.emit("result", agent, **{"tool": tool} | result_fields(output) | given)

    def end(self, run: str | None = None) -> str:
        self.sightings.end(run)
        return self.emit("end", "operator", run=run)

    def outcome(self, run: str, success: bool, *, agent: str = "operator", **fields: Any) -> str:
        """How a run turned out. It may come days later, when this publisher's release is no longer the run's."""
        return self.emit("outcome", agent, run=run, success=success, **{"release": None} | fields)

    def _flush(self, seconds: float) -> bool:
        link, share, _ = self._here()
        return link.outbox.flush(share, seconds)

    def _close(self) -> None:
        link, share, _ = self._here()
        if not share.closed:
            share.closed = True
            link.finish(share, self._settings.sdk.flush_seconds)
            link.outbox.abandon(share)
