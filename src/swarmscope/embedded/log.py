"""The SQLite file that stands in for Kafka's topics. What a method has written survives `kill -9`."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from swarmscope.bus.topics import Topics
from swarmscope.embedded import FILE
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.settings import Settings
from swarmscope.streams.entries import Entry
from swarmscope.streams.outgoing import Outgoing
from swarmscope.streams.wire import NewerFormatError

FORMAT = 1
TOPICS = Topics(Settings())  # a folder holds one monitor, so `kafka.prefix` plays no part
EVENTS = TOPICS.inputs[0]

_URGENT = ""  # in place of a decision's swarm. No swarm has this name.
_BUSY_SECONDS = 30  # while another process writes
_TABLES = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS log (seq INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT, at REAL, key TEXT, value BLOB);
CREATE INDEX IF NOT EXISTS log_by_topic ON log (topic);
CREATE TABLE IF NOT EXISTS waiting (seq INTEGER PRIMARY KEY, swarm TEXT);
CREATE INDEX IF NOT EXISTS waiting_by_swarm ON waiting (swarm);
CREATE TABLE IF NOT EXISTS state (key BLOB PRIMARY KEY, value BLOB);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Row(NamedTuple):
    seq: int
    topic: str
    at: float
    key: str | None
    value: bytes


class Log:
    """Any thread may use it, and other processes may open the same file."""

    def __init__(self, folder: Path):
        self.path = folder / FILE
        self.listeners: list[Callable[[Sequence[Outgoing]], object]] = []  # told what this object has appended
        self._lock = threading.Lock()
        with self._named_failures():
            if not self.path.exists():
                self.path.touch(mode=0o600)  # SQLite gives its other files the same mode
            self._db = sqlite3.connect(self.path, _BUSY_SECONDS, check_same_thread=False)
            [(found,)] = self._db.execute("PRAGMA user_version")
            if found > FORMAT:
                raise NewerFormatError(str(self.path), found, FORMAT)
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000;"
                + ("" if found else _TABLES)
            )

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def append(self, messages: Sequence[Outgoing], done: Iterable[Row] = ()) -> None:
        """Events and decisions wait from now on, and those that are `done` no longer do. It is all or nothing."""
        now = time.time()
        with self._transaction() as db:
            db.executemany("DELETE FROM waiting WHERE seq = ?", [(row.seq,) for row in done])
            for topic, key, value, _ in messages:
                if topic == TOPICS.status:
                    db.execute("DELETE FROM log WHERE topic = ? AND key = ?", (topic, key))
                seq = db.execute("INSERT INTO log VALUES (NULL, ?, ?, ?, ?)", (topic, now, key, value)).lastrowid
                if topic in (EVENTS, TOPICS.decisions):
                    db.execute("INSERT INTO waiting VALUES (?, ?)", (seq, key if topic == EVENTS else _URGENT))
        for listener in tuple(self.listeners):
            listener(messages)

    def read(self, topics: Sequence[str], after: int = 0, limit: int = -1) -> list[Row]:
        wanted = ", ".join("?" * len(topics))
        # For many topics, walking on from `after` is quicker than sorting what the index finds.
        column = "+topic" if len(topics) > 1 else "topic"
        query = f"SELECT * FROM log WHERE {column} IN ({wanted}) AND seq > ? ORDER BY seq LIMIT ?"
        return self._rows(query, *topics, after, limit)

    def rows(self, topic: str) -> Iterator[Row]:
        after = 0
        while some := self.read([topic], after, 1000):
            yield from some
            after = some[-1].seq

    def end(self) -> int:
        with self._transaction() as db:
            return int(db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0])

    def next_waiting(self, last_swarm: str, limit: int) -> list[Row]:
        """The decisions, and then the first events of the swarm that follows `last_swarm` in a round of all."""
        following = "(SELECT min(swarm) FROM waiting WHERE swarm > ?)"
        query = f"""SELECT log.* FROM waiting CROSS JOIN log USING (seq)
            WHERE swarm IN (?, coalesce({following}, {following})) ORDER BY swarm, waiting.seq LIMIT ?"""
        return self._rows(query, _URGENT, last_swarm, _URGENT, limit)

    def seconds_behind(self) -> float:
        oldest = self._rows("SELECT * FROM log WHERE seq = (SELECT min(seq) FROM waiting)")
        return max(0.0, time.time() - oldest[0].at) if oldest else 0.0

    def state(self) -> dict[bytes, bytes]:
        with self._transaction() as db:
            return dict(db.execute("SELECT key, value FROM state"))

    def save(self, entries: Iterable[Entry], position: int) -> None:
        """The state that reflects the internal records before `position`, which are no longer needed."""
        with self._transaction() as db:
            for key, value in entries:
                if value is None:
                    db.execute("DELETE FROM state WHERE key = ?", (key,))
                else:
                    db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, value))
            db.execute("DELETE FROM log WHERE topic = ? AND seq < ?", (TOPICS.internal, position))

    def expire(self, seconds: Mapping[str, float]) -> None:
        """Deletes each topic's records that are older than this, unless they still wait."""
        first_kept = "(SELECT seq FROM log WHERE topic = :topic AND at >= :since ORDER BY seq LIMIT 1)"
        statement = f"""DELETE FROM log WHERE topic = :topic AND seq < coalesce({first_kept}, 1 << 62)
            AND seq NOT IN (SELECT seq FROM waiting)"""
        with self._transaction() as db:
            db.executemany(statement, [{"topic": name, "since": time.time() - age} for name, age in seconds.items()])

    def _rows(self, query: str, *values: object) -> list[Row]:
        with self._transaction() as db:
            return list(map(Row._make, db.execute(query, values)))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._named_failures(), self._db:
            yield self._db

    @contextmanager
    def _named_failures(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise SwarmscopeError(f"cannot use {self.path}: {error}") from error
