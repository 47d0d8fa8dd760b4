"""Lets the workers and gateways of one Kafka, on any machines, give one secret one placeholder."""

from aiokafka import TopicPartition

from swarmscope.bus.connection import new_producer, new_reader, started
from swarmscope.bus.topics import Topics
from swarmscope.ingest.redaction_key import text_key
from swarmscope.settings import Settings


async def with_shared_key(settings: Settings) -> Settings:
    """The first to start offers its own, and the topic's first record is the key of all. One that is set wins."""
    if settings.redaction.key or settings.redaction.text_key or not settings.redaction.enabled:
        return settings
    topics = Topics(settings)
    await topics.create([topics.key])
    partition = TopicPartition(topics.key, 0)
    async with started(new_reader(settings)) as reader:
        reader.assign([partition])
        if await reader.end_offsets([partition]) == await reader.beginning_offsets([partition]):
            async with started(new_producer(settings)) as producer:
                await producer.send_and_wait(topics.key, text_key(settings.redaction).encode(), partition=0)
        await reader.seek_to_beginning(partition)
        first = await reader.getone()
    return settings.changed({"redaction": {"text_key": first.value.decode()}})
