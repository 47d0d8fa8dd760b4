"""The dashboard's SQLite copy of the output topics. It can be deleted, and is then rebuilt from them."""

import sqlite3
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from swarmscope.dashboard.store import activity, alerts, readings, retention, reviews
from swarmscope.dashboard.store.database import Database
from swarmscope.dashboard.store.formats import FORMAT, bring_up_to_date
from swarmscope.ingest.redaction import Redactor
from swarmscope.schemas.dashboard_settings import DashboardSettings
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.enforcement import Policy, SwarmSwitches
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.input_settings import RedactionSettings

__all__ = ["FORMAT", "Store"]

_PRIVATE = 0o600
_SHOWN_IN_A_RUN = ("activity", "alert", "verdict", "review_request", "review_outcome")
_SLOTS = 65_536  # runs share counters of changes, which bounds their memory


def _slot(swarm: str, run: str | None) -> int:
    return hash((swarm, run or None)) % _SLOTS


def _add_rejected(database: Database, record: Mapping[str, Any], at: float) -> None:
    database.run("INSERT OR IGNORE INTO rejected VALUES (?, ?, ?)", str(record["id"]), at, str(record["reason"]))


def _add_policy(database: Database, record: Mapping[str, Any], _: float) -> None:
    database.set_fact("policy", Policy.model_validate(record).model_dump_json())


def _add_switches(database: Database, record: Mapping[str, Any], _: float) -> None:
    switches = SwarmSwitches.model_validate(record)
    database.set_fact(f"switches:{switches.swarm}", switches.model_dump_json())


_WRITERS: dict[str, Callable[[Database, Mapping[str, Any], float], None]] = {
    "activity": activity.add,
    "alert": alerts.add,
    "verdict": readings.add_verdict,
    "metrics": readings.add_metrics,
    "review_request": reviews.add_request,
    "review_outcome": reviews.add_outcome,
    "exception": reviews.add_exception,
    "note": reviews.add_note,
    "rejected": _add_rejected,
    "policy": _add_policy,
    "switches": _add_switches,
}


class Store(Database):
    """Adding a record twice changes nothing."""

    def __init__(self, path: Path | None, redaction: RedactionSettings | None = None):
        self._changes, self._notes_and_decisions = [0] * _SLOTS, time.time_ns()  # which no later start repeats
        self.redactor = Redactor(redaction or RedactionSettings())
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    path.touch(_PRIVATE, exist_ok=False)  # SQLite gives its other files the same mode
            super().__init__(path)
            if (found := self.value("PRAGMA user_version")) > FORMAT:
                raise SwarmscopeError(f"{path} has format {found}, from a newer swarmscope; this one reads {FORMAT}")
            if path and 0 < found < FORMAT:
                with suppress(PermissionError):  # it may belong to another user
                    path.chmod(_PRIVATE)  # earlier formats were readable by all
            self.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000")
            bring_up_to_date(self, found, self.redactor)
        except (OSError, sqlite3.Error) as error:
            raise SwarmscopeError(f"cannot open the database {path}: {error}") from error

    def add(self, record: Mapping[str, Any], at: float) -> None:
        """Raises ValueError or KeyError for what is not a record. A newer release's types are passed over."""
        if record["type"] == "decision":
            self.add_decision(Decision.model_validate(record), at)
        elif write := _WRITERS.get(record["type"]):
            write(self, record, at)
            if record["type"] in _SHOWN_IN_A_RUN:
                self._changes[_slot(record["swarm"], record["run"])] += 1
            self._notes_and_decisions += record["type"] == "note"

    def add_decision(self, decision: Decision, at: float, logged: bool = True) -> None:
        self._notes_and_decisions += 1
        reviews.add_decision(self, decision, self.redactor.name(decision.swarm), at, logged)

    def version_of_run(self, swarm: str, run: str | None) -> str:
        """Changes whenever the run's page may have."""
        return f"{self._notes_and_decisions}.{self._changes[_slot(swarm, run)]}"

    def add_skipped(self, topic: str, cause: str, count: int, at: float) -> None:
        again = "UPDATE SET count = count + excluded.count, at = excluded.at"
        self.run(f"INSERT INTO skipped VALUES (?, ?, ?, ?) ON CONFLICT DO {again}", topic, cause, count, at)

    def trim(self, settings: DashboardSettings, now: float) -> bool:
        """Deletes some of the verdicts and events that are too old or too many. False once there are none."""
        trimmed = retention.trim(self, settings, now)
        self.db.commit()
        return trimmed

    def prune(self, settings: DashboardSettings, now: float) -> None:
        """Deletes all that is too old or too many."""
        while self.trim(settings, now):
            pass
        retention.prune(self, settings, now)
        self.db.commit()
