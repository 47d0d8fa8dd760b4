"""What a swarm's tasks usually take. A task lasts from a person's turn to the next, or to the end of its run."""

from math import inf
from statistics import median

from swarmscope.engine.roster import Roster
from swarmscope.engine.state import Lifetime, State, push, touch
from swarmscope.engine.step import Step

Amounts = tuple[float, float, float]  # steps, tokens and cost
NOTHING: Amounts = (0.0, 0.0, 0.0)
_TASKS_KEPT = 200


class Usual(State, tag="budget.usual"):
    lifetime = Lifetime.RUN

    going: dict[str, Amounts] = {}  # by run, the longest quiet first
    finished: list[Amounts] = []
    high: Amounts = NOTHING

    def add(self, step: Step, run: str, amounts: Amounts) -> Amounts:
        """Returns what the run's present task has used."""
        # Runs that never said `end` are learned from once the engine has closed them.
        while self.going and (oldest := next(iter(self.going))) not in step.swarm[Roster].runs:
            self.finish(oldest)
        used = plus(self.going.get(run, NOTHING), amounts)
        touch(self.going, run, used, step.settings.limits.runs)
        return used

    def spread(self, measure: int) -> float:
        """How many times the median task its largest ordinary ones take."""
        return self.high[measure] / (median(amounts[measure] for amounts in self.finished) or inf)

    def finish(self, run: str) -> None:
        if used := self.going.pop(run, None):
            push(self.finished, used, _TASKS_KEPT)
            # The second largest: one runaway is not usual, but a long job that comes round again is.
            steps, tokens, cost = (sorted(column)[-2:][0] for column in zip(*self.finished, strict=True))
            self.high = steps, tokens, cost


def plus(one: Amounts, other: Amounts) -> Amounts:
    return one[0] + other[0], one[1] + other[1], one[2] + other[2]
