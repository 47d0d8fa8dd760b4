"""Incidents by cause, and the exceptions that were made for causes."""

import json
import time
from functools import cache, partial

from swarmscope.dashboard.store.database import Database, Json
from swarmscope.dashboard.views import incidents, trends
from swarmscope.dashboard.views.decisions import decisions
from swarmscope.dashboard.views.paging import Page

_SAME = "swarm = ? AND detector = ? AND cause = ?"
_COVERED = "swarm = ? AND problem = ? AND cause = ? AND fingerprint = ?"
_COUNTED = """SELECT swarm, detector, cause, count(*) AS incidents, sum(urgency > 0) AS open, sum(critical) AS critical,
    sum(NOT reviewed) AS unreviewed, sum(label IS 'false_alarm') AS false_alarms
FROM incidents INDEXED BY incidents_by_cause"""
_ENDED_SHOWN = 20
_WAITING_SHOWN_SECONDS = 86400


def ranked(database: Database, wanted: incidents.Filter, page: Page) -> Json:
    """The commonest first."""
    where, values = wanted.where()
    by_name = wanted == incidents.Filter(swarm=wanted.swarm, detector=wanted.detector, cause=wanted.cause)
    source = f"causes WHERE {where}" if by_name else f"({_COUNTED} WHERE {where} GROUP BY 1, 2, 3)"
    query = f"""SELECT *, count(*) OVER () AS total, sum(incidents) OVER () AS of FROM {source}
        ORDER BY incidents DESC, critical DESC, swarm, detector, cause LIMIT ? OFFSET ?"""
    rows, spans = database.rows(query, *values, *page), cache(partial(trends.stretches, database))
    total, of = next(((row["total"], row["of"]) for row in rows), (0, 0))
    causes = [_described(database, row, spans(row["swarm"]), where, values) for row in rows]
    return {"causes": causes, "total": total, "incidents_total": of, "offset": page.offset}


def _described(database: Database, row: Json, spans: list[Json], where: str, values: list[object]) -> Json:
    del row["total"], row["of"]
    name = row["swarm"], row["detector"], row["cause"]
    sight = f"""SELECT id, seconds, problem, release, finding FROM incidents INDEXED BY incidents_by_cause
        WHERE {_SAME} AND {where} ORDER BY seconds"""
    [first], [last] = (database.rows(f"{sight} {way} LIMIT 1", *name, *values) for way in ("ASC", "DESC"))
    excepted = _standing(
        database, "swarm = ? AND problem = ? AND cause = ?", row["swarm"], last["problem"], row["cause"]
    )
    trend = trends.counts(database, spans, _SAME, *name)
    return row | {
        "first_seen": first["seconds"],
        "last_seen": last["seconds"],
        "release": first["release"],
        "last_release": last["release"],
        "example": {"incident": last["id"], "finding": last["finding"]},
        "trend": trend,
        "direction": trends.direction(trend),
        "exceptions": len(excepted),
    }


def main(database: Database, swarm: str, limit: int) -> list[Json]:
    """Those with the most incidents that are not labelled false alarms."""
    query = """SELECT swarm, detector, cause, incidents - false_alarms AS incidents, critical FROM causes
        WHERE swarm = ? AND incidents > false_alarms ORDER BY 4 DESC, critical DESC, detector, cause LIMIT ?"""
    return database.rows(query, swarm, limit)


def undecided(database: Database, name: tuple[str, str, str], action: str, limit: int) -> list[Json]:
    """A word on a whole cause leaves alone what someone has said of one of its incidents."""
    lacking = "NOT reviewed" if action == "acknowledge" else "label IS NULL"
    query = f"SELECT body FROM incidents WHERE {_SAME} AND {lacking} ORDER BY seconds DESC LIMIT ?"
    return database.bodies(query, *name, limit)


def _standing(database: Database, condition: str, *values: object) -> list[Json]:
    return _changes(database, "standing_exceptions", f"coalesce(until > ?, 1) AND {condition}", time.time(), *values)


def _changes(database: Database, table: str, condition: str, *values: object, limit: int = -1) -> list[Json]:
    note = "(SELECT note FROM notes WHERE notes.decision = one.decision) AS note"
    query = f"SELECT body, {note} FROM {table} AS one WHERE {condition} ORDER BY at DESC, seq DESC LIMIT {limit}"
    return [json.loads(row["body"]) | {"note": row["note"] or ""} for row in database.rows(query, *values)]


def _scope(record: Json) -> tuple[str, str, str, str]:
    return record["swarm"], record["problem"], record["cause"], record.get("fingerprint", "")


def covering(database: Database, incident: Json) -> Json | None:
    return next(iter(_standing(database, _COVERED, *_scope(incident))), None)


def exceptions(database: Database) -> Json:
    """Those that stand, those that await a worker, and the latest that were undone, were refused or have expired."""
    standing = _standing(database, "1")
    for one in standing:
        one["incidents"] = database.value(f"SELECT count(*) FROM incidents WHERE {_COVERED}", *_scope(one))
        one["finding"] = database.value("SELECT finding FROM incidents WHERE id = ?", one["incident"])
    ended = _changes(database, "exceptions", "(state != 'made' OR until <= ?)", time.time(), limit=_ENDED_SHOWN)
    unanswered = "action IN ('except', 'unexcept') AND decisions.at > ? AND id NOT IN (SELECT decision FROM exceptions)"
    waiting = decisions(database, unanswered, time.time() - _WAITING_SHOWN_SECONDS)
    return {"exceptions": standing, "waiting": waiting, "ended": ended}


def preview(database: Database, incident: Json, page: Page) -> Json:
    """The stored incidents that an exception for this one would have covered."""
    scope = _scope(incident)
    counted = "count(*) AS total, sum(label IS 'real') AS real, sum(label IS NULL) AS unlabelled"
    [counts] = database.rows(f"SELECT {counted} FROM incidents WHERE {_COVERED}", *scope)
    order = "ORDER BY label IS 'real' DESC, seconds DESC LIMIT ? OFFSET ?"
    keys = [row["seq"] for row in database.rows(f"SELECT seq FROM incidents WHERE {_COVERED} {order}", *scope, *page)]
    of_cause = database.value(
        f"SELECT incidents FROM causes WHERE {_SAME}", incident["swarm"], incident["detector"], incident["cause"]
    )
    return counts | {
        "incident": incident,
        "incidents": incidents.listed(database, keys),
        "offset": page.offset,
        "of_cause": of_cause,
    }
