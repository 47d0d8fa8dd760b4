"""The settings of the embedding model."""

from typing import Literal

from pydantic import Field

from swarmscope.schemas.section import Section

DEFAULT_MODEL = "all-MiniLM-L6-v2"


class EmbeddingSettings(Section):
    backend: Literal["onnx", "sentence-transformers"] = "onnx"
    """`sentence-transformers` needs the extra of that name, and runs any model."""
    model: str = DEFAULT_MODEL
    """A Hugging Face model, or a local folder."""
    exact: bool = False
    """Run the default model in floating point, not in 8 bits, and on whole calls. It is two to three times slower."""
    languages: list[str] | None = None
    """ISO 639 codes of the languages that the model knows besides English. By default a test decides: all, or none."""
    static_model: str | None = None
    """For the fast profile: a model2vec model on Hugging Face, or a folder. By default, one distilled from `model`."""
    device: str | None = None
    """For sentence-transformers: `cpu`, `cuda` and so on."""
    threads: int | None = Field(None, ge=1)
    """Threads for ONNX Runtime. By default, one per core."""
    cache_size: int = Field(10_000, ge=0)
    """Texts whose vectors are kept, to spare embedding repeats."""
