"""The latest runs of a swarm or an agent, and for each release the evidence that it is worse than the one before."""

import numpy as np
from msgspec import Struct, field

from swarmscope.detectors.health import HealthSettings
from swarmscope.detectors.health.evidence import SHARES, changes, payoffs, start_of_change, status_of, worsenings
from swarmscope.detectors.health.measures import NAMES, means
from swarmscope.detectors.health.releases import Release
from swarmscope.engine.state import Array, push, touch

LEAST_RUNS = 10  # of a baseline
SIDE_STAKE = 0.25  # outcomes, and all agents together, each get this part of the false alarms that the swarm gets

_RUNS_KEPT = 400
_WEALTHS_KEPT = 4
_RECENT = 30
_RECOVERED = 6  # the log of the odds that runs are as they were before
_SETBACK = 4  # to the evidence of a change that is no worse, or it would be looked into at every run
_EXPIRED = NAMES.index("expired")


class Run(Struct, array_like=True):
    name: str | None
    seconds: float
    release: str = ""
    tools: dict[str, tuple[int, int]] = {}  # calls, and how many of them failed


class Alarm(Struct):
    since: float
    before: list[float]  # the mean of each measure, kept because the baseline must not follow the drop
    after: list[float]
    spread: list[float]
    measures: list[int]
    status: str
    healing: float = 0.0


class Change(Struct):
    before: Array  # places among the runs that are kept
    after: Array
    alarm: Alarm


