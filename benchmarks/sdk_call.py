"""Times an SDK call, with the broker up and down, beside `json.dumps` of the same event.

usage: python benchmarks/sdk_call.py
"""

import json
import logging
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import quantiles

from swarmscope import Settings
from swarmscope.devbroker.broker import LocalBroker
from swarmscope.sdk import Swarm

TEXT = "The evening checkout logs show payment requests waiting for a database connection. " * 8
CALLS = 5000


def microseconds(call: Callable[[], object]) -> tuple[float, float]:
    times = []
    for _ in range(CALLS):
        start = time.perf_counter()
        call()
        times.append(1e6 * (time.perf_counter() - start))
        time.sleep(0.001)  # so that the sending thread is at work meanwhile
    cuts = quantiles(times, n=100)
    return cuts[49], cuts[98]


def report(state: str, address: str) -> None:
    yardstick, _ = microseconds(lambda: json.dumps({"agent": "a", "run": "r", "text": TEXT}))
    with Swarm("bench", address) as swarm:
        median, worst = microseconds(lambda: swarm.message("a", TEXT, run="r"))
    print(
        f"broker {state}: median {median:.0f} µs ({median / yardstick:.1f} times json.dumps), "
        f"99th percentile {worst:.0f} µs, {swarm.sent} of {CALLS} sent"
    )


if __name__ == "__main__":
    logging.disable()
    with tempfile.TemporaryDirectory() as data:
        with LocalBroker(Path(data), Settings().cache_dir) as broker:
            report("up", broker.address)
        report("down", broker.address)
