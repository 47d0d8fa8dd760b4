"""What became of the calls that an incident concerns, and what answering a review would do to them."""

import json

from swarmscope.dashboard.store.database import Database, Json
from swarmscope.dashboard.views import verdicts
from swarmscope.dashboard.views.decisions import reviews
from swarmscope.dashboard.views.paging import Page

_CALLS_SHOWN = 5
_WAITING = "swarm = ? AND run IS ? AND outcome IS NULL AND held"
_RESULT = """SELECT coalesce(json_extract(CAST(answer.body AS TEXT), '$.error'), 0) FROM runs
    CROSS JOIN events AS call ON call.run = runs.seq CROSS JOIN events AS answer
    ON (answer.run, answer.event) = (runs.seq, call.result) WHERE swarm = ? AND runs.run = ? AND call.event = ?"""
# A held call gets a second verdict when its review ends, and one that a hook reported gets another when it asks.
_STOPPED = """SELECT seq FROM verdicts AS one INDEXED BY verdicts_by_status
WHERE swarm = ? AND detector = 'gate' AND status = ?
    AND NOT (status = 'blocked' AND json_extract(body, '$.review') NOTNULL)
    AND (json_extract(body, '$.ask_id') NOTNULL OR NOT EXISTS (SELECT 1 FROM verdicts INDEXED BY verdicts_by_event
        WHERE swarm = one.swarm AND event = one.event AND run IS one.run AND detector = 'gate' AND seq != one.seq
            AND json_extract(body, '$.source_event') NOTNULL))
ORDER BY seq DESC LIMIT ?"""


def stopped(database: Database, swarm: str, page: Page) -> Json:
    """The latest calls that the gate stopped, or would have, each once."""
    reach = page.offset + page.limit
    rows = (row for status in ("blocked", "pending_human") for row in database.rows(_STOPPED, swarm, status, reach + 1))
    keys = sorted((row["seq"] for row in rows), reverse=True)
    held = verdicts.with_keys(database, keys[page.offset : reach])
    for verdict in held:
        outcome = database.value("SELECT outcome FROM reviews WHERE id = ?", verdict.get("review"))
        verdict["outcome"] = json.loads(outcome or "null")
    return {"held": held, "held_offset": page.offset, "more_held": len(keys) > reach}


def of_incident(database: Database, incident: Json, evidence: list[Json]) -> list[Json]:
    """The latest calls at fault, and those that the incident holds. Each `fate` is one that `_fate` gives."""
    place = incident["swarm"], incident["run"]
    at_fault = [line["event"] for line in evidence if line["implicated"] and line["kind"] == "action"][-_CALLS_SHOWN:]
    of_calls = "swarm = ? AND run IS ? AND held AND event IN (SELECT value FROM json_each(?)) ORDER BY seq"
    asked = reviews(database, of_calls, *place, json.dumps(at_fault))
    asked += (one for one in reviews(database, _WAITING, *place) if _is_held_by(incident, one))
    requests = {request["source_event"]: request for request in asked}
    events = list(dict.fromkeys([*at_fault, *requests]))
    found = verdicts.without_overruled(verdicts.of_events(database, *place, events))
    gates = {verdicts.place_of(verdict): verdict for verdict in found if verdict["detector"] == "gate"}
    calls = []
    for event in events:
        request, gate = requests.get(event), gates.get(event, {})
        failed = database.value(_RESULT, incident["swarm"], incident["run"] or "", event)
        tool = gate.get("tool") or (request and request["context"].get("tool"))
        calls.append({"event": event, "tool": tool, "fate": _fate(request, gate, failed), "review": request})
    return calls


def _fate(request: Json | None, gate: Json, failed: bool | None) -> str:
    """`failed` is None while the call has no result. A refused call can have one too, which says that it was."""
    if request and not request["outcome"]:
        return "held" if failed is None else "did_not_wait"
    if request and request["outcome"]["outcome"] in ("rejected", "expired"):
        return "refused"
    if not request and gate.get("enforced") and gate["status"] != "proceed":
        return "refused" if gate["status"] == "blocked" else "held"
    if failed is not None:
        return "failed" if failed else "ran"
    return "not_stopped" if request or gate else "unknown"


def _is_held_by(incident: Json, request: Json) -> bool:
    """A critical incident also holds the calls that were waiting when it opened."""
    concerned = incident["run"] is not None or not set(request["agents"]).isdisjoint(incident["agents"])
    holds = incident["state"] == "firing" and incident["severity"] == "critical" and concerned
    holds = holds and incident["detector"] != "health"  # it is about many runs, and holds nothing
    implied = holds and incident["label"] != "false_alarm" and request["context"].get("tier") in ("T2", "T3")
    return bool(implied or incident["incident"] in request.get("incidents", ()))


def explained(database: Database, review: Json) -> Json:
    """A review, with what a person should know before they answer it."""
    return review | (_grounds(database, review) if review["subject"] == "action" else _effects(database, review))


def _grounds(database: Database, request: Json) -> Json:
    swarm, run, event = request["swarm"], request["run"], request["source_event"]
    query = """SELECT id AS incident, detector, body FROM incidents WHERE id IN (SELECT value FROM json_each(?))
        OR seq IN (SELECT incident FROM incident_events WHERE (swarm, run, event) = (?, ?, ?) AND role != 'resolved')"""
    incidents = database.rows(query, json.dumps(request.get("incidents", [])), swarm, run or "", event)
    passages = [one.get("passage") for one in verdicts.of_events(database, swarm, run, {event, request["event"]})]
    for incident in incidents:
        # Alerts are read before verdicts, and a later call of a hijacked agent has no verdict of its own.
        lines = json.loads(incident.pop("body"))["evidence"]
        if incident["detector"] == "hijack":
            passages += (line["excerpt"] for line in lines if line["implicated"] and line["kind"] == "result")
    return {"held_for": incidents, "passage": next((text for text in passages if isinstance(text, str)), None)}


def _effects(database: Database, request: Json) -> Json:
    """How many waiting calls a rejection refuses, how many wait on after an approval, and whether all may go on."""
    row = database.row("SELECT body, label FROM incidents WHERE id = ?", request["incident"])
    if row is None or request["outcome"]:
        return {"effects": None}
    incident, place = json.loads(row["body"]) | {"label": row["label"]}, (request["swarm"], request["run"])
    waiting = database.bodies(f"SELECT body FROM reviews WHERE {_WAITING}", *place)
    others = database.value(
        """SELECT count(*) FROM incidents WHERE swarm = ? AND run = ? AND urgency = 2 AND id != ?
            AND label IS NOT 'false_alarm' AND detector != 'health'""",
        *(request["swarm"], request["run"] or "", request["incident"]),
    )
    staying = [one for one in waiting if others or not _is_only_held_by(request["incident"], one)]
    refused = sum(_is_held_by(incident, one) for one in waiting)
    effects = {"refuses": refused, "releases": len(waiting) - len(staying), "keeps": len(staying)}
    return {"effects": effects | {"may_go_on": not (staying or others)}}


def _is_only_held_by(incident: str, request: Json) -> bool:
    enforced = request["context"].get("held_by", ())
    objections = [one for one in request.get("objections", ()) if one["detector"] in enforced]
    return bool(objections) and all(one["incident"] == incident and not one["is_direct"] for one in objections)
