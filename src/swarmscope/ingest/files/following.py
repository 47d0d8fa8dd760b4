"""Follows files of JSON Lines as they grow.

A bookmark moves past a line only once its events have been taken, so whoever commits the bookmarks after sending what
they took loses nothing. A dialect needs a file's earlier lines, so those are read again, for nothing, after a restart.
"""

import logging
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from swarmscope.ingest.decoding import MAX_DOCUMENT_BYTES, json_in
from swarmscope.ingest.files.bookmarks import Bookmark, Bookmarks, tail_of
from swarmscope.ingest.files.containers import json_line
from swarmscope.ingest.files.file_log import FileLog, name_of
from swarmscope.ingest.files.folders import (
    Opening,
    files_under,
    is_named_as_a_log,
    merged,
    opening_of,
    own_folder,
    teams,
)
from swarmscope.ingest.reader import EventReader
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.schemas.settings import CoreSettings

_SETTLE_SECONDS = 2  # of quiet, after which a dialect's wait for further lines is given up
_FORGET_SECONDS = 1800
_LINES_TRIED = 5
_ROTATED = re.compile(r"[.-]\d[\d_.T-]*")
_COMPRESSED = (".gz", ".zst")  # an old log, which was read before it was compressed

log = logging.getLogger(__name__)


class _File:
    def __init__(self, path: Path):
        self.path = path
        self.stamp: tuple[int, ...] = ()
        self.changed = 0.0
        self.opening: Opening | None = None
        self.bookmark: Bookmark | None = None
        self.log: FileLog | None = None  # which has read up to `offset`
        self.offset, self.line = 0, 1
        self.complaint = ""

    def complain(self, message: str) -> None:
        if message != self.complaint:
            self.complaint = message
            log.warning("%s: %s", name_of(self.path), message)


class Following:
    def __init__(self, paths: Sequence[Path], settings: CoreSettings, bookmarks: Bookmarks):
        self._paths, self._settings, self._bookmarks = paths, settings, bookmarks
        self._reader, self._trial = EventReader(settings), EventReader(settings)
        self._files: dict[Path, _File] = {}

    def news(self) -> Iterator[Event | Rejected]:
        """What has been written since the last call. Take all of it before the next."""
        now, grown = time.monotonic(), []
        for file in self._look():
            if file.stamp != (stamp := _stamp(file.path)):
                file.stamp, file.changed = stamp, now
                grown += self._openings(file)
            elif file.bookmark and not file.bookmark.is_settled and now - file.changed >= _SETTLE_SECONDS:
                grown += self._openings(file)
            elif file.log and now - file.changed > _FORGET_SECONDS:
                file.log = None
        # For logs that tell no time: what rotation has put aside is the older.
        grown.sort(key=lambda log: (not _ROTATED.fullmatch(log.path.suffix), self._files[log.path].stamp[2:]))
        for team in teams(grown):
            yield from merged(team, partial(self._read, now))

    def skip_what_is_there(self) -> None:
        for file in self._look():
            with suppress(OSError), file.path.open("rb") as raw:
                if _is_json_lines(raw):
                    bookmark = self._bookmarks.find(file.path, raw)
                    raw.seek(bookmark.offset)
                    self._move(bookmark, raw, bookmark.offset + sum(size for _, size in _lines(raw)), is_settled=True)
        self._bookmarks.commit()

    def _look(self) -> list[_File]:
        found = (path.absolute() for given in self._paths for path in _followed(given))
        self._files = {path: self._files.get(path) or _File(path) for path in found}
        return list(self._files.values())

    def _openings(self, file: _File) -> list[Opening]:
        """None if it has nothing to publish."""
        try:
            with file.path.open("rb") as raw:
                if not (file.bookmark and file.bookmark.fits(raw)):
                    file.bookmark = file.log = file.opening = None
                    if (is_followed := _is_json_lines(raw)) is False:
                        file.complain("left out, as it is not JSON Lines; `swarmscope publish` reads other forms")
                    if not is_followed:
                        return []
                    file.bookmark = self._bookmarks.find(file.path, raw)
                if file.bookmark.is_settled and os.fstat(raw.fileno()).st_size == file.bookmark.offset:
                    return []
        except OSError as error:
            file.complain(f"cannot be read: {error.strerror}")
            file.stamp = ()
            return []
        if not (file.opening and file.opening.session):
            file.opening = opening_of(file.path, self._trial, self._settings)
        return [file.opening or Opening(file.path)]

    def _read(self, now: float, path: Path) -> Iterator[Event | Rejected]:
        file = self._files[path]
        try:
            with path.open("rb") as raw:
                # It may have been rotated while older files were read. Then the next look finds it changed.
                if file.bookmark and file.bookmark.fits(raw):
                    yield from self._new_items(file, file.bookmark, raw, now - file.changed >= _SETTLE_SECONDS)
        except OSError as error:
            file.complain(f"cannot be read: {error.strerror}")
            file.stamp, file.log = (), None

    def _new_items(self, file: _File, bookmark: Bookmark, raw: IO[bytes], is_quiet: bool) -> Iterator[Event | Rejected]:
        if file.log is None:
            file.log = FileLog(file.path, bookmark.identity, self._reader, self._settings.input)
            file.offset, file.line = 0, 1
        raw.seek(file.offset)
        for line, size in _lines(raw):
            record = json_line(file.line, line.decode(self._settings.input.encoding or "utf-8", "surrogateescape"))
            items = list(file.log.read(record)) if record else []
            start = file.offset
            file.offset, file.line = file.offset + size, file.line + line.endswith(b"\n")
            if start >= bookmark.offset:
                yield from _worth_sending(items, file)
                self._move(bookmark, raw, file.offset, is_settled=False)
            elif start < bookmark.settled <= file.offset:
                list(file.log.finish())  # this was published too
        if is_quiet:
            yield from file.log.finish()
            self._move(bookmark, raw, file.offset, is_settled=True)

    def _move(self, bookmark: Bookmark, raw: IO[bytes], offset: int, is_settled: bool) -> None:
        bookmark.offset, bookmark.tail = offset, tail_of(raw, offset)
        bookmark.settled = offset if is_settled else bookmark.settled
        self._bookmarks.note(bookmark)


