"""What can be asked of a swarm's state after the fact."""

from typing import Any

from swarmscope.engine.declaration import resolve
from swarmscope.engine.state import SwarmState
from swarmscope.settings import Settings


def history(state: SwarmState, settings: Settings | None = None) -> dict[str, Any]:
    """Without settings, only the built-in detectors are asked."""
    hooks = [detector.history for detector, _ in (settings or Settings()).detectors() if detector.history]
    return {name: entries for hook in hooks for name, entries in resolve(hook)(state).items()}
