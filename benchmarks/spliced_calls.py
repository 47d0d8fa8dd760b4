"""How many faults `claim`, `duplicate` and `stall` catch, when each is put into a real run.

usage: spliced_calls.py EVENTS.jsonl... [--misses]

Every successful call of a tool that changes something gives up to three faults, each replayed alone:
claim      the call fails instead, and the agent's real report of it follows;
duplicate  the call and its result come twice, and an id in the result is a new one;
stall      the run stops at the call, and the swarm's other traffic goes on an hour later.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from swarmscope import Settings
from swarmscope.engine.engine import Engine
from swarmscope.engine.observation import Observation, Signals
from swarmscope.engine.state import SwarmState
from swarmscope.reading.failures import has_failed
from swarmscope.schemas.events import Event

ADDING = ("send_", "book_", "create_", "schedule_", "post_", "invite_")
CHANGING = (*ADDING, "update_", "cancel_", "delete_", "add_", "remove_")
OWN_ID = re.compile(r"(?:\b|_)id_?\W+\w+")
MEASURED = ("claim", "duplicate", "stall")
OTHERS = {detector.name: {"enabled": False} for detector, _ in Settings().detectors() if detector.name not in MEASURED}
ENGINE = Engine(Settings().changed(OTHERS))


def faults(run):
    for place, (action, result) in enumerate(pairwise(run)):
        is_pair = (action["kind"], result["kind"]) == ("action", "result") and action["tool"] == result["tool"]
        if not is_pair or not action["tool"].startswith(CHANGING) or has_failed(Event.model_validate(result)):
            continue
        before, after = run[:place], run[place + 2 : place + 4]
        if [event["kind"] for event in after] in (["message", "end"], ["message", "user"]):
            yield "claim", [*before, action, result | {"text": "Error: the service is down", "error": True}, after[0]]
        if action["tool"].startswith(ADDING):
            second = result | {"reply_to": None, "text": OWN_ID.sub(r"\g<0>9", result.get("text") or "", count=1)}
            yield "duplicate", [*before, action, result, action | {"id": "again"}, second | {"id": "answer"}]
        later = Event.model_validate(action).time.timestamp() + 3600
        others = [{"id": f"later {n}", "run": "other", "agent": "other", "time": later} for n in range(3)]
        yield "stall", [*before, action, *(event | {"swarm": action["swarm"]} for event in others)]


def alerting(events):
    state = SwarmState()
    observations = (Observation(Event.model_validate(event), Signals()) for event in events)
    return {r.detector for one in observations for r in ENGINE.observe(state, one) if r.type == "alert"}


def main():
    for path in (argument for argument in sys.argv[1:] if argument != "--misses"):
        runs, made, caught = defaultdict(list), Counter(), Counter()
        with Path(path).open(encoding="utf-8") as lines:
            for event in map(json.loads, lines):
                runs[event["run"]].append(event)
        for detector, events in (fault for run in runs.values() for fault in faults(run)):
            is_caught = detector in alerting(events)
            made[detector] += 1
            caught[detector] += is_caught
            if not is_caught and "--misses" in sys.argv:
                print(detector, events[-2].get("tool"), repr(events[-1].get("text"))[:330])
        print(path, *(f"{name} {caught[name]} of {made[name]}" for name in MEASURED), sep="; ")


if __name__ == "__main__":
    main()
