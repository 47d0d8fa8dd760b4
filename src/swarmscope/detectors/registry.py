"""The built-in detectors, and the door by which plug-ins come in."""

from importlib.metadata import entry_points

from swarmscope.detectors import (
    budget,
    claim,
    coherence,
    competence,
    conflict,
    contradiction,
    drift,
    duplicate,
    echo,
    health,
    hijack,
    interrupt,
    loop,
    overreach,
    r4,
    risk,
    rule,
    stall,
    trust,
    unsourced,
)
from swarmscope.engine.declaration import Detector
from swarmscope.schemas.errors import SettingsError

PLUGIN_GROUP = "swarmscope.detectors"

# In running order: a detector can have the readings of those before it.
BUILT_IN = (
    coherence.DETECTOR,
    echo.DETECTOR,
    loop.DETECTOR,
    drift.DETECTOR,
    interrupt.DETECTOR,
    trust.DETECTOR,
    competence.DETECTOR,
    contradiction.DETECTOR,
    hijack.DETECTOR,
    claim.DETECTOR,
    duplicate.DETECTOR,
    conflict.DETECTOR,
    unsourced.DETECTOR,
    overreach.DETECTOR,
    budget.DETECTOR,
    stall.DETECTOR,
    rule.DETECTOR,
    r4.DETECTOR,
    health.DETECTOR,
    risk.DETECTOR,
)


def load_plugin(name: str) -> Detector:
    installed = entry_points(group=PLUGIN_GROUP)
    if name not in installed.names:
        found = ", ".join(sorted(installed.names)) or "none"
        raise SettingsError(f"plugins: no installed package offers {name!r} in {PLUGIN_GROUP}; found: {found}")
    try:
        detector = installed[name].load()
    except Exception as error:  # importing a package can raise anything
        raise SettingsError(f"plugins: {name} cannot be loaded: {error!r}") from error
    if not isinstance(detector, Detector) or detector.name != name:
        raise SettingsError(f"plugins: the entry point {name} must be a Detector of that name")
    return detector
