"""Starts the dashboard, on Kafka or on a monitor in this process."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager, closing, suppress
from datetime import UTC, datetime
from typing import Any

from swarmscope.bus.decisions import redacted
from swarmscope.dashboard.app import create_app
from swarmscope.dashboard.forwarding import forward
from swarmscope.dashboard.security import require_login_beyond_loopback
from swarmscope.dashboard.sources import Kafka, Source
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.views import Pipeline, Views
from swarmscope.pipeline.http_server import listen, serve
from swarmscope.pipeline.monitor import Monitor
from swarmscope.schemas.dashboard_settings import DashboardSettings
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import stable_id
from swarmscope.settings import Settings

_TRIM_SECONDS = 5
_PRUNE_SECONDS = 600
_SETTLE_SECONDS = 5
_TRIM_RECORDS = 1000


@asynccontextmanager
async def _alongside(stop: asyncio.Event, jobs: Iterable[Coroutine[Any, Any, None]]) -> AsyncIterator[None]:
    """A job that ends sets `stop`, and its error is raised on leaving."""
    tasks = [asyncio.create_task(job) for job in jobs]
    for task in tasks:
        task.add_done_callback(lambda _: stop.set())
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        results = await asyncio.gather(*tasks, return_exceptions=True)
    for result in results:
        while isinstance(result, ExceptionGroup):
            result = result.exceptions[0]
        if isinstance(result, Exception):
            raise result


async def _settled(decision: Decision, store: Store, views: Views) -> None:
    """Waits until it is known whose decision stands: from the worker, or without one from the topic's order."""
    while not store.value("SELECT outcome FROM reviews WHERE id = ?", decision.review):
        logged = store.value("SELECT logged FROM decisions WHERE id = ?", decision.id)
        if logged and views.status()["state"] != "live":
            return
        await asyncio.sleep(0.05)


async def _keep_bounded(store: Store, options: DashboardSettings, caught_up: asyncio.Event) -> None:
    pruned = 0.0
    while True:
        while store.trim(options, time.time()):  # noqa: ASYNC110
            await asyncio.sleep(0)
        # Not before, or an old decision would go because its incident has yet to be read.
        if caught_up.is_set() and time.time() > pruned + _PRUNE_SECONDS:
            store.prune(options, pruned := time.time())
        await asyncio.sleep(_TRIM_SECONDS)


@asynccontextmanager
async def live_dashboard(settings: Settings, stop: asyncio.Event, source: Source | None = None) -> AsyncIterator[str]:
    """Yields its address. The source is Kafka unless another is given."""
    options = settings.dashboard
    require_login_beyond_loopback(options)
    origin = source or Kafka(settings)
    name = f"dashboard-{stable_id(settings.broker, settings.kafka.prefix)}.sqlite"
    path = options.database or settings.cache_dir / name

    async def submit(*decisions: Decision) -> None:
        await origin.send(*decisions)
        with suppress(sqlite3.Error):  # they have been sent, and are read back later
            for decision in decisions:
                store.add_decision(redacted(decision, settings), time.time(), logged=False)
            store.db.commit()
        if decisions[0].review:
            with suppress(TimeoutError):
                await asyncio.wait_for(_settled(decisions[0], store, views), _SETTLE_SECONDS)

    listener, address = listen(options.host, options.port)
    with listener, closing((store := Store(path, settings.redaction)).db):
        views = Views(store, options, Pipeline(enforceable=settings.enforceable()))
        jobs = [
            serve(create_app(views, submit, origin.publish, options), listener, stop),
            origin.follow(store, views.pipeline),
            _keep_bounded(store, options, origin.caught_up),
            forward(store, views, settings, str(options.public_url or address), origin.caught_up),
        ]
        try:
            async with _alongside(stop, jobs):
                yield address
        except sqlite3.Error as error:
            raise SwarmscopeError(f"cannot write the database {path}: {error}") from error


class Recording:
    """The records of a monitor in this process. Decisions go straight to that monitor, and are not kept."""

    def __init__(self, monitor: Monitor):
        require_login_beyond_loopback(monitor.settings.dashboard)
        self._monitor = monitor
        self._store = Store(None, monitor.settings.redaction)
        self._added = 0
        policy = monitor.settings.with_swarm_names(self._store.redactor.name).policy(datetime.now(UTC))
        self.add(policy.model_dump(mode="json"))

    def add(self, record: dict[str, Any]) -> None:
        self._store.add(record, time.time())
        self._added += 1
        if self._added % _TRIM_RECORDS == 0:
            self._store.trim(self._monitor.settings.dashboard, time.time())

    @asynccontextmanager
    async def dashboard(self, stop: asyncio.Event) -> AsyncIterator[str]:
        options = self._monitor.settings.dashboard
        listener, address = listen(options.host, options.port)
        app = create_app(Views(self._store, options, Pipeline(recording=True)), self._submit, self._publish, options)
        async with _alongside(stop, [serve(app, listener, stop)]):
            yield address

    async def _submit(self, *decisions: Decision) -> None:
        for decision in (redacted(one, self._monitor.settings) for one in decisions):
            self.add(decision.model_dump(mode="json"))
            for record in self._monitor.decide(decision):
                self.add(record.to_dict())

    async def _publish(self, event: Event) -> None:
        for record in self._monitor.replay([event]):
            self.add(record.to_dict())
