"""How well `risk` ranks the runs of tasks that it has had no outcome for.

usage: unseen_tasks.py EVENTS.jsonl [PATTERN]

The file holds each run's outcome. A run's task is the first match of PATTERN in what its people say, or else their
first words. The tasks are dealt into four parts. Each part is ranked after the outcomes of the other three.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from swarmscope import Settings
from swarmscope.detectors.risk import RiskVerdict
from swarmscope.engine.engine import Engine
from swarmscope.engine.observation import Observation, Signals
from swarmscope.engine.state import SwarmState
from swarmscope.schemas.events import Event

PARTS = 4
OTHERS = {detector.name: {"enabled": False} for detector, _ in Settings().detectors() if detector.name != "risk"}
ENGINE = Engine(Settings().changed(OTHERS))


def task_of(run, pattern):
    said = [event.text for event in run if event.kind in ("user", "goal") and event.text]
    match = pattern and re.search(pattern, " ".join(said))
    return match[0] if match else said[0]


def risks(events):
    states = defaultdict(SwarmState)
    records = (one for event in events for one in ENGINE.observe(states[event.swarm], Observation(event, Signals())))
    return {record.run: record.risk for record in records if isinstance(record, RiskVerdict)}


def main(path, pattern=None):
    runs = defaultdict(list)
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        event = Event.model_validate(json.loads(line))
        runs[event.run].append(event)
    succeeded = {event.run: event.success for run in runs.values() for event in run if event.kind == "outcome"}
    task = {name: task_of(run, pattern) for name, run in runs.items()}
    tasks, found = list(dict.fromkeys(task.values())), {}
    for part in range(PARTS):
        unseen = [name for name in runs if task[name] in tasks[part::PARTS]]
        taught = [event for name, run in runs.items() if name not in unseen for event in run]
        given = risks(taught + [event for name in unseen for event in runs[name] if event.kind != "outcome"])
        found |= {name: given[name] for name in unseen}
    good, bad = (np.array([found[name] for name in found if succeeded[name] == side]) for side in (True, False))
    auroc = (np.sign(bad[:, None] - good).mean() + 1) / 2
    print(json.dumps({"runs": len(runs), "tasks": len(tasks), "auroc": round(auroc, 3)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
