"""Runs detectors' own code at intake."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from swarmscope.engine.declaration import Detector
from swarmscope.engine.observation import Observation
from swarmscope.engine.state import pack
from swarmscope.schemas.errors import SwarmscopeError

log = logging.getLogger(__name__)


class IntakeHook:
    """What one detector's `intake` returned. A fault in it costs only that event's value."""

    def __init__(self, detector: Detector, work: Callable[[Sequence[Observation]], Sequence[Any]]):
        self.detector = detector
        self._work = work
        self._has_failed = False

    def attach(self, observations: Sequence[Observation]) -> None:
        try:
            for observation, value in list(zip(observations, self._work(observations), strict=True)):
                if value is not None:
                    observation.signals.by_detector[self.detector.name] = pack(value)
        except SwarmscopeError:  # such as a model that cannot be loaded, which the operator has to mend
            raise
        except Exception as error:
            if not self._has_failed:
                log.error("%s failed at intake: %s", self.detector.name, type(error).__name__)
            self._has_failed = True
            # One by one, so that no result depends on how events were batched.
            for observation in observations if len(observations) > 1 else ():
                self.attach([observation])
