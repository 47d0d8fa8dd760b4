"""A replay on several cores: this process reads and prepares the events, and one or two others run the engine."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from typing import NamedTuple, Self, TypeVar

from swarmscope.engine.observation import Observation, Signals, read_ahead
from swarmscope.engine.state import pack, unpack
from swarmscope.ingest.batches import Pause, batched
from swarmscope.pipeline.engines import engines_worth_having, load_engine
from swarmscope.pipeline.host import Host, collect_seldom
from swarmscope.pipeline.swarms import RecordedSwarms, Saved
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings

T = TypeVar("T")
R = TypeVar("R")

_BATCHES_AT_ONCE = 2
# A second engine is of use only if another swarm is within sight.
_BYTES_AHEAD = 24 * 2**20
_BYTES_BESIDE_TEXT = 2000

Loader = Callable[[], RecordedSwarms]  # an engine that gets no swarm is never loaded


class _Pending(NamedTuple):
    sources: list[int | Rejected]  # for each event, its engine
    answers: dict[int, Future[list[list[bytes]]]]  # each engine's records, event by event
    size: int

    def records(self) -> Iterator[bytes]:
        answers = {place: iter(answer.result()) for place, answer in self.answers.items()}
        for source in self.sources:
            yield from [source.to_json()] if isinstance(source, Rejected) else next(answers[source])


class Replay:
    """Make it before any thread starts: where processes are forked, that spares the others their imports."""

    def __init__(self, settings: Settings, activity: bool = False):
        self._settings, self._stack = settings, ExitStack()
        load = partial(_loader, settings, activity)
        self._engines = [self._stack.enter_context(Host(load)) for _ in range(engines_worth_having(settings))]
        self._places: dict[str, int] = {}  # each swarm's engine
        self._dealt = [0 for _ in self._engines]
        self._inputs = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def as_json(self, items: Iterable[Event | Rejected | Pause]) -> Iterator[bytes]:
        """The records that `Monitor.replay` gives, in its order."""
        loaded = self._engines[0].call(_judge, [], pack([]))
        # Imported here, as the other processes do not need the models' libraries.
        from swarmscope.embeddings.backends import load_embedder
        from swarmscope.signals.preparation import Preparer

        preparer = Preparer(self._settings, load_embedder(self._settings))
        loaded.result()  # a broken rule is reported even without any item
        collect_seldom()
        pending: deque[_Pending] = deque()
        batches, prepare = batched(items), preparer.prepare_batch
        for batch in _overlapped(prepare, batches) if self._settings.profile == "accurate" else map(prepare, batches):
            if batch:
                pending.append(self._submit(batch))
            while pending and (not batch or _is_due(pending)):
                yield from pending.popleft().records()
        while pending:
            yield from pending.popleft().records()

    def _submit(self, batch: list[Observation | Rejected]) -> _Pending:
        observations = [one for one in batch if isinstance(one, Observation)]
        if len(self._engines) > 1:
            self._deal(observations)
        parts = defaultdict(list)
        for number, one in enumerate(observations, self._inputs):
            parts[self._places.get(one.event.swarm, 0)].append((number, one))
        self._inputs += len(observations)
        answers = {
            place: self._engines[place].call(
                _judge, [(number, one.event) for number, one in part], pack([one.signals for _, one in part])
            )
            for place, part in parts.items()
        }
        sources = [self._places.get(one.event.swarm, 0) if isinstance(one, Observation) else one for one in batch]
        texts = sum(len(one.content or "") for one in observations)
        return _Pending(sources, answers, texts + _BYTES_BESIDE_TEXT * len(batch))

    def _deal(self, observations: list[Observation]) -> None:
        """A new swarm goes to the engine that has had fewer events."""
        for swarm in (one.event.swarm for one in observations):
            self._dealt[self._places.setdefault(swarm, self._dealt.index(min(self._dealt)))] += 1
        if len(self._places) > self._settings.limits.swarms:
            # Which swarms leave depends on all of them, so from here on one engine has them all.
            saved = self._engines.pop().call(_save).result()
            self._engines[0].call(_adopt, saved, list(self._places)).result()
            self._places.clear()


def _overlapped(work: Callable[[list[T]], list[R]], batches: Iterable[list[T]]) -> Iterator[list[R]]:
    """Keeps the model busy while a batch is read, or waits for its last text. An empty one brings out all before it."""
    started: deque[Future[list[R]]] = deque()
    with ThreadPoolExecutor(_BATCHES_AT_ONCE) as threads:
        for batch in batches:
            started.append(threads.submit(work, batch))
            while started and (not batch or len(started) == _BATCHES_AT_ONCE):
                yield started.popleft().result()
        yield from (one.result() for one in started)


def _is_due(pending: deque[_Pending]) -> bool:
    is_done = all(answer.done() for answer in pending[0].answers.values())
    return is_done or sum(one.size for one in pending) > _BYTES_AHEAD


def _loader(settings: Settings, activity: bool) -> Loader:
    @cache
    def load() -> RecordedSwarms:
        swarms = RecordedSwarms(load_engine(settings, activity), settings.limits.swarms)
        collect_seldom()
        return swarms

    return load


def _save(load: Loader) -> Saved:
    return load().save()


def _adopt(load: Loader, saved: Saved, order: list[str]) -> None:
    load().adopt(saved, order)


def _judge(load: Loader, events: list[tuple[int, Event]], packed_signals: bytes) -> list[list[bytes]]:
    """Each event comes with the count of those before it, on both engines."""
    swarms, signals = load(), unpack(packed_signals, list[Signals])
    numbered = {number: Observation(event, own) for (number, event), own in zip(events, signals, strict=True)}
    read_ahead(numbered.values())
    records = [swarms.observe(one, number) for number, one in numbered.items()]
    # Written only afterwards, as each loop then keeps its code in the processor's cache.
    return [[record.to_json() for record in some] for some in records]
