"""The one way from outside data to events: container, dialect, cleaning and redaction, event.

Files, Kafka records and Python callers all come through here.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any

from pydantic import ValidationError

from swarmscope.ingest.cleaning import MAX_CLEAN_BYTES, clean, is_too_large
from swarmscope.ingest.decoding import MAX_DOCUMENT_BYTES, TOO_LARGE, decode_json, well_formed
from swarmscope.ingest.dialects.cloud_events import from_headers
from swarmscope.ingest.dialects.dialect import Dialect, Json, Log
from swarmscope.ingest.dialects.otlp.spans import decode_protobuf
from swarmscope.ingest.outlines import outline
from swarmscope.ingest.redaction import Redactor
from swarmscope.ingest.unpacking import Tally, Unpacker
from swarmscope.schemas.errors import BadEventError, explain
from swarmscope.schemas.events import MAX_EVENT_BYTES, Event
from swarmscope.schemas.records import Rejected, stable_id
from swarmscope.schemas.settings import CoreSettings

_NAME_CHARACTERS = 200
_MAX_REJECTIONS = 100  # per document, or one long list of junk would give millions of records
_REDACTED_CHARACTERS = 2000


@dataclass(frozen=True)
class Origin:
    """Where an input came from, and the id and time of an event that lacks its own."""

    source: Mapping[str, str | int]
    id: str
    time: datetime


class EventReader:
    """A `log` joins several records into one conversation. Without one, each record stands alone."""

    def __init__(self, settings: CoreSettings, tally: Tally | None = None):
        self.tally = tally or Tally()
        self._unpacker = Unpacker(settings.input, self.tally)
        self.redactor = Redactor(settings.redaction)
        self._omit_text = settings.redaction.omit_text
        self._context = {"date_order": settings.input.date_order}

    def read(self, data: bytes | str, origin: Origin, log: Log | None = None) -> list[Event | Rejected]:
        """The events in one JSON document. Whatever the bytes are, this does not raise."""
        try:
            value = decode_json(data, MAX_DOCUMENT_BYTES)
            if _exceeds_an_event(data) and (not isinstance(value, dict) or self._unpacker.is_one_event(value)):
                raise BadEventError(TOO_LARGE)
        except BadEventError as error:
            return [self.reject(str(error), origin, data)]
        return self.read_value(value, origin, log, raw=data)

    def read_record(self, value: bytes, headers: Mapping[str, str], origin: Origin) -> list[Event | Rejected]:
        """A Kafka record, which may also be a binary CloudEvent or OTLP protobuf."""
        try:
            if "ce_specversion" in headers:
                return self.read_value(from_headers(dict(headers), value), origin, raw=value)
            # Protobuf starts with a line feed, as JSON may. JSON is tried first, as it never parses by chance.
            if value.startswith(b"\n") and len(value) <= MAX_DOCUMENT_BYTES and not _is_json(value):
                return self.read_value(decode_protobuf(value), origin)
        except BadEventError as error:
            return [self.reject(str(error), origin, None)]
        return self.read(value, origin)

    def read_value(
        self, value: Any, origin: Origin, log: Log | None = None, raw: bytes | str | None = None
    ) -> list[Event | Rejected]:
        records = value if isinstance(value, list) else [value]
        if log:
            return self._checked(self._unpacker.unpack(records, log), origin, log, raw)
        log = self._unpacker.log()
        return self._checked(chain(self._unpacker.unpack(records, log), self._unpacker.finish(log)), origin, log, raw)

    def start_file(self, forced: Dialect | None) -> Log:
        return self._unpacker.log(recorded=True, forced=forced)

    def finish(self, log: Log, origin: Origin) -> list[Event | Rejected]:
        """The events that were held back for the rest of the log."""
        return self._checked(
            self._unpacker.finish(log), Origin(origin.source, f"{origin.id}.end", origin.time), log, None
        )

    def _checked(
        self, found: Iterable[Json | BadEventError], origin: Origin, log: Log, raw: bytes | str | None
    ) -> list[Event | Rejected]:
        items: list[Event | Rejected] = []
        rejections, position = 0, log.position
        position.record, position.number = origin.id, 0
        for fields in found:
            place = Origin(origin.source, str(position), origin.time) if position.number else origin
            position.number += 1
            try:
                if isinstance(fields, BadEventError):
                    raise fields
                items.append(self._event(fields, place))
            except BadEventError as error:
                rejections += 1
                if rejections <= _MAX_REJECTIONS:
                    items.append(self.reject(str(error), place, raw, fields))
                if rejections == _MAX_REJECTIONS and not any(isinstance(item, Event) for item in items):
                    break
        if rejections >= _MAX_REJECTIONS:
            last = Origin(origin.source, f"{origin.id}.more", origin.time)
            items.append(
                self.reject(
                    f"{_MAX_REJECTIONS} or more bad items: the rest are not listed, nor read if none was good",
                    last,
                    None,
                )
            )
        return items

    def reject(self, reason: str, origin: Origin, raw: bytes | str | None, fields: object = None) -> Rejected:
        named = fields if isinstance(fields, dict) else {}
        swarm, run, event = (
            redact(value[:_REDACTED_CHARACTERS])[:_NAME_CHARACTERS] if isinstance(value, str) else None
            for value, redact in (
                (named.get("swarm"), self.redactor.name),
                (named.get("run"), self.redactor.name),
                (named.get("id"), self.redactor.identifier),
            )
        )
        return Rejected(
            id=stable_id("rejected", origin.id),
            time=origin.time,
            swarm=swarm,
            run=run,
            event=event,
            reason=self.redactor.text(well_formed(reason)),
            source=dict(origin.source),
            excerpt=self._excerpt(raw),
        )

    def _excerpt(self, raw: bytes | str | None) -> str | None:
        if raw is None or self._omit_text:
            return None
        text = raw.decode(errors="replace") if isinstance(raw, bytes) else raw
        return outline(well_formed(text), self.redactor)

    def _event(self, fields: dict[str, Any], origin: Origin) -> Event:
        if "text" not in fields and isinstance(fields.get("content"), str | list):
            fields = fields | {"text": fields["content"]}
        if fields.get("time") is None and "timestamp" in fields:
            fields = fields | {"time": fields["timestamp"]}
        try:
            event = Event.model_validate(fields, context=self._context)
        except ValidationError as error:
            raise BadEventError(explain(error)) from None
        event = clean(event, self.redactor)
        if event.id is None or event.time is None:
            event = event.model_copy(update={"id": event.id or origin.id, "time": event.time or origin.time})
        if is_too_large(event):
            raise BadEventError(f"still larger than {MAX_CLEAN_BYTES} bytes after its text was cut")
        return event


def _is_json(data: bytes) -> bool:
    try:
        decode_json(data, MAX_DOCUMENT_BYTES)
    except BadEventError:
        return False
    return True


def _exceeds_an_event(data: bytes | str) -> bool:
    """A character takes at most four bytes."""
    if len(data) * 4 <= MAX_EVENT_BYTES:
        return False
    return len(data if isinstance(data, bytes) else data.encode()) > MAX_EVENT_BYTES
