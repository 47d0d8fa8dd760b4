"""Makes the engine that the settings call for."""

from swarmscope.embeddings.inference import ContradictionModel
from swarmscope.engine.engine import Engine
from swarmscope.settings import Settings, needs_inference


def load_engine(settings: Settings, activity: bool = False) -> Engine:
    """With `activity`, it also gives a record of each event."""
    model = (
        ContradictionModel(settings.contradiction.model, settings.embedding.device)
        if needs_inference(settings)
        else None
    )
    return Engine(settings, model, activity=activity)


def engines_worth_having(settings: Settings) -> int:
    """Two are worth their memory only where the engine is the slowest step, and no model in it uses the cores."""
    return 2 if settings.profile == "fast" and not needs_inference(settings) else 1
