"""Streams the events in a file. The format is told from the content, never from the name."""

import hashlib
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from zstandard import ZstdError

from swarmscope.ingest.decoding import well_formed
from swarmscope.ingest.dialects.registry import dialect_named
from swarmscope.ingest.files.containers import records
from swarmscope.ingest.files.text import CHUNK, lines, open_text, pieces
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.ingest.unpacking import Tally
from swarmscope.schemas.errors import BadEventError, SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.schemas.settings import CoreSettings
from swarmscope.schemas.times import EPOCH, next_second

STANDARD_INPUT = Path("-")
_NO_TIME = EPOCH.replace()  # told from a time that an event gives by being this very object


def read_file(
    path: Path, settings: CoreSettings, on_progress: Callable[[int], None] | None = None, tally: Tally | None = None
) -> Iterator[Event | Rejected]:
    """`on_progress` is told how many of the file's bytes have been read, and `tally` what was found in them."""
    with _opened(path) as (raw, name), open_text(raw, name, settings.input.encoding) as text:
        identity = name if path == STANDARD_INPUT else well_formed(str(path.resolve()))
        report, reported = on_progress if raw.seekable() else None, 0
        for item in _read(text, name, identity, settings, tally):
            if report and (position := raw.tell()) != reported:
                report(reported := position)
            yield item


def read_lines(path: Path, settings: CoreSettings) -> list[str]:
    """The lines of a text file that are not blank."""
    with _opened(path) as (raw, name), open_text(raw, name, settings.input.encoding) as opened:
        texts = [line.strip() for line in lines(pieces(opened), CHUNK)]
    for number, text in enumerate(texts, start=1):
        if text != well_formed(text):
            raise SwarmscopeError(f"{name}, line {number}: not valid UTF-8; set input.encoding")
    return [text for text in texts if text]


@contextmanager
def _opened(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    name = "standard input" if path == STANDARD_INPUT else well_formed(str(path))
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as raw:
            yield raw, name
    except (OSError, EOFError, zlib.error, ZstdError, UnicodeError) as error:
        raise SwarmscopeError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from error


def _read(
    text: IO[str], name: str, identity: str, settings: CoreSettings, tally: Tally | None
) -> Iterator[Event | Rejected]:
    time = EPOCH
    for item in _items(text, name, identity, settings, tally):
        if isinstance(item, Event) and item.time is not _NO_TIME:
            time = next_second(item.time or time)
            yield item
        elif isinstance(item, Event):
            yield item.model_copy(update={"time": time})
            time = next_second(time)
        else:
            yield item.model_copy(update={"time": time})


def _items(
    text: IO[str], name: str, identity: str, settings: CoreSettings, tally: Tally | None
) -> Iterator[Event | Rejected]:
    reader, group = EventReader(settings, tally), 0
    log = reader.start_file(dialect_named(settings.input.format) if settings.input.format else None)
    # An id covers the file up to its record: it survives appending, and a rewritten file gets new ones.
    so_far = hashlib.blake2b(identity.encode(), digest_size=6)
    origin = Origin({"file": name, "line": 1}, so_far.hexdigest(), _NO_TIME)
    for record in records(text, name, settings.input):
        so_far.update(record.text.strip().encode(errors="replace"))
        origin = Origin({"file": name, "line": record.line}, f"{so_far.hexdigest()}-{record.line}", _NO_TIME)
        if record.group != group:
            yield from reader.finish(log, origin)
            log, group = log.another({"run": origin.id}), record.group
        if isinstance(record.fields, BadEventError):
            yield reader.reject(str(record.fields), origin, record.text)
        elif record.fields is None:
            yield from reader.read(record.text, origin, log)
        else:
            yield from reader.read_value(record.fields, origin, log, raw=record.text)
    yield from reader.finish(log, origin)
