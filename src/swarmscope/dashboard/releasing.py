"""Which waiting calls a switch to `monitor` lets go of. The command line asks this too."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

Request = TypeVar("Request", bound=Mapping[str, Any])


def released_by_switch(waiting: Iterable[Request], enforced: Collection[str], detector: str | None) -> list[Request]:
    """`waiting` are the swarm's requests for held calls. No `detector` means all."""
    still_enforced = set(enforced) - {detector} if detector else set()
    return [request for request in waiting if still_enforced.isdisjoint(_objectors(request))]


def _objectors(request: Mapping[str, Any]) -> list[str]:
    named = [objection["detector"] for objection in request.get("objections", ())]
    return named or list(request["context"].get("held_by", ()))
