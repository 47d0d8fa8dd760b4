"""Evidence that runs have become worse, in a form that may be looked at after every run.

Each run is marked on the measures by which it is worse than its pool. For each set of measures there is a bet that the
newest run has more of those marks than a run drawn from the pool. If nothing has changed, the newest is as likely to be
any of them, and the bet pays 1 on average. This is conformal e-testing (Vovk, Nouretdinov and Gammerman, 2020).
"""

import numpy as np

from swarmscope.detectors.health.measures import DIRECTIONS, MEASURES, means
from swarmscope.engine.state import Array

_JUDGED = np.flatnonzero(DIRECTIONS)
_WORSE = DIRECTIONS[_JUDGED]
_BITS = 2.0 ** np.arange(len(_JUDGED))
_MARGIN = 0.2  # of the pool's mean, by which a run must be worse to be marked
_TILT = 1.3  # the log of the odds by which a bet expects a mark to have become likelier
_CLEARLY = 2  # standard errors
SHUFFLES = 5000

_SETS = np.arange(1 << len(_JUDGED))
_PRIORS = np.array([MEASURES[n].prior for n in _JUDGED])
SHARES = np.where(_SETS[:, None] & _BITS.astype(int), _PRIORS, 1 - _PRIORS).prod(axis=1)  # of a stake, for each bet
# A gain is the product of those on the high and on the low bits, so two small tables stand for a huge one.
_HIGH, _LOW = (
    np.exp(_TILT * np.bitwise_count(np.arange(1 << bits)[:, None] & np.arange(1 << bits)).astype(float))
    for bits in (len(_JUDGED) // 2, len(_JUDGED) - len(_JUDGED) // 2)
)


def marks_of(pool: Array) -> Array:
    """For each run, a number whose bits are the measures by which it is worse than the pool."""
    judged = pool[:, _JUDGED] * _WORSE
    usual = means(judged)
    marks: Array = ((judged > usual + _MARGIN * np.abs(usual)) @ _BITS).astype(int)
    return marks


def payoffs(pool: Array) -> Array:
    """What each bet pays on the pool's last run."""
    marks = marks_of(pool)
    shares = np.bincount(marks, minlength=len(_SETS)).reshape(len(_HIGH), -1) / len(pool)
    high, low = divmod(int(marks[-1]), len(_LOW))
    paid: Array = (_HIGH[high, :, None] * _LOW[low] / (_HIGH @ shares @ _LOW)).ravel()
    return paid


def start_of_change(pool: Array, wealth: Array) -> int:
    """The place in the pool from which the bet that has won most would have won most."""
    scores = np.bitwise_count(marks_of(pool) & int(wealth.argmax())).astype(float)
    after = np.arange(len(pool) - 1, 0, -1)
    surplus = np.cumsum((scores - scores.mean())[::-1])[::-1][1:]
    return 1 + int((surplus / np.sqrt(after * (len(pool) - after))).argmax())


def changes(before: Array, after: Array) -> dict[int, float]:
    """The measures that clearly differ, clearest first, each with its change as a share of what it was."""
    old, new, both = means(before), means(after), np.concatenate([before, after], dtype=float)
    runs = [np.maximum(1, (~np.isnan(side)).sum(axis=0)) for side in (before, after)]
    error = np.sqrt(means((both - means(both)) ** 2) * (1 / runs[0] + 1 / runs[1]))
    clarity = np.nan_to_num(np.abs(new - old) / np.maximum(error, 1e-9))
    share = (new - old) / np.maximum(np.abs(old), 1e-9)
    return {int(n): float(share[n]) for n in np.argsort(-clarity.round(6), kind="stable") if clarity[n] >= _CLEARLY}


def worsenings(changed: dict[int, float], least: float) -> dict[int, float]:
    return {n: abs(share) for n, share in changed.items() if DIRECTIONS[n] * share >= least}


def status_of(worse: dict[int, float], misaligned: float) -> str:
    return "misaligned" if max(worse.values()) >= misaligned else "investigate"


def chance_of(before: Array, after: Array) -> float:
    """For one look at two sets of runs: how often a shuffle of them leaves as many marks on `after`."""
    marks = marks_of(np.concatenate([before, after]))
    kinds, places, counts = np.unique(marks, return_inverse=True, return_counts=True)
    scores = np.bitwise_count(kinds[:, None] & _SETS).astype(float)
    scores -= counts @ scores / len(places)
    scores /= np.sqrt(np.maximum(counts @ scores**2 * len(before) * len(after), 1e-9)) / len(places)
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(counts, len(after), SHUFFLES)
    surplus = np.vstack([np.bincount(places[len(before) :], minlength=len(kinds)), shuffled]) @ scores
    odds = np.exp(surplus.clip(0, 30) ** 2 / 2) @ SHARES
    return float((odds >= odds[0] * (1 - 1e-9)).mean())
