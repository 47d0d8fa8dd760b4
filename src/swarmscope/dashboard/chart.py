"""Lays out the charts, for the pages' inline SVG."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from itertools import groupby
from statistics import median_low

from swarmscope.dashboard.views import Json

_BANDS = ("investigate", "misaligned")
_NEARBY = 10


def scale(readings: list[Json]) -> tuple[float, float]:
    """An echo chamber's R is near a million, so the scale follows the bulk of the values and the rest is clipped."""
    values = sorted(point["r"] for point in readings if point["r"] < 1000) or [1.0]
    baselines = [point["baseline"] for point in readings if point["baseline"] is not None]
    return min(0.0, values[0]), max(values[len(values) * 9 // 10], *baselines, 1.0) * 1.3


def levels(reading: Json) -> list[float] | None:
    """The baseline, and where each band begins below it, by the thresholds that the reading was judged with."""
    baseline, thresholds = reading["baseline"] or 0, reading["thresholds"]
    if baseline <= 0:
        return None
    return [baseline, *(baseline * (1 - thresholds.get(band, 1)) for band in _BANDS)]


def layout(view: Json) -> Json:
    """Coordinates are percentages of the plot, so that it fits any width while its labels keep their size."""
    series, (bottom, top) = view["series"], scale(view["series"])
    place, spread = _placing(series, view["axis"]), view["spread"]

    def y(value: float) -> float:
        return round(100 * (top - min(top, max(bottom, value))) / (top - bottom), 1)

    def edge(name: str) -> list[str]:
        return [f"{place((one['since'] + one['until']) / 2)},{y(one[name])}" for one in spread]

    order = (100 * n / max(1, len(series) - 1) for n in range(len(series)))
    xs = [place(point["seconds"]) for point in series] if view["axis"] == "time" else [round(x, 1) for x in order]
    points = [p | {"x": x, "y": y(p["r"]), "levels": levels(p)} for x, p in zip(xs, series, strict=True)]
    # Each run can have its own baseline, and drawing them all would hide the spread.
    banded = _steadied(points) if spread else points
    stretches = [list(some) for known, some in groupby(banded, lambda point: bool(point["levels"])) if known]
    edges = [[[f"{p['x']},{y(p['levels'][n])}" for p in some] for n in range(3)] for some in stretches]
    runs: dict[str | None, list[str]] = {}
    for point in points:
        runs.setdefault(point["run"], []).append(f"{point['x']},{point['y']}")
    return {
        "lines": _path([edge("median")] if spread else (line for line in runs.values() if len(line) > 1)),
        "spread": _path([edge("high") + edge("low")[::-1]]) if spread else "",
        "intervals": [one | {"x": place(one["since"]), "end": place(one["until"])} for one in spread],
        "points": [] if spread else points,
        "drops": [point | {"x": place(point["seconds"]), "y": y(point["r"])} for point in view["drops"]],
        "baseline": _path(baseline for baseline, _, _ in edges),
        "investigate": _path(upper + lower[::-1] for _, upper, lower in edges),
        "misaligned": _path(
            [*upper, f"{some[-1]['x']},{y(0)}", f"{some[0]['x']},{y(0)}"]
            for some, (_, _, upper) in zip(stretches, edges, strict=True)
        ),
        "marks": [mark | {"x": place(mark["seconds"])} for mark in view["series_incidents"]],
        "thresholds": next((point["thresholds"] for point in series[::-1] if point["thresholds"]), None),
        "ticks": [(25 * n, f"{top - (top - bottom) * n / 4:.1f}{'+' * (not n)}") for n in range(5)],
    }


def _placing(series: list[Json], axis: str) -> Callable[[float], float]:
    times = sorted(point["seconds"] for point in series)

    def place(seconds: float) -> float:
        if axis == "time":
            share = (seconds - times[0]) / (times[-1] - times[0] or 1)
        else:
            share = bisect_left(times, seconds) / max(1, len(times) - 1)
        return float(round(100 * min(1.0, max(0.0, share)), 1))

    return place


def _path(lines: Iterable[list[str]]) -> str:
    return "".join(f"M{' '.join(line)}" for line in lines)


def _steadied(points: list[Json]) -> list[Json]:
    """Each point with the median baseline of its neighbours."""
    known = [point for point in points if point["levels"]]
    nearby = ([one["levels"] for one in known[max(0, n - _NEARBY) : n + _NEARBY + 1]] for n in range(len(known)))
    return [point | {"levels": median_low(some)} for point, some in zip(known, nearby, strict=True)]


def bars(stretches: list[Json], values: list[float], releases: Iterable[Json] = ()) -> Json:
    """One bar for each stretch, and a mark where each release but the first began."""
    top, width, starts = max(values, default=0) or 1, 100 / max(1, len(values)), [one["since"] for one in stretches]

    def place(seconds: float) -> float:
        stretch = stretches[number := bisect_right(starts, seconds) - 1]
        share = (seconds - stretch["since"]) / (stretch["until"] - stretch["since"] or 1)
        return float(round(width * (number + min(1, share)), 1))

    placed = [
        stretch | {"x": round(width * n, 2), "height": round(100 * value / top, 1), "value": value}
        for n, (stretch, value) in enumerate(zip(stretches, values, strict=True))
    ]
    marks = [one | {"x": place(one["since"])} for one in list(releases)[1:] if starts and one["since"] > starts[0]]
    return {"bars": placed, "width": round(width, 2), "top": max(values, default=0), "marks": marks}


def measure_lines(points: list[Json], releases: Iterable[Json]) -> Json:
    """A measure and its baseline, from zero up. The points are equally many runs apart."""
    top = max(max(point["recent"], point["baseline"] or 0) for point in points) or 1
    times, step = sorted(point["seconds"] for point in points), 100 / max(1, len(points) - 1)
    placed = [point | {"x": round(step * n, 1)} for n, point in enumerate(points)]

    def line(name: str) -> str:
        known = [
            f"{point['x']},{100 - 100 * max(0, point[name]) / top:.0f}" for point in placed if point[name] is not None
        ]
        return _path([known]) if known else ""

    began = [one for one in list(releases)[1:] if times[0] < one["since"] <= times[-1]]
    marks = [one | {"x": round(step * (bisect_left(times, one["since"]) - 0.5), 1)} for one in began]
    return {
        "recent": line("recent"),
        "baseline": line("baseline"),
        "points": placed,
        "step": round(step, 1),
        "marks": marks,
    }
