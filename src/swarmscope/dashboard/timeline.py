"""Lays out a page of a run: a lane for each agent, each call with its result, and R beside them."""

from swarmscope.dashboard.chart import levels, scale
from swarmscope.dashboard.views import Json

_LANES = 6
_UNFOLDED_CHARACTERS = 500
_UNFOLDED_LINES = 8
_CHARACTERS_A_PAGE = 1_000_000
_CUT_TO = 2000  # on a page that would hold more


def layout(run: Json) -> list[Json]:
    """One row for each event, but for the results whose calls are on this page."""
    events = [dict(event) for event in run["events"]]
    lanes = {agent: n % _LANES for n, agent in enumerate(dict.fromkeys(run["agents"] + [e["agent"] for e in events]))}
    planted = {
        str(verdict.get("source_event")): verdict
        for event in events
        for verdict in event["verdicts"]
        if isinstance(verdict.get("passage"), str)
    }
    is_heavy = len(events) > 1 and sum(len(event["text"] or "") for event in events) > _CHARACTERS_A_PAGE
    rows: list[Json] = []
    calls: dict[str, Json] = {}
    for event in events:
        event |= {"lane": lanes[event["agent"]], "results": [], "obeyed": planted.get(event["event"])}
        event |= _text(event["text"] or "", event["obeyed"]["passage"] if event["obeyed"] else "", is_heavy)
        if event["kind"] == "result" and event["reply_to"] in calls:
            calls[event["reply_to"]]["results"].append(event)
        else:
            rows.append(event)
        if event["kind"] == "action":
            calls[event["event"]] = event
    _add_gauges(rows)
    return rows


def _text(text: str, passage: str, is_heavy: bool) -> Json:
    """`parts` are the text before the passage, the passage and the rest. A long text gets a `preview`."""
    preview = "\n".join(text[:_UNFOLDED_CHARACTERS].split("\n")[:_UNFOLDED_LINES])
    passage = passage.strip("… ")
    parts = before, found, after = text.partition(passage) if passage else (text, "", "")
    if is_heavy:
        parts = (before[-_CUT_TO:] if found else before[:_CUT_TO]), found, after[:_CUT_TO]
    return {
        "parts": parts,
        "is_cut": sum(map(len, parts)) < len(text),
        "preview": preview if len(text) > len(preview) + 80 else None,
    }


def _add_gauges(rows: list[Json]) -> None:
    """Each row draws its piece of one line down the page, in percent of the gauge's width."""
    for row in rows:
        readings = (row["readings"].get(scope) for scope in ("swarm", "agent"))
        row["reading"] = next((reading for reading in readings if reading and reading["r"] is not None), None)
    bottom, top = scale([row["reading"] for row in rows if row["reading"]])

    def x(value: float) -> float:
        return round(96 * (min(top, max(bottom, value)) - bottom) / (top - bottom), 1)

    gauge = None
    for row in rows:
        gauge = gauge and gauge | {"before": gauge["x"]}
        if reading := row["reading"]:
            here = x(reading["r"])
            gauge = {"x": here, "before": gauge["x"] if gauge else None, "levels": list(map(x, levels(reading) or []))}
        row["gauge"] = gauge
