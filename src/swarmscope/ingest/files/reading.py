"""Streams the events in a file. The format is told from the content, never from the name."""

import select
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from zstandard import ZstdError

from swarmscope.ingest.batches import Pause
from swarmscope.ingest.decoding import well_formed
from swarmscope.ingest.files.containers import records
from swarmscope.ingest.files.file_log import STANDARD_INPUT, FileLog, identity_of, name_of
from swarmscope.ingest.files.text import CHUNK, lines, open_text, pieces
from swarmscope.ingest.reader import EventReader
from swarmscope.ingest.unpacking import Tally
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.schemas.settings import CoreSettings


def read_file(path: Path, settings: CoreSettings, tally: Tally | None = None) -> Iterator[Event | Rejected]:
    """`tally` is told what was found."""
    return (item for item in stream_file(path, EventReader(settings, tally), settings) if not isinstance(item, Pause))


def stream_file(
    path: Path, reader: EventReader, settings: CoreSettings, on_progress: Callable[[int], None] | None = None
) -> Generator[Event | Rejected | Pause, None, None]:
    """`on_progress` is told of the bytes that have been read since it was last called."""
    with _opened(path) as (raw, name), open_text(raw, name, settings.input.encoding) as text:
        log = FileLog(path, identity_of(path), reader, settings.input)
        is_pipe, reported = not raw.seekable(), 0
        for record in records(text, name, settings.input):
            yield from log.read(record)
            if is_pipe and not select.select([raw], [], [], 0)[0]:
                yield Pause()
            elif on_progress and not is_pipe and (position := raw.tell()) != reported:
                on_progress(position - reported)
                reported = position
        yield from log.finish()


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
    name = name_of(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as raw:
            yield raw, name
    except (OSError, EOFError, zlib.error, ZstdError, UnicodeError) as error:
        raise SwarmscopeError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from error
