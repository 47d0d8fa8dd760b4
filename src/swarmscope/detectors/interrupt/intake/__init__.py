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

    def listen(observations: Sequence[Observation]) -> list[Heard | None]:
        turns = [text if one.event.kind == "user" and (text := one.event.text) else "" for one in observations]
        unread = {turn for turn, one in zip(turns, observations, strict=True) if turn and one.signals.unread}
        heard = {turn: Heard(matcher.match_literally(turn)) for turn in unread}
        read = [turn for turn in dict.fromkeys(turns) if turn.strip() and turn not in unread]
        complaints = list(map(complaint_likelihood, read))
        heard.update(zip(read, map(Heard, matcher.match(read, complaints), complaints), strict=True))
        return list(map(heard.get, turns))

    return listen
