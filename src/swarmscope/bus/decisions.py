"""Sends operators' decisions, and reads the review queue from its topic."""

import asyncio
import getpass
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from pydantic import TypeAdapter, ValidationError

from swarmscope.bus.connection import new_producer, new_reader, started
from swarmscope.bus.topics import Topics
from swarmscope.ingest.redaction import Redactor
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.records import ReviewOutcome, ReviewRequest
from swarmscope.settings import Settings

_REVIEW: TypeAdapter[ReviewRequest | ReviewOutcome] = TypeAdapter(ReviewRequest | ReviewOutcome)


def local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "local user"


def redacted(decision: Decision, settings: Settings) -> Decision:
    """Its swarm, run and agents get the names that their events carry, which is what state is keyed by."""
    redactor = Redactor(settings.redaction)
    return decision.model_copy(
        update={
            "note": redactor.text(decision.note)[:2000],
            "swarm": redactor.name(decision.swarm),
            "run": decision.run and redactor.name(decision.run),
            "agents": [redactor.name(agent) for agent in decision.agents],
        }
    )


async def send_decisions(decisions: Sequence[Decision], settings: Settings) -> None:
    topics, clean = Topics(settings), [redacted(decision, settings) for decision in decisions]
    await topics.create([topics.decisions])
    async with started(new_producer(settings)) as producer:
        await asyncio.gather(*[await producer.send(topics.decisions, d.to_json(), d.swarm.encode()) for d in clean])


async def send_decision(decision: Decision, settings: Settings) -> None:
    await send_decisions([decision], settings)


async def read_reviews(settings: Settings) -> dict[str, dict[str, Any]]:
    topics, values = Topics(settings), list[bytes]()
    partitions = await topics.partitions([topics.reviews])
    async with started(new_reader(settings)) as reader:
        reader.assign(partitions)
        ends = await reader.end_offsets(partitions)
        while any([await reader.position(partition) < end for partition, end in ends.items()]):
            values += (one.value or b"" for one in chain.from_iterable((await reader.getmany(timeout_ms=200)).values()))
    return fold_reviews(values)


def fold_reviews(values: Iterable[bytes]) -> dict[str, dict[str, Any]]:
    """Each request by its id, with its `outcome` record or None. Whatever else the topic holds is passed over."""
    requests: dict[str, dict[str, Any]] = {}
    outcomes: dict[str, dict[str, Any]] = {}
    for value in values:
        with suppress(ValidationError):
            record = _REVIEW.validate_json(value)
            if isinstance(record, ReviewRequest):
                requests.setdefault(record.id, record.to_dict())
            else:
                outcomes.setdefault(record.review, record.to_dict())
    return {key: request | {"outcome": outcomes.get(key)} for key, request in requests.items()}
