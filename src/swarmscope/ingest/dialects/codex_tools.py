"""The outputs of Codex's tools, as a session has them and as `codex exec --json` prints them."""

import re
from collections.abc import Iterator
from typing import Any

from swarmscope.ingest.decoding import json_in
from swarmscope.ingest.dialects.conversation import (
    REASONING,
    ToolUse,
    answered,
    exit_error,
    said,
    unread_parts,
)
from swarmscope.ingest.dialects.dialect import Found, Json, Log, Skipped, as_object, type_of
from swarmscope.schemas.events import is_content_parts, text_of
from swarmscope.schemas.stops import CANCELLED, REFUSED

# These differ from call to call, and would hide that a call is repeated with the same result.
_TIMING = re.compile(r"^(?:Chunk ID:|Wall time:?|Original token count:) .*\n", re.MULTILINE)
_HEADER = re.compile(r"Command: |Chunk ID: |Wall time|Exit code: |Script (?:completed|failed|running|terminated)")
# What Codex writes in place of a tool's output.
_REFUSAL = re.compile(
    r"(?:exec command|patch) rejected|user (?:rejected|cancelled) MCP|(?:Command|Tool call) blocked by PreToolUse|"
    r"\w{1,40} failed[^\n]{0,4000}Rejected\("
)
_CANCELLATION = re.compile(r"(?:Wall time: .{1,30}\n)?aborted(?: by user.{0,30})?$")
_FAILURE = re.compile(r"Script failed\n|[a-z_]{1,40} (?:verification )?failed\b|failed to parse func|unsupported call")
_NOTICES = ((_REFUSAL, REFUSED), (_CANCELLATION, CANCELLED), (_FAILURE, True))
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)


def plain_output(output: Any) -> tuple[Any, bool | str | None]:
    """A tool's output without its timing, and the failure that its exit code tells."""
    if isinstance(output, list) and is_content_parts(output) and not any(unread_parts(output)):
        output = text_of(output)
    if not isinstance(output, str):
        return output, None
    wrapped = as_object(json_in(output))
    if wrapped.keys() == {"output", "metadata"}:
        return wrapped["output"], exit_error(as_object(wrapped["metadata"]).get("exit_code"))
    error = next((error for notice, error in _NOTICES if notice.match(output)), None)
    header, separator, rest = output.partition("\nOutput:\n")
    if not separator or not _HEADER.match(header):
        return output, error
    codes = _EXIT_CODE.findall(header)
    return _TIMING.sub("", header + "\n") + "Output:\n" + rest, error or exit_error(codes[-1] if codes else None)


def printed_step(item: Json, fields: Json, log: Log) -> Iterator[Found]:
    """A printed item is a whole step: a call and its result are one."""
    kind = type_of(item)
    arguments = {name: item[name] for name in ("command", "changes", "query", "prompt") if name in item}
    if kind == "agent_message":
        yield from said(log, fields, item.get("text"))
    elif arguments or "tool" in item:
        yield from said(log, fields, None, [ToolUse(None, item.get("tool") or kind, item.get("arguments", arguments))])
        error = item.get("error") or exit_error(item.get("exit_code")) or item.get("status") == "failed"
        error = REFUSED if item.get("status") == "declined" else error
        yield from answered(log, fields | {"error": error}, None, item.get("aggregated_output", item.get("result")))
    else:
        yield REASONING if kind == "reasoning" else Skipped(f"`{kind}` items")
