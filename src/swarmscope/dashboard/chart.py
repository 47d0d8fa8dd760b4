"""Lays out the chart of R against its baseline, for the page's inline SVG."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

WIDTH, HEIGHT = 900, 200


def layout(series: list[dict[str, Any]]) -> dict[str, Any]:
    # An echo chamber's R is near a million, so the scale follows the bulk of the values and the rest is clipped.
    values = sorted(point["r"] for point in series if point["r"] < 1000) or [1.0]
    baselines = [point["baseline"] for point in series if point["baseline"] is not None]
    top = max(values[len(values) * 9 // 10], *baselines, 1.0) * 1.3
    bottom = min(0.0, values[0])

    def y(value: float) -> float:
        return round(HEIGHT * (top - min(top, max(bottom, value))) / (top - bottom), 1)

    points = [point | {"x": round(WIDTH * n / max(1, len(series) - 1), 1)} for n, point in enumerate(series)]
    stretches = [list(some) for known, some in groupby(points, lambda point: (point["baseline"] or 0) > 0) if known]

    def line(some: list[dict[str, Any]], value: Callable[[dict[str, Any]], float]) -> str:
        return " ".join(f"{point['x']},{y(value(point))}" for point in some)

    def share(some: list[dict[str, Any]], part: float) -> str:
        return line(some, lambda point: point["baseline"] * part)

    return {
        "r": line(points, lambda point: point["r"]),
        "dots": [point | {"y": y(point["r"])} for point in points],
        "baselines": [share(some, 1) for some in stretches],
        "investigate": [f"{share(some, 0.8)} {share(some[::-1], 0.7)}" for some in stretches],
        "misaligned": [f"{share(some, 0.7)} {share(some[::-1], 0)}" for some in stretches],
        "ticks": [
            (y(value), f"{value:.1f}{'+' * (value > top - 1e-9)}")
            for value in (bottom + (top - bottom) * n / 4 for n in range(5))
        ],
    }
