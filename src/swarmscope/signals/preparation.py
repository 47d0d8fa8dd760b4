"""The work of the intake stage: events in, observations out. It keeps nothing between calls but caches."""

import logging
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain

from swarmscope.embeddings.base import Embedder
from swarmscope.engine.declaration import resolve
from swarmscope.engine.observation import Observation, Passage, Signals
from swarmscope.ingest.batches import batched
from swarmscope.ingest.redaction import Redactor
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings
from swarmscope.signals.courtesies import COURTESIES
from swarmscope.signals.hooks import IntakeHook
from swarmscope.signals.languages import Literacy
from swarmscope.signals.unread_notices import UnreadNotices

_PASSAGE_CHARACTERS = 1024
# The rest is mostly a file's content, and the bulk of a coding agent's tokens. Below this, R falls under its baselines.
_CALL_CHARACTERS = 200
# Static or rounded vectors miss more unfamiliar queries. These are compared only with each other, so no vectors mix.
_KNOWLEDGE = {"memory", "query"}

log = logging.getLogger(__name__)


class _Needs:
    """What the detectors of one swarm need from intake."""

    def __init__(self, settings: Settings, hooks: dict[str, IntakeHook]):
        self.kinds = {"message", "action", "user", "goal", *(_KNOWLEDGE if settings.competence.enabled else ())}
        self.hooks = hooks
        self._failed: set[str] = set()
        running = (detector for detector, section in settings.detectors() if section.enabled or detector.screen)
        self._splitters = [(detector, resolve(detector.passages)) for detector in running if detector.passages]

    def passages(self, event: Event) -> list[tuple[str, str]]:
        """Each text, with the detector that asked for it."""
        wanted: list[tuple[str, str]] = []
        for detector, split in self._splitters:
            try:
                texts = split(event) if event.kind in detector.kinds else ()
                wanted += [(text.encode().decode(), detector.name) for text in texts]  # refuses what is not text
            except Exception as error:  # a plug-in's fault must not stop the stream
                if detector.name not in self._failed:
                    log.error("%s could not pick its passages: %s", detector.name, type(error).__name__)
                self._failed.add(detector.name)
        return [(text[:_PASSAGE_CHARACTERS], name) for text, name in wanted]


class Preparer:
    """Several threads may call `prepare` at once."""

    def __init__(self, settings: Settings, embedder: Embedder):
        self.model = embedder.identity
        self._embedder = embedder
        # Rough vectors will do for calls, at which no detector looks closely. For messages they would miss drifts.
        self._by_kind: dict[str, Embedder] = {"action": getattr(embedder, "rough", embedder)}
        self._by_kind |= dict.fromkeys(_KNOWLEDGE, getattr(embedder, "full", embedder))
        self._call_characters = _CALL_CHARACTERS if getattr(embedder, "rounding", "") else None
        self._courtesies = embedder.embed(COURTESIES)
        self._literacy = {
            model: Literacy(model, settings.embedding.languages, settings.cache_dir)
            for model in (embedder, *self._by_kind.values())
        }
        self._notices = UnreadNotices()
        redactor = Redactor(settings.redaction)
        self._text_key = "" if settings.redaction.key else redactor.key
        hooks = self._start_hooks(settings)
        self._usual, self._own = _Needs(settings, hooks), {}
        settings = settings.with_swarm_names(redactor.name)
        for swarm, sections in settings.swarms.items():
            own = settings.for_swarm(swarm)
            shared = {name: hook for name, hook in hooks.items() if name not in sections}
            self._own[swarm] = _Needs(own, shared | self._start_hooks(own, only=sections))

    def _start_hooks(self, settings: Settings, only: Container[str] | None = None) -> dict[str, IntakeHook]:
        return {
            detector.name: IntakeHook(detector, work)
            for detector, options in settings.detectors()
            if detector.intake and options.enabled and (only is None or detector.name in only)
            if (work := resolve(detector.intake)(options, settings, self._embedder))
        }

    def batches(self, items: Iterable[Event | Rejected]) -> Iterator[list[Observation | Rejected]]:
        """What an EventReader has read, prepared and in order."""
        return map(self.prepare_batch, batched(items))

    def prepare_batch(self, batch: Sequence[Event | Rejected]) -> list[Observation | Rejected]:
        observations = iter(self.prepare([item for item in batch if isinstance(item, Event)]))
        return [item if isinstance(item, Rejected) else next(observations) for item in batch]

    def prepare(self, events: Sequence[Event]) -> list[Observation]:
        observations = [
            Observation(event, Signals(text_key=self._text_key if event.protected else "")) for event in events
        ]
        by_model = defaultdict(list)
        for observation in observations:
            by_model[self._by_kind.get(observation.event.kind, self._embedder)].append(observation)
        for model, some in by_model.items():
            self._embed(some, model)
        self._run_hooks(observations)
        return observations

    def _run_hooks(self, observations: list[Observation]) -> None:
        by_hook = defaultdict(list)
        for observation in observations:
            for hook in self._needs(observation.event).hooks.values():
                if observation.event.kind in hook.detector.kinds:
                    by_hook[hook].append(observation)
        for hook, some in by_hook.items():
            hook.attach(some)

    def _embed(self, observations: list[Observation], embedder: Embedder) -> None:
        """All texts go to the model in one call, so that it can batch across events and swarms."""
        wholes = list(map(self._text_of, observations))
        passages = [self._needs(o.event).passages(o.event) for o in observations]
        asked = dict.fromkeys(chain.from_iterable(passages))
        distinct = dict.fromkeys([*filter(str.strip, wholes), *(text for text, _ in asked)])
        unread = {text: language for text in distinct if (language := self._literacy[embedder].unread(text))}
        texts = [text for text in distinct if text not in unread]
        # Copied, because a view would keep its whole batch alive.
        vectors = {text: row.copy() for text, row in zip(texts, embedder.embed(texts) if texts else (), strict=True)}
        # A passage's words may still be of use. With zeros for a vector, it resembles nothing.
        of_passages = vectors | {text: 0 * embedder.embed(COURTESIES[:1])[0] for text, _ in asked if text in unread}
        embedded = {(text, name): Passage(text, of_passages[text], name) for text, name in asked}
        for observation, whole, some in zip(observations, wholes, passages, strict=True):
            signals = observation.signals
            signals.vector, signals.unread = vectors.get(whole), unread.get(whole)
            signals.passages = [embedded[passage] for passage in some]
            if signals.unread and observation.event.kind != "action":
                self._notices.add(observation.event.swarm, signals.unread)
            if observation.event.kind == "message" and signals.vector is not None:
                signals.courtesy = float((self._courtesies @ signals.vector).max())

    def _text_of(self, observation: Observation) -> str:
        event = observation.event
        text = (observation.content or "") if event.kind in self._needs(event).kinds else ""
        return text[: self._call_characters] if event.kind == "action" else text

    def _needs(self, event: Event) -> _Needs:
        return self._own.get(event.swarm, self._usual)
