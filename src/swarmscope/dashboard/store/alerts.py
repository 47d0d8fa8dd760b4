"""Stores alerts, and folds those of an incident into what lists, filters and the run page read."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from swarmscope.dashboard.store import marks
from swarmscope.dashboard.store.database import Database, Json, to_text
from swarmscope.dashboard.store.old_causes import with_cause
from swarmscope.schemas.records import Alert

_UPSERT = """INSERT INTO incidents VALUES (NULL, :id, :at, :swarm, :run, :detector, :problem, :cause, :fingerprint,
    :release, :open, :critical, :open * (1 + :critical), :seconds, NULL, 0, :finding, :body)
ON CONFLICT DO UPDATE SET (at, detector, cause, fingerprint, release, open, critical, urgency, finding, body)
    = (:at, :detector, :cause, :fingerprint, :release, :open, :critical, excluded.urgency, :finding, :body)"""
_TOOLS = """INSERT OR IGNORE INTO incident_tools
SELECT json_extract(CAST(body AS TEXT), '$.tool') AS tool, incident FROM incident_events AS marked
    CROSS JOIN runs USING (swarm, run) CROSS JOIN events ON (events.run, events.event) = (runs.seq, marked.event)
WHERE incident = ? AND role = 'implicated' AND tool IS NOT NULL"""


def add(database: Database, record: Mapping[str, Any], at: float) -> None:
    alert = Alert.model_validate(record)
    body = to_text(alert.to_dict())
    if database.run("INSERT OR IGNORE INTO alerts VALUES (NULL, ?, ?, ?, ?)", alert.id, at, alert.incident, body):
        # An alert is no sign of life: a decision or the clock can resolve an incident.
        database.run("INSERT OR IGNORE INTO swarms (swarm, at) VALUES (?, ?)", alert.swarm, at)
        fold(database, alert.incident)


def alerts_of(database: Database, incident: str) -> list[Json]:
    """In the order of the life cycle, whichever partition was read first."""
    alerts = database.bodies("SELECT body FROM alerts WHERE incident = ? ORDER BY seq", incident)
    return sorted(alerts, key=lambda alert: (alert["state"] == "resolved", alert["severity"] == "critical"))


def first_bad_event(alerts: list[Json]) -> str:
    first = alerts[0]
    implicated = (line["event"] for line in first["evidence"] if line["implicated"])
    return str(first.get("first_event") or next(implicated, first["event"]))


def fold(database: Database, incident: str) -> None:
    alerts = alerts_of(database, incident)
    last = with_cause(alerts[-1])
    finding = next((alert for alert in alerts[::-1] if alert["state"] == "firing"), last)["summary"]
    run = last["run"] or ""
    columns = {
        "id": incident,
        "at": database.value("SELECT max(at) FROM alerts WHERE incident = ?", incident),
        "run": run,
        "open": last["state"] == "firing",
        "critical": last["severity"] == "critical",
        "seconds": datetime.fromisoformat(last["started"]).timestamp(),
        "finding": finding,
        "body": to_text(last),
    }
    database.db.execute(_UPSERT, {"fingerprint": "", "release": None} | last | columns)
    marks.refresh(database, incident)
    key = database.value("SELECT seq FROM incidents WHERE id = ?", incident)
    for table in ("incident_agents", "incident_events"):
        database.run(f"DELETE FROM {table} WHERE incident = ?", key)
    for agent in set(last["agents"]):
        database.run("INSERT INTO incident_agents VALUES (?, ?)", agent, key)
    for event, role in set(_roles(alerts)):
        database.run("INSERT INTO incident_events VALUES (?, ?, ?, ?, ?)", key, event, role, last["swarm"], run)
    database.run(_TOOLS, key)
    text = "\n".join(dict.fromkeys(filter(None, _searchable(alerts))))
    database.run("INSERT OR REPLACE INTO incident_texts (rowid, text) VALUES (?, ?)", key, text)


def _roles(alerts: list[Json]) -> Iterator[tuple[str, str]]:
    yield first_bad_event(alerts), "first"
    for number, alert in enumerate(alerts):
        yield alert["event"], "resolved" if alert["state"] == "resolved" else "escalated" if number else "fired"
        yield from ((line["event"], "implicated") for line in alert["evidence"] if line["implicated"])


def _searchable(alerts: list[Json]) -> Iterator[str | None]:
    for alert in alerts:
        yield from (alert["incident"], alert["swarm"], alert["run"], alert["problem"], alert["summary"])
        yield from (alert.get("cause"), alert.get("release"))
        yield from (*alert["agents"], *alert["detectors"])
        yield from (line["excerpt"] for line in alert["evidence"] if line["implicated"])
