"""Opens a file as text, whatever its compression and encoding, and reads it in bounded lines."""

import codecs
import gzip
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

import zstandard

from swarmscope.schemas.errors import SwarmscopeError

CHUNK = 1 << 16
_GZIP, _ZSTANDARD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_BINARY_FORMATS = {b"PK\x03\x04": "a ZIP archive or a spreadsheet", b"PAR1": "Parquet", b"%PDF": "a PDF"}


@contextmanager
def open_text(raw: IO[bytes], name: str, encoding: str | None) -> Iterator[IO[str]]:
    """Bytes that do not decode come through as surrogates, so that they spoil one record and not the file."""
    stream = io.BufferedReader(cast(Any, raw)) if not hasattr(raw, "peek") else cast(Any, raw)
    if stream.peek(4)[:2] == _GZIP:
        stream = gzip.GzipFile(fileobj=stream)
    elif stream.peek(4)[:4] == _ZSTANDARD:
        frames = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
        stream = io.BufferedReader(cast(Any, frames))
    head = stream.peek(4)[:4]
    if head in _BINARY_FORMATS:
        raise SwarmscopeError(f"{name} is {_BINARY_FORMATS[head]}; save it as JSON Lines, JSON or CSV")
    encoding = encoding or json.detect_encoding(head)
    wide = codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
    with io.TextIOWrapper(stream, encoding=encoding, errors="replace" if wide else "surrogateescape") as text:
        yield text


def pieces(text: IO[str]) -> Iterator[str]:
    """Lines, with long ones in several pieces."""
    return iter(lambda: text.readline(CHUNK), "")


def lines(parts: Iterator[str], limit: int) -> Iterator[str]:
    """Whole lines. Of one beyond the limit, only enough is kept to show that it is."""
    kept: list[str] = []
    size = 0
    for part in parts:
        if size <= limit:
            kept.append(part)
            size += len(part)
        if part.endswith("\n"):
            yield "".join(kept)
            kept, size = [], 0
    if kept:
        yield "".join(kept)
