"""The readings of R that a chart shows, and the incidents to mark on it."""

import json
from dataclasses import dataclass
from datetime import datetime
from statistics import median

from swarmscope.dashboard.store.database import Database, Json

_LATEST = 150
_POINTS = 200
_TAKEN = 5  # readings from each of the sample's intervals, for the spread
_JOINED = (5, 10, 20)  # intervals to one median: the fewest that give it `_STEADY` readings
_STEADY = 20
MARKS = 100
AROUND_SECONDS = 600
_READINGS = "FROM verdicts INDEXED BY {index} WHERE r IS NOT NULL AND swarm = :swarm AND agent = :agent"
_FIELDS = "time, seconds, run, event, r, baseline, status, json_extract(body, '$.thresholds') AS thresholds"


@dataclass(frozen=True)
class Window:
    """A run, a stretch of event time, or both. With nothing set, the latest readings."""

    run: str | None = None
    since: float | None = None
    until: float | None = None
    minutes: float | None = None  # up to `until`, or else up to the latest reading

    @property
    def is_time(self) -> bool:
        return (self.since, self.until, self.minutes) != (None, None, None)


def series(database: Database, swarm: str, agent: str, window: Window) -> Json:
    """More readings than a chart can show are `sampled` evenly, and `drops` has the misaligned ones in between.

    For a stretch of time, `spread` then has the median of each interval, and the range of its middle eight tenths.
    """
    names: Json = {"swarm": swarm, "agent": agent, "run": window.run}
    newest = f"SELECT seq {_READINGS.format(index='readings_in_order')} ORDER BY seq DESC LIMIT {_LATEST}"
    sampled = False
    drops: list[int] = []
    spread: list[Json] = []
    if window.is_time:
        in_run = "" if window.run is None else " AND run = :run"
        readings, dropped = (_READINGS.format(index=index) + in_run for index in ("readings_by_time", "drops_by_time"))
        names |= _span(database, names, window)
        keys, sampled, drops = _sample(database, readings, dropped, "seconds", names)
        spread = (
            _spread(database, readings, names | _intervals(database, readings, "seconds", names)) if sampled else []
        )
    elif window.run is not None:
        readings = f"{_READINGS.format(index='readings_by_run')} AND run = :run"
        keys, sampled, drops = _sample(database, readings, readings, "seq", names | {"low": 0, "high": 2**62})
    else:
        keys = _keys(database, newest, names)[::-1]
    points = _points(database, keys)
    return {
        "series": points,
        "sampled": sampled,
        "spread": spread,
        "drops": _points(database, drops),
        "axis": "time" if window.is_time else "order",
        "series_incidents": _incidents(database, swarm, agent, window, points),
    }


def _span(database: Database, names: Json, window: Window) -> Json:
    low, high = window.since or 0, float("inf") if window.until is None else window.until
    if window.minutes and window.since is None:
        newest = f"SELECT seconds {_READINGS.format(index='readings_in_order')} ORDER BY seq DESC LIMIT 1"
        high = next(iter(_keys(database, newest, names)), 0) if window.until is None else high
        low = high - 60 * window.minutes
    return {"low": low, "high": high}


def _keys(database: Database, query: str, names: Json) -> list[int]:
    return [row[0] for row in database.db.execute(query, names) if row[0] is not None]


def _sample(database: Database, readings: str, drops: str, axis: str, names: Json) -> tuple[list[int], bool, list[int]]:
    """One look into an index for each point, however many readings there are."""
    within = f"{readings} AND {axis} BETWEEN :low AND :high ORDER BY {axis}"
    keys = _keys(database, f"SELECT seq {within} LIMIT {_POINTS + 1}", names)
    if len(keys) <= _POINTS:
        return keys, False, []
    names = names | _intervals(database, readings, axis, names)

    def first_in_each(source: str) -> list[int]:
        one = f"SELECT seq {source} AND {axis} BETWEEN value AND min(value + :width, :high) ORDER BY {axis} LIMIT 1"
        return list(dict.fromkeys(_keys(database, f"SELECT ({one}) FROM json_each(:starts)", names)))

    return first_in_each(readings), True, first_in_each(f"{drops} AND status = 'misaligned'")


