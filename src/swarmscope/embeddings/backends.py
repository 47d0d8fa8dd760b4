"""Picks the back end that the settings name."""

from swarmscope.embeddings.base import Embedder
from swarmscope.embeddings.cache import CachedEmbedder
from swarmscope.embeddings.onnx import OnnxEmbedder
from swarmscope.embeddings.sentence_transformers import SentenceTransformerEmbedder
from swarmscope.schemas.settings import Settings


def load_embedder(settings: Settings) -> Embedder:
    backend = OnnxEmbedder if settings.embedding.backend == "onnx" else SentenceTransformerEmbedder
    return CachedEmbedder(backend(settings.embedding), settings.embedding.cache_size)
