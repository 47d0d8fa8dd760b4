"""Any detector's verdicts, read without knowing the detector."""

import json
from collections.abc import Iterable

from swarmscope.dashboard.store.database import Database, Json
from swarmscope.dashboard.views.paging import Page

_COLUMNS = "id, time, swarm, run, event, detector, status, agent, other, r, baseline, body"


def _whole(row: Json) -> Json:
    body, agent, other = row.pop("body"), row.pop("agent"), row.pop("other")
    if row["detector"] != "coherence":
        del row["r"], row["baseline"]
    # Format 1 kept only the columns.
    fields = (
        json.loads(body) if body else {"agents": [agent] if agent else []} | ({"source_agent": other} if other else {})
    )
    return {"type": "verdict", "schema": 1, **row, **fields}


def _among(database: Database, condition: str, *values: object) -> list[Json]:
    return [_whole(row) for row in database.rows(f"SELECT {_COLUMNS} FROM verdicts {condition}", *values)]


def of_events(database: Database, swarm: str, run: str | None, events: Iterable[str]) -> list[Json]:
    condition = (
        "INDEXED BY verdicts_by_event WHERE swarm = ? AND run IS ? AND event IN (SELECT value FROM json_each(?))"
    )
    return _among(database, f"{condition} ORDER BY seq", swarm, run, json.dumps(list(events)))


def with_keys(database: Database, keys: list[int]) -> list[Json]:
    """The newest first."""
    return _among(database, "WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq DESC", json.dumps(keys))


def place_of(verdict: Json) -> str:
    """The event that the run page shows it at."""
    return str((verdict["detector"] == "gate" and verdict.get("source_event")) or verdict["event"])


def without_overruled(found: list[Json]) -> list[Json]:
    """What the gate would have done about a hook's report does not count once the same call has asked."""
    gates = [verdict for verdict in found if verdict["detector"] == "gate"]
    asked = {verdict.get("source_event") for verdict in gates}
    overruled = {verdict["id"] for verdict in gates if verdict["event"] in asked and not verdict.get("ask_id")}
    return [verdict for verdict in found if verdict["id"] not in overruled]


def counts(database: Database, swarm: str) -> dict[str, dict[str, int]]:
    """For each detector, how many of its stored verdicts have each status."""
    found: dict[str, dict[str, int]] = {}
    query = "SELECT detector, status, sum(count) AS count FROM tallies WHERE swarm = ? AND count GROUP BY 1, 2"
    for row in database.rows(query, swarm):
        found.setdefault(row["detector"], {})[row["status"]] = row["count"]
    return found


def latest(database: Database, swarm: str, detector: str, statuses: Iterable[str], page: Page) -> list[Json]:
    # One short walk of the index for each status, however rare it is.
    newest = "SELECT seq FROM verdicts WHERE swarm = ? AND detector = ? AND status = ? ORDER BY seq DESC LIMIT ?"
    reach = page.offset + page.limit
    keys = [row["seq"] for status in statuses for row in database.rows(newest, swarm, detector, status, reach)]
    return with_keys(database, sorted(keys, reverse=True)[page.offset : reach])


def of_detector(database: Database, swarm: str, detector: str, status: str | None, page: Page) -> Json:
    by_status = counts(database, swarm).get(detector, {})
    wanted = {name: count for name, count in by_status.items() if status in (None, name)}
    return {
        "swarm": swarm,
        "detector": detector,
        "counts": by_status,
        "verdicts": latest(database, swarm, detector, wanted, page),
        "total": sum(wanted.values()),
        "offset": page.offset,
    }
