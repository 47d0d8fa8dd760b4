"""A swarm's runs, and one run's events with all that was found and decided at each."""

import json
from datetime import UTC, datetime

from swarmscope.dashboard.store.activity import put_in_order
from swarmscope.dashboard.store.database import Database, Json
from swarmscope.dashboard.views import handovers, incidents, verdicts
from swarmscope.dashboard.views.decisions import decisions, reviews
from swarmscope.dashboard.views.paging import Page
from swarmscope.schemas.times import format_time

EVENTS_A_PAGE = 500
ORDERS = {"latest": "started DESC, seq DESC", "risk": "risk DESC, started DESC"}
_INCIDENTS_LISTED = 10
_LEFT_OUT: Json = {"tool": None, "to": [], "reply_to": None, "error": False, "usage": None, "trace_url": None}
_ROLES = ("first", "fired", "escalated", "implicated", "resolved")


def _summary(row: Json) -> Json:
    tokens = {name: None if row[name] is None else int(row[name]) for name in ("input_tokens", "output_tokens")}
    return {
        "run": row["run"] or None,
        "started": format_time(datetime.fromtimestamp(row["started"], UTC)),
        "seconds": round(row["latest"] - row["started"], 3),
        "ended": bool(row["ended"]),
        "agents": json.loads(row["agents"]),
        **{name: row[name] for name in ("at", "steps", "errors", "cost", "release", "risk")},
        "reasons": json.loads(row["reasons"] or "[]"),
        "success": None if row["success"] is None else bool(row["success"]),
        **tokens,
    }


def listed(database: Database, swarm: str, page: Page, order: str = "latest") -> list[Json]:
    return chosen(database, f"swarm = ? ORDER BY {ORDERS[order]} LIMIT ? OFFSET ?", swarm, *page)


def chosen(database: Database, condition: str, *values: object) -> list[Json]:
    found = []
    for row in database.rows(f"SELECT * FROM runs WHERE {condition}", *values):
        count = "SELECT count(*) AS incidents, max(critical) AS critical FROM incidents WHERE swarm = ? AND run = ?"
        [trouble] = database.rows(count, row["swarm"], row["run"])
        found.append(_summary(row) | trouble | {"critical": bool(trouble["critical"])})
    return found


def one(database: Database, swarm: str, run: str | None, page: Page, around: str | None = None) -> Json | None:
    """`around` names an event, and gives the page that holds it. `dropped` counts the events no longer kept."""
    trouble = incidents.search(database, incidents.Filter(swarm=swarm, run=run or ""), Page(_INCIDENTS_LISTED))
    found = {"swarm": swarm, "run": run, "incidents": trouble["incidents"], "incidents_total": trouble["total"]}
    row = database.row("SELECT * FROM runs WHERE swarm = ? AND run = ?", swarm, run or "")
    if row is None or not row["events"]:
        return found | {"events": [], "total": 0, "offset": 0, "dropped": None} if row or trouble["total"] else None
    if row["shuffled"]:
        put_in_order(database, row["seq"])
    dropped = database.value("SELECT min(position) FROM events WHERE run = ?", row["seq"]) or 0
    place = "SELECT position FROM events WHERE run = ? AND event = ? ORDER BY number"
    if (position := database.value(place, row["seq"], around)) is not None:
        page = page._replace(offset=(position - dropped) // page.limit * page.limit)
    query = "SELECT event, number, result, body FROM events WHERE run = ? AND position >= ? ORDER BY position LIMIT ?"
    rows = database.rows(query, row["seq"], dropped + page.offset, page.limit)
    events = [_LEFT_OUT | json.loads(event.pop("body")) | event for event in rows]
    _annotate(database, swarm, run, events)
    paged = {"events": events, "total": row["events"] - dropped, "offset": page.offset, "dropped": dropped}
    return found | _summary(row) | paged | {"handovers": handovers.among(events)}


def _annotate(database: Database, swarm: str, run: str | None, events: list[Json]) -> None:
    for event in events:
        event |= {"readings": {}, "verdicts": [], "findings": [], "reviews": []}
    by_id = {event["event"]: event for event in events[::-1]}
    ids, on_page = json.dumps(list(by_id)), "event IN (SELECT value FROM json_each(?))"
    for verdict in verdicts.without_overruled(verdicts.of_events(database, swarm, run, by_id)):
        if verdict["detector"] == "coherence" and "scope" in verdict:
            reading = {name: verdict[name] for name in ("r", "baseline", "status", "thresholds")}
            by_id[verdict["event"]]["readings"][verdict["scope"]] = reading
        else:
            by_id[verdicts.place_of(verdict)]["verdicts"].append(verdict)
    for review in reviews(database, f"swarm = ? AND {on_page} AND run IS ?", swarm, ids, run):
        by_id[review["source_event"]]["reviews"].append(review)
    query = f"""SELECT event, group_concat(role) AS roles, id AS incident, detector, critical, finding
        FROM incident_events AS marked CROSS JOIN incidents ON seq = marked.incident
        WHERE marked.swarm = ? AND {on_page} AND marked.run = ? GROUP BY event, seq"""
    for finding in database.rows(query, swarm, ids, run or ""):
        finding["roles"] = sorted(finding["roles"].split(","), key=_ROLES.index)
        finding["severity"] = "critical" if finding.pop("critical") else "warning"
        fired = "fired" in finding["roles"]
        finding["decisions"] = decisions(database, "subject = ?", finding["incident"]) if fired else []
        by_id[finding.pop("event")]["findings"].append(finding)
