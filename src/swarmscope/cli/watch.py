import asyncio
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import click
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    retry_if_not_exception_type,
    wait_exponential,
)

from swarmscope.cli.options import BROKER, LOGS, TOPICS, flag, with_settings
from swarmscope.cli.running import run_until_signal
from swarmscope.ingest.files.bookmarks import Bookmarks
from swarmscope.ingest.files.following import Following
from swarmscope.schemas.errors import BadEventError, SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected, stable_id
from swarmscope.settings import Settings

_LOOK_SECONDS = 0.5
_SEND_SECONDS = 20
_BATCH = 200
_BATCH_BYTES = 400_000  # with one more event, that is still below the 1 MB at which proxies commonly refuse a body
_REJECTIONS_SHOWN = 20
_URL = flag("--url", "sdk.url", metavar="URL", help="A gateway, such as http://127.0.0.1:4318, in place of Kafka.")

log = logging.getLogger(__name__)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--from-now", is_flag=True, help="Skip what the logs hold already.")
@with_settings(_URL, *BROKER, *TOPICS, *LOGS)
def watch(paths: tuple[Path, ...], from_now: bool, settings: Settings) -> None:
    """Follow logs as they grow, and publish their events.

    PATH is a file of JSON Lines, or a folder of them. When it is started again, it goes on where it stopped.

    \b
      swarmscope watch ~/.claude/projects ~/.codex/sessions --url http://127.0.0.1:4318
    """
    from swarmscope.bus.topics import Topics

    if odd := [path for path in paths if not path.is_dir() and (not path.is_file() or path.suffix in (".gz", ".zst"))]:
        raise SwarmscopeError(f"{odd[0]} is no plain file or folder; `swarmscope publish` reads it")
    destination = settings.sdk.url or f"{Topics(settings).inputs[0]} at {settings.broker}"
    path = settings.cache_dir / "watch" / f"{stable_id(destination, settings.input.swarm)}.sqlite"
    try:
        with closing(Bookmarks(path)) as bookmarks:
            following = Following(paths, settings, bookmarks)
            if from_now:
                following.skip_what_is_there()
            log.info("Watching %s, and publishing to %s", ", ".join(map(str, paths)), destination)
            publisher = _Publisher(following, bookmarks)
            run_until_signal(lambda stop: publisher.run(settings, stop))
    except (sqlite3.Error, OSError) as error:
        raise SwarmscopeError(f"cannot note in {path} how far the logs have been read: {error}") from error
    log.info("Published %d events, and rejected %d records", publisher.events, publisher.rejected)


class _Publisher:
    def __init__(self, following: Following, bookmarks: Bookmarks):
        self.events = self.rejected = 0
        self._following, self._bookmarks = following, bookmarks

    async def run(self, settings: Settings, stop: asyncio.Event) -> None:
        import httpx

        from swarmscope.bus.sender import Sender
        from swarmscope.sdk.gateway_client import GatewayClient

        sender = GatewayClient(settings) if settings.sdk.url else Sender(settings, _SEND_SECONDS)
        retrying = AsyncRetrying(
            retry=retry_if_exception_type((SwarmscopeError, httpx.HTTPError))
            & retry_if_not_exception_type(BadEventError),
            wait=wait_exponential(0.5, max=5),
            before_sleep=_note_failure,
            stop=lambda _: stop.is_set(),
            retry_error_callback=lambda _: False,
        )

        async def send(batch: list[Event | Rejected]) -> bool:
            if isinstance(sender, Sender):
                await sender.send(batch)
            elif events := [item for item in batch if isinstance(item, Event)]:
                await sender.send(events)
            return True

        try:
            while not stop.is_set():
                for batch in _batches(self._following.news()):
                    if batch and not await retrying(send, batch):
                        return
                    self._note_sent(batch)
                    if stop.is_set():
                        return
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), _LOOK_SECONDS)
        finally:
            await sender.close()

    def _note_sent(self, batch: list[Event | Rejected]) -> None:
        self._bookmarks.commit()
        for item in batch:
            self.events += isinstance(item, Event)
            if isinstance(item, Rejected):
                self.rejected += 1
                if self.rejected <= _REJECTIONS_SHOWN:
                    log.warning("%s, line %s: %s", item.source["file"], item.source["line"], item.reason)


def _batches(items: Iterator[Event | Rejected]) -> Iterator[list[Event | Rejected]]:
    """None reads ahead, so the bookmarks never pass what has been sent. The last may be empty."""
    batch: list[Event | Rejected] = []
    size = 0
    for item in items:
        batch.append(item)
        size += len(item.to_json())
        if len(batch) == _BATCH or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _note_failure(state: RetryCallState) -> None:
    if state.attempt_number == 1 and state.outcome:
        log.warning("Cannot publish, and will keep trying: %s", state.outcome.exception())
