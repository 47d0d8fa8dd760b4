"""`health`'s measures against their baselines."""

import json

from swarmscope.dashboard.store.database import Database, Json
from swarmscope.detectors.health.measures import MEASURES, Measure

_POINTS = 30
_ENDS = """SELECT (SELECT min(number) FROM measures WHERE swarm = ?1 AND of_outcomes = ?2) AS first,
    (SELECT max(number) FROM measures WHERE swarm = ?1 AND of_outcomes = ?2) AS last"""


def over_time(database: Database, swarm: str, limit: int | None = None) -> list[Json]:
    """Those that are worse come first. With a `limit`, those that have always been zero are left out."""
    found = []
    for rows in (_sample(database, swarm, of_outcomes) for of_outcomes in (True, False)):
        for measure in (one for one in MEASURES if rows and one.name in rows[-1]["recent"]):
            name, latest = measure.name, rows[-1]
            points = [
                {"seconds": row["seconds"], "recent": row["recent"][name], "baseline": row["baseline"].get(name)}
                for row in rows
                if name in row["recent"]
            ]
            if limit is None or any(point["recent"] or point["baseline"] for point in points):
                is_worse = name in latest["worse"] and _goes_wrong(
                    measure, points[-1]["baseline"] or 0, points[-1]["recent"]
                )
                found.append(_described(measure) | points[-1] | {"worse": is_worse, "points": points})
    return sorted(found, key=lambda one: not one["worse"])[:limit]


def _sample(database: Database, swarm: str, of_outcomes: bool) -> list[Json]:
    [ends] = database.rows(_ENDS, swarm, of_outcomes)
    if ends["first"] is None:
        return []
    numbers = [ends["first"] + (ends["last"] - ends["first"]) * n // (_POINTS - 1) for n in range(_POINTS)]
    query = """SELECT seconds, body FROM measures
        WHERE swarm = ? AND of_outcomes = ? AND number IN (SELECT value FROM json_each(?)) ORDER BY number"""
    rows = database.rows(query, swarm, of_outcomes, json.dumps(numbers))
    return [json.loads(row.pop("body")) | row for row in rows]


def of_releases(database: Database, swarm: str, old: str, new: str) -> list[Json]:
    """Each measure's mean in both. One is `worse` only if `health` found it so, since any two means differ."""
    query = "SELECT measure, total / runs AS mean, worse FROM release_totals WHERE swarm = ? AND release = ?"
    before, after = ({row["measure"]: row for row in database.rows(query, swarm, name)} for name in (old, new))
    found = []
    for measure in (one for one in MEASURES if one.name in before and one.name in after):
        means = [side[measure.name]["mean"] for side in (before, after)]
        is_worse = bool(after[measure.name]["worse"]) and _goes_wrong(measure, *means)
        found.append(_described(measure) | {"means": means, "worse": is_worse})
    return sorted(found, key=lambda one: not one["worse"])


def _goes_wrong(measure: Measure, before: float, after: float) -> bool:
    """An incident can stay open after one of its measures has recovered."""
    return measure.worse * (after - before) > 0


def _described(measure: Measure) -> Json:
    """`words` is a sentence, and `form` its figure alone, both for `str.format`."""
    return {"measure": measure.name, "words": measure.words, "form": measure.form}
