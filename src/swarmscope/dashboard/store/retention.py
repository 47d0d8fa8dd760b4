"""What the database lets go of."""

from swarmscope.dashboard.store.database import Database
from swarmscope.schemas.dashboard_settings import DashboardSettings

_BY_AGE = ("verdicts", "events", "measures", "rejected")
_CHUNK = 1000  # rows deleted at a time, so that pages are served in between


def _oldest(settings: DashboardSettings, now: float) -> float:
    return now - settings.retention_days * 86400


def trim(database: Database, settings: DashboardSettings, now: float) -> bool:
    def delete(table: str, which: str, *values: object) -> bool:
        return database.run(f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} {which})", *values)

    oldest = _oldest(settings, now)
    deleted = [delete(table, "WHERE at < ? LIMIT ?", oldest, _CHUNK) for table in _BY_AGE]
    too_many = "WHERE seq <= (SELECT max(seq) FROM verdicts) - ? LIMIT ?"
    deleted.append(delete("verdicts", too_many, settings.max_verdicts, _CHUNK))
    deleted.append(delete("events", "ORDER BY at LIMIT ?", min(_surplus_events(database, settings), _CHUNK)))
    return any(deleted)


def _surplus_events(database: Database, settings: DashboardSettings) -> int:
    events, size = database.fact("events"), database.fact("event_bytes")
    fitting = events * settings.max_event_megabytes * 1e6 / size if size else events
    return int(max(0, events - min(settings.max_events, int(fitting))))


def prune(database: Database, settings: DashboardSettings, now: float) -> None:
    """Open incidents and pending reviews stay however old they are, and so does what is labelled or excepted."""
    for statement in (
        """DELETE FROM exceptions WHERE at < ?1 AND (until < ?1
            OR seq NOT IN (SELECT seq FROM standing_exceptions))""",
        """DELETE FROM incidents WHERE open = 0 AND at < ? AND label IS NULL
            AND id NOT IN (SELECT incident FROM exceptions)""",
        """DELETE FROM reviews WHERE outcome IS NOT NULL AND at < ?
            AND NOT EXISTS (SELECT 1 FROM incidents WHERE id = reviews.incident AND label IS NOT NULL)""",
        "DELETE FROM runs WHERE events = 0 AND at < ?",
        """DELETE FROM decisions WHERE at < ? AND action != 'set_mode'
            AND subject NOT IN (SELECT id FROM incidents) AND subject NOT IN (SELECT id FROM reviews)""",
        """DELETE FROM notes WHERE at < ?
            AND decision NOT IN (SELECT id FROM decisions UNION SELECT decision FROM exceptions)""",
        "DELETE FROM early_outcomes WHERE at < ?",
        "DELETE FROM release_totals WHERE at < ?",
        "DELETE FROM skipped WHERE at < ?",
        "DELETE FROM agents WHERE at < ?",
        "DELETE FROM swarms WHERE at < ? AND agents + runs = 0 AND swarm NOT IN (SELECT swarm FROM incidents)",
    ):
        database.run(statement, _oldest(settings, now))
    database.run("DELETE FROM tallies WHERE count = 0")
