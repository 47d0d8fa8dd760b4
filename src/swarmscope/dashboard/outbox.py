"""What one receiver has yet to get. It is stored, so neither a restart, an outage nor a silence loses anything."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Protocol

import httpx
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

from swarmscope.dashboard.gathering import Gathering
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.views import Json, Views
from swarmscope.settings import Settings

POLL_SECONDS = 0.5
REQUEST_SECONDS = 10
BATCH = 200
ENDING = "review_ending"  # a record of this type stands for the end of the review `id`, whenever that comes
DIGEST_ENDING = "digest_ending"  # and this one for the end of all open incidents of a digest's cause
_LONGEST_PAUSE = 600
_FINISH_SECONDS = 15
# A row is `parked` while it waits for a silence or a review to end, and has a `cause` once it was refused.
TABLE = """CREATE TABLE IF NOT EXISTS outbox (seq INTEGER PRIMARY KEY AUTOINCREMENT, receiver TEXT, subject TEXT,
    body TEXT, parked INT DEFAULT 0, due REAL DEFAULT 0, refused_at REAL, cause TEXT)"""

log = logging.getLogger(__name__)


class DeliveryError(Exception):
    """Its text is logged and shown, so it never holds the receiver's address."""


class RefusedError(DeliveryError):
    """The receiver objects to this one message, and may take others."""


def error_for(status: int) -> DeliveryError:
    return (RefusedError if status in (400, 413, 422) else DeliveryError)(f"HTTP {status}")


async def post(client: httpx.AsyncClient, url: str, body: Any, headers: dict[str, str]) -> None:
    try:
        response = await client.post(url, json=body, headers=headers)
    except httpx.HTTPError as error:
        raise DeliveryError(type(error).__name__) from None  # its text can hold the address
    if not response.is_success:
        raise error_for(response.status_code)


class Receiver(Protocol):
    key: str
    name: str
    gathers: bool  # whether it reaches people, who get the incidents of one cause together

    def records_for(self, record: Json, earlier: list[Json]) -> list[Json]:
        """What to send about an alert, a digest or a held action, given the `earlier` alerts of its incident."""

    async def send(self, record: Json) -> None: ...


def is_muted(views: Views, incident: str) -> bool:
    marks = views.marks(incident)
    return bool(marks["silenced_until"] or marks["label"] == "false_alarm")


def backlog_start(store: Store, settings: Settings, key: str) -> float:
    """What ended before this time is history to the receiver."""
    if store.fact(f"{key}:added") is None:
        # One that has a position and no date is from before dates were stored.
        store.set_fact(f"{key}:added", time.time() if store.fact(key) is None else store.fact("created"))
        store.db.commit()
    return float(store.fact(f"{key}:added")) - settings.alerting.backlog_seconds


async def persist(attempt: Callable[[], Awaitable[None]], name: str, views: Views) -> None:
    """Tries until the receiver answers. Meanwhile the pages show it as failing."""

    def report(state: RetryCallState) -> None:
        cause, failing = str(state.outcome and state.outcome.exception()), views.pipeline.failing
        failing[name] = failing.get(name, (time.time(),))[0], cause
        log.warning("Could not reach %s (%s); trying again in %g s", name, cause, state.upcoming_sleep)

    retry, wait = retry_if_exception_type(DeliveryError), wait_exponential(0.25, max=30)
    await AsyncRetrying(retry=retry, wait=wait, before_sleep=report)(attempt)


