"""Each swarm's health, and the figures of its page."""

import json
import time

from swarmscope.dashboard.store.database import Database, Json
from swarmscope.dashboard.views import verdicts
from swarmscope.dashboard.views.decisions import decisions
from swarmscope.dashboard.views.paging import Page

# Worst first, each with when it holds. Only the last means that all is well.
HEALTH = {
    "critical": "critical",
    "warning": "open_incidents",
    "unreviewed": "unreviewed",
    "lagging": ":behind",
    "silent": "at < :fresh",
    "no_content": "no_content",
    "warming_up": "coalesce(status, 'warming_up') = 'warming_up'",
    "investigate": "status != 'aligned'",
    "healthy": "1",
}
_RANK = " ".join(f"WHEN {condition} THEN {rank}" for rank, condition in enumerate(HEALTH.values()))
_RISK_STATUSES = ("untaught", "taught", "no_better_than_chance")
_SWITCHES_SHOWN = 5
_UNREAD_TOLERATED = 2


class Freshness:
    """Whether a reading still says how things are now."""

    def __init__(self, state: str, silent_seconds: float):
        self.behind = state not in ("live", "recording")
        self.since = 0.0 if state == "recording" else time.time() - silent_seconds

    def is_current(self, at: float | None) -> bool:
        return not self.behind and at is not None and at >= self.since


def listed(database: Database, fresh: Freshness, page: Page, name: str | None = None) -> list[Json]:
    query = f"""SELECT swarm, at, time, status, r, baseline, r_at, no_content, agents, open_incidents, critical,
            unreviewed, runs AS runs_total, CASE {_RANK} END AS health
        FROM swarms {"" if name is None else "WHERE swarm = :name"}
        ORDER BY health, unreviewed DESC, swarm LIMIT :limit OFFSET :offset"""
    names = {"behind": fresh.behind, "fresh": fresh.since, "name": name, **page._asdict()}
    return [
        dict(row) | {"health": list(HEALTH)[row["health"]], "current": fresh.is_current(row["r_at"])}
        for row in database.db.execute(query, names)
    ]


def agents(database: Database, swarm: str, fresh: Freshness, page: Page) -> list[Json]:
    """The largest drop first."""
    query = """SELECT agent, at, status, r, baseline, competence, iif(baseline > 0, 1 - r / baseline, NULL) AS "drop"
        FROM agents WHERE swarm = ? ORDER BY max(coalesce("drop", 0), 0) DESC, agent LIMIT ? OFFSET ?"""
    return [
        row | {"competence": json.loads(row["competence"] or "null"), "current": fresh.is_current(row["at"])}
        for row in database.rows(query, swarm, *page)
    ]


def figures(database: Database, swarm: str, page: Page) -> Json:
    tallies = "FROM tallies WHERE swarm = ? AND detector = ? AND status != 'failed' AND count"
    echoes = f"""SELECT agent, other AS source, sum(count) AS count {tallies} AND other != ''
        GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 12"""
    trust = f"""SELECT agent, sum(count) AS judged, sum(count * (status = 'flag')) AS flagged,
        sum(count * (status = 'reject')) AS rejected {tallies} GROUP BY 1 ORDER BY 4 DESC, 3 DESC, 1 LIMIT ?"""
    metrics = json.loads(database.value("SELECT metrics FROM swarms WHERE swarm = ?", swarm) or "null")
    return {
        "metrics": metrics,
        "unread": _unread(metrics["counts"] if metrics else {}),
        "echoes": database.rows(echoes, swarm, "echo"),
        "trust": database.rows(trust, swarm, "trust", page.limit),
        "risk": next(iter(verdicts.latest(database, swarm, "risk", _RISK_STATUSES, Page(1))), None),
        "switches": decisions(database, "swarm = ? AND action = 'set_mode'", swarm)[::-1][:_SWITCHES_SHOWN],
        "detectors": verdicts.counts(database, swarm),
    }


def _unread(counts: dict[str, int]) -> Json | None:
    """The messages in languages that the model does not know. `und` is no language: emoji, say."""
    named = {name.removeprefix("language."): n for name, n in counts.items() if name.startswith("language.")}
    named.pop("und", None)
    if sum(named.values()) <= _UNREAD_TOLERATED:
        return None
    return {"messages": sum(named.values()), "of": counts.get("messages", 0), "languages": sorted(named)}
