"""Stores reviews, and what operators decided."""

from collections.abc import Mapping
from typing import Any

from swarmscope.dashboard.store import marks
from swarmscope.dashboard.store.database import Database, to_text
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.records import ExceptionChange, Note, ReviewOutcome, ReviewRequest

_FINISH = "UPDATE reviews SET outcome = ?, at = ? WHERE id = ? AND outcome IS NULL"


def add_request(database: Database, record: Mapping[str, Any], at: float) -> None:
    request = ReviewRequest.model_validate(record)
    held = request.subject == "action"
    # The evidence names a call by its first report, as the run page does.
    event = next((line.event for line in request.evidence if held and line.implicated), request.event)
    values = request.id, at, request.swarm, event, request.incident, held
    insert = "INSERT OR IGNORE INTO reviews VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, ?, ?)"
    database.run(insert, *values, to_text(request.to_dict()), request.run)
    for early in database.rows("DELETE FROM early_outcomes WHERE review = ? RETURNING body, at", request.id):
        database.run(_FINISH, early["body"], early["at"], request.id)
        marks.refresh(database, request.incident)


def add_outcome(database: Database, record: Mapping[str, Any], at: float) -> None:
    outcome = ReviewOutcome.model_validate(record)
    body = to_text(outcome.to_dict())
    if database.value("SELECT 1 FROM reviews WHERE id = ?", outcome.review):
        database.run(_FINISH, body, at, outcome.review)
        marks.refresh_by_review(database, outcome.review)
    else:
        database.run("INSERT OR IGNORE INTO early_outcomes VALUES (?, ?, ?)", outcome.review, at, body)
    if outcome.decision and outcome.note:
        database.run("INSERT OR IGNORE INTO notes VALUES (?, ?, ?)", outcome.decision, at, outcome.note)


def add_note(database: Database, record: Mapping[str, Any], at: float) -> None:
    note = Note.model_validate(record)
    database.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", note.decision, at, note.note)


def add_exception(database: Database, record: Mapping[str, Any], at: float) -> None:
    change = ExceptionChange.model_validate(record)
    covered = change.swarm, change.problem, change.cause, change.fingerprint
    rest = change.incident, change.decision, change.state, change.until and change.until.timestamp()
    insert = "INSERT OR IGNORE INTO exceptions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    database.run(insert, change.id, at, *covered, *rest, to_text(change.to_dict()))


def add_decision(database: Database, decision: Decision, swarm: str, at: float, logged: bool) -> None:
    """Without its note: only the worker knows the protected text, and it sends the note back masked."""
    body = decision.model_dump(mode="json") | {"swarm": swarm, "note": "", "has_note": bool(decision.note)}
    is_answer = decision.action in ("approve", "reject")
    subject = decision.review if is_answer else decision.incident
    if logged:
        database.run("DELETE FROM decisions WHERE id = ? AND NOT logged", decision.id)
    insert = "INSERT OR IGNORE INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
    database.run(insert, decision.id, at, swarm, decision.action, subject, logged, to_text(body))
    (marks.refresh_by_review if is_answer else marks.refresh)(database, subject)
