"""Times the way from publishing to verdict at half of the sustained rate, and a takeover after `kill -9`.

usage: python benchmarks/latency.py FILE...

It needs the test extra, and a machine with nothing else to do. The files are played side by side, as live swarms are.
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from live_worker import Deployment, local_kafka, read_events, sustained_rate

from swarmscope.schemas.events import Event

TAKEOVER_SWARMS = 30  # enough for some on every partition


def side_by_side(files: Sequence[str]) -> list[Event]:
    streams = [read_events([Path(file)]) for file in files]
    placed = [(number / len(stream), event) for stream in streams for number, event in enumerate(stream)]
    return [event for _, event in sorted(placed, key=lambda pair: pair[0])]


def latency(broker: str, profile: str, events: list[Event]) -> None:
    rate = sustained_rate(broker, profile, events)
    with Deployment(broker, profile) as deployment:  # a new worker, so that no vector is cached
        deployment.publish(events, rate / 2)
        deployment.drain()
        median, tail, worst = 1000 * np.percentile(deployment.delays(), (50, 95, 100))
    print(
        f"{profile}: sustains {rate:.0f} events a second. At half of that, {len(deployment.answered)} events had "
        f"their verdict in {median:.0f} ms at the median, {tail:.0f} ms at the 95th percentile, {worst:.0f} ms at most"
    )


def takeover(broker: str, events: list[Event]) -> None:
    spread = [event.model_copy(update={"swarm": f"s{n % TAKEOVER_SWARMS}"}) for n, event in enumerate(events[:4000])]
    with Deployment(broker, "fast") as deployment:
        deployment.add_worker()
        deployment.publish(spread[: len(spread) // 2], 200)
        deployment.workers[0].kill()
        killed = time.monotonic()
        deployment.publish(spread[len(spread) // 2 :], 200)
        deployment.drain()
        resumed = max(deployment.answered.values()) - killed
    print(f"takeover: {resumed:.1f} s after the kill, the other worker had caught up with every event")


def main(files: Sequence[str]) -> None:
    events = side_by_side(files)
    with local_kafka() as broker:
        for profile in ("accurate", "fast"):
            latency(broker, profile, events)
        takeover(broker, events)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
