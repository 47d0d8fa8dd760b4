"""The JSON Schemas of all that swarmscope reads and writes, generated from the models."""

from typing import Any

from pydantic import TypeAdapter

from swarmscope.schemas import records, verdicts  # noqa: F401 (importing verdicts defines them)
from swarmscope.schemas.events import Event
from swarmscope.schemas.settings import Settings

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def json_schemas() -> dict[str, dict[str, Any]]:
    any_verdict: Any = None
    for kind in records.Verdict.__subclasses__():
        any_verdict = kind if any_verdict is None else any_verdict | kind
    outputs = {
        "verdict": any_verdict,
        "alert": records.Alert,
        "review_request": records.ReviewRequest,
        "metrics": records.Metrics,
        "rejected": records.Rejected,
    }
    schemas = {"event": Event.model_json_schema(), "settings": Settings.model_json_schema()}
    schemas |= {name: TypeAdapter(kind).json_schema(mode="serialization") for name, kind in outputs.items()}
    return {name: _DIALECT | schema for name, schema in schemas.items()}
