"""What `trust` does at intake, where it may use the network."""

from collections.abc import Callable, Sequence

from swarmscope.detectors.trust import Rating, TrustSettings
from swarmscope.engine.observation import Observation
from swarmscope.schemas.settings import CoreSettings


def start(
    _options: TrustSettings, settings: CoreSettings, _embedder: object
) -> Callable[[Sequence[Observation]], list[Rating | None]] | None:
    if not settings.judge.url:
        return None
    from swarmscope.detectors.trust.intake.judge import Judge  # its HTTP client is slow to load

    return Judge(settings.judge).rate_turns
