"""Takes a decision, and says truthfully what became of it."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Protocol
from weakref import WeakValueDictionary

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from swarmscope.dashboard.queries import found
from swarmscope.dashboard.views import Json, Views
from swarmscope.dashboard.views.paging import Page
from swarmscope.ingest.decoding import decode_json
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.errors import BadEventError, SwarmscopeError, explain
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import stable_id

Publish = Callable[[Event], Awaitable[None]]
_MAX_BODY = 16_384
_AT_ONCE = 2000  # incidents of one cause
_CAUSE_ACTIONS = ("acknowledge", "false_alarm", "real")
_INCIDENT_ACTIONS = (*_CAUSE_ACTIONS, "silence", "accept_normal", "except", "unexcept")


class Submit(Protocol):
    async def __call__(self, *decisions: Decision) -> None: ...


@contextmanager
def _as_http_errors() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise HTTPException(400, explain(error)) from None
    except UnicodeError:
        raise HTTPException(400, "the request holds text that is not Unicode") from None
    except SwarmscopeError as error:
        raise HTTPException(503, str(error)) from None


class Desk:
    def __init__(self, views: Views, submit: Submit, publish: Publish):
        self._views = views
        self._submit = submit
        self._publish = publish
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def decide(self, request: Request) -> Response:
        body = await _body(request)
        given = {"action": body.get("action"), "note": body.get("note", ""), "by": request.state.user}
        with _as_http_errors():
            if given["action"] in ("approve", "reject"):
                return await self._answer(str(body.get("review")), given)
            if given["action"] in _CAUSE_ACTIONS and "cause" in body and "incident" not in body:
                return await self._mark_cause(body, given)
            if given["action"] in _INCIDENT_ACTIONS:
                return await self._mark(body, given)
            return await self._switch(body, given)

    async def mark_outcome(self, request: Request) -> Response:
        body = await _body(request)
        with _as_http_errors():
            run = found(self._views.run(str(body.get("swarm")), str(body.get("run")), Page(1)), "run")
            said = {"kind": "outcome", "agent": request.state.user, "success": body.get("success")}
            place = {"id": uuid.uuid4().hex, "time": datetime.now(UTC), "swarm": run["swarm"], "run": run["run"]}
            await self._publish(event := Event.model_validate(said | place))
        return JSONResponse({"id": event.id}, 202)

    async def _answer(self, key: str, given: Json) -> Response:
        """Those who decide here take turns. Someone elsewhere can still be first, which shows only afterwards."""
        turn = self._turns.setdefault(key, asyncio.Lock())
        async with turn:
            review = found(self._views.review(key), "review")
            decision = Decision.now(**given, swarm=review["swarm"], review=key)
            if not (review["outcome"] or review["decision"]):
                await self._submit(decision)
                review = found(self._views.review(key), "review")
        outcome, first = review["outcome"], review["decision"]
        if (outcome["decision"] if outcome else first["id"] if first else decision.id) == decision.id:
            return JSONResponse({"id": decision.id}, 202)
        return JSONResponse({"error": f"too late: {_what_stands(review)}", "outcome": outcome, "decision": first}, 409)

    async def _mark(self, body: Json, given: Json) -> Response:
        key = str(body.get("incident"))
        # An exception can outlast its incident in a database that was rebuilt.
        standing = self._views.exceptions()["exceptions"] if given["action"] == "unexcept" else []
        made = next((one | {"agents": []} for one in standing if one["incident"] == key), None)
        incident = found(made or self._views.incident(key), "incident")
        fields = _about(incident)
        if given["action"] == "silence":
            fields["until"] = _in_minutes(body.get("minutes", 60))
        elif given["action"] in ("except", "unexcept"):
            fields |= {name: incident.get(name, "") for name in ("problem", "cause", "fingerprint")}
        if given["action"] == "except":
            if not incident.get("exceptable", True):
                raise HTTPException(400, "this incident cannot be excepted; if a rule raised it, change the rule")
            fields["until"] = (
                _in_minutes(body["minutes"]) if body.get("minutes") not in (None, "") else body.get("until")
            )
        await self._submit(decision := Decision.now(**given, **fields))
        return JSONResponse({"id": decision.id}, 202)

    async def _mark_cause(self, body: Json, given: Json) -> Response:
        swarm, detector, cause = (str(body.get(name)) for name in ("swarm", "detector", "cause"))
        found(self._views.cause(swarm, detector, cause, Page(1)), "cause")
        incidents = self._views.undecided(swarm, detector, cause, given["action"], _AT_ONCE + 1)
        if decisions := [Decision.now(**given, **_about(incident)) for incident in incidents[:_AT_ONCE]]:
            await self._submit(*decisions)
        answer: Json = {"ids": [decision.id for decision in decisions]}
        if len(incidents) > _AT_ONCE:
            answer["warning"] = f"That covered the latest {_AT_ONCE:,} incidents. Do it again for the rest."
        elif not incidents:
            answer["warning"] = "Nothing changed, since each of these incidents has had its own decision."
        return JSONResponse(answer, 202)

    async def _switch(self, body: Json, given: Json) -> Response:
        decision = Decision.now(**given, **{name: body.get(name) or None for name in ("swarm", "mode", "detector")})
        known = self._views.enforcement().detectors
        if known and decision.detector not in (None, *known):
            raise HTTPException(400, f"detector must be one of {', '.join(known)}")
        waiting = (
            self._views.released_by_switch(decision.swarm, decision.detector) if decision.mode == "monitor" else []
        )
        releases = [{"review": request["id"], "summary": request["summary"]} for request in waiting]
        # Whoever sends `confirmed` wants to be asked first. Its value stands for the very calls that they were shown.
        token = stable_id(*sorted(request["id"] for request in waiting))
        if releases and body.get("confirmed", token) != token:
            question = {"error": "this would let waiting calls run", "releases": releases, "confirmed": token}
            return JSONResponse(question, 409)
        await self._submit(decision)
        answer: Json = {"id": decision.id, "releases": releases}
        if not self._views.swarms(decision.swarm):
            answer["warning"] = f"no swarm named {decision.swarm} has been seen; the mode is set for when it comes"
        return JSONResponse(answer, 202)


def _about(incident: Json) -> Json:
    return {name: incident[name] for name in ("swarm", "incident", "run", "agents")}


def _what_stands(review: Json) -> str:
    outcome = review["outcome"]
    if not outcome:
        return f"{review['decision']['by']} already chose to {review['decision']['action']}"
    ended = "has expired" if outcome["outcome"] == "expired" else f"was already {outcome['outcome']}"
    by = f" by {outcome['by']}" if outcome["by"] else ""
    return f"this review {ended}{by}" + (f" ({outcome['reason']})" if outcome.get("reason") else "")


def _in_minutes(minutes: object) -> datetime:
    try:
        length = timedelta(minutes=float(str(minutes)))
        if length >= timedelta(0):
            return datetime.now(UTC) + length
    except (ValueError, OverflowError):
        pass
    raise HTTPException(400, "minutes must be a number, and not negative")


async def _body(request: Request) -> Json:
    data = b""
    async for chunk in request.stream():
        data += chunk
        if len(data) > _MAX_BODY:
            raise HTTPException(413, "the request is too large")
    try:
        body = decode_json(data)
    except BadEventError as error:
        raise HTTPException(400, str(error)) from None
    if not isinstance(body, dict):
        raise HTTPException(400, "send a JSON object")
    return body
