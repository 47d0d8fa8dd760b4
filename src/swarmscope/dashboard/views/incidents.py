"""Lists of incidents, one incident with its evidence, and the labels for `calibrate`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from swarmscope.dashboard.store.alerts import alerts_of, first_bad_event
from swarmscope.dashboard.store.database import Database, Json
from swarmscope.dashboard.views import calls, series, verdicts
from swarmscope.dashboard.views.decisions import decisions, marks, reviews
from swarmscope.dashboard.views.paging import Page

_TRIGRAM = 3
_FEW = 50
_ORDER = "ORDER BY urgency DESC, seconds DESC, seq DESC"
_PAGED = f"{_ORDER} LIMIT ? OFFSET ?"
_SUGGESTED = 200
_NAMED_IN = {"detector": "incidents", "swarm": "causes", "agent": "incident_agents", "tool": "incident_tools"}


@dataclass(frozen=True)
class Filter:
    swarm: str | None = None
    run: str | None = None  # empty for the incidents without one
    state: str | None = None
    detector: str | None = None
    cause: str | None = None
    release: str | None = None
    agent: str | None = None
    tool: str | None = None
    severity: str | None = None
    reviewed: bool | None = None
    since: float | None = None
    until: float | None = None
    q: str | None = None

    def where(self) -> tuple[str, list[object]]:
        """All but the `long_words`."""
        conditions = list(self._conditions())
        return " AND ".join(["1", *(text for text, _ in conditions)]), [value for _, value in conditions]

    def _conditions(self) -> Iterator[tuple[str, object]]:
        for column in ("swarm", "run", "detector", "cause", "release", "reviewed"):
            if (value := getattr(self, column)) is not None:
                yield f"{column} = ?", value
        if self.state:
            yield "urgency > ?" if self.state == "open" else "urgency = ?", 0
        if self.severity:
            yield "critical = ?", self.severity == "critical"
        for sign, moment in ((">=", self.since), ("<=", self.until)):
            if moment is not None:
                yield f"seconds {sign} ?", moment
        # The plus keeps SQLite walking an index in the list's order, where it would fetch and sort every match.
        for column in ("agent", "tool"):
            if value := getattr(self, column):
                yield f"+seq IN (SELECT incident FROM {_NAMED_IN[column]} WHERE {column} = ?)", value
        for word in {word for word in self._words() if len(word) < _TRIGRAM}:
            yield "finding LIKE ? ESCAPE '!'", "%{}%".format(re.sub("[%_!]", r"!\g<0>", word))

    def long_words(self) -> list[str]:
        """Those that the full-text index can find."""
        return [word for word in self._words() if len(word) >= _TRIGRAM]

    def _words(self) -> list[str]:
        return (self.q or "").replace("\0", " ").split()


def listed(database: Database, keys: list[int]) -> list[Json]:
    rows = (database.rows("SELECT id, at, finding, body FROM incidents WHERE seq = ?", key)[0] for key in keys)
    return [json.loads(row.pop("body")) | marks(database, row.pop("id")) | row for row in rows]


def search(database: Database, wanted: Filter, page: Page) -> Json:
    """Open ones first, with the critical ones among them in front. Then the latest to begin."""
    where, values = wanted.where()
    words = wanted.long_words()
    keys, total = _matching(database, where, values, words, page) if words else _filtered(database, where, values, page)
    return {"incidents": listed(database, keys), "total": total, "offset": page.offset}


def _filtered(database: Database, where: str, values: list[object], page: Page) -> tuple[list[int], int]:
    keys = [row["seq"] for row in database.rows(f"SELECT seq FROM incidents WHERE {where} {_PAGED}", *values, *page)]
    is_all = not page.offset and len(keys) < page.limit
    return keys, len(keys) if is_all else database.value(f"SELECT count(*) FROM incidents WHERE {where}", *values)


def _matching(
    database: Database, where: str, values: list[object], words: list[str], page: Page
) -> tuple[list[int], int]:
    """A common word is costly to look up, so that is done once, and not at all if filters leave few texts to read."""
    paged = f"SELECT seq FROM incidents WHERE {where} {_PAGED}"
    if len(few := [row["seq"] for row in database.rows(paged, *values, _FEW + 1, 0)]) <= _FEW:
        texts = ((key, database.value("SELECT text FROM incident_texts WHERE rowid = ?", key).lower()) for key in few)
        keys = [key for key, text in texts if all(word.lower() in text for word in words)]
        return keys[page.offset :][: page.limit], len(keys)
    phrases = " ".join('"{}"'.format(word.replace('"', '""')) for word in words)  # quoted, so none is taken for syntax
    hit = f"FROM incidents WHERE {where} AND +seq IN hits"
    counted, filters = (hit, values * 2) if values else ("FROM hits", values)
    query = f"""WITH hits AS MATERIALIZED (SELECT rowid FROM incident_texts WHERE incident_texts MATCH ?)
        SELECT seq, total FROM (SELECT count(*) AS total {counted})
        LEFT JOIN (SELECT seq, urgency, seconds {hit} {_PAGED}) {_ORDER}"""
    rows = database.rows(query, phrases, *filters, *page)
    return [row["seq"] for row in rows if row["seq"]], rows[0]["total"]


def lately_resolved(database: Database, limit: int) -> list[Json]:
    rows = database.rows("SELECT seq FROM incidents WHERE open = 0 ORDER BY at DESC LIMIT ?", limit)
    return listed(database, [row["seq"] for row in rows])


def unreviewed(database: Database, limit: int) -> list[Json]:
    """The critical ones that closed before anybody had reviewed them."""
    query = """SELECT seq FROM incidents INDEXED BY incidents_unreviewed
        WHERE critical AND NOT reviewed AND urgency = 0 ORDER BY seconds DESC LIMIT ?"""
    return listed(database, [row["seq"] for row in database.rows(query, limit)])


def suggestions(database: Database) -> dict[str, list[str]]:
    """For some filters, the values that an incident has."""
    found = {}
    for column, table in _NAMED_IN.items():
        names, following = [""], f"SELECT min({column}) FROM {table} WHERE {column} > ?"
        while len(names) <= _SUGGESTED and (name := database.value(following, names[-1])) is not None:
            names.append(name)
        found[column] = names[1:]
    commonest = database.rows("SELECT cause FROM causes ORDER BY incidents DESC LIMIT ?", _SUGGESTED)
    return found | {"cause": list(dict.fromkeys(row["cause"] for row in commonest))}


def brief(database: Database, key: str) -> Json | None:
    """As a list has it."""
    seq = database.value("SELECT seq FROM incidents WHERE id = ?", key)
    return None if seq is None else listed(database, [seq])[0]


def one(database: Database, key: str) -> Json | None:
    if (incident := brief(database, key)) is None:
        return None
    alerts, swarm, run = alerts_of(database, key), incident["swarm"], incident["run"]
    first_event, evidence = first_bad_event(alerts), _all_evidence(alerts)
    firings = [alert for alert in alerts if alert["state"] == "firing"]
    found = verdicts.of_events(database, swarm, run, [first_event, *(alert["event"] for alert in firings)])
    return incident | {
        "first_event": first_event,
        "run_kept": bool(database.value("SELECT events FROM runs WHERE swarm = ? AND run = ?", swarm, run or "")),
        "alerts": alerts,
        "evidence": evidence,
        "verdicts": [verdict for verdict in found if verdict["detector"] == incident["detector"]],
        "decisions": decisions(database, "subject = ?", key),
        "reviews": [calls.explained(database, review) for review in reviews(database, "incident = ?", key)],
        "calls": calls.of_incident(database, incident, evidence),
        "r_drop": series.drop_around(database, incident),
    }


def _all_evidence(alerts: list[Json]) -> list[Json]:
    """Later alerts add to the first one's evidence. `skipped` is None after a gap of unknown length."""
    # One without an implicated message shows whatever came last, which can be long after the fault.
    telling = [alerts[0], *(alert for alert in alerts[1:] if any(line["implicated"] for line in alert["evidence"]))]
    order: list[str] = []
    lines: dict[str, Json] = {}
    gaps: dict[tuple[str, str], int | None] = {}
    for evidence in (alert["evidence"] for alert in telling):
        gaps |= {(before["event"], line["event"]): line.get("skipped", 0) for before, line in pairwise(evidence)}
        place = len(order)
        for line in evidence[::-1]:
            if known := lines.get(line["event"]):
                known["implicated"] |= line["implicated"]
                place = order.index(line["event"])
            else:
                lines[line["event"]] = dict(line)
                order.insert(place, line["event"])
    for pair in pairwise(order):
        lines[pair[1]]["skipped"] = gaps.get(pair)
    return [lines[event] for event in order]


def labels(database: Database, page: Page) -> list[Json]:
    """In the form that `calibrate --labels` reads."""
    found = []
    for row in database.rows("SELECT id, label FROM incidents WHERE label NOTNULL ORDER BY at LIMIT ? OFFSET ?", *page):
        alerts = alerts_of(database, row["id"])
        label = {name: alerts[-1][name] for name in ("swarm", "run", "event", "detector", "incident")}
        if label["run"] is None:
            label["event"] = alerts[0]["event"]  # `calibrate` counts an incident in the stretch where it first fired
        found.append(label | {"label": row["label"]})
    return found
