"""Builds the engine, with the inference model if its detector is on."""

from swarmscope.detectors.engine import Engine
from swarmscope.embeddings.inference import ContradictionModel
from swarmscope.schemas.settings import Settings


def load_engine(settings: Settings) -> Engine:
    if not settings.contradiction.enabled:
        return Engine(settings)
    return Engine(settings, ContradictionModel(settings.contradiction.model, settings.embedding.device))
