"""The work of the intake stage: events in, observations out. It keeps nothing between calls but caches."""

from collections.abc import Sequence

from swarmscope.detectors.loop_messages import COURTESIES
from swarmscope.detectors.observation import Observation, Signals
from swarmscope.embeddings.base import Embedder
from swarmscope.schemas.events import Event
from swarmscope.schemas.settings import Settings

_EMBEDDED_KINDS = {"message", "action", "user", "goal"}


class Preparer:
    def __init__(self, settings: Settings, embedder: Embedder):
        self.model = embedder.identity
        self._settings = settings
        self._embedder = embedder
        self._courtesies = embedder.embed(COURTESIES)

    def prepare(self, events: Sequence[Event]) -> list[Observation]:
        observations = [Observation(event, Signals()) for event in events]
        wanted = [
            (observation, text)
            for observation in observations
            if observation.event.kind in _EMBEDDED_KINDS and (text := observation.event.content()) and text.strip()
        ]
        if wanted:
            vectors = self._embedder.embed([text for _, text in wanted])
            for (observation, _), vector in zip(wanted, vectors, strict=True):
                observation.signals.vector = vector.copy()  # a view would keep its whole batch alive
                if observation.event.kind == "message":
                    observation.signals.courtesy = float((self._courtesies @ vector).max())
        return observations
