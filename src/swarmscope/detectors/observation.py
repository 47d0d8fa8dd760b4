"""The engine's input: an event, with all that intake worked out about it."""

import msgspec

from swarmscope.detectors.state import Array
from swarmscope.schemas.events import Event


class Signals(msgspec.Struct, omit_defaults=True):
    """What needs a model. It travels with the event, so that detect sees the same after a crash."""

    vector: Array | None = None
    courtesy: float = 0.0


class Observation(msgspec.Struct):
    event: Event  # its id and time are always set
    signals: Signals
