"""Follows a worker's memory and its state topic while ever new swarms each send one short run.

usage: python benchmarks/one_run_swarms.py SWARMS FILE...

Each swarm sends two of the files' messages, and every second one then sends `end`. It needs the test extra.
"""

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from commands import read_events
from live_worker import Deployment, local_kafka

from swarmscope.schemas.events import Event

STEP = 10_000


def one_run(number: int, messages: list[Event]) -> Iterator[Event]:
    said = [messages[(2 * number + turn) % len(messages)] for turn in range(2)]
    ending = [Event(agent=said[-1].agent, kind="end", time=said[-1].time)] * (number % 2)
    for turn, event in enumerate(said + ending):
        yield event.model_copy(update={"swarm": f"swarm-{number}", "run": "only", "id": str(turn)})


def main(swarms: int, files: Sequence[str]) -> None:
    messages = [event for event in read_events(map(Path, files)) if event.kind == "message"]
    with local_kafka() as broker, Deployment(broker, "fast") as deployment:
        for first in range(0, swarms, STEP):
            deployment.publish(event for n in range(first, first + STEP) for event in one_run(n, messages))
            deployment.drain()
            time.sleep(12)  # one checkpoint chooses who leaves, and the next deletes their state
            memory, state = deployment.megabytes(), deployment.state_topic().live / 1e6
            print(f"{first + STEP} swarms: {memory} MB of memory, and {state:.0f} MB of live state", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(int(sys.argv[1]), sys.argv[2:])
