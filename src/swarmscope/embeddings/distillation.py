"""Makes a table of static token vectors from an ONNX model, once, and keeps it in the cache folder."""

import logging
from pathlib import Path

import numpy as np
from filelock import FileLock
from tokenizers import Tokenizer

from swarmscope.embeddings.base import ModelError, Vectors
from swarmscope.embeddings.onnx import OnnxEmbedder

METHOD = 1  # part of the vectors' identity: raise it with any change to what this file computes
_HALF_WEIGHT_RANK = 200
_LETTER_RANK = 30
_CHARACTER_RANK = 1000  # of a character in a script without spaces, which is often a word

log = logging.getLogger(__name__)


def distilled_table(teacher: OnnxEmbedder, cache: Path) -> Vectors:
    path = cache / f"static-{METHOD}-{teacher.identity.replace(':', '-')}.npy"
    try:
        if not path.exists():
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    log.info("Distilling token vectors for the fast profile (first time only)")
                    np.save(partial := path.with_suffix(".partial.npy"), _distil(teacher).astype(np.float16))
                    partial.replace(path)
        return np.asarray(np.load(path), dtype=np.float32)
    except OSError as error:
        raise ModelError(f"cannot keep the token vectors in {cache}: {error.strerror}; set cache_dir") from error
    except (ValueError, EOFError) as error:
        raise ModelError(f"{path} is damaged. Delete it, and it is made again.") from error


def _distil(teacher: OnnxEmbedder) -> Vectors:
    """The model's vector for each token alone, less what all tokens share, weighted by how much the token says."""
    frame = teacher.tokenizer.encode("").ids
    tokens = range(teacher.tokenizer.get_vocab_size())
    vectors = teacher.pool([[*frame[:-1], token, *frame[-1:]] for token in tokens])
    ranks = _frequency_ranks(teacher.tokenizer)
    weights = ranks / (ranks + _HALF_WEIGHT_RANK)
    # Centred as running text would be, by Zipf's law. That puts cosines on the scale of the model's own.
    vectors -= np.average(vectors, axis=0, weights=np.where(ranks > 1, weights / ranks, 0))
    lengths = np.linalg.norm(vectors, axis=1)
    return np.asarray(vectors * (weights * lengths / lengths.mean())[:, None], dtype=np.float32)


def _frequency_ranks(tokenizer: Tokenizer) -> Vectors:
    """A vocabulary lists its words from frequent to rare, but single characters and markers in no such order."""
    ranks, words = np.ones(tokenizer.get_vocab_size(), dtype=np.float32), 1
    for number in range(len(ranks)):
        token = tokenizer.id_to_token(number) or ""
        if len(token) == 1 and token.isalnum():
            ranks[number] = _LETTER_RANK if token.isascii() else _CHARACTER_RANK
        elif len(token) > 1 and token[0] + token[-1] not in ("[]", "<>"):
            ranks[number] = words = words + 1
    return ranks
