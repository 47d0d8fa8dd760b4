"""How often `health` alerts on runs that do not change: python benchmarks/steady_runs.py [RUNS [SEED]]

Each swarm has three agents, outcomes, and a pace of releases that change nothing. A run's difficulty is drawn anew, and
moves all of its measures together. An alarm counts once for each baseline that gives it, and is then accepted.
"""

import json
import sys
import time

import numpy as np

from swarmscope.detectors.health import HealthSettings
from swarmscope.detectors.health.baseline import SIDE_STAKE, Baseline, Run
from swarmscope.detectors.health.measures import as_row, values_of
from swarmscope.detectors.health.releases import Releases
from swarmscope.engine.tally import Tally, Work

AGENTS = "planner", "coder", "tester"
# The mean number of runs between releases, and how much trouble is usual.
SWARMS = (None, 0.05), (None, 0.25), (1000, 0.15), (200, 0.1), (40, 0.2)


def work(chance: np.random.Generator, trouble: float) -> Work:
    calls = int(chance.poisson(2 + 4 * trouble))
    failed, repeated = chance.binomial(calls, [trouble, trouble / 2]).tolist()
    gives_up, hands_over, lasts, fails_last = (chance.random(4) < [trouble, trouble / 4, 1 - trouble, 0.5]).tolist()
    return Work(
        steps=calls + 1,
        calls=calls,
        failed=failed,
        repeated=repeated,
        lasting=int(lasts and not gives_up and calls > failed),
        handed_over=hands_over,
        last_failed=fails_last and failed > 0,
        last_words="I could not do it." if gives_up else "Done.",
    )


def false_alarms(runs: int, pace: int | None, usual: float, chance: np.random.Generator) -> int:
    settings, releases, version, alarms = HealthSettings(), Releases(), 0, 0
    baselines = {name: Baseline() for name in ("swarm", "outcomes", *AGENTS)}
    stakes = dict.fromkeys(AGENTS, SIDE_STAKE / len(AGENTS)) | {"swarm": 1, "outcomes": SIDE_STAKE}
    for number in range(runs):
        version += pace is not None and chance.random() < 1 / pace
        release, trouble = releases.note_run(f"v{version}"), chance.beta(2 * usual, 2 * (1 - usual))
        works = {agent: work(chance, trouble) for agent in AGENTS}
        incidents, r = int(chance.poisson(trouble / 2)), chance.lognormal(1 - trouble, 0.4)
        works["swarm"] = Tally(agents=dict(works)).total()
        values = {name: values_of(one, incidents, r, False) for name, one in works.items()}
        values["outcomes"] = {"success": float(chance.random() > trouble)}
        for name, baseline in baselines.items():
            if baseline.add(Run(None, number), as_row(values[name]), release, settings, stakes[name]):
                alarms += 1
                baseline.accept(release, 0)
    return alarms


def main(runs: int = 100_000, seed: int = 1) -> None:
    chance, total = np.random.default_rng(seed), 0
    for pace, usual in SWARMS:
        total += (alarms := false_alarms(runs // len(SWARMS), pace, usual, chance))
        print(json.dumps({"runs_a_release": pace, "trouble": usual, "false_alarms": alarms}), flush=True)
    print(json.dumps({"runs": runs, "false_alarms": total, "cpu_seconds": round(time.process_time())}))
    sys.exit(total * HealthSettings().runs_per_false_alarm >= max(runs, 100_000))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
