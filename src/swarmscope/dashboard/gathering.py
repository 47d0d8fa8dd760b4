"""Keeps one cause from flooding a person. Its first incident is told at once, and the next ones together, later."""

import time
from collections.abc import Callable, Iterator

from swarmscope.dashboard.store import Store
from swarmscope.dashboard.store.database import Json
from swarmscope.schemas.records import stable_id

DIGEST = "digest"  # the type of a record that stands for the gathered `incidents` of one cause
# A cause is `quiet_until` after each message. An incident is `told` by itself, or else `waits` for the next digest.
TABLES = """
CREATE TABLE IF NOT EXISTS quiet_causes (receiver TEXT, cause TEXT, quiet_until REAL, critical INT,
    PRIMARY KEY (receiver, cause));
CREATE TABLE IF NOT EXISTS gathered (receiver TEXT, incident TEXT, cause TEXT, told INT, waits INT,
    PRIMARY KEY (incident, receiver));
CREATE INDEX IF NOT EXISTS gathered_by_cause ON gathered (receiver, cause) WHERE waits;
CREATE TRIGGER IF NOT EXISTS gathered_incident_deleted AFTER DELETE ON incidents BEGIN
    DELETE FROM gathered WHERE incident = old.id;
END;
"""


class Gathering:
    def __init__(self, store: Store, receiver: str, seconds: float):
        self._store = store
        self._receiver = receiver
        self._seconds = seconds

    def takes(self, alert: Json) -> bool:
        """Whether this alert is left to a digest. A cause's first critical incident never is."""
        store, mine = self._store, (self._receiver, alert["incident"])
        told = store.value("SELECT told FROM gathered WHERE receiver = ? AND incident = ?", *mine)
        if alert["state"] == "resolved" or told:
            return bool(told == 0)
        cause, critical = (
            stable_id(alert["swarm"], alert["detector"], alert.get("cause")),
            alert["severity"] == "critical",
        )
        quiet = "SELECT 1 FROM quiet_causes WHERE receiver = ? AND cause = ? AND critical >= ?"
        waits = bool(self._seconds and store.value(quiet, self._receiver, cause, critical))
        store.run("INSERT OR REPLACE INTO gathered VALUES (?, ?, ?, ?, ?)", *mine, cause, not waits, waits)
        if not waits:
            self._keep_quiet(cause, critical)
        return waits

    def due(self, is_muted: Callable[[str], bool]) -> Iterator[Json]:
        """A digest for each cause whose quiet is over. It is the alert of its latest incident, with the others' ids."""
        store = self._store
        over = "DELETE FROM quiet_causes WHERE receiver = ? AND quiet_until <= ? RETURNING cause"
        for cause in [row["cause"] for row in store.rows(over, self._receiver, time.time())]:
            waiting = "receiver = ? AND gathered.cause = ? AND waits"
            query = (
                f"SELECT id, critical FROM gathered JOIN incidents ON id = incident WHERE {waiting} ORDER BY seconds"
            )
            rows = [row for row in store.rows(query, self._receiver, cause) if not is_muted(row["id"])]
            store.run(f"UPDATE gathered SET waits = 0 WHERE {waiting}", self._receiver, cause)
            if rows:
                self._keep_quiet(cause, critical := any(row["critical"] for row in rows))
                [latest] = store.bodies(
                    "SELECT json_set(body, '$.summary', finding) FROM incidents WHERE id = ?", rows[-1]["id"]
                )
                about = {"type": DIGEST, "id": cause, "severity": "critical" if critical else "warning"}
                yield latest | about | {"incidents": [row["id"] for row in rows]}

    def _keep_quiet(self, cause: str, critical: bool) -> None:
        values = self._receiver, cause, time.time() + self._seconds, critical
        self._store.run("INSERT OR REPLACE INTO quiet_causes VALUES (?, ?, ?, ?)", *values)
