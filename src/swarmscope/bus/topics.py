"""The topics' names, and their creation."""

import json
from collections.abc import Iterable
from typing import Any

from aiokafka import TopicPartition
from aiokafka.admin import NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from swarmscope.bus.connection import BrokerError, admin_client
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Record
from swarmscope.settings import Settings

_OUTPUTS = {
    "verdict": "verdicts",
    "alert": "alerts",
    "review_request": "reviews",
    "review_outcome": "reviews",
    "note": "reviews",
    "exception": "reviews",
    "activity": "activity",
    "metrics": "metrics",
    "rejected": "rejected",
}
_DAY_MS = 86_400_000
# Kafka neither compacts nor deletes the newest segment, which is 1 GiB by default. Confluent Cloud refuses less than
# 50 MiB, and MSK Serverless any value, so a topic that is refused with this is made without it.
_SEGMENT_BYTES = 64 << 20


class Topics:
    def __init__(self, settings: Settings):
        self._settings = settings
        self._prefix = prefix = settings.kafka.prefix
        self.inputs = list(dict.fromkeys(settings.kafka.input_topics)) or [f"{prefix}.events"]
        written = (name for name in dict.fromkeys(_OUTPUTS.values()) if name != "activity" or settings.activity.enabled)
        self.outputs = [f"{prefix}.{name}" for name in written]
        self.activity = f"{prefix}.activity"
        self.verdicts = f"{prefix}.verdicts"
        self.reviews = f"{prefix}.reviews"
        self.decisions = f"{prefix}.decisions"
        self.rejected = f"{prefix}.rejected"
        self.internal = f"{prefix}.internal"
        self.status = f"{prefix}.status"
        self.state = f"{prefix}.state"
        self.key = f"{prefix}.key"

    def for_record(self, record: Record) -> str:
        return f"{self._prefix}.{_OUTPUTS[record.type]}"

    def group(self, stage: str) -> str:
        return f"{self._prefix}.{stage}"

    def days_kept(self, name: str) -> float | None:
        """None where the broker's own default holds."""
        if name in (self.decisions, self.reviews, f"{self._prefix}.alerts"):
            return 90  # small, and what a dashboard is rebuilt from
        return self._settings.kafka.activity_days if name == self.activity else None

    def event_key(self, event: Event) -> bytes:
        by_run = self._settings.kafka.key == "run" and event.run is not None
        return (json.dumps([event.swarm, event.run]) if by_run else event.swarm).encode()

    async def create(self, names: Iterable[str]) -> dict[str, int]:
        """Create those that are missing. Returns every one's number of partitions."""
        wanted = list(names)
        async with admin_client(self._settings) as admin:
            existing = set(await admin.list_topics())
            if missing := [name for name in wanted if name not in existing]:
                brokers = len((await admin.describe_cluster())["brokers"])
                refused = await self._try_to_create(admin, missing, brokers, small_segments=True)
                if refused and (refused := await self._try_to_create(admin, refused, brokers, small_segments=False)):
                    causes = "; ".join(f"{name}: {cause}" for name, cause in refused.items())
                    raise BrokerError(f"cannot create the topic {causes}. docs/deploy.md says how to make it by hand.")
            return await _partition_counts(admin, wanted)

    async def partitions(self, names: Iterable[str]) -> list[Any]:
        counts = await self.create(names)
        return [TopicPartition(topic, number) for topic, count in counts.items() for number in range(count)]

    async def _try_to_create(
        self, admin: Any, names: Iterable[str], brokers: int, small_segments: bool
    ) -> dict[str, str]:
        """Returns why, for each that was refused."""
        response = await admin.create_topics([self._describe(name, brokers, small_segments) for name in names])
        return {
            name: f"{for_code(code).__name__} {message}"
            for name, code, *message in response.topic_errors
            if code not in (0, TopicAlreadyExistsError.errno)
        }

    def _describe(self, name: str, brokers: int, small_segments: bool) -> Any:
        kafka = self._settings.kafka
        configs: dict[str, object] = {"cleanup.policy": "compact" if name in (self.state, self.status) else "delete"}
        if days := self.days_kept(name):
            configs["retention.ms"] = round(days * _DAY_MS)
        if name == self.key:
            configs["retention.ms"] = -1
        if name == self.activity:
            configs["retention.bytes"] = kafka.activity_megabytes << 20
        if small_segments and name in (self.state, self.activity):
            configs["segment.bytes"] = _SEGMENT_BYTES
        shape = 1 if name in (self.status, self.key) else kafka.partitions, kafka.replication or min(3, brokers)
        return NewTopic(name, *shape, topic_configs={key: str(value) for key, value in configs.items()})


@retry(retry=retry_if_exception_type(BrokerError), wait=wait_fixed(0.2), stop=stop_after_delay(20), reraise=True)
async def _partition_counts(admin: Any, names: list[str]) -> dict[str, int]:
    """Waits until each partition has a leader: a new topic is not usable at once."""
    # Asking by name would let the broker create a missing topic by itself, without our configuration.
    topics = [topic for topic in await admin.describe_topics() if topic["topic"] in names]
    leaders = [partition["leader"] for topic in topics for partition in topic["partitions"]]
    if len(topics) < len(set(names)) or min(leaders, default=-1) < 0:
        raise BrokerError(f"these topics did not all become ready: {', '.join(names)}")
    return {topic["topic"]: len(topic["partitions"]) for topic in topics}
