"""Tells people of incidents and held actions, through Apprise."""

import asyncio
import logging
import re
from collections import Counter, defaultdict
from itertools import takewhile
from typing import Any

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType
from apprise.plugins.email import NotifyEmail

from swarmscope.dashboard import pagers
from swarmscope.dashboard.gathering import DIGEST
from swarmscope.dashboard.notices import Notice, about_alert, about_digest, about_review
from swarmscope.dashboard.outbox import DIGEST_ENDING, ENDING, DeliveryError, RefusedError, error_for
from swarmscope.dashboard.views import Json
from swarmscope.ingest.redaction import Redactor
from swarmscope.schemas.alerting_settings import Route
from swarmscope.schemas.errors import SettingsError
from swarmscope.schemas.records import stable_id
from swarmscope.settings import Settings

_RANK = {"warning": 1, "critical": 2}
_TYPES = {"info": "info", "warning": "warning", "critical": "failure", "over": "success"}
# Without images, which each reader's app would fetch from Apprise's site.
_ASSET = AppriseAsset(app_id="swarmscope", app_desc="swarmscope", image_url_mask="", image_url_logo="")


class Notifier:
    """One URL, with all the routes that lead to it. Only `name` may be shown."""

    gathers = True

    def __init__(self, service: Any, key: str, name: str, routes: list[Route], site: str):
        self.key = key
        self.name = name
        self._service = service
        self._routes = routes
        self._site = site
        self._keeps_incidents = pagers.keeps_incidents(service)

    def records_for(self, record: Json, earlier: list[Json]) -> list[Json]:
        routes = [route for route in self._routes if not route.swarms or record["swarm"] in route.swarms]
        if record["type"] == "review_request":
            ending = [record | {"type": ENDING}] if self._keeps_incidents else []
            return [record, *ending] if any(route.held_actions for route in routes) else []
        if record["type"] == DIGEST:  # of alerts that a route wanted
            return [record, *([record | {"type": DIGEST_ENDING}] if self._keeps_incidents else [])]
        firings = takewhile(lambda alert: alert["state"] == "firing", reversed(earlier))
        before, now = max((_RANK[alert["severity"]] for alert in firings), default=0), _RANK[record["severity"]]
        if not any(_RANK[route.severity] <= max(before, now) for route in routes):
            return []
        # An incident also fires again when another detector explains it better, which is no news to a person.
        return [record | {"escalated": before > 0}] if record["state"] == "resolved" or now > before else []

    async def send(self, record: Json) -> None:
        if record["type"] == "alert":
            await self._tell(about_alert(record, self._site))
        elif record["type"] in (DIGEST, DIGEST_ENDING):
            await self._tell(about_digest(record, self._site, over=record["type"] == DIGEST_ENDING))
        else:
            await self._tell(about_review(record, self._site, over=record["type"] == ENDING))

    async def send_test(self) -> None:
        text = "Incidents and actions that wait for a person will arrive here."
        notice = Notice("swarmscope-test", "info", "A test message from swarmscope", text, f"{self._site}/")
        await self._tell(notice)
        if self._keeps_incidents:
            await self._tell(notice._replace(level="over"))

    async def _tell(self, notice: Notice) -> None:
        service, body, layout = self._service, f"{notice.text}\n{notice.link}", NotifyFormat.TEXT
        if service.notify_format == NotifyFormat.MARKDOWN:
            # For a service that only takes Markdown, Apprise would escape the link along with the rest.
            lines = [*notice.text.split("\n"), f"[Open in swarmscope]({notice.link})"]
            body, layout = "\n\n".join(lines), NotifyFormat.MARKDOWN
        if notice.level == "over" and pagers.closes_by_alias(service):
            await pagers.close_by_alias(service, notice)
            return
        pagers.name_the_subject(service, notice)
        sender, kind = Apprise(service, asset=_ASSET), NotifyType(_TYPES[notice.level])
        with await asyncio.to_thread(sender.notify, body, notice.title, kind, layout) as result:
            if not result:
                raise _failure(" ".join(entry.message for entry in result.logs()))


def _failure(log: str) -> DeliveryError:
    """Nothing is quoted from Apprise's log, whose text can hold parts of the URL."""
    if status := re.search(r"error=(\d{3})\b", log):
        return error_for(int(status[1]))
    if "Sending email to" in log:
        return RefusedError("an error from the mail server")
    return DeliveryError("no connection, or the login was refused")


def _for_each_address(service: Any, url: str) -> list[tuple[str, Any]]:
    """Each address gets its own mail and its own retries, so that one which is refused does not affect the others."""
    others = sorted(service.cc | service.bcc) if isinstance(service, NotifyEmail) else None
    if others is None or len(service.targets) + len(others) < 2:
        return [("", service)]
    services = []
    for address in dict.fromkeys([*(address for _, address in service.targets), *others]):
        one = Apprise.instantiate(url, asset=_ASSET)
        one.targets, one.cc, one.bcc = [(service.names.get(address, False), address)], set(), set()
        services.append((address, one))
    return services


def load_notifiers(settings: Settings, site: str) -> list[Notifier]:
    """Raises SettingsError for a URL that Apprise cannot use, without quoting it."""
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).propagate = False
    routes: dict[str, list[Route]] = defaultdict(list)
    for route in (*(Route(url=url) for url in settings.alerting.notify), *settings.alerting.routes):
        as_in_records = list(map(Redactor(settings.redaction).name, route.swarms))
        routes[route.url.get_secret_value().strip()].append(route.model_copy(update={"swarms": as_in_records}))
    notifiers, seen = [], Counter[str]()
    for number, (url, some) in enumerate(routes.items(), 1):
        if (service := Apprise.instantiate(url, asset=_ASSET)) is None:
            raise SettingsError(
                f"notification URL number {number} is not one that Apprise can use. It looks like "
                "slack://A/B/C, pagerduty://KEY@KEY or mailtos://USER:PASSWORD@HOST; see docs/alerting.md."
            )
        seen[kind := str(service.service_name)] += 1
        name = kind if seen[kind] == 1 else f"{kind} {seen[kind]}"
        for place, (address, one) in enumerate(_for_each_address(service, url)):
            key = f"notify:{stable_id(url, address) if place else stable_id(url)}"
            notifiers.append(Notifier(one, key, f"{name} to {address}" if address else name, some, site.rstrip("/")))
    return notifiers
