"""One figure for each way in, with default settings. The hooks and the pages have benchmarks of their own."""

import json
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import median
from typing import TypeVar

import httpx
from commands import SWARMSCOPE, read_events, run, write_events
from confluent_kafka import Consumer
from release import Environment

from swarmscope import Monitor
from swarmscope.devbroker.broker import free_port
from swarmscope.schemas.events import Event
from swarmscope.sdk import Swarm

T = TypeVar("T")

SAMPLE = 400  # events
BATCH = 100


def milliseconds(call: Callable[[T], object], inputs: Sequence[T], pause: float = 0) -> float:
    times = []
    for one in inputs:
        start = time.perf_counter()
        call(one)
        times.append(1000 * (time.perf_counter() - start))
        time.sleep(pause)
    return median(times)


def on_files(environment: Environment, file: Path, logs: list[Path], folder: Path) -> Iterator[str]:
    if logs:
        cost = run(environment, "convert", *logs)
        yield f"convert: {len(logs)} logs in {cost.seconds:.1f} s and {cost.megabytes:.0f} MB"
    events = read_events([file])[:SAMPLE]
    in_short_runs = (event.model_copy(update={"run": str(n // 10)}) for n, event in enumerate(events))
    sample = write_events(folder / "sample.jsonl", in_short_runs)
    yield f"compare: twice {len(events)} events in {run(environment, 'compare', sample, sample).seconds:.1f} s"
    cost = run(environment, "calibrate", "--profile", "fast", "--out", folder / "calibrated", file)
    yield f"calibrate, fast: {len(read_events([file]))} events in {cost.seconds:.1f} s"
    given = [json.loads(event.to_json()) for event in events]
    yield f"Monitor.observe: {milliseconds(Monitor().observe, given):.1f} ms at the median"


def live(environment: Environment, broker: str, events: list[Event], folder: Path) -> Iterator[str]:
    messages = list(islice((event for event in events if event.kind == "message"), 1000))
    with Swarm("bench", broker) as swarm:  # with pauses, so that the sending thread is at work meanwhile
        call = milliseconds(lambda event: swarm.message(event.agent, event.text, run="r"), messages, pause=0.001)
    yield f"an SDK call: {1000 * call:.0f} µs at the median"

    flags, port = ["--broker", broker, "--set", f"kafka.prefix={uuid.uuid4().hex}"], free_port()
    batches = [b"\n".join(e.to_json() for e in events[n : n + BATCH]) for n in range(0, len(events[:5000]), BATCH)]
    with running(environment, "The gateway is at", "gateway", "--port", port, *flags), httpx.Client() as client:
        url, headers = f"http://127.0.0.1:{port}/v1/events", {"Content-Type": "application/x-ndjson"}
        post = milliseconds(lambda body: client.post(url, content=body, headers=headers).raise_for_status(), batches)
    yield f"the gateway: {1000 * BATCH / post:.0f} events a second from one client, {BATCH} a request"

    log = write_events(folder / "watched" / "log.jsonl", events)
    yield f"watch: {len(events) / seconds_to_catch_up(environment, broker, log, len(events)):.0f} events a second"


def seconds_to_catch_up(environment: Environment, broker: str, log: Path, count: int) -> float:
    prefix = uuid.uuid4().hex
    flags = ["--broker", broker, "--set", f"kafka.prefix={prefix}", "--set", f"cache_dir={log.parent.parent}"]
    options = {"auto.offset.reset": "earliest", "topic.metadata.refresh.interval.ms": 200, "log_level": 0}
    consumer = Consumer(options | {"bootstrap.servers": broker, "group.id": prefix})
    consumer.subscribe([f"{prefix}.events"])
    with running(environment, "Watching", "watch", log.parent, *flags):
        first, last = time.time(), 0.0
        while count and (message := consumer.poll(60)) is not None:
            if not message.error():
                count, last = count - 1, max(last, message.timestamp()[1] / 1000)
    consumer.close()
    assert not count, f"{count} events did not arrive"
    return last - first


@contextmanager
def running(environment: Environment, ready: str, *arguments: object) -> Iterator[None]:
    command = [*SWARMSCOPE, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment) as process:
        try:
            next(line for line in process.stdout or () if ready.encode() in line)
            yield
        finally:
            process.terminate()
            process.communicate()
