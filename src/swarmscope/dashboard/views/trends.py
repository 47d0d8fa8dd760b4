"""How often incidents occur over time. A swarm's past is cut into stretches of equally many runs.

That keeps a quiet night from looking like an improvement, and one run with a wrong clock from squeezing the others.
"""

import json
import math
from itertools import pairwise

from swarmscope.dashboard.store.database import Database, Json

_STRETCHES = 12
_FEWEST_RUNS = 5  # in a stretch
_CLEAR = 2.0  # standard deviations, from which a difference between the two halves is called a trend
_RELEASES = 50
_FOREVER = 1e18


def stretches(database: Database, swarm: str) -> list[Json]:
    """Each has `since`, `until` and its `runs`. With too few runs they are equally long instead, and `runs` is None."""
    runs = database.value("SELECT runs FROM swarms WHERE swarm = ?", swarm) or 0
    if (count := min(_STRETCHES, runs // _FEWEST_RUNS)) < 2:
        return _equally_long(database, swarm)
    # Each look into the index goes on from the last, so that all of them together walk it once.
    onward = "SELECT started, seq FROM runs WHERE swarm = ? AND (started, seq) >= (?, ?) ORDER BY 1, 2 LIMIT 1 OFFSET ?"
    places = [0, *(runs * n // count for n in range(1, count)), runs]
    edges, last = [], (-_FOREVER, 0)
    for before, place in pairwise([0, *places[:-1], runs - 1]):
        last = tuple(database.db.execute(onward, (swarm, *last, place - before)).fetchone())
        edges.append(last[0])
    spans = zip(pairwise(edges), pairwise(places), strict=True)
    return [{"since": since, "until": until, "runs": end - start} for (since, until), (start, end) in spans]


def _equally_long(database: Database, swarm: str) -> list[Json]:
    first, last = (
        database.value(f"SELECT {end}(seconds) FROM incidents WHERE swarm = ?", swarm) for end in ("min", "max")
    )
    if first == last:
        return []
    edges = [first + (last - first) * n / _STRETCHES for n in range(_STRETCHES + 1)]
    return [{"since": since, "until": until, "runs": None} for since, until in pairwise(edges)]


def counts(database: Database, spans: list[Json], condition: str, *values: object) -> list[int]:
    """The incidents that began in each stretch. The last stretch has no end."""
    edges = json.dumps(list(pairwise([*(span["since"] for span in spans), _FOREVER])))
    within = "seconds >= json_extract(value, '$[0]') AND seconds < json_extract(value, '$[1]')"
    query = f"SELECT (SELECT count(*) FROM incidents WHERE {condition} AND {within}) FROM json_each(?) ORDER BY key"
    return [row[0] for row in database.db.execute(query, (*values, edges))]


def direction(found: list[int]) -> str | None:
    """Compares the later half of the stretches with the earlier. None if there are too few incidents to tell."""
    half = len(found) // 2
    earlier, later = sum(found[:half]), sum(found[len(found) - half :])
    if earlier + later < _CLEAR**2:
        return None
    deviations = (later - earlier) / math.sqrt(earlier + later)
    return "rising" if deviations >= _CLEAR else "falling" if deviations <= -_CLEAR else "steady"


def of_swarm(database: Database, swarm: str, spans: list[Json]) -> Json:
    """Incidents that were labelled false alarms say nothing about the agents, and are left out."""
    found = counts(database, spans, "swarm = ? AND label IS NOT 'false_alarm'", swarm)
    rates = [
        span | {"incidents": count, "per_hundred": span["runs"] and 100 * count / span["runs"]}
        for span, count in zip(spans, found, strict=True)
    ]
    return {"trend": rates, "direction": direction(found), "releases": releases(database, swarm)}


def releases(database: Database, swarm: str) -> list[Json]:
    """The latest ones, in the order in which they first ran."""
    query = """WITH RECURSIVE names (release) AS (
        SELECT min(release) FROM runs WHERE swarm = ?1 AND release NOTNULL UNION ALL
        SELECT (SELECT min(release) FROM runs WHERE swarm = ?1 AND release > names.release)
        FROM names WHERE release NOTNULL
    ) SELECT release, (SELECT min(started) FROM runs WHERE swarm = ?1 AND release = names.release) AS since
    FROM names WHERE release NOTNULL ORDER BY since DESC LIMIT ?2"""
    return database.rows(query, swarm, _RELEASES)[::-1]