def _intervals(database: Database, readings: str, axis: str, names: Json) -> Json:
    within = f"SELECT {axis} {readings} AND {axis} BETWEEN :low AND :high ORDER BY {axis}"
    [first], [last] = (_keys(database, f"{within} {way} LIMIT 1", names) for way in ("ASC", "DESC"))
    width = (last - first) / _POINTS
    return {"starts": json.dumps([first + width * n for n in range(_POINTS)] + [last]), "width": width}


def _spread(database: Database, readings: str, names: Json) -> list[Json]:
    """From the first few readings after each of the sample's `starts`."""
    some = f"SELECT r {readings} AND seconds >= value AND seconds < min(value + :width, :high) ORDER BY seconds"
    query = f"SELECT value, (SELECT json_group_array(r) FROM ({some} LIMIT {_TAKEN})) FROM json_each(:starts)"
    rows = [(start, json.loads(listed)) for start, listed in database.db.execute(query, names)][:_POINTS]
    taken = sum(len(values) for _, values in rows)
    joined = next((n for n in _JOINED if taken * n >= _POINTS * _STEADY), _JOINED[-1])
    found = []
    for start in range(0, _POINTS, joined):
        if values := sorted(r for _, some in rows[start : start + joined] for r in some):
            since, tenth = rows[start][0], len(values) // 10
            span = {"since": since, "until": since + joined * names["width"]}
            found.append(span | {"low": values[tenth], "median": median(values), "high": values[-1 - tenth]})
    return found


def drop_around(database: Database, alert: Json) -> Json | None:
    """Whose R fell furthest around an incident: that of one of its agents, or with no `agent` the swarm's."""
    began = datetime.fromisoformat(alert["started"]).timestamp()
    query = """SELECT agent, 1 - r / baseline AS "drop" FROM verdicts INDEXED BY readings_by_time
        WHERE r IS NOT NULL AND swarm = ? AND agent IN (SELECT value FROM json_each(?)) AND seconds BETWEEN ? AND ?
            AND run IS ? AND baseline > 0 AND status IN ('investigate', 'misaligned') ORDER BY 2 DESC LIMIT 1"""
    around = began - AROUND_SECONDS, began + AROUND_SECONDS
    return database.row(query, alert["swarm"], json.dumps([*alert["agents"], ""]), *around, alert["run"])


def _points(database: Database, keys: list[int]) -> list[Json]:
    query = f"SELECT {_FIELDS} FROM json_each(?) CROSS JOIN verdicts ON seq = value ORDER BY key"
    points = database.rows(query, json.dumps(keys))
    thresholds = {text: json.loads(text or "{}") for text in {point["thresholds"] for point in points}}
    return [point | {"thresholds": thresholds[point["thresholds"]]} for point in points]


def _incidents(database: Database, swarm: str, agent: str, window: Window, points: list[Json]) -> list[Json]:
    if not points:
        return []
    query = "SELECT id AS incident, run, detector, critical, seconds, finding FROM incidents WHERE swarm = ?"
    values: list[object] = [swarm]
    if window.run is not None:
        query += " AND run = ?"
        values.append(window.run)
    if window.run is None or window.is_time:
        query += " AND seconds >= ? AND seconds <= ?"
        times = [point["seconds"] for point in points]
        # An incident can begin on a call that comes after the last reading.
        values += [min(times), float("inf") if window.until is None else window.until]
    if agent:
        query += " AND EXISTS (SELECT 1 FROM incident_agents WHERE agent = ? AND incident = seq)"
        values.append(agent)
    return database.rows(f"{query} ORDER BY seconds DESC, seq DESC LIMIT {MARKS}", *values)
