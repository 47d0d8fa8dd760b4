"""The latest runs of a swarm or an agent, and for each release the evidence that it is worse than the one before."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field

from swarmscope.detectors.health import HealthSettings
from swarmscope.detectors.health.evidence import BETS, RELEASE_ODDS, changes, payoffs, start_of_change, worsenings
from swarmscope.detectors.health.measures import MEASURES, means
from swarmscope.engine.state import Array, push, touch

LEAST_RUNS = 10  # of a baseline

_RUNS_KEPT = 400
_RELEASES_KEPT = 8
_RECENT = 30
_GONE_AFTER = 50  # runs of other releases in a row
_RECOVERED = 9  # the log of the odds that runs are as they were before
_MOST_WEALTH = 1e30


class Run(Struct, array_like=True):
    name: str | None
    seconds: float
    release: str  # empty without one
    tools: dict[str, tuple[int, int]]  # calls, and how many of them failed
    is_bad: bool = False  # it belongs to an incident, and so to no baseline


class Alarm(Struct):
    before: list[float]  # the mean of each measure, kept because the baseline must not follow the drop
    after: list[float]
    spread: list[float]
    measures: list[int]
    status: str
    healing: float = 0.0


class Series(Struct):
    previous: str | None  # the release that it is compared with
    wealth: Array
    alarm: Alarm | None = None
    absent: int = 0


class Change(Struct):
    """Places among the runs that are kept."""

    before: list[int]
    after: list[int]
    alarm: Alarm


class Baseline(Struct):
    runs: list[Run] = []
    flat: Array = field(default_factory=lambda: np.zeros(0, dtype="<f4"))  # a row of measures for each run
    width: int = len(MEASURES)
    series: dict[str, Series] = {}

    @property
    def rows(self) -> Array:
        rows = self.flat.reshape(-1, self.width).astype(float)
        return np.hstack([rows, np.full((len(rows), len(MEASURES) - self.width), np.nan)])

    def alarms(self) -> dict[str, Alarm]:
        return {release: series.alarm for release, series in self.series.items() if series.alarm}

    def add(self, run: Run, row: Array, settings: HealthSettings, caution: float = 1) -> Change | None:
        """The change that this run gives enough evidence of. `caution` multiplies what is enough."""
        series = self._series_of(run.release, settings)
        run.is_bad = series.alarm is not None
        rows = np.concatenate([self.rows, [row]])[-_RUNS_KEPT:]
        self.flat, self.width = rows.astype("<f4").ravel(), len(MEASURES)
        push(self.runs, run, _RUNS_KEPT)
        if series.alarm:
            series.alarm = None if _has_recovered(series.alarm, row) else series.alarm
            return None
        # Every run may be the first of a change, so each adds a stake of 1. So a false alarm takes as many steady runs,
        # on average, as the wealth that is asked for: the procedure of Shiryaev and Roberts.
        pool = self._pool(run.release)
        series.wealth = np.minimum((series.wealth + 1) * payoffs(self.rows[pool]), _MOST_WEALTH).astype("<f4")
        if series.wealth.mean() < caution * settings.runs_per_false_alarm:
            return None
        return self._find_change(run.release, pool, settings)

    def correct(self, name: str, row: Array) -> bool:
        """Replaces the measures of a run that is known already."""
        places = [n for n, run in enumerate(self.runs) if run.name == name]
        self.flat.reshape(-1, self.width)[places] = row[: self.width]
        return bool(places)

    def accept(self, release: str) -> None:
        """Its runs since the change become the baseline."""
        if (series := self.series.get(release)) and series.alarm:
            series.alarm, series.previous = None, None
            self._keep([n for n, run in enumerate(self.runs) if run.release != release or run.is_bad])
            for run in self.runs:
                run.is_bad &= run.release != release

    def compared(self, release: str) -> tuple[Array, Array, int]:
        """The means of its latest runs, those of its baseline, and how many runs that has."""
        own = [n for n, run in enumerate(self.runs) if run.release == release]
        rows, alarm, pool = self.rows, self.series[release].alarm, self._pool(release)
        earlier = [n for n in pool if self.runs[n].release != release] or pool[
            : max(len(pool) // 2, len(pool) - _RECENT)
        ]
        usual = np.array(alarm.before) if alarm else means(rows[earlier])
        return means(rows[own[-_RECENT:]]), usual, len(earlier)

    def _series_of(self, release: str, settings: HealthSettings) -> Series:
        if (series := self.series.get(release)) is None:
            previous = next((run.release for run in reversed(self.runs) if not run.is_bad), None)
            # A change is much likelier at a release than at any other run.
            head_start = 0 if previous is None else settings.runs_per_false_alarm / RELEASE_ODDS
            series = Series(previous, np.full(BETS, head_start, dtype="<f4"))
        touch(self.series, release, series, _RELEASES_KEPT)
        for other in self.series.values():
            other.absent = 0 if other is series else other.absent + 1
            other.alarm = None if other.absent >= _GONE_AFTER else other.alarm
        return series

    def _pool(self, release: str) -> list[int]:
        releases = release, self.series[release].previous
        return [n for n, run in enumerate(self.runs) if run.release in releases and not run.is_bad]

    def _find_change(self, release: str, pool: list[int], settings: HealthSettings) -> Change | None:
        rows, series = self.rows, self.series[release]
        own = [n for n in pool if self.runs[n].release == release]
        first = pool[start_of_change(rows[pool], series.wealth)]
        # Within a release's first runs, the release is the likelier cause.
        is_the_releases = len(pool) - len(own) >= LEAST_RUNS and sum(n < first for n in own) < _RECENT
        after = own if is_the_releases else [n for n in own if n >= first]
        before = sorted(set(pool) - set(after))
        worse = worsenings(changes(rows[before], rows[after]), settings.investigate)
        if len(before) < LEAST_RUNS or not worse:
            return None
        status = "misaligned" if max(worse.values()) >= settings.misaligned else "investigate"
        spread = means((rows[pool] - means(rows[pool])) ** 2)
        series.alarm = Alarm(
            means(rows[before]).tolist(), means(rows[after]).tolist(), spread.tolist(), [*worse], status
        )
        series.wealth = np.zeros(BETS, dtype="<f4")
        for n in after:
            self.runs[n].is_bad = True
        return Change(before, after, series.alarm)

    def _keep(self, places: Sequence[int]) -> None:
        self.flat, self.width = self.rows[list(places)].astype("<f4").ravel(), len(MEASURES)
        self.runs = [self.runs[n] for n in places]


def _has_recovered(alarm: Alarm, row: Array) -> bool:
    """By Page's cumulative sum of how much likelier each run is under the old means than under the new."""
    before, after, spread = (np.array(one)[alarm.measures] for one in (alarm.before, alarm.after, alarm.spread))
    likelier = (after - before) * ((before + after) / 2 - row[alarm.measures]) / spread
    alarm.healing = max(0.0, alarm.healing + float(np.nan_to_num(likelier).clip(-3, 1).mean()))
    return alarm.healing >= _RECOVERED