class Outbox:
    def __init__(self, receiver: Receiver, store: Store, views: Views, settings: Settings):
        self._receiver = receiver
        self._store = store
        self._views = views
        self._oldest = backlog_start(store, settings, receiver.key)
        self._gathering = Gathering(store, receiver.key, settings.alerting.gather_seconds)
        self._patience = settings.dashboard.retention_days * 86400

    async def run(self) -> None:
        self._views.pipeline.receivers.append(self._receiver.key)
        while True:
            await persist(self._send_what_is_due, self._receiver.name, self._views)
            self._show_refusals()
            await asyncio.sleep(POLL_SECONDS)

    def _take_news(self) -> None:
        store, key = self._store, self._receiver.key
        for digest in self._gathering.due(partial(is_muted, self._views)):
            self._add(digest["id"], digest, [])
        alerts = f"""SELECT a.seq, a.at, a.incident, a.body, i.open FROM alerts a JOIN incidents i ON a.incident = i.id
            WHERE a.seq > ? ORDER BY a.seq LIMIT {10 * BATCH}"""
        for row in store.rows(alerts, store.fact(key, 0)):
            if row["open"] or row["at"] >= self._oldest:
                before = "SELECT body FROM alerts WHERE incident = ? AND seq < ? ORDER BY seq"
                earlier = [json.loads(one["body"]) for one in store.rows(before, row["incident"], row["seq"])]
                self._add(row["incident"], json.loads(row["body"]), earlier)
            store.set_fact(key, row["seq"])
        reviews = "SELECT rowid AS seq, id, body, held AND outcome IS NULL AS waits FROM reviews WHERE rowid > ?"
        for row in store.rows(f"{reviews} ORDER BY rowid LIMIT {10 * BATCH}", store.fact(f"{key}:reviews", 0)):
            if row["waits"]:
                self._add(row["id"], json.loads(row["body"]), [])
            store.set_fact(f"{key}:reviews", row["seq"])
        store.db.commit()

    def _add(self, subject: str, news: Json, earlier: list[Json]) -> None:
        for record in self._receiver.records_for(news, earlier):
            if self._receiver.gathers and record["type"] == "alert" and self._gathering.takes(record):
                continue
            values = self._receiver.key, subject, json.dumps(record), record["type"] in (ENDING, DIGEST_ENDING)
            self._store.db.execute("INSERT INTO outbox (receiver, subject, body, parked) VALUES (?, ?, ?, ?)", values)

    async def _send_what_is_due(self) -> None:
        self._take_news()
        due = "SELECT * FROM outbox WHERE receiver = ? AND due <= ? ORDER BY seq"
        for row in self._store.rows(due, self._receiver.key, time.time()):
            record = json.loads(row["body"])
            if (parked := self._must_wait(record)) != row["parked"]:
                self._change("UPDATE outbox SET parked = ? WHERE seq = ?", parked, row["seq"])
            if record["type"] == "review_request" and not self._is_pending(record["id"]):
                self._change("DELETE FROM outbox WHERE seq = ?", row["seq"])
            elif not parked:
                sending = asyncio.create_task(self._send(row, record))
                try:
                    await asyncio.shield(sending)
                except asyncio.CancelledError:
                    # A message under way at a shutdown would be sent again after it.
                    await asyncio.wait([sending], timeout=_FINISH_SECONDS)
                    raise

    def _must_wait(self, record: Json) -> bool:
        if record["type"] == ENDING:
            return self._is_pending(record["id"])
        if record["type"] == DIGEST_ENDING:
            any_open = "SELECT 1 FROM incidents WHERE urgency > 0 AND (swarm, detector, cause) = (?, ?, ?)"
            return bool(self._store.value(any_open, record["swarm"], record["detector"], record["cause"]))
        # A resolution goes out during a silence too, or the receiver would keep what it has already heard of.
        return record["type"] == "alert" and record["state"] == "firing" and is_muted(self._views, record["incident"])

    def _is_pending(self, review: str) -> bool:
        return bool(self._store.rows("SELECT 1 FROM reviews WHERE id = ? AND outcome IS NULL", review))

    async def _send(self, row: Json, record: Json) -> None:
        name, now = self._receiver.name, time.time()
        try:
            await self._receiver.send(record)
        except RefusedError as error:
            since = row["refused_at"] or now
            if now - since < self._patience:
                pause = min(max(now - since, 1), _LONGEST_PAUSE)
                log.error("%s refused %s (%s); it is kept, and sent again in %.0f s", name, record["id"], error, pause)
                update = "UPDATE outbox SET refused_at = ?, cause = ?, due = ? WHERE seq = ?"
                self._change(update, since, str(error), now + pause, row["seq"])
                return
            log.error("%s still refuses %s (%s), which is now given up", name, record["id"], error)
        # What was held back or refused before it would now arrive out of order, and tell of a state that has passed.
        done = "DELETE FROM outbox WHERE receiver = ? AND subject = ? AND seq <= ?"
        self._change(done, row["receiver"], row["subject"], row["seq"])

    def _show_refusals(self) -> None:
        query = "SELECT count(*) AS n, min(refused_at) AS since, cause FROM outbox WHERE receiver = ? AND refused_at"
        [refused], failing = self._store.rows(query, self._receiver.key), self._views.pipeline.failing
        if refused["n"]:
            failing[self._receiver.name] = refused["since"], f"{refused['n']} refused with {refused['cause']}"
        else:
            failing.pop(self._receiver.name, None)

    def _change(self, statement: str, *values: object) -> None:
        self._store.db.execute(statement, values)
        self._store.db.commit()
