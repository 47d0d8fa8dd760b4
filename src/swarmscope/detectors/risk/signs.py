"""General signs of a failed run, each against what is usual in its swarm."""

from math import log1p, sqrt
from typing import NamedTuple

from swarmscope.engine.state import Lifetime, State
from swarmscope.engine.tally import Work

_MEMORY = 200  # runs
_LEAST_SPREAD = 0.3
_MOST = 3  # spreads
_WORTH_TELLING = 1


class Sign(NamedTuple):
    value: float
    weight: float
    words: str


class Usual(State, tag="risk.usual"):
    lifetime = Lifetime.RUN

    runs: int = 0
    moments: dict[str, tuple[float, float]] = {}  # the mean of each sign, and of its square

    def weigh(self, signs: dict[str, Sign]) -> tuple[float, list[str]]:
        """Learns from the run, and gives how far it stands out, and why."""
        self.runs = min(self.runs + 1, _MEMORY)
        scores = {}
        for name, (value, weight, words) in signs.items():
            mean, square = self.moments.get(name, (value, value**2))
            mean, square = mean + (value - mean) / self.runs, square + (value**2 - square) / self.runs
            self.moments[name] = mean, square
            spread = max(_LEAST_SPREAD, sqrt(max(0.0, square - mean**2)))
            scores[words] = weight * max(-_MOST, min(_MOST, (value - mean) / spread))
        telling = (words for words, score in scores.items() if score >= _WORTH_TELLING)
        return sum(scores.values()), sorted(telling, key=lambda words: -scores[words])


def signs_of(work: Work, incidents: int, has_differed: bool, is_split: bool) -> dict[str, Sign]:
    return {
        "steps": Sign(log1p(work.steps), 1, f"it took {work.steps} steps, which is many for this swarm"),
        "failed": Sign(work.failed / max(1, work.calls), 1, f"{work.failed} of its {work.calls} calls failed"),
        "last_failed": Sign(work.last_failed, 1, "its last call failed"),
        "repeated": Sign(work.repeated > 0, 0.5, "it repeated a call, and got the same answer"),
        # To hand a case to a person is often the right end.
        "gave_up": Sign(
            work.gave_up and not work.handed_over, 1.5, "its last message gives up, or hands the work back"
        ),
        "incidents": Sign(incidents > 0, 0.5, "it had an incident"),
        "differed": Sign(has_differed, 2, "its agents gave different answers"),
        "split": Sign(is_split, 2, "its agents never agreed"),
    }
