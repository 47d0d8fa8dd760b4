"""The JSON Schemas of all that swarmscope reads and writes, generated from the models."""

from typing import Any

from pydantic import TypeAdapter

from swarmscope.schemas import records
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.events import Event
from swarmscope.settings import Settings

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def json_schemas(settings: Settings | None = None) -> dict[str, dict[str, Any]]:
    """With `settings`, the verdicts of its plug-ins are included."""
    any_verdict: Any = records.GateVerdict | records.FailureVerdict
    for detector, _ in (settings or Settings()).detectors():
        any_verdict |= detector.verdict
    outputs = {
        "verdict": any_verdict,
        "alert": records.Alert,
        "review_request": records.ReviewRequest,
        "review_outcome": records.ReviewOutcome,
        "note": records.Note,
        "exception": records.ExceptionChange,
        "activity": records.Activity,
        "metrics": records.Metrics,
        "rejected": records.Rejected,
    }
    schemas = {kind.__name__.lower(): kind.model_json_schema() for kind in (Event, Decision, Settings)}
    schemas |= {name: TypeAdapter(kind).json_schema(mode="serialization") for name, kind in outputs.items()}
    return {name: _DIALECT | schema for name, schema in schemas.items()}
