"""Two releases of a swarm, side by side."""

from swarmscope.dashboard.store.database import Database, Json
from swarmscope.dashboard.views import incidents, measures, runs, trends
from swarmscope.dashboard.views.paging import Page

_CAUSES_SHOWN = 10
_TYPICAL = 3
_RUNS = """SELECT count(*) AS runs, count(success) AS outcomes, avg(risk) AS risk, min(started) AS since
FROM runs WHERE swarm = ? AND release = ?"""
_CAUSES = """SELECT detector, cause, count(*) AS incidents FROM incidents
WHERE swarm = ? AND release = ? AND label IS NOT 'false_alarm' GROUP BY 1, 2"""


def compare(database: Database, swarm: str, old: str | None, new: str | None) -> Json:
    """By default the latest release, against the one before it. `sides` is empty unless both have runs."""
    names = [one["release"] for one in trends.releases(database, swarm)]
    new = new or next(iter(names[-1:]), None)
    old = old or next(iter(names[: names.index(new)][-1:] if new in names else ()), None)
    sides = [_side(database, swarm, release) for release in (old, new)]
    found: Json = {"swarm": swarm, "releases": names, "old": old, "new": new, "sides": [], "causes": []}
    if not all(side["runs"] for side in sides):
        return found
    causes: dict[tuple[str, str], list[float]] = {}
    for place, side in enumerate(sides):
        rows = database.rows(_CAUSES, swarm, side["release"])
        side["incidents"] = sum(row["incidents"] for row in rows)
        side["per_hundred"] = 100 * side["incidents"] / side["runs"]
        for row in rows:
            causes.setdefault((row["detector"], row["cause"]), [0, 0])[place] = 100 * row["incidents"] / side["runs"]
    changed = sorted(causes.items(), key=lambda item: -abs(item[1][1] - item[1][0]))[:_CAUSES_SHOWN]
    listed = [{"swarm": swarm, "detector": name[0], "cause": name[1], "per_hundred": rates} for name, rates in changed]
    alarms = incidents.search(
        database, incidents.Filter(swarm=swarm, release=new, run="", detector="health"), Page(_TYPICAL)
    )
    compared = measures.of_releases(database, swarm, str(old), str(new))
    return found | {"sides": sides, "causes": listed, "measures": compared, "incidents": alarms["incidents"]}


def _side(database: Database, swarm: str, release: str | None) -> Json:
    [side] = database.rows(_RUNS, swarm, release)
    middle = "swarm = ? AND release = ? ORDER BY risk, errors, steps LIMIT ? OFFSET ?"
    keys = f"seq IN (SELECT seq FROM runs WHERE {middle})"
    typical = runs.chosen(database, keys, swarm, release, _TYPICAL, max(0, side["runs"] - _TYPICAL) // 2)
    return side | {"release": release, "typical_runs": typical}
