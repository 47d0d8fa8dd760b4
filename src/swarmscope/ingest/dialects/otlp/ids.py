"""Ids that are made from what was said."""

import json
from functools import cache

from swarmscope.ingest.redaction import PLACEHOLDER, Redactor
from swarmscope.schemas.input_settings import RedactionSettings
from swarmscope.schemas.records import stable_id


def content_id(*parts: object) -> str:
    """The same on every machine. Secrets are left out of it, or anyone could check a guess against it."""
    plain = json.loads(json.dumps(parts, default=str))
    public = _redactor().value(plain)
    return stable_id(*parts) if public == plain else stable_id(PLACEHOLDER.sub("", repr(public)))


@cache
def _redactor() -> Redactor:
    return Redactor(RedactionSettings.model_validate({"key": "ids"}))
