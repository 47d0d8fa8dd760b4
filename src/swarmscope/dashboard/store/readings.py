"""Stores verdicts and metrics, and the latest of them for each swarm and agent."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, Field

from swarmscope.dashboard.store import measures
from swarmscope.dashboard.store.database import Database, Json, to_text
from swarmscope.schemas.records import Metrics, Verdict
from swarmscope.schemas.times import format_time

_IN_COLUMNS = {"type", "version", "id", "swarm", "run", "event", "detector", "status", "time"}
_FAILED = "failed"  # the status of a detector that raised, whose verdict has none of its own fields


class _AnyVerdict(Verdict):
    """A plug-in's fields are known only to the worker."""

    model_config = ConfigDict(extra="allow")


class _Reading(_AnyVerdict):
    r: float | None = Field(None, exclude=True)
    baseline: float | None = Field(None, exclude=True)


def seen(database: Database, swarm: str, at: float, time: str) -> None:
    """Notes a sign of life."""
    later = "UPDATE SET at = excluded.at, time = excluded.time WHERE excluded.at >= at"
    database.run(f"INSERT INTO swarms (swarm, at, time) VALUES (?, ?, ?) ON CONFLICT DO {later}", swarm, at, time)


def begin_run(database: Database, swarm: str, run: str, at: float, seconds: float) -> None:
    insert = "INSERT OR IGNORE INTO runs (swarm, run, at, started, latest) VALUES (?, ?, ?, ?, ?)"
    database.run(insert, swarm, run, at, seconds, seconds)


def add_verdict(database: Database, record: Mapping[str, Any], at: float) -> None:
    is_reading = record["detector"] == "coherence"
    verdict = (_Reading if is_reading else _AnyVerdict).model_validate(record)
    swarm, detector, time = verdict.swarm, verdict.detector, format_time(verdict.time)
    agent = verdict.agents[0] if verdict.agents and record.get("scope") != "swarm" else ""
    other = str(record.get("source_agent") or "") if detector == "echo" else ""
    r, baseline = (verdict.r, verdict.baseline) if isinstance(verdict, _Reading) else (None, None)
    # A call that a hook and an ask both report is on the run page once, under the id of the first report.
    call = record.get("source_event") if detector == "gate" else None
    body = verdict.model_dump_json(exclude=_IN_COLUMNS - {"event"} if call else _IN_COLUMNS)
    place = verdict.id, at, swarm, verdict.run, str(call or verdict.event), detector, agent, other
    insert = "INSERT OR IGNORE INTO verdicts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    if not database.run(insert, *place, verdict.status, time, verdict.time.timestamp(), r, baseline, body):
        return
    # A review's expiry, a run's expiry and a late outcome give verdicts too, and are no signs of life.
    if detector not in ("health", "risk") and not (detector == "gate" and record.get("review")):
        seen(database, swarm, at, time)
    else:
        database.run("INSERT OR IGNORE INTO swarms (swarm, at) VALUES (?, ?)", swarm, at)
    if verdict.status == _FAILED:
        return
    if is_reading and not agent:
        # Each new run starts by warming up, which says nothing about a swarm that has its baseline.
        update = "UPDATE swarms SET status = ?, r = ?, baseline = ?, r_at = ? WHERE swarm = ?"
        database.run(
            f"{update} AND (? OR baseline IS NULL)", verdict.status, r, baseline, at, swarm, baseline is not None
        )
    elif is_reading:
        _update_agent(database, swarm, agent, {"at": at, "status": verdict.status, "r": r, "baseline": baseline})
    elif detector == "health":
        measures.add(database, record, at)
    elif detector == "risk" and verdict.run and isinstance(risk := record.get("risk"), float | int):
        begin_run(database, swarm, verdict.run, at, verdict.time.timestamp())
        update = "UPDATE runs SET risk = ?, reasons = ? WHERE swarm = ? AND run = ?"
        database.run(update, risk, to_text(record.get("reasons", [])), swarm, verdict.run)
    elif detector == "competence":
        _update_agent(database, swarm, agent, {"at": at, "competence": to_text(record.get("statistics"))})


def _update_agent(database: Database, swarm: str, agent: str, columns: Json) -> None:
    database.run("INSERT OR IGNORE INTO agents (swarm, agent) VALUES (?, ?)", swarm, agent)
    changes = ", ".join(f"{name} = ?" for name in columns)
    database.run(f"UPDATE agents SET {changes} WHERE swarm = ? AND agent = ?", *columns.values(), swarm, agent)


def add_metrics(database: Database, record: Mapping[str, Any], at: float) -> None:
    metrics = Metrics.model_validate(record).to_dict()
    before = database.value("SELECT metrics FROM swarms WHERE swarm = ?", metrics["swarm"])
    old, new = json.loads(before)["counts"] if before else {}, metrics["counts"]
    if old != new:
        without, with_text = (new.get(name, 0) - old.get(name, 0) for name in ("messages_without_text", "messages"))
        seen(database, metrics["swarm"], at, metrics["time"])
        update = "UPDATE swarms SET metrics = ?, no_content = ? WHERE swarm = ?"
        database.run(update, to_text(metrics), without > max(with_text, 0), metrics["swarm"])
