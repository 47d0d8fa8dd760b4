"""Reads a model2vec model's table of token vectors."""

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from swarmscope.embeddings.base import Embedder, ModelError
from swarmscope.embeddings.model_files import find_file, fingerprint
from swarmscope.embeddings.static import StaticEmbedder


def load_model2vec(model: str, full: Embedder) -> StaticEmbedder:
    weights, vocabulary = find_file(model, "model.safetensors"), find_file(model, "tokenizer.json")
    try:
        tensors, tokenizer = load_file(weights), Tokenizer.from_file(str(vocabulary))
    except Exception as error:  # both libraries raise plain exceptions
        raise ModelError(f"could not load the model {model}: {error}") from error
    if "embeddings" not in tensors:
        raise ModelError(f"{model} is not a model2vec model: it has no `embeddings`")
    table = tensors["embeddings"].astype(np.float32)
    if "mapping" in tensors:
        table = table[tensors["mapping"]]
    if "weights" in tensors:
        table *= tensors["weights"][:, None]
    if len(table) != tokenizer.get_vocab_size():
        raise ModelError(f"{model} has {len(table)} vectors for {tokenizer.get_vocab_size()} tokens")
    tokenizer.no_padding()
    if unknown := getattr(tokenizer.model, "unk_token", None):
        table[tokenizer.token_to_id(unknown)] = 0  # model2vec leaves it out
    return StaticEmbedder(table, tokenizer, f"model2vec:{fingerprint(weights)}", full)
