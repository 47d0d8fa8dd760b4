"""Makes a new database, or migrates an older one, in a single transaction."""

import json
import logging
import time
from importlib.resources import files

from swarmscope.dashboard.store import alerts
from swarmscope.dashboard.store.database import Database, to_text
from swarmscope.ingest.redaction import Redactor

FORMAT = 3
_RESHAPED = ("swarms", "agents", "verdicts", "incidents", "reviews", "decisions")
_OLD_INDEXES = ("verdicts_by_agent", "incidents_in_order", "incidents_by_swarm", "decisions_by_subject")
# Format 1 kept the run and the event of no verdict but the gate's.
_COPY = """
INSERT INTO swarms (swarm, at, status, r, baseline, r_at, no_content, metrics)
    SELECT swarm, at, status, r, baseline, at, no_content, metrics FROM old_swarms;
INSERT INTO agents SELECT * FROM old_agents;
INSERT INTO verdicts
    SELECT seq, id, at, swarm, json_extract(body, '$.run'), json_extract(body, '$.event'), detector, agent,
        coalesce(other, ''), status, time, round((julianday(time) - 2440587.5) * 86400, 3),
        iif(detector = 'coherence', r, NULL), baseline, body
    FROM old_verdicts;
INSERT INTO reviews
    SELECT rowid, id, at, swarm, json_extract(body, '$.event'), incident, held, outcome, body, NULL
    FROM old_reviews;
INSERT INTO decisions SELECT seq, id, at, swarm, action, subject, 1, body FROM old_decisions;
UPDATE facts SET value = (SELECT count(*) FROM rejected) WHERE name = 'rejected';
"""
_FROM_FORMAT_2 = """
DROP TABLE incidents; DROP TABLE incident_agents; DROP TABLE incident_events; DROP TABLE incident_texts;
DROP INDEX verdicts_by_event; DROP INDEX reviews_by_event; DROP INDEX runs_in_order;
ALTER TABLE swarms ADD unreviewed INT DEFAULT 0;
UPDATE swarms SET open_incidents = 0, critical = 0;
ALTER TABLE reviews ADD run TEXT;
ALTER TABLE runs ADD release TEXT; ALTER TABLE runs ADD success INT;
ALTER TABLE runs ADD risk REAL; ALTER TABLE runs ADD reasons TEXT;
"""

log = logging.getLogger(__name__)


def bring_up_to_date(database: Database, found: int, redactor: Redactor) -> None:
    if found == FORMAT:
        return
    first, rest = (
        files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("tables.sql", "since_format_3.sql")
    )
    if found:
        log.info("Migrating the database to format %d", FORMAT)
    with database.db:
        if found == 1:
            _migrate_format_1(database, first + rest, redactor)
        elif found == 2:
            database.db.executescript(f"BEGIN; {_FROM_FORMAT_2} {rest}")
        else:
            database.db.executescript(f"BEGIN; {first} {rest}")
            database.set_fact("created", time.time())
        for row in database.rows("SELECT incident FROM alerts GROUP BY incident ORDER BY min(seq)"):
            alerts.fold(database, row["incident"])
        database.run("UPDATE reviews SET run = json_extract(body, '$.run')")
        database.run(f"PRAGMA user_version = {FORMAT}")


def _migrate_format_1(database: Database, tables: str, redactor: Redactor) -> None:
    set_aside = [f"DROP INDEX {index};" for index in _OLD_INDEXES]
    set_aside += [f"ALTER TABLE {table} RENAME TO old_{table};" for table in _RESHAPED]
    # Other clients' notes were stored as they came, and must not linger in free pages.
    database.db.executescript(f"PRAGMA secure_delete = ON; BEGIN; {''.join(set_aside)} {tables} {_COPY}")
    for row in database.rows("SELECT id, at, body FROM decisions"):
        decision = json.loads(row["body"])
        if decision["note"]:
            database.run("INSERT INTO notes VALUES (?, ?, ?)", row["id"], row["at"], redactor.text(decision["note"]))
        decision |= {"swarm": redactor.name(decision["swarm"]), "note": "", "has_note": bool(decision["note"])}
        update = "UPDATE decisions SET swarm = ?, body = ? WHERE id = ?"
        database.run(update, decision["swarm"], to_text(decision), row["id"])
    for table in _RESHAPED:
        database.run(f"DROP TABLE old_{table}")
