"""Forwards incidents to Alertmanager, a webhook and people. Progress is stored, so a restart resumes it."""

import asyncio
import json
import logging
import time
from datetime import UTC, datetime
from functools import partial

import httpx

from swarmscope.dashboard import gathering, outbox
from swarmscope.dashboard.outbox import BATCH, POLL_SECONDS, Outbox, Receiver
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.store.old_causes import with_cause
from swarmscope.dashboard.views import Json, Views
from swarmscope.schemas.records import stable_id
from swarmscope.settings import Settings

_RESENDS_MISSED = 10  # before Alertmanager gives up on an alert by itself

log = logging.getLogger(__name__)


async def forward(store: Store, views: Views, settings: Settings, link: str, caught_up: asyncio.Event) -> None:
    """Serves every receiver until it is cancelled. A wrong URL fails at once."""
    alerting, notifiers = settings.alerting, []
    if alerting.notify or alerting.routes:
        from swarmscope.dashboard.notifications import load_notifiers  # Apprise is slow to import

        notifiers = load_notifiers(settings, link)
    # Not before, or an incident that has long been resolved would fire again on the way.
    await caught_up.wait()
    forwarder = Forwarder(store, views, settings, link)
    async with asyncio.TaskGroup() as jobs:
        if alerting.webhook:
            jobs.create_task(forwarder.to_webhook(str(alerting.webhook)))
        for url in alerting.alertmanager:
            jobs.create_task(forwarder.to_alertmanager(str(url)))
        for notifier in notifiers:
            jobs.create_task(forwarder.to(notifier))
        await asyncio.Event().wait()


class _Webhook:
    name = "the webhook"
    gathers = False

    def __init__(self, client: httpx.AsyncClient, url: str):
        self.key = f"webhook:{stable_id(url)}"
        self._post = partial(outbox.post, client, url)

    def records_for(self, record: Json, earlier: list[Json]) -> list[Json]:
        return [record] if record["type"] == "alert" else []

    async def send(self, record: Json) -> None:
        await self._post(record, {"Idempotency-Key": record["id"]})


def _stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


class Forwarder:
    def __init__(self, store: Store, views: Views, settings: Settings, link: str):
        self._store = store
        self._views = views
        self._settings = settings
        self._link = link.rstrip("/")
        store.db.executescript(f"{outbox.TABLE}; {gathering.TABLES}")

    async def to(self, receiver: Receiver) -> None:
        await Outbox(receiver, self._store, self._views, self._settings).run()

    async def to_webhook(self, url: str) -> None:
        async with httpx.AsyncClient(timeout=outbox.REQUEST_SECONDS) as client:
            await self.to(_Webhook(client, url))

    async def to_alertmanager(self, base: str) -> None:
        """It is told each incident's present state again and again, so it needs no outbox."""
        store, cursor, url = self._store, f"alertmanager:{stable_id(base)}", f"{base.rstrip('/')}/api/v2/alerts"
        name = f"Alertmanager at {httpx.URL(base).netloc.decode()}"
        oldest = outbox.backlog_start(store, self._settings, cursor)
        resent, decisions = 0.0, None
        self._views.pipeline.receivers.append(cursor)

        async def post(keys: list[str]) -> None:
            try:
                await outbox.post(client, url, [alert for key in keys for alert in self._alerts_of(key)], {})
            except outbox.RefusedError as error:
                # It has kept the batch's valid alerts, and open incidents are sent again anyway.
                log.error("%s refused an alert (%s)", name, error)
                self._views.pipeline.failing.setdefault(name, (time.time(), f"refused with {error}"))
            else:
                self._views.pipeline.failing.pop(name, None)

        async with httpx.AsyncClient(timeout=outbox.REQUEST_SECONDS) as client:
            while True:
                query = f"SELECT seq, at, incident FROM alerts WHERE seq > ? ORDER BY seq LIMIT {BATCH}"
                news = store.rows(query, store.fact(cursor, 0))
                due = dict.fromkeys(row["incident"] for row in news if row["at"] >= oldest)
                latest = store.rows("SELECT max(seq) FROM decisions")
                if time.monotonic() >= resent + self._settings.alerting.resend_seconds or latest != decisions:
                    due |= dict.fromkeys(row["id"] for row in store.rows("SELECT id FROM incidents WHERE open"))
                    resent, decisions = time.monotonic(), latest
                keys = list(due)
                for start in range(0, len(keys), BATCH):
                    await outbox.persist(partial(post, keys[start : start + BATCH]), name, self._views)
                if news:
                    store.set_fact(cursor, news[-1]["seq"])
                    store.db.commit()
                await asyncio.sleep(POLL_SECONDS)

    def _alerts_of(self, key: str) -> list[Json]:
        """Labels are an alert's identity, so each severity that the incident has had is an alert of its own."""
        rows = self._store.rows("SELECT at, body FROM alerts WHERE incident = ? ORDER BY seq", key)
        alerts, now = [json.loads(row["body"]) for row in rows], time.time()
        if not alerts:
            return []
        last = alerts[-1]
        over = last["state"] == "resolved" or outbox.is_muted(self._views, key)
        started = {alert["severity"]: row["at"] for alert, row in zip(alerts[::-1], rows[::-1], strict=True)}
        labels = {
            "alertname": "SwarmscopeIncident",
            "incident": key,
            "swarm": last["swarm"],
            "problem": last["problem"],
            "cause": with_cause(alerts[0])["cause"],  # the first, as a label must not change
        }
        notes = {"summary": last["summary"], "detector": last["detector"], "agents": ", ".join(last["agents"])}
        return [
            {
                "labels": labels | {"severity": severity},
                "annotations": notes | {"run": last["run"] or ""},
                "startsAt": _stamp(min(at, now)),
                "endsAt": _stamp(now if over else now + _RESENDS_MISSED * self._settings.alerting.resend_seconds),
                "generatorURL": f"{self._link}/incidents/{key}",
            }
            for severity, at in started.items()
        ]
