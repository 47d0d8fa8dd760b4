"""Times the SDK's `ask` while another swarm has a backlog.

usage: python benchmarks/asks.py fast|accurate FILE...

The asks begin as soon as the backlog is published, and end after 150, after a minute, or with the backlog. Each
waits for 10 s at most. It needs the test extra, and a machine with nothing else to do.
"""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path

import numpy as np
from aiokafka.partitioner import DefaultPartitioner
from commands import read_events
from live_worker import Deployment, local_kafka

from swarmscope.schemas.events import Event
from swarmscope.sdk import Swarm

BACKLOG, ASKS, SECONDS, PATIENCE = 50_000, 150, 60, 10
NOISY = "noisy"


def neighbour(shares_a_partition: bool, partitions: int) -> str:
    def place(name: str) -> int:
        return DefaultPartitioner()(name.encode(), list(range(partitions)), None)

    names = (f"asking-{number}" for number in count())
    return next(name for name in names if (place(name) == place(NOISY)) == shares_a_partition)


def noise(events: list[Event]) -> Iterator[Event]:
    for lap in count():
        for event in events:
            names = {"swarm": NOISY, "run": f"{lap}-{event.swarm}-{event.run}", "id": f"{lap}-{event.swarm}-{event.id}"}
            yield event.model_copy(update=names)


def time_asks(
    swarm: Swarm, actions: Iterator[Event], goes_on: Callable[[], bool] = lambda: True, pause: float = 0.15
) -> str:
    waits, end = [], time.monotonic() + SECONDS
    while len(waits) < ASKS and time.monotonic() < end and goes_on():
        action, start = next(actions), time.monotonic()
        swarm.ask(action.agent, action.tool or "", action.arguments, run=f"run-{len(waits)}")
        waits.append(time.monotonic() - start)
        if waits[-1] >= PATIENCE:  # the SDK would now stop waiting for a while
            return f"ask {len(waits)} had no answer within {PATIENCE} s"
        time.sleep(pause)
    median, tail, worst = 1000 * np.percentile(waits, (50, 95, 100))
    return (
        f"{len(waits)} asks took {median:.0f} ms at the median, {tail:.0f} at the 95th percentile, {worst:.0f} at most"
    )


def quiet_asks(deployment: Deployment, events: list[Event]) -> str:
    with Swarm("asking", settings=deployment.settings) as swarm:
        swarm.ask("agent", "connect")
        return time_asks(swarm, (event for event in noise(events) if event.kind == "action"), pause=0.02)


def measure(deployment: Deployment, events: list[Event], shares_a_partition: bool) -> Iterator[str]:
    settings = deployment.settings.changed({"gate": {"answer_seconds": PATIENCE}})
    actions = (event for event in noise(events) if event.kind == "action")
    with Swarm(neighbour(shares_a_partition, settings.kafka.partitions), settings=settings) as swarm:
        swarm.ask("agent", "connect")
        deployment.publish(backlog := list(islice(noise(events), BACKLOG)))
        ending = {(event.swarm, event.id) for event in backlog[-100:]}
        times = time_asks(swarm, actions, lambda: not any(event in deployment.answered for event in ending))
        yield f"backlog in {'the same' if shares_a_partition else 'another'} partition: {times}"


def main(profile: str, files: Sequence[str]) -> None:
    events = read_events(map(Path, files))
    with local_kafka() as broker:
        for shares_a_partition in (False, True):
            with Deployment(broker, profile, keys_as_the_sdk=True) as deployment:
                print(*measure(deployment, events, shares_a_partition), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