def _followed(path: Path) -> list[Path]:
    """A folder's logs. Or a file, what rotation has made of it, and its sub-agents' logs."""
    found = [file for file in files_under(path if path.is_dir() else own_folder(path)) if is_named_as_a_log(file)]
    if not path.is_dir():
        with suppress(OSError):
            names = (name for name in os.listdir(path.parent) if name.startswith(path.name))  # noqa: PTH208
            found += [path.with_name(name) for name in sorted(names) if _ROTATED.fullmatch(name, len(path.name))]
        found.append(path)
    return [file for file in found if not file.name.endswith(_COMPRESSED) and file.is_file()]


def _stamp(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return ()


def _lines(raw: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each whole line and its size. Of one beyond the limit, only enough is kept to show that it is."""
    while line := raw.readline(MAX_DOCUMENT_BYTES + 8):
        size, end = len(line), line
        while size > MAX_DOCUMENT_BYTES and end and not end.endswith(b"\n"):
            size += len(end := raw.readline(2**20))
        if end.endswith(b"\n"):
            yield line if end is line else line + b"\n", size
            continue
        # Some programs write the line feed before a record, and not after it.
        if line.rstrip().endswith(b"}") and json_in(line.decode("utf-8-sig", "replace")) is not None:
            yield line, size
        return


def _is_json_lines(raw: IO[bytes]) -> bool | None:
    """None if it is too soon to tell."""
    raw.seek(0)
    texts = (text for line, _ in _lines(raw) if (text := line.removeprefix(b"\xef\xbb\xbf").rstrip()))
    for number, text in enumerate(texts, start=1):
        if text.startswith((b"{", b"[{")) and text.endswith((b"}", b"}]")):
            return True
        if number == _LINES_TRIED:
            return False
    return None


def _worth_sending(items: list[Event | Rejected], file: _File) -> Iterator[Event | Rejected]:
    """A folder also holds files that are no logs, and each of their lines would be rejected."""
    for item in items:
        if isinstance(item, Rejected) and not (file.log and file.log.is_known):
            file.complain("left out, while none of its lines is in a known format")
        else:
            yield item
