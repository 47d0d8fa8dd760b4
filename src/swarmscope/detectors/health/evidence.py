"""Evidence that runs have become worse, in a form that may be looked at after every run.

Each run is marked on the measures by which it is worse than its pool. For each set of measures there is a bet that the
newest run has more of those marks than a run drawn from the pool. If nothing has changed, the newest is as likely to be
any of them, and the bet pays 1 on average. This is conformal e-testing (Vovk, Nouretdinov and Gammerman, 2020).
"""

from functools import cache

import numpy as np

from swarmscope.detectors.health.measures import DIRECTIONS, means
from swarmscope.engine.state import Array

RELEASE_ODDS = 100  # against a false alarm in one comparison of two releases

_JUDGED = np.flatnonzero(DIRECTIONS)
_BITS = 1 << np.arange(len(_JUDGED))
_MARGIN = 0.2  # of the pool's mean, by which a run must be worse to be marked
_STAKE = 1.5  # the log of the odds by which a bet expects a mark to have become likelier
_CLEARLY = 2  # standard errors
BETS = 1 << len(_JUDGED)


def marks_of(pool: Array) -> Array:
    """For each run, a number whose bits are the measures by which it is worse than the pool."""
    usual = means(pool)[_JUDGED]
    marks: Array = (DIRECTIONS[_JUDGED] * (pool[:, _JUDGED] - usual) > _MARGIN * np.abs(usual)) @ _BITS
    return marks


def payoffs(pool: Array) -> Array:
    """What each bet pays on the pool's last run."""
    marks = marks_of(pool)
    kinds, counts = np.unique(marks, return_counts=True)
    paid: Array = _gains(int(marks[-1])) * len(pool) / (counts @ np.array([_gains(kind) for kind in kinds.tolist()]))
    return paid


def start_of_change(pool: Array, wealth: Array) -> int:
    """The place in the pool from which the bet that has won most would have won most."""
    scores = np.bitwise_count(marks_of(pool) & int(wealth.argmax())).astype(float)
    after = np.arange(len(pool) - 1, 0, -1)
    surplus = np.cumsum((scores - scores.mean())[::-1])[::-1][1:]
    return 1 + int((surplus / np.sqrt(after * (len(pool) - after))).argmax())


def changes(before: Array, after: Array) -> dict[int, float]:
    """The measures that clearly differ, clearest first, each with its change as a share of what it was."""
    old, new, both = means(before), means(after), np.concatenate([before, after])
    runs = [np.maximum(1, (~np.isnan(side)).sum(axis=0)) for side in (before, after)]
    error = np.sqrt(means((both - means(both)) ** 2) * (1 / runs[0] + 1 / runs[1]))
    clarity = np.nan_to_num(np.abs(new - old) / np.maximum(error, 1e-9))
    share = (new - old) / np.maximum(np.abs(old), 1e-9)
    return {int(n): float(share[n]) for n in np.argsort(-clarity.round(6), kind="stable") if clarity[n] >= _CLEARLY}


def worsenings(changed: dict[int, float], least: float) -> dict[int, float]:
    return {n: abs(share) for n, share in changed.items() if DIRECTIONS[n] * share >= least}


def odds_of_worse(before: Array, after: Array) -> float:
    """For one look at two sets of runs."""
    rows, wealth = np.concatenate([before, after]), np.zeros(BETS)
    for end in range(len(before) + 1, len(rows) + 1):
        wealth += np.log(payoffs(rows[:end]))
    return float(np.exp(np.minimum(wealth, 600)).mean())


@cache
def _gains(marks: int) -> Array:
    gains: Array = np.exp(_STAKE * np.bitwise_count(np.arange(BETS) & marks).astype(float))
    return gains
