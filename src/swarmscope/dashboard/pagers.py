"""Services that keep an incident open until they are told that it is over, and how each is told which one is meant."""

from importlib import import_module
from typing import Any

import httpx

from swarmscope.dashboard.notices import Notice
from swarmscope.dashboard.outbox import REQUEST_SECONDS, post

_BY_ALIAS = ("opsgenie", "jira")


def _kind(service: Any) -> str:
    return str(type(service).__module__.rpartition(".")[2])


def keeps_incidents(service: Any) -> bool:
    return _kind(service) in ("pagerduty", "splunk", *_BY_ALIAS)


def name_the_subject(service: Any, notice: Notice) -> None:
    """Sets up Apprise's service for its next message."""
    if _kind(service) == "pagerduty":
        service.dedup, service.click, service.action = notice.subject, notice.link, "map"
    elif _kind(service) == "splunk":
        service.entity_id, service.action = notice.subject, "map"
    elif _kind(service) in _BY_ALIAS:
        service.alias, service.action = notice.subject, "new"


def closes_by_alias(service: Any) -> bool:
    return _kind(service) in _BY_ALIAS


async def close_by_alias(service: Any, notice: Notice) -> None:
    """Apprise would close by the id of its request, which is not the alert's, and which it forgets at a restart."""
    addresses = getattr(import_module(type(service).__module__), f"{_kind(service).upper()}_API_LOOKUP")
    url = f"{addresses[service.region_name]}/{notice.subject}/close?identifierType=alias"
    async with httpx.AsyncClient(timeout=REQUEST_SECONDS, verify=service.verify_certificate) as client:
        body = {"source": "swarmscope", "note": notice.text}
        await post(client, url, body, {"Authorization": f"GenieKey {service.apikey}"})
