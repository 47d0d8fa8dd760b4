"""A streaming monitor for swarms of LLM agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmscope.pipeline.monitor import Monitor
    from swarmscope.settings import Settings, load_settings

__all__ = ["Monitor", "Settings", "load_settings"]

_HOMES = {"Monitor": "pipeline.monitor", "Settings": "settings", "load_settings": "settings"}


def __getattr__(name: str) -> Any:
    # On demand, so that importing the SDK loads neither numpy nor a model.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
