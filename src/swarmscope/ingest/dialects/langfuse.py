"""What Langfuse exports: a trace with its observations, or a list of observations.

Observations were once spans, so they are made spans again and read as those are.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from swarmscope.ingest.decoding import json_in
from swarmscope.ingest.dialects.dialect import Dialect, Found, Json, Log, Skipped, as_object, objects
from swarmscope.ingest.dialects.otlp.events import span_events
from swarmscope.ingest.dialects.otlp.spans import Span
from swarmscope.schemas.times import EPOCH, parse_time

_MAX_WAITING = 5000
_OWN = "langfuse.observation."


class _Export:
    def __init__(self) -> None:
        self.waiting: list[Span] = []  # a list of observations has the newest first


def _is_observation(record: Json) -> bool:
    return record.keys() >= {"id", "trace_id", "type", "start_time"}


def _is_trace(record: Json) -> bool:
    own_fields = record.keys() & {"project_id", "html_path", "bookmarked"}
    return bool(own_fields) and record.keys() >= {"id", "timestamp", "input", "output"}


def _matches(record: Json) -> bool:
    first = next(iter(objects(record.get("observations"))), {})
    has_observations = "id" in first and not first.keys().isdisjoint({"startTime", "start_time"})
    return has_observations or _is_observation(record) or _is_trace(record)


def _read(record: Json, log: Log) -> Iterator[Found]:
    waiting = log.state(_Export).waiting
    trace = log.rename(as_object(record.get("trace"))) or record
    if _is_observation(record):
        waiting.append(_span(record, {}))
    elif observations := objects(record.get("observations")):
        waiting += [_span(log.rename(observation), trace) for observation in observations]
    else:
        yield Skipped("traces' steps, as only their input and output were exported")
        waiting.append(_span(trace | {"type": "GENERATION", "start_time": trace.get("timestamp")}, trace))
    if len(waiting) >= _MAX_WAITING or not _is_observation(record):
        yield from _finish(log)


def _finish(log: Log) -> Iterator[Found]:
    export = log.state(_Export)
    spans, export.waiting = export.waiting, []
    return span_events(sorted(spans, key=lambda span: (span.end, -span.start)), log.spans)


def _span(observation: Json, trace: Json) -> Span:
    metadata = _structure(observation.get("metadata"))
    totals = {"total": observation.get("total_cost") or observation.get("calculated_total_cost")}
    own = {
        "type": observation.get("type"),
        "input": observation.get("input"),
        "output": observation.get("output"),
        "metadata": metadata,
        "level": observation.get("level"),
        "status_message": observation.get("status_message"),
        "usage_details": _structure(observation.get("usage_details")) or observation.get("usage"),
        "cost_details": _structure(observation.get("cost_details")) or totals,
    }
    # A span that another library wrote keeps its attributes in the metadata.
    attributes = _structure(metadata.get("resourceAttributes")) | _structure(metadata.get("attributes"))
    attributes |= {_OWN + name: value for name, value in own.items()}
    attributes["langfuse.session.id"] = trace.get("session_id") or observation.get("session_id")
    attributes["langfuse.release"] = trace.get("release") or observation.get("release")
    start = _nanoseconds(observation.get("start_time"))
    return Span(
        trace=str(observation.get("trace_id") or trace.get("id")),
        id=str(observation["id"]),
        parent=str(observation.get("parent_observation_id") or ""),
        scope=str(_structure(metadata.get("scope")).get("name", "langfuse")),
        start=start,
        end=_nanoseconds(observation.get("end_time")) or start,
        attributes=attributes,
        name=str(observation.get("name") or ""),
    )


def _structure(value: Any) -> Json:
    return as_object(json_in(value) if isinstance(value, str) else value)


def _nanoseconds(time: Any) -> int:
    return (parse_time(time) - EPOCH) // timedelta(microseconds=1) * 1000 if time else 0


DIALECT = Dialect("langfuse", lambda record: "agent" not in record and _matches(record), _read, finish=_finish)
