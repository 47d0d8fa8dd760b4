"""A plug-in's state that cannot be saved costs no other state."""

from typing import Any

import numpy as np
import pytest

from swarmscope.engine.state import SWARM, State, SwarmState
from swarmscope.engine.step import Counts

LOOPED = []
LOOPED.append(LOOPED)


class Untagged(State):
    value: Any = None


@pytest.mark.parametrize(
    "value",
    [object(), 2**70, "private \ud800", LOOPED, np.float32(1), 1j, "no tag"],
    ids=lambda value: type(value).__name__,
)
def test_it_is_left_out_and_named_once(caplog, value):
    class Notes(State, tag="notes"):
        value: Any = None

    kind, state = Untagged if isinstance(value, str) and value == "no tag" else Notes, SwarmState()
    for _ in range(2):
        state.scope(SWARM)[Counts].add("events")
        state.scope(SWARM)[kind].value = value
        saved = dict(state.take_changes())
    restored = SwarmState(saved).peek(SWARM)
    assert restored[Counts].totals == {"events": 2} and restored[kind].value is None
    assert state.peek(SWARM)[kind].value is value
    [message] = caplog.messages
    assert f"{kind.__name__} cannot be saved" in message and "private" not in message
