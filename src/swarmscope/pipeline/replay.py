"""A replay on two cores: this process reads and prepares the events, and another runs the engine."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import partial

from swarmscope.engine.observation import Observation, Signals, read_ahead
from swarmscope.engine.state import pack, unpack
from swarmscope.ingest.batches import Pause, batched
from swarmscope.pipeline.engines import load_engine
from swarmscope.pipeline.host import Host, collect_seldom
from swarmscope.pipeline.swarms import RecordedSwarms
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings

_BATCHES_AHEAD = 8  # which process is slower changes with the traffic


class Replay(Host[RecordedSwarms]):
    """Make it before any thread starts: where processes are forked, that spares the other one its imports."""

    def __init__(self, settings: Settings, activity: bool = False):
        super().__init__(partial(_load_swarms, settings, activity))
        self._settings = settings

    def as_json(self, items: Iterable[Event | Rejected | Pause]) -> Iterator[bytes]:
        """The records that `Monitor.replay` gives, in its order."""
        # Imported here, as the other process does not need the models' libraries.
        from swarmscope.embeddings.backends import load_embedder
        from swarmscope.signals.preparation import Preparer

        preparer = Preparer(self._settings, load_embedder(self._settings))
        self.wait_until_loaded()  # a broken rule is reported even without any item
        collect_seldom()
        pending: deque[Future[list[bytes]]] = deque()
        for batch in batched(items):
            if batch:
                signals = [one.signals for one in preparer.prepare_batch(batch) if isinstance(one, Observation)]
                pending.append(self.call(_judge, batch, pack(signals)))
            while pending and (not batch or pending[0].done() or len(pending) > _BATCHES_AHEAD):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _load_swarms(settings: Settings, activity: bool) -> RecordedSwarms:
    return RecordedSwarms(load_engine(settings, activity), settings.limits.swarms)


def _judge(swarms: RecordedSwarms, batch: list[Event | Rejected], packed_signals: bytes) -> list[bytes]:
    signals = iter(unpack(packed_signals, list[Signals]))
    items = [Observation(one, next(signals)) if isinstance(one, Event) else one for one in batch]
    read_ahead(items)
    # Written only afterwards, as each loop then keeps its code in the processor's cache.
    records = [record for item in items for record in swarms.observe(item)]
    return [record.to_json() for record in records]
