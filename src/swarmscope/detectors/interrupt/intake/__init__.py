"""Listens to users' turns, with the models that the engine cannot run."""

from collections.abc import Callable, Sequence

from swarmscope.detectors.interrupt import InterruptSettings
from swarmscope.detectors.interrupt.heard import Heard
from swarmscope.detectors.interrupt.intake.complaint_network import complaint_likelihood
from swarmscope.detectors.interrupt.intake.matching import InterruptMatcher
from swarmscope.embeddings.base import Embedder
from swarmscope.engine.observation import Observation
from swarmscope.schemas.settings import CoreSettings


def start(
    options: InterruptSettings, settings: CoreSettings, embedder: Embedder
) -> Callable[[Sequence[Observation]], list[Heard | None]]:
    matcher = InterruptMatcher(options, embedder, settings.cache_dir)

    def hear(observation: Observation) -> Heard | None:
        if not (turn := _turn(observation)):
            return None
        if observation.signals.unread:
            return Heard(matcher.match_literally(turn))
        complaint = complaint_likelihood(turn)
        return Heard(matcher.match(turn, complaint), complaint)

    def hear_all(observations: Sequence[Observation]) -> list[Heard | None]:
        matcher.expect([turn for one in observations if (turn := _turn(one)) and not one.signals.unread])
        return list(map(hear, observations))

    return hear_all


def _turn(observation: Observation) -> str | None:
    return observation.event.text if observation.event.kind == "user" else None
