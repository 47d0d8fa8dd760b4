"""Writes a calibration's files: suggested settings, figures, and an HTML report that needs no network."""

import base64
import io
from pathlib import Path

import tomli_w
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from swarmscope.calibration.episodes import STRETCH
from swarmscope.calibration.tuning import TUNED, Calibration, Row
from swarmscope.schemas.section import Section
from swarmscope.settings import Settings

# Connections and secrets stay out of a file that is meant to be passed around.
_NOT_COPIED = {"broker", "cache_dir", "kafka", "redaction", "judge", "dashboard", "gateway", "alerting"}


def write_report(calibration: Calibration, settings: Settings, folder: Path) -> None:
    suggested: Section = settings.changed(calibration.suggested_settings)
    toml = tomli_w.dumps(suggested.model_dump(mode="json", exclude_unset=True, exclude_none=True, exclude=_NOT_COPIED))
    false, unread = calibration.suggested.false_alarms, calibration.suggested.unread
    is_over = 1000 * (false.value or 0) > calibration.budget
    outcome = "within" if calibration.within_budget else "OVER" if is_over else "NOT KNOWN to be within"
    toml = (
        f"# With these settings, {false.count} of the recording's {false.of} runs had a false alarm, "
        f"and {unread.count} more an unread incident.\n"
        f"# That is {outcome} the budget of {calibration.budget:g} in 1,000. Use this file with --config.\n"
        f"# Incidents that they silence, all labelled false: {len(calibration.silenced)}.\n{toml}"
    )
    plots = {
        name: _plot(rows, calibration.budget)
        for name in TUNED
        if (rows := [row for row in calibration.rows if row.detector == name])
    }
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("report.html").render(c=calibration, plots=plots, toml=toml, stretch=STRETCH)
    (folder / "settings.toml").write_text(toml, encoding="utf-8")
    (folder / "figures.json").write_text(calibration.model_dump_json(indent=1), encoding="utf-8")
    (folder / "report.html").write_text(page, encoding="utf-8")


def _plot(rows: list[Row], budget: float) -> str:
    figure = Figure(figsize=(3.6, 4.2), layout="constrained")
    recall, alarms = figure.subplots(2, sharex=True)
    for axes, scale, rates in (
        (recall, 100, [row.figures.recall for row in rows]),
        (alarms, 1000, [row.figures.false_alarms for row in rows]),
    ):
        for place, (row, rate) in enumerate(zip(rows, rates, strict=True)):
            if rate.value is not None:
                colour = "#0b6b3a" if row.suggested else "#7a8594"
                axes.vlines(place, *(scale * edge for edge in rate.interval), color=colour)
                axes.plot(place, scale * rate.value, "o", color=colour, clip_on=False)
        axes.spines[["top", "right"]].set_visible(False)
    alarms.plot([1000 * (row.figures.alerted.value or 0) for row in rows], "x", color="#1c2430", clip_on=False)
    recall.set(title=rows[0].detector, ylabel="Faults caught, %", ylim=(0, 102))
    alarms.axhline(budget, color="#b3261e", linestyle="--", linewidth=1)
    alarms.set(ylabel="False alarms in 1,000", xlabel="Sensitivity", xlim=(-0.5, len(rows) - 0.5), ylim=(0, None))
    alarms.set_xticks(range(len(rows)), [row.sensitivity for row in rows])
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()
