"""What a dialect is, what it is handed, and what it gives."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from swarmscope.ingest.dialects.otlp.memory import Memory
from swarmscope.schemas.errors import BadEventError

Json = dict[str, Any]
T = TypeVar("T")

_KEPT = 1000
_LABEL = re.compile(r"[A-Za-z][\w.-]{0,39}")


@dataclass(frozen=True)
class Skipped:
    """Content that became no event. `what` is a plural phrase, and quotes nothing that anyone said."""

    what: str
    count: int = 1


@dataclass(frozen=True)
class Nested:
    """Records within a record, which are read in their turn."""

    records: list[Any]
    defaults: Json = field(default_factory=dict)  # for their events
    apart: bool = True  # a conversation of its own
    dialect: "Dialect | None" = None  # where the wrapper tells


Found = Json | BadEventError | Skipped


@dataclass
class Position:
    """Counts the events of one outermost record. Their default ids are its id, then that with .1, .2 and so on."""

    record: str = ""
    number: int = 0

    def __str__(self) -> str:
        return f"{self.record}.{self.number}" if self.number else self.record


@dataclass
class Log:
    """The records that belong together: a file, one conversation in it, or one record from Kafka."""

    rename: Callable[[Json], Json]
    recognise: Callable[[Json], "Dialect | None"]
    spans: Memory
    recorded: bool = False  # a file, so all of it is over
    forced: "Dialect | None" = None
    defaults: Json = field(default_factory=dict)
    dialect: "Dialect | None" = None  # that of the records so far
    position: Position = field(default_factory=Position)
    states: dict[type, Any] = field(default_factory=dict)
    common: dict[type, Any] = field(default_factory=dict)
    path: str = ""
    sidecar: Json = field(default_factory=dict)  # what its program wrote about the file, beside it

    @property
    def next_id(self) -> str:
        """The default id of the next event."""
        return str(self.position)

    def state(self, kind: type[T]) -> T:
        """What a dialect keeps from one record to the next."""
        return _kept(self.states, kind)

    def shared(self, kind: type[T]) -> T:
        """What it keeps for all the files that are read together, such as a session's and its sub-agents'."""
        return _kept(self.common, kind)

    def another(self, defaults: Json, dialect: "Dialect | None" = None) -> "Log":
        return replace(self, defaults=self.defaults | defaults, dialect=self.forced or dialect, states={})


@dataclass(frozen=True)
class Dialect:
    """One way of writing events. Its functions get each record with the names of its top level in snake case."""

    name: str
    matches: Callable[[Json], bool]
    read: Callable[[Json, Log], Iterable[Found | Nested]]
    continues: Callable[[Json], bool] = lambda record: False  # records that are its own only after one that matched
    finish: Callable[[Log], Iterable[Found]] = lambda log: ()  # what it held back
    raw: bool = False  # wants the names as they were written


def _kept(states: dict[type, Any], kind: type[T]) -> T:
    if kind not in states:
        states[kind] = kind()
    state: T = states[kind]
    return state


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def type_of(record: Json) -> str:
    """The record's `type`, if that is a plain word and so fit to name in a report."""
    kind = record.get("type")
    return kind if isinstance(kind, str) and _LABEL.fullmatch(kind) else "unknown"


def has_a_type(record: Json) -> bool:
    return isinstance(record.get("type"), str) and "agent" not in record


def remember(table: dict[str, T], key: str, value: T) -> None:
    """Keeps the latest entries only, so that memory stays bounded over a long file."""
    table.pop(key, None)
    table[key] = value
    if len(table) > _KEPT:
        del table[next(iter(table))]
