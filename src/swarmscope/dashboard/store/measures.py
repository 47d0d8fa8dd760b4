"""Stores what `health` measured, over time and for each release."""

from collections.abc import Mapping
from typing import Any

from swarmscope.dashboard.store.database import Database
from swarmscope.detectors.health import HealthVerdict

_APPEND = """INSERT INTO measures SELECT ?1, ?2, coalesce(max(number), 0) + 1, ?3, ?4, ?5
FROM measures WHERE swarm = ?1 AND of_outcomes = ?2"""
_ADD_UP = """INSERT INTO release_totals VALUES (?, ?, ?, ?, ?, 1, ?) ON CONFLICT DO UPDATE
SET at = excluded.at, total = total + excluded.total, runs = runs + 1, worse = worse OR excluded.worse"""


def add(database: Database, record: Mapping[str, Any], at: float) -> None:
    verdict = HealthVerdict.model_validate(record)
    body = verdict.model_dump_json(include={"recent", "baseline", "worse"})
    database.run(_APPEND, verdict.swarm, "success" in verdict.values, at, verdict.time.timestamp(), body)
    for name, value in verdict.values.items() if verdict.release else ():
        database.run(_ADD_UP, verdict.swarm, verdict.release, name, at, value, name in verdict.worse)
