"""Tells a file's container from its first lines, and cuts it into records."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from swarmscope.ingest.decoding import MAX_DOCUMENT_BYTES
from swarmscope.ingest.field_names import field_name
from swarmscope.ingest.files.csv_rows import header_delimiter, read_rows
from swarmscope.ingest.files.json_documents import split_records, with_traces_whole
from swarmscope.ingest.files.text import CHUNK, lines, pieces
from swarmscope.schemas.errors import BadEventError
from swarmscope.schemas.events import MAX_EVENT_BYTES
from swarmscope.schemas.input_settings import InputSettings

_TITLE_LINES = 50
_OPENS_ARRAY = re.compile(r"\[\s*+(\{|\[|\]|$)")
_OPENS_DOCUMENT = re.compile(
    r'\{\s*+($|"\w++"\s*+:\s*+\[\s*+$|"(events|batches|resourceSpans|resourceLogs)"\s*+:\s*+\[)'
)


class FileRecord(NamedTuple):
    line: int
    text: str
    fields: dict[str, Any] | BadEventError | None = None  # or None for JSON, which is still to be parsed
    group: int = 0  # each of several lists in a file is a conversation of its own


def records(text: IO[str], name: str, settings: InputSettings) -> Iterator[FileRecord]:
    parts = pieces(text)
    agent_columns = {"agent", "role", field_name(settings.fields.get("agent", "agent"))}
    head: list[str] = []
    for part in parts:
        start = part.lstrip("\ufeff \t")
        if len(part) < CHUNK and not _opens_json(start) and (delimiter := header_delimiter(start, agent_columns)):
            rows = read_rows(chain([start], lines(parts, MAX_EVENT_BYTES)), delimiter, len(head) + 1, name)
            yield from (FileRecord(*row) for row in rows)
            return
        head.append(part)
        if _opens_json(start) or len(head) > _TITLE_LINES:
            break
    start = head[-1].lstrip("\ufeff \t") if head else ""
    if not _opens_json(start):
        yield from _json_lines(chain(head, parts), len(head))
        return
    # A document may also break its first line further on. A line that was cut short is followed by a new record.
    end = start.rstrip()[-2:] if start.endswith("\n") else ""
    following = list(islice(parts, 1)) if end.endswith(",") and end != "}," else []
    goes_on = end.endswith(("[", "{")) or any(part[0] in ' \t"' for part in following)
    whole = chain(head, following, parts)
    if start[0] == "[" or _OPENS_DOCUMENT.match(start) or goes_on:
        for piece in with_traces_whole(split_records(whole, MAX_DOCUMENT_BYTES), MAX_DOCUMENT_BYTES):
            yield FileRecord(piece.line, piece.text, group=piece.group)
    else:
        yield from _json_lines(whole, 0)


def _opens_json(line: str) -> bool:
    return line.startswith("{") or _OPENS_ARRAY.match(line) is not None


def _json_lines(parts: Iterator[str], unknown_lines: int) -> Iterator[FileRecord]:
    for line, record in enumerate(lines(parts, MAX_DOCUMENT_BYTES + 2), start=1):
        if (found := json_line(line, record)) and line <= unknown_lines:
            yield FileRecord(line, record, BadEventError("neither JSON, nor CSV under a header with an `agent` column"))
        elif found:
            yield found


def json_line(number: int, text: str) -> FileRecord | None:
    """None if it is blank."""
    return FileRecord(number, text.rstrip().rstrip(",")) if text.strip("\ufeff \t\r\n\x1a") else None
