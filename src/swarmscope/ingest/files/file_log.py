"""Turns one file's records into events, with ids and times for those that lack their own."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from swarmscope.ingest.decoding import decode_json, well_formed
from swarmscope.ingest.dialects.dialect import Json, as_object
from swarmscope.ingest.dialects.registry import dialect_named
from swarmscope.ingest.files.containers import FileRecord
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.events import Event
from swarmscope.schemas.input_settings import InputSettings
from swarmscope.schemas.records import Rejected
from swarmscope.schemas.times import EPOCH, next_second

STANDARD_INPUT = Path("-")
SIDECAR = ".meta.json"
_NO_TIME = EPOCH.replace()  # told from a time that an event gives by being this very object


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else well_formed(str(path))


def identity_of(path: Path) -> str:
    return name_of(path if path == STANDARD_INPUT else path.resolve())


class FileLog:
    def __init__(self, path: Path, identity: str, reader: EventReader, settings: InputSettings):
        self._name, self._reader = name_of(path), reader
        self._log = reader.start_file(dialect_named(settings.format) if settings.format else None)
        self._log.path, self._log.sidecar = identity, _sidecar(path)
        self._swarm = settings.swarm and reader.redactor.name(settings.swarm)
        # An id covers the file up to its record: it survives appending, and a rewritten file gets new ones.
        self._so_far = hashlib.blake2b(identity.encode(), digest_size=6)
        self._origin = Origin({"file": self._name, "line": 1}, self._so_far.hexdigest(), _NO_TIME)
        self._group, self._time = 0, EPOCH

    @property
    def is_known(self) -> bool:
        """Whether a dialect is reading it."""
        return self._log.dialect is not None

    def read(self, record: FileRecord) -> Iterator[Event | Rejected]:
        reader = self._reader
        self._so_far.update(reader.redactor.hashable(well_formed(record.text.strip())).encode())
        source: dict[str, str | int] = {"file": self._name, "line": record.line}
        origin = self._origin = Origin(source, f"{self._so_far.hexdigest()}-{record.line}", _NO_TIME)
        if record.group != self._group:
            yield from self.finish()
            self._log, self._group = self._log.another({"run": origin.id}), record.group
        if isinstance(record.fields, BadEventError):
            yield from self._placed([reader.reject(str(record.fields), origin, record.text)])
        elif record.fields is None:
            yield from self._placed(reader.read(record.text, origin, self._log))
        else:
            yield from self._placed(reader.read_value(record.fields, origin, self._log, raw=record.text))

    def finish(self) -> Iterator[Event | Rejected]:
        """What the dialect has held back. More records may follow."""
        return self._placed(self._reader.finish(self._log, self._origin))

    def _placed(self, items: Iterable[Event | Rejected]) -> Iterator[Event | Rejected]:
        for item in items:
            if self._swarm:
                item = item.model_copy(update={"swarm": self._swarm})
            if not isinstance(item, Event) or item.time is _NO_TIME:
                item = item.model_copy(update={"time": self._time})
            if isinstance(item, Event):
                self._time = next_second(item.time or self._time)
            yield item


def _sidecar(path: Path) -> Json:
    """Claude Code notes a sub-agent's type beside its transcript."""
    with suppress(OSError, BadEventError):
        if path.name.startswith("agent-"):
            return as_object(decode_json(path.with_name(path.name.partition(".")[0] + SIDECAR).read_bytes()))
    return {}
