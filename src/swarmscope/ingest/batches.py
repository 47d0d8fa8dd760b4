"""Cuts what has been read into batches for the model."""

from collections.abc import Iterable, Iterator

from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected

_BATCH = 256


class Pause:
    """A pipe has nothing more for now, so what came before should not wait for a full batch."""


def batched(items: Iterable[Event | Rejected | Pause]) -> Iterator[list[Event | Rejected]]:
    """A pause ends its batch, and gives an empty one."""
    batch: list[Event | Rejected] = []
    for item in items:
        if not isinstance(item, Pause):
            batch.append(item)
        if batch and (len(batch) == _BATCH or isinstance(item, Pause)):
            yield batch
            batch = []
        if isinstance(item, Pause):
            yield []
    if batch:
        yield batch