class Baseline(Struct):
    runs: list[Run] = []
    flat: Array = field(default_factory=lambda: np.zeros(0, dtype="<f4"))  # a row of measures for each run
    # Of each run's release. It is negative if the run belongs to an incident, and so to no baseline.
    numbers: Array = field(default_factory=lambda: np.zeros(0, dtype="<i4"))
    wealths: dict[int, Array] = {}  # of each bet, by the release's number
    alarms: dict[str, Alarm] = {}  # by its name

    @property
    def rows(self) -> Array:
        return self.flat.reshape(-1, len(NAMES))

    def add(self, run: Run, row: Array, release: Release, settings: HealthSettings, stake: float = 1) -> Change | None:
        """The change that this run gives enough evidence of, or shows to have grown."""
        alarm = self.alarms.get(release.name)
        self._store(run, row, -release.number if alarm else release.number)
        if alarm:
            return self._follow(alarm, release, settings)
        # Every run may be the first of a change, so each adds a stake. A false alarm then takes as many steady runs,
        # on average, as the wealth that is asked for: the procedure of Shiryaev and Roberts.
        pool = self._pool(release)
        wealth = (self._wealth(release, stake) + stake * release.stake * SHARES) * payoffs(self._peers(pool))
        change, excess = None, wealth.sum() / settings.runs_per_false_alarm
        if excess >= 1 and not release.is_gone:
            change = self._find_change(release, pool, start_of_change(self.rows[pool], wealth), settings)
        if excess >= 1:
            wealth *= 0 if change else 1 / (_SETBACK * excess)
        touch(self.wealths, release.number, wealth.astype("<f4"), _WEALTHS_KEPT)
        return change

    def correct(self, name: str, row: Array) -> bool:
        """Replaces the measures of a run that is known already."""
        places = [n for n, run in enumerate(self.runs) if run.name == name]
        self.rows[places] = row
        return bool(places)

    def accept(self, release: Release, since: float) -> None:
        """Its runs since then become its baseline."""
        self.alarms.pop(release.name, None)
        self.wealths.pop(release.number, None)
        own = np.abs(self.numbers) == release.number
        self.numbers[own] = release.number
        self._keep(~own | np.array([run.seconds >= since for run in self.runs], dtype=bool))

    def compared(self, release: Release) -> tuple[Array, Array, int]:
        """The means of its latest runs, those of its baseline, and how many runs that has."""
        pool, alarm = self._pool(release), self.alarms.get(release.name)
        earlier = pool[self.numbers[pool] != release.number]
        if len(earlier) < LEAST_RUNS:
            earlier = pool[: max(len(pool) // 2, len(pool) - _RECENT)]
        recent = self.rows[(np.abs(self.numbers) == release.number).nonzero()[0][-_RECENT:]]
        return means(recent), np.array(alarm.before) if alarm else means(self.rows[earlier]), len(earlier)

    def _store(self, run: Run, row: Array, number: int) -> None:
        if number < 0 and len(bad := np.flatnonzero(self.numbers < 0)) >= _RUNS_KEPT // 2:
            self._keep(np.arange(len(self.runs)) != bad[0])  # or a long incident would push the baseline out
        push(self.runs, run, _RUNS_KEPT)
        self.flat = np.concatenate([self.flat, row], dtype="<f4")[-len(self.runs) * len(NAMES) :]
        self.numbers = np.concatenate([self.numbers, [number]], dtype="<i4")[-len(self.runs) :]

    def _keep(self, kept: Array) -> None:
        self.flat, self.numbers = self.rows[kept].ravel(), self.numbers[kept]
        self.runs = [run for run, stays in zip(self.runs, kept.tolist(), strict=True) if stays]

    def _pool(self, release: Release) -> Array:
        return np.flatnonzero((self.numbers == np.array([[release.number, *release.earlier]]).T).any(axis=0))

    def _peers(self, pool: Array) -> Array:
        """Runs expire in batches, so after the first of a batch it is no news that the next has expired too."""
        rows = self.rows[pool]
        if len(pool) > 1 and rows[-1, _EXPIRED] == 1 and self.runs[-1].seconds == self.runs[-2].seconds:
            rows = rows[rows[:, _EXPIRED] == 1]
        return rows

    def _wealth(self, release: Release, stake: float) -> Array:
        if (wealth := self.wealths.get(release.number)) is None:
            carried = self.wealths.get(release.earlier[-1], 0) if release.carries_on else 0
            wealth = carried + stake * release.head_start * SHARES
        return wealth

    def _find_change(self, release: Release, pool: Array, start: int, settings: HealthSettings) -> Change | None:
        own = pool[self.numbers[pool] == release.number]
        if release.carries_on and (pool[start:] < own[0]).sum() >= LEAST_RUNS:
            after = pool[start:]
        elif len(pool) - len(own) >= LEAST_RUNS and (own < pool[start]).sum() < _RECENT:
            after = own  # within a release's first runs, the release is the likelier cause
        else:
            after = own[own >= pool[start]]
        if change := self._judge(np.setdiff1d(pool, after), after, settings):
            self.alarms[release.name] = change.alarm
            self.numbers[after] *= -1
        return change

    def _judge(self, before: Array, after: Array, settings: HealthSettings) -> Change | None:
        old, new = self.rows[before], self.rows[after]
        if len(old) < LEAST_RUNS or not (worse := worsenings(changes(old, new), settings.investigate)):
            return None
        both = np.concatenate([old, new], dtype=float)
        figures = means(old).tolist(), means(new).tolist(), means((both - means(both)) ** 2).tolist()
        status = status_of(worse, settings.misaligned)
        return Change(before, after, Alarm(self.runs[after[0]].seconds, *figures, [*worse], status))

    def _follow(self, alarm: Alarm, release: Release, settings: HealthSettings) -> Change | None:
        if _has_recovered(alarm, self.rows[-1]):
            del self.alarms[release.name]
        elif not alarm.healing:
            # The runs that raised the alarm overstate the change, so it is measured again on all since then.
            bad = [n for n in np.flatnonzero(self.numbers == -release.number) if self.runs[n].seconds >= alarm.since]
            change = self._judge(self._pool(release), np.array(bad, dtype=int), settings)
            if change and (alarm.status, change.alarm.status) == ("investigate", "misaligned"):
                self.alarms[release.name] = change.alarm
                return change
            alarm.after = change.alarm.after if change else alarm.after
        return None


def _has_recovered(alarm: Alarm, row: Array) -> bool:
    """By Page's cumulative sum of how much likelier each run is under the old means than under half of the change."""
    before, after, spread = (np.array(one)[alarm.measures] for one in (alarm.before, alarm.after, alarm.spread))
    half = (after - before) / 2
    likelier = half * (before + half / 2 - row[alarm.measures]) / np.maximum(spread, np.abs(half) / 2)
    alarm.healing = max(0.0, alarm.healing + float(np.nan_to_num(likelier).clip(-3, 1).mean()))
    return alarm.healing >= _RECOVERED
