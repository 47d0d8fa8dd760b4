"""Reviews, and what operators decided about them and about incidents."""

import json
import time
from datetime import datetime

from swarmscope.dashboard.store.database import Database, Json
from swarmscope.dashboard.views.paging import Page

_FINISHED_SHOWN = 20


def decisions(database: Database, condition: str, *values: object) -> list[Json]:
    """In the topic's order. A `note` is empty until the worker has screened it."""
    query = f"SELECT body, note FROM decisions LEFT JOIN notes ON decision = id WHERE {condition}"
    rows = database.rows(f"{query} ORDER BY logged DESC, decisions.at, seq", *values)
    return [json.loads(row["body"]) | {"note": row["note"] or ""} for row in rows]


def marks(database: Database, incident: str) -> Json:
    row = database.row("SELECT label, reviewed FROM incidents WHERE id = ?", incident) or {}
    found: Json = {"acknowledged_by": None, "silenced_until": None, "label": row.get("label")}
    for decision in decisions(database, "subject = ?", incident):
        if decision["action"] == "acknowledge":
            found["acknowledged_by"] = found["acknowledged_by"] or decision["by"]
        elif decision["action"] == "silence":
            lasts = datetime.fromisoformat(decision["until"]).timestamp() > time.time()
            found["silenced_until"] = decision["until"] if lasts else None
    return found | {"reviewed": bool(row.get("reviewed"))}


def reviews(database: Database, condition: str, *values: object) -> list[Json]:
    """`decision` is the one that stands, or until the worker has given the `outcome`, the first that was sent."""
    found = []
    for row in database.rows(f"SELECT id, swarm, event, body, outcome FROM reviews WHERE {condition}", *values):
        outcome = json.loads(row["outcome"] or "null")
        # The worker finds a review by its swarm, so a decision that names another has no effect.
        answers = "subject = ? AND swarm = ? AND action IN ('approve', 'reject')"
        sent = decisions(database, answers, row["id"], row["swarm"])
        standing = (one for one in sent if not outcome or one["id"] == outcome["decision"])
        details = {"outcome": outcome, "decision": next(standing, None), "source_event": row["event"]}
        found.append(json.loads(row["body"]) | details)
    return found


def queue(database: Database, page: Page, also: list[str]) -> Json:
    """`also` names reviews that are wanted wherever they stand, such as those that an open page still shows."""
    pending = reviews(database, "outcome IS NULL ORDER BY held DESC, at LIMIT ? OFFSET ?", *page)
    others = json.dumps(sorted(set(also) - {review["id"] for review in pending}))
    return {
        "pending": pending,
        "total": database.value("SELECT count(*) FROM reviews WHERE outcome IS NULL"),
        "held": database.value("SELECT count(*) FROM reviews WHERE outcome IS NULL AND held = 1"),
        "offset": page.offset,
        "finished": reviews(database, f"outcome IS NOT NULL ORDER BY at DESC LIMIT {_FINISHED_SHOWN}"),
        "also": reviews(database, "id IN (SELECT value FROM json_each(?))", others),
    }


def waiting_calls(database: Database, swarm: str) -> list[Json]:
    return reviews(database, "swarm = ? AND outcome IS NULL AND held ORDER BY at", swarm)
