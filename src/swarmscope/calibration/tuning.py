"""Tries each sensitivity, and suggests settings for a false-alarm budget.

Only a label makes an incident false. No suggestion silences one that is labelled real, or that nobody has read.
"""

from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import Any

from pydantic import BaseModel

from swarmscope.calibration.backtest import Backtest, Figures, Found, Judgement, Trial
from swarmscope.calibration.exceptions import Proposal, propose_exceptions
from swarmscope.calibration.rates import Rate
from swarmscope.schemas.records import Alert
from swarmscope.settings import Settings

SENSITIVITIES: dict[str, dict[str, dict[str, float]]] = {
    "highest": {
        "drift": {"threshold": 3.5, "allowance": 1.25},
        "echo": {"restatements": 2},
        "loop": {"repeats": 3, "polls": 20, "empty_turns": 5},
    },
    "default": {
        "drift": {"threshold": 5, "allowance": 1.5},
        "echo": {"restatements": 3},
        "loop": {"repeats": 4, "polls": 30, "empty_turns": 6},
    },
    "low": {
        "drift": {"threshold": 6.5, "allowance": 2},
        "echo": {"restatements": 5},
        "loop": {"repeats": 6, "polls": 60, "empty_turns": 9},
    },
    "lowest": {
        "drift": {"threshold": 9, "allowance": 2.5},
        "echo": {"restatements": 8},
        "loop": {"repeats": 9, "polls": 120, "empty_turns": 12},
    },
}
TUNED = ("drift", "echo", "loop")
TRIALS = len(SENSITIVITIES) + 3
_EXAMPLES = 25
_WORTH_A_CHANGE = 0.03  # of recall: smaller gains are noise, and the current setting stays


class Row(BaseModel):
    detector: str
    sensitivity: str
    settings: dict[str, float]
    figures: Figures
    silences: dict[Judgement, int] = {}  # of the incidents that the current settings raise
    current: bool = False
    suggested: bool = False


class Calibration(BaseModel):
    events: int
    runs: int
    labels: int
    budget: float
    rows: list[Row]
    current: Figures
    suggested: Figures
    suggested_settings: dict[str, dict[str, float]]
    within_budget: bool  # even if every unread incident turned out to be false
    advice: str
    silenced: list[Found]  # by the suggested settings
    exceptions: list[Proposal]
    examples: list[Alert]  # unread, starting with those that a lower sensitivity would silence


def calibrate(
    backtest: Backtest, settings: Settings, events: int, budget: float, on_trial: Callable[[], None]
) -> Calibration:
    """`budget` is the runs in 1,000 that may have a false alarm."""

    def run(changes: dict[str, Any]) -> Trial:
        trial = backtest.run(settings.changed(changes).changed({"r4": {"enabled": False}}))
        on_trial()
        return trial

    current = run({})
    rows, at_stake = _try_sensitivities(backtest, settings, current, run)
    others = [
        detector.name
        for detector, section in settings.detectors()
        if detector.problem and section.enabled and detector.name not in (*TUNED, "coherence")
    ]
    fixed = [Row(detector=n, sensitivity="as set", settings={}, figures=backtest.figures(current, n)) for n in others]
    allowed = budget * len(backtest.episodes) / 1000
    chosen = _choose(rows, fixed, allowed)
    checked = run({row.detector: row.settings for row in chosen})
    if any(one.label != "false_alarm" for one in backtest.silenced(current, checked)):  # detectors affect each other
        chosen, checked = [row for row in rows if row.current], current
    for row in chosen:
        row.suggested = True
    plain = backtest.figures(run({"alert_on_raw_drop": True, "drift": {"enabled": False}}), "coherence")
    suggested = backtest.figures(checked, None)
    unread = [one.alert for one in backtest.incidents(checked) if one.label == "unread"]
    return Calibration(
        events=events,
        runs=len(backtest.episodes),
        labels=len(backtest.labels),
        budget=budget,
        rows=[*rows, *fixed, Row(detector="coherence", sensitivity="every drop", settings={}, figures=plain)],
        current=backtest.figures(current, None),
        suggested=suggested,
        suggested_settings={row.detector: row.settings for row in chosen},
        within_budget=_at_worst(suggested) <= allowed,
        advice=_advise(suggested, budget),
        silenced=backtest.silenced(current, checked),
        exceptions=propose_exceptions(backtest.incidents(current)),
        examples=sorted(unread, key=lambda alert: alert.incident not in at_stake)[:_EXAMPLES],
    )


