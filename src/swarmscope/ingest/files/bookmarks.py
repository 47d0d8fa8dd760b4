"""How far each followed file has been published. A file is known by its content, as rotation changes its name."""

import hashlib
import sqlite3
import uuid
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import IO

from swarmscope.ingest.files.file_log import identity_of

_SAMPLE_BYTES = 1024


def sample(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def head_of(file: IO[bytes]) -> str:
    file.seek(0)
    return sample(file.readline(_SAMPLE_BYTES).rstrip())


def tail_of(file: IO[bytes], offset: int) -> str:
    file.seek(max(offset - _SAMPLE_BYTES, 0))
    return sample(file.read(min(offset, _SAMPLE_BYTES)))


@dataclass
class Bookmark:
    identity: str  # what its events' default ids are made from
    path: str
    head: str
    offset: int = 0
    tail: str = sample(b"")  # of the bytes before the offset
    settled: int = 0  # the last offset at which its dialect gave all that it had held back

    @property
    def is_settled(self) -> bool:
        return self.settled == self.offset

    def fits(self, file: IO[bytes]) -> bool:
        return head_of(file) == self.head and tail_of(file, self.offset) == self.tail

    def is_in_place(self) -> bool:
        try:
            with Path(self.path).open("rb") as file:
                return self.fits(file)
        except OSError:
            return False


class Bookmarks:
    """Nothing counts until `commit`."""

    def __init__(self, path: Path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        self._database = sqlite3.connect(path, timeout=60)
        self._database.executescript(
            "CREATE TABLE IF NOT EXISTS bookmarks (identity TEXT PRIMARY KEY, path, head, offset, tail, settled);"
            "CREATE INDEX IF NOT EXISTS by_head ON bookmarks (head)"
        )
        self._changed: dict[str, Bookmark] = {}

    def find(self, path: Path, file: IO[bytes]) -> Bookmark:
        """Its own, that of the file which it was before it was moved, or a new one."""
        place, head = identity_of(path), head_of(file)
        rows = self._database.execute("SELECT * FROM bookmarks WHERE head = ? ORDER BY path != ?", (head, place))
        for bookmark in [Bookmark(*row) for row in rows]:
            if bookmark.fits(file) and (bookmark.path == place or not bookmark.is_in_place()):
                is_moved, bookmark.path = bookmark.path != place, place
                return self._claim(bookmark) if is_moved else bookmark
        # The first file at a path gets the ids that `publish` gives it.
        is_taken = self._database.execute("SELECT 1 FROM bookmarks WHERE identity = ?", (place,)).fetchone()
        return self._claim(Bookmark(f"{place} {uuid.uuid4().hex}" if is_taken else place, place, head))

    def note(self, bookmark: Bookmark) -> None:
        self._changed[bookmark.identity] = bookmark

    def commit(self) -> None:
        self._write(*self._changed.values())
        self._changed.clear()

    def close(self) -> None:
        self._database.close()

    def _claim(self, bookmark: Bookmark) -> Bookmark:
        self._write(bookmark)
        return bookmark

    def _write(self, *bookmarks: Bookmark) -> None:
        with self._database:
            self._database.executemany("REPLACE INTO bookmarks VALUES (?, ?, ?, ?, ?, ?)", map(astuple, bookmarks))
