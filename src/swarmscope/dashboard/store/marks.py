"""Works out whether a person has reviewed an incident, and how they labelled it."""

from swarmscope.dashboard.store.database import Database

# Rejecting an incident's review says that it is real.
_LABELS = {"real": "real", "reject": "real", "false_alarm": "false_alarm", "accept_normal": "false_alarm"}
_REVIEWING = {*_LABELS, "acknowledge", "approve", "except"}
# Of the answers to a review, only the one that stands counts.
_DECIDED = """SELECT action FROM decisions WHERE subject = :id AND action NOT IN ('approve', 'reject')
    OR id IN (SELECT json_extract(outcome, '$.decision') FROM reviews WHERE incident = :id AND NOT held
        AND json_extract(outcome, '$.outcome') IN ('approved', 'rejected'))
ORDER BY logged DESC, at, seq"""


def refresh(database: Database, incident: str | None) -> None:
    actions = [row[0] for row in database.db.execute(_DECIDED, {"id": incident})]
    label = next((_LABELS[action] for action in actions[::-1] if action in _LABELS), None)
    if actions:
        reviewed = not _REVIEWING.isdisjoint(actions)
        database.run("UPDATE incidents SET label = ?, reviewed = ? WHERE id = ?", label, reviewed, incident)


def refresh_by_review(database: Database, review: str | None) -> None:
    refresh(database, database.value("SELECT incident FROM reviews WHERE id = ?", review))
