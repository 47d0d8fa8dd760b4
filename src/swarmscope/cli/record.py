import asyncio
import heapq
import os
import sys
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import click

from swarmscope.bus.connection import new_reader, started
from swarmscope.bus.topics import Topics
from swarmscope.cli.options import BROKER, TOPICS, with_settings
from swarmscope.cli.reaching import Live, with_live
from swarmscope.cli.running import run_until_signal
from swarmscope.embedded.folder import Folder
from swarmscope.embedded.log import EVENTS
from swarmscope.ingest.reader import EventReader
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.settings import Settings
from swarmscope.streams.log_reader import Input, as_inputs

_POLL_SECONDS = 0.5
_BATCH = 1000


@click.command()
@click.argument("file", default="-", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--swarm", help="Only this swarm.")
@click.option("--follow", is_flag=True, help="Go on with new events, until Ctrl-C.")
@with_settings(*BROKER, *TOPICS)
@with_live
def record(file: Path, swarm: str | None, follow: bool, settings: Settings, live: Live) -> None:
    """Write the events topic to a new FILE, or to standard output, for `calibrate` and `compare`.

    Takes all that the topic still holds, in order of arrival, as redacted JSON Lines. Only you may read FILE.
    """
    reader = EventReader(settings)
    wanted = swarm and reader.redactor.name(swarm)

    async def write(stop: asyncio.Event) -> tuple[int, int]:
        events = rejected = 0
        source = _from_folder(live) if isinstance(live, Folder) else _from_kafka(settings)
        async for one in source:
            if stop.is_set() or not (one or follow):
                break
            if one is None:
                output.flush()
                await asyncio.sleep(_POLL_SECONDS)
                continue
            headers = {name.lower(): (value or b"").decode(errors="replace") for name, value in one.headers}
            for item in reader.read_record(one.value or b"", headers, one.origin()):
                if not isinstance(item, Event):
                    rejected += 1
                elif wanted in (None, item.swarm):
                    output.write(item.to_json() + b"\n")
                    events += 1
        await source.aclose()
        return events, rejected

    with _opened(file) as output:
        events, rejected = run_until_signal(write)
    left_out = f", and left out {rejected} records that are no events" if rejected else ""
    click.echo(f"Recorded {events} events from {live.name}{left_out}", err=True)


@contextmanager
def _opened(file: Path) -> Iterator[BinaryIO]:
    if str(file) == "-":
        yield sys.stdout.buffer
        return
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise SwarmscopeError(f"cannot create {file}: {error.strerror}") from error
    with os.fdopen(descriptor, "wb") as output:
        try:
            yield output
        except SwarmscopeError:
            if not output.tell():  # it would stand in the way of the next try
                file.unlink()
            raise


async def _from_folder(folder: Folder) -> AsyncGenerator[Input | None, None]:
    """None each time that it has caught up."""
    after = 0
    while True:
        for row in (rows := await asyncio.to_thread(folder.log.read, [EVENTS], after, _BATCH)):
            yield Input((EVENTS, 0), after := row.seq, row.at, None, row.value, ())
        if len(rows) < _BATCH:
            yield None


async def _from_kafka(settings: Settings) -> AsyncGenerator[Input | None, None]:
    """The same. Partitions are merged by time, as a swarm's runs may be spread over them."""
    topics = Topics(settings)
    partitions = await topics.partitions(topics.inputs)
    waiting: dict[Any, deque[Input]] = {partition: deque() for partition in partitions}
    heads: list[tuple[float, Any]] = []

    async def offer(partition: Any) -> None:
        while not waiting[partition] and await consumer.position(partition) < ends[partition]:
            fetched = await consumer.getmany(partition, timeout_ms=200, max_records=_BATCH)
            waiting[partition] += as_inputs(partition, fetched.get(partition, []))
        if waiting[partition] and waiting[partition][0].offset < ends[partition]:
            heapq.heappush(heads, (waiting[partition][0].timestamp, partition))

    async with started(new_reader(settings)) as consumer:
        consumer.assign(partitions)
        while True:
            ends = await consumer.end_offsets(partitions)
            for partition in partitions:
                await offer(partition)
            while heads:
                _, partition = heapq.heappop(heads)
                yield waiting[partition].popleft()
                await offer(partition)
            yield None
