"""Hands each record to its dialect, and keeps an account of what the dialects did."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from swarmscope.ingest.dialects import cloud_events, events, wrappers
from swarmscope.ingest.dialects.dialect import Dialect, Found, Json, Log, Nested, Skipped
from swarmscope.ingest.dialects.otlp.memory import Memory
from swarmscope.ingest.dialects.registry import DIALECTS
from swarmscope.ingest.field_names import renamed
from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.input_settings import InputSettings

_KINDS_OF_SKIPPED = 50


@dataclass
class Tally:
    dialects: Counter[str] = field(default_factory=Counter)  # the records that each has read
    skipped: Counter[str] = field(default_factory=Counter)

    def skip(self, skipped: Skipped) -> None:
        has_room = skipped.what in self.skipped or len(self.skipped) < _KINDS_OF_SKIPPED
        self.skipped[skipped.what if has_room else "others"] += skipped.count


class Unpacker:
    def __init__(self, settings: InputSettings, tally: Tally):
        self._own_names = settings.fields
        self._tally = tally
        self._spans = Memory()
        self._common: dict[type, Any] = {}

    def log(self, recorded: bool = False, forced: Dialect | None = None) -> Log:
        common = self._common if recorded else {}
        return Log(self._rename, self._recognise, self._spans, recorded, forced, dialect=forced, common=common)

    def unpack(self, records: Iterable[Any], log: Log) -> Iterator[Json | BadEventError]:
        """The fields of each event, not yet checked. A bad record costs no other."""
        for record in records:
            try:
                if not isinstance(record, dict):
                    raise BadEventError("an event must be a JSON object")
                fields = self._rename(record)
                dialect = self._choose(record, fields, log)
            except BadEventError as error:
                yield error
                continue
            if dialect is None:
                yield fields  # whose check says what it lacks
                continue
            if dialect is not wrappers.DIALECT:
                self._tally.dialects[dialect.name] += 1
                if dialect is not log.dialect:
                    yield from self.finish(log)
                    log.dialect = dialect
            yield from self._results(dialect, record if dialect.raw else fields, log)

    def finish(self, log: Log) -> Iterator[Json | BadEventError]:
        """What the dialect has held back."""
        if log.dialect:
            yield from self._results(log.dialect, None, log)

    def is_one_event(self, record: Json) -> bool:
        return self._recognise(record) in (events.DIALECT, cloud_events.DIALECT)

    def _results(self, dialect: Dialect, record: Json | None, log: Log) -> Iterator[Json | BadEventError]:
        try:
            for found in dialect.finish(log) if record is None else dialect.read(record, log):
                yield from self._result(found, log)
        except BadEventError as error:
            yield error
        except (AttributeError, LookupError, TypeError, ValueError):
            # Checking the type of each field of every other program's files would double the dialects.
            yield BadEventError(f"not valid {dialect.name}: a field is missing, or has the wrong type")

    def _result(self, found: Found | Nested, log: Log) -> Iterator[Json | BadEventError]:
        if isinstance(found, Skipped):
            self._tally.skip(found)
        elif isinstance(found, Nested) and found.apart:
            inner = log.another(found.defaults, found.dialect)
            yield from self.unpack(found.records, inner)
            yield from self.finish(inner)
        elif isinstance(found, Nested):
            yield from self.unpack(found.records, log)
        elif isinstance(found, dict) and log.defaults:
            given = found | ({"time": found["timestamp"]} if "timestamp" in found and "time" not in found else {})
            yield given | {name: value for name, value in log.defaults.items() if given.get(name) is None}
        else:
            yield found

    def _choose(self, record: Json, fields: Json, log: Log) -> Dialect | None:
        if log.dialect and log.dialect.continues(fields):
            return log.dialect
        if log.forced is events.DIALECT and "agent" in fields:
            return log.forced
        guess = _first_match(record, fields)
        if log.forced and (log.forced.matches(record if log.forced.raw else fields) or _is_chat(guess, log.forced)):
            return log.forced
        if guess and not log.forced:
            return guess
        if wrappers.holds_records(fields, log):
            return wrappers.DIALECT
        if log.forced and log.forced is not events.DIALECT:
            raise BadEventError(f"not {log.forced.name}" + (f"; it looks like {guess.name}" if guess else ""))
        return None

    def _rename(self, record: Json) -> Json:
        return renamed(record, self._own_names)

    def _recognise(self, record: Json) -> Dialect | None:
        with suppress(BadEventError):
            return _first_match(record, self._rename(record))
        return None


def _first_match(record: Json, fields: Json) -> Dialect | None:
    for dialect in DIALECTS:
        if dialect.matches(record if dialect.raw else fields):
            return dialect
    return None


def _is_chat(guess: Dialect | None, forced: Dialect) -> bool:
    """A plain message is the same in all of these."""
    alike = ("anthropic", "openai-chat", "openai-responses", "mini-swe-agent")
    return guess is not None and guess.name in alike and forced.name in alike
