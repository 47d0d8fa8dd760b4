"""A local Kafka with real workers, for the benchmarks. Events go in, and verdicts come out, by another client."""

import asyncio
import json
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from commands import SWARMSCOPE
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from release import Environment

from swarmscope import Settings
from swarmscope.bus.lag import wait_until_processed
from swarmscope.devbroker.broker import LocalBroker
from swarmscope.schemas.events import Event


@contextmanager
def local_kafka() -> Iterator[str]:
    with (
        tempfile.TemporaryDirectory() as data,
        LocalBroker(Path(data), Settings().cache_dir) as broker,
    ):
        yield broker.address


class StateTopic(NamedTuple):
    """In bytes of keys and values."""

    written: int  # less what Kafka has compacted away
    live: int


class Deployment:
    """Topics of its own, and workers with default settings."""

    def __init__(
        self,
        broker: str,
        profile: str,
        environment: Environment | None = None,
        keys_as_the_sdk: bool = False,
    ):
        self._environment = environment
        self.settings = Settings().changed({"broker": broker, "kafka": {"prefix": uuid.uuid4().hex}})
        self.workers: list[subprocess.Popen[bytes]] = []
        self.published: dict[tuple[str, str | None], float] = {}
        self.answered: dict[tuple[str, str | None], float] = {}  # when each event's first verdict was read
        self._profile = profile
        self._client = {"bootstrap.servers": broker, "log_level": 0}
        self._producer = Producer(
            self._client | {"enable.idempotence": True} | ({"partitioner": "murmur2"} if keys_as_the_sdk else {})
        )
        self._done = threading.Event()
        self._listener = threading.Thread(target=self._listen)

    def __enter__(self) -> Self:
        self.add_worker()
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._listener.join()
        for worker in self.workers:
            worker.kill()
            worker.wait()

    def add_worker(self) -> None:
        settings = ["--broker", self.settings.broker, "--set", f"kafka.prefix={self.settings.kafka.prefix}"]
        with tempfile.NamedTemporaryFile() as log:
            command = [*SWARMSCOPE, "worker", "--profile", self._profile, *settings]
            self.workers.append(worker := subprocess.Popen(command, stderr=log, env=self._environment))
            while "Worker ready" not in (said := Path(log.name).read_text()):
                if worker.poll() is not None:
                    sys.exit(said)
                time.sleep(0.1)

    def publish(self, events: Iterable[Event]) -> None:
        for event in events:
            self.published[event.swarm, event.id] = time.monotonic()
            self._producer.produce(f"{self.settings.kafka.prefix}.events", event.to_json(), event.swarm)
        self._producer.flush()

    def drain(self) -> None:
        asyncio.run(asyncio.wait_for(wait_until_processed(self.settings), 3600))
        time.sleep(0.5)  # for the listener

    def megabytes(self) -> int:
        """Resident in the workers and their child processes."""
        ids = ",".join(str(worker.pid) for worker in self.workers)
        listed = subprocess.run(["ps", "-o", "rss=", "--pid", ids, "--ppid", ids], capture_output=True, check=True)
        return sum(map(int, listed.stdout.split())) * 1024 // 10**6

    def state_topic(self) -> StateTopic:
        consumer = Consumer(self._client | {"group.id": "benchmark", "enable.partition.eof": True})
        topic, unread = f"{self.settings.kafka.prefix}.state", set(range(self.settings.kafka.partitions))
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
        written, latest = 0, {}
        while unread:
            if (message := consumer.poll()).error():
                unread.discard(message.partition())
            else:
                written += (size := len(message.key()) + len(message))
                latest[message.partition(), message.key()] = size if len(message) else 0
        consumer.close()
        return StateTopic(written, sum(latest.values()))

    def _listen(self) -> None:
        consumer = Consumer(self._client | {"group.id": "benchmark"})
        topic, partitions = f"{self.settings.kafka.prefix}.verdicts", range(self.settings.kafka.partitions)
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in partitions])
        while not self._done.is_set():
            if (message := consumer.poll(0.1)) and not message.error():
                verdict = json.loads(message.value())
                self.answered.setdefault((verdict["swarm"], verdict["event"]), time.monotonic())
        consumer.close()
