"""A swarm's latest releases: which each is compared with, and whether it still runs."""

from collections.abc import Container

from msgspec import Struct

from swarmscope.engine.state import push, touch

_RELEASES_KEPT = 8
_EARLIER_KEPT = 100
_SETTLED = 30  # runs, from which a release is a baseline by itself
_GONE_AFTER = 50  # runs of other releases in a row, at least
_GAPS = 5  # and so many times its longest absence, as a canary runs seldom
_LONGEST_GAP = 400

# False alarms are bounded by what is staked. With the outcomes' and the agents' parts, these add up to under 1 a run.
_STAKE, _SAVED = 0.4, 0.25
_YOUNG = 200  # a swarm's first runs stake 1, as so short a baseline gives little evidence
_HEAD_START = 200  # a change is much likelier at a release than at any other run
_MOST_SAVED = 3 * _HEAD_START


class Release(Struct):
    name: str  # empty for runs that name none
    number: int
    earlier: list[int] = []  # the numbers of those that it is compared with
    head_start: float = 0.0
    stake: float = 1.0  # of its latest run
    runs: int = 0
    absent: int = 0
    gap: int = 0

    @property
    def is_gone(self) -> bool:
        return self.absent >= max(_GONE_AFTER, _GAPS * self.gap)

    @property
    def carries_on(self) -> bool:
        """Whether it took over the baseline and the evidence of the one before."""
        return len(self.earlier) > 1


class Releases(Struct):
    known: dict[str, Release] = {}  # the latest to run comes last
    count: int = 0
    runs: int = 0
    # Each run saves up for the next head start, so that false alarms are bounded however often a swarm is released.
    savings: float = _MOST_SAVED

    def note_run(self, name: str, alarmed: Container[str] = ()) -> Release:
        release = self.known.get(name) or self._begin(name, alarmed)
        release.gap = min(max(release.gap, release.absent), _LONGEST_GAP)
        touch(self.known, name, release, _RELEASES_KEPT)
        for other in self.known.values():
            other.absent += 1
        release.runs, release.absent = release.runs + 1, 0
        self.runs += 1
        release.stake = 1 if self.runs <= _YOUNG else _STAKE
        self.savings = min(self.savings + _SAVED, _MOST_SAVED)
        return release

    def _begin(self, name: str, alarmed: Container[str]) -> Release:
        self.count += 1
        release = Release(name, self.count)
        if previous := next(reversed(self.known.values()), None):
            if previous.runs < _SETTLED or previous.name in alarmed:
                release.earlier = list(previous.earlier)
            push(release.earlier, previous.number, _EARLIER_KEPT)
            release.head_start = min(self.savings, _HEAD_START)
            self.savings -= release.head_start
        return release
