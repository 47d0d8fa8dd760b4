"""Picks the back end that the settings name."""

from swarmscope.embeddings.base import Embedder
from swarmscope.embeddings.cache import CachedEmbedder
from swarmscope.embeddings.distillation import METHOD, distilled_table
from swarmscope.embeddings.model2vec import load_model2vec
from swarmscope.embeddings.onnx import OnnxEmbedder
from swarmscope.embeddings.sentence_transformers import SentenceTransformerEmbedder
from swarmscope.embeddings.static import StaticEmbedder
from swarmscope.settings import Settings


def load_embedder(settings: Settings) -> Embedder:
    options = settings.embedding
    model = OnnxEmbedder(options) if options.backend == "onnx" else SentenceTransformerEmbedder(options)
    full = CachedEmbedder(model, options.cache_size)
    if settings.profile == "accurate":
        if not isinstance(model, OnnxEmbedder):
            return full
        model.load()
        usual = model if options.exact else model.in_8_bits(settings.cache_dir)
        if usual is model:
            return full
        rough = CachedEmbedder(model.in_8_bits(settings.cache_dir, merging=True), options.cache_size)
        return CachedEmbedder(usual, options.cache_size, full, rough)
    if options.static_model:
        return load_model2vec(options.static_model, full)
    teacher = model if isinstance(model, OnnxEmbedder) else OnnxEmbedder(options)
    table = distilled_table(teacher, settings.cache_dir)
    return StaticEmbedder(table, teacher.tokenizer, f"distilled-{METHOD}:{teacher.identity}", full)
