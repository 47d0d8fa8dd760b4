"""Stores the events of runs, and each run's totals."""

import json
from collections.abc import Mapping
from typing import Any

from swarmscope.dashboard.store.database import Database, to_text
from swarmscope.dashboard.store.readings import begin_run, seen
from swarmscope.schemas.records import Activity
from swarmscope.schemas.times import format_time

_IN_COLUMNS = {"swarm", "run", "event", "number"}
_STEPS = ("message", "action")
_USED = ("input_tokens", "output_tokens", "cost")
_AGENTS_NAMED = 12
_COUNT = """UPDATE runs SET at = max(at, :at), started = min(started, :seconds), latest = max(latest, :seconds),
    events = events + 1, steps = steps + :step, errors = errors + :error, ended = :ended, agents = :agents,
    release = coalesce(release, :release),
    number = max(number, :number), shuffled = shuffled OR (:number < number AND :at <= at),
    input_tokens = coalesce(input_tokens + :input_tokens, input_tokens, :input_tokens),
    output_tokens = coalesce(output_tokens + :output_tokens, output_tokens, :output_tokens),
    cost = coalesce(cost + :cost, cost, :cost)
WHERE seq = :seq"""
# An incident's alert is often read before its events are.
_NOTE_TOOL = """INSERT OR IGNORE INTO incident_tools
SELECT ?, incident FROM incident_events WHERE (swarm, run, event) = (?, ?, ?) AND role = 'implicated'"""


def add(database: Database, record: Mapping[str, Any], at: float) -> None:
    event = Activity.model_validate(record)
    body = event.model_dump_json(exclude=_IN_COLUMNS, exclude_defaults=True).encode()
    seconds, name = event.time.timestamp(), (event.swarm, event.run or "")
    if event.kind == "outcome":  # it may come days later, and is no step of the run
        database.run("UPDATE runs SET success = ? WHERE swarm = ? AND run = ?", event.success, *name)
        return
    seen(database, event.swarm, at, format_time(event.time))
    begin_run(database, *name, at, seconds)
    [run] = database.rows("SELECT seq, events, agents, ended, number FROM runs WHERE swarm = ? AND run = ?", *name)
    insert = "INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?, NULL, ?)"
    if not database.run(insert, run["seq"], event.event, event.number, run["events"], at, body):
        return
    if event.kind == "result" and event.reply_to:
        answer = "UPDATE events SET result = ? WHERE run = ? AND event = ? AND result IS NULL"
        database.run(answer, event.event, run["seq"], event.reply_to)
    if event.tool:
        database.run(_NOTE_TOOL, event.tool, *name, event.event)
    totals = {
        "seq": run["seq"],
        "at": at,
        "seconds": seconds,
        "number": event.number,
        "step": event.kind in _STEPS,
        "release": event.release,
        "error": event.error,
        "ended": event.kind == "end" if event.number >= run["number"] else run["ended"],
        "agents": to_text(list(dict.fromkeys([*json.loads(run["agents"]), event.agent]))[:_AGENTS_NAMED]),
    }
    database.db.execute(_COUNT, totals | {name: getattr(event.usage, name, None) for name in _USED})


def put_in_order(database: Database, run: int) -> None:
    """Once a topic has gained partitions, a run's later events can be read before its earlier ones."""
    first = database.value("SELECT min(position) FROM events WHERE run = ?", run)
    ranked = "SELECT seq, row_number() OVER (ORDER BY number) - 1 AS rank FROM events WHERE run = ?"
    renumber = f"UPDATE events SET position = ? + rank FROM ({ranked}) AS ranked WHERE events.seq = ranked.seq"
    database.run(renumber, first, run)
    database.run("UPDATE runs SET shuffled = 0 WHERE seq = ?", run)
    database.db.commit()