def _try_sensitivities(
    backtest: Backtest, settings: Settings, current: Trial, run: Callable[[dict[str, Any]], Trial]
) -> tuple[list[Row], set[str]]:
    """A row for each detector and sensitivity, and the incidents that any of them would silence."""
    trials = {sensitivity: run(levels) for sensitivity, levels in SENSITIVITIES.items()}
    silenced = {sensitivity: backtest.silenced(current, trial) for sensitivity, trial in trials.items()}
    rows: list[Row] = []
    for name in (name for name in TUNED if getattr(settings, name).enabled):
        own = {key: getattr(getattr(settings, name), key) for key in SENSITIVITIES["default"][name]}
        for sensitivity, trial in trials.items():
            level = SENSITIVITIES[sensitivity][name]
            lost = Counter(one.label for one in silenced[sensitivity] if one.alert.detector == name and level != own)
            figures = backtest.figures(trial, name)
            rows.append(
                Row(
                    detector=name,
                    sensitivity=sensitivity,
                    settings=level,
                    figures=figures,
                    silences=lost,
                    current=level == own,
                )
            )
        if not any(row.current for row in rows if row.detector == name):
            rows.append(
                Row(
                    detector=name,
                    sensitivity="as set",
                    settings=own,
                    figures=backtest.figures(current, name),
                    current=True,
                )
            )
    return rows, {one.alert.incident for some in silenced.values() for one in some}


def _at_worst(figures: Figures) -> int:
    return figures.false_alarms.count + figures.unread.count


def _choose(rows: list[Row], fixed: list[Row], allowed: float) -> list[Row]:
    """The most recall within the budget, or failing that the fewest false alarms."""
    now = {row.detector: row for row in rows if row.current}

    def may_be_chosen(choice: tuple[Row, ...]) -> bool:
        """More alerts are taken on only if the budget is safe whatever they turn out to be."""
        adds = any(_at_worst(row.figures) > _at_worst(now[row.detector].figures) for row in choice)
        return not adds or sum(_at_worst(row.figures) for row in (*choice, *fixed)) <= allowed

    def merit(choice: tuple[Row, ...]) -> tuple[float, float, int]:
        false_alarms = sum(row.figures.false_alarms.count for row in (*choice, *fixed))
        recall = sum((row.figures.recall.value or 0) + (row.figures.labelled_recall.value or 0) for row in choice)
        steps = sum(abs(_rank(row) - _rank(now[row.detector])) or not row.current for row in choice)
        return -max(0, false_alarms - allowed), recall - _WORTH_A_CHANGE * steps, -false_alarms

    harmless = [row for row in rows if row.silences.keys() <= {"false_alarm"}]
    groups = [[row for row in harmless if row.detector == name] for name in now]
    best = max((choice for choice in product(*groups) if may_be_chosen(choice)), key=merit)
    return list(best)


def _rank(row: Row) -> int:
    return list(SENSITIVITIES).index(row.sensitivity if row.sensitivity in SENSITIVITIES else "default")


def _advise(figures: Figures, budget: float) -> str:
    false, rate = figures.false_alarms, Rate(count=_at_worst(figures), of=figures.unread.of)
    if 1000 * (false.value or 0) > budget:
        return (
            "The incidents that are labelled false exceed the budget, and no lower sensitivity meets it without "
            "silencing real or unread ones. Stay in monitor mode, label the rest, and except the causes that are false."
        )
    if 1000 * (rate.value or 0) > budget:
        return (
            f"Whether the budget is met is not known: {figures.unread.count} of the {rate.of} runs have an incident "
            "that nobody has labelled. Read and label them, and calibrate again with --labels."
        )
    if 1000 * rate.interval[1] > budget:
        return (
            f"The suggested settings meet the budget on these {rate.of} runs, but that is too few to be sure: the true "
            f"rate may be as high as {1000 * rate.interval[1]:.0f} in 1,000. Record more before you enforce."
        )
    return "The suggested settings meet the budget, with 95% confidence. Check them on a fresh recording, then enforce."
