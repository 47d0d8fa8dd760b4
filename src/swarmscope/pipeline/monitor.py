"""The whole monitor in one process."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from swarmscope.embeddings.backends import load_embedder
from swarmscope.embeddings.base import Embedder
from swarmscope.engine.state import SwarmState
from swarmscope.ingest.batches import batched
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.pipeline.blas import one_blas_thread
from swarmscope.pipeline.engines import load_engine
from swarmscope.pipeline.history import history
from swarmscope.pipeline.swarms import RecordedSwarms
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Record, Rejected
from swarmscope.schemas.times import EPOCH, next_second
from swarmscope.settings import Settings
from swarmscope.signals.preparation import Preparer


class Monitor:
    """Runs the detectors without Kafka. Not safe to share between threads."""

    def __init__(self, settings: Settings | None = None, embedder: Embedder | None = None, *, activity: bool = False):
        self.settings = settings or Settings()
        self._kept = RecordedSwarms(load_engine(self.settings, activity), self.settings.limits.swarms)
        self._reader = EventReader(self.settings)
        self._preparer = Preparer(self.settings, embedder or load_embedder(self.settings))
        self._count = 0
        self._time = EPOCH

    def observe(self, event: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The records that one event gives, as the topics would carry them."""
        self._count += 1
        origin = Origin({"call": self._count}, f"call-{self._count}", self._time)
        items = self._reader.read(json.dumps(dict(event), default=str), origin)
        self._time = next_second(items[-1].time or self._time) if items else self._time
        with one_blas_thread():
            return [record.to_dict() for record in self.replay(items)]

    def decide(self, decision: Decision) -> list[Record]:
        return self._kept.decide(decision)

    def swarms(self) -> list[str]:
        return list(self._kept.swarms)

    def history(self, swarm: str = "default") -> dict[str, Any]:
        """A swarm's latest `checkpoints` and `diagnostics`, and each agent's `competence` statistics."""
        return history(self._kept.swarms.get(swarm) or SwarmState(), self.settings)

    def replay(self, items: Iterable[Event | Rejected]) -> Iterator[Record]:
        """Records for what an EventReader has read, in order. The end of the input flushes nothing."""
        # The limit is never held over the caller's code, which gives the items and takes the records.
        for batch in batched(items):
            with one_blas_thread():
                prepared = self._preparer.prepare_batch(batch)
            for item in prepared:
                with one_blas_thread():
                    records = self._kept.observe(item)
                yield from records
