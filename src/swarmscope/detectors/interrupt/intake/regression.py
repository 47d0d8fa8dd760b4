"""Ridge regressions over a sentence's meaning and wording. Their fits are kept in the cache folder."""

import hashlib
import logging
import uuid
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from threading import Lock

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from swarmscope.detectors.interrupt.intake.wording import Wording
from swarmscope.embeddings.base import Embedder
from swarmscope.engine.state import Array

_METHOD = 2  # part of a stored fit's name: raise it with any change to what this file or `Wording` computes

log = logging.getLogger(__name__)


class _Ridge(ABC):
    """Gives a sentence one score for each class: near 1 for its own, and near 0 for the others."""

    def __init__(self, embedder: Embedder, wording: Wording, cache: Path):
        self._embedder = embedder
        self._wording = wording
        model = embedder.identity + getattr(embedder, "rounding", "")
        key = hashlib.sha256(repr((_METHOD, type(self).__name__, model, wording.classes)).encode())
        self._path = cache / f"interrupt-{key.hexdigest()[:16]}.safetensors"
        self._fit: dict[str, Array] = {}
        self._fitting = Lock()

    def prepare(self) -> None:
        """Fits now, unless a fit is stored."""
        if not self._path.exists():
            self._fitted()

    @abstractmethod
    def _make(self, vectors: Array) -> dict[str, Array]:
        """The fit, from the examples' vectors."""

    def _solve(self, kernel: Array, ridge: float) -> Array:
        sizes = [len(some) for some in self._wording.classes]
        return np.linalg.solve(kernel + ridge * np.eye(len(kernel)), np.repeat(np.eye(len(sizes)), sizes, axis=0))

    def _fitted(self) -> dict[str, Array]:
        with self._fitting:
            if not self._fit:
                try:
                    self._fit = load(self._path.read_bytes())
                except (OSError, SafetensorError):  # whatever is missing or damaged is made again
                    log.info("Fitting the interrupt classifier (first time only)")
                    self._fit = self._make(self._embedder.embed(self._wording.texts).astype(np.float64))
                    self._store()
            return self._fit

    def _store(self) -> None:
        partial = self._path.with_suffix(f".{uuid.uuid4().hex}.partial")  # other processes may be fitting too
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(save(self._fit))
            partial.replace(self._path)
        except OSError as error:
            message = "Cannot keep the interrupt classifier in %s (%s), so each start fits it again; set cache_dir"
            log.warning(message, self._path.parent, error.strerror)
            with suppress(OSError):
                partial.unlink()


class KernelRegression(_Ridge):
    """Goes by the examples that are most like the sentence."""

    _MEANING_SHARE = 0.7
    _SHARPNESS = 3
    _RIDGE = 0.2

    def likeness(self, sentence: str, vector: Array) -> Array:
        """To each example."""
        return self._kernel(sentence, self._fitted()["vectors"] @ vector)

    def scores(self, likeness: Array) -> list[float]:
        return _rounded(likeness @ self._fitted()["weights"])

    def _make(self, vectors: Array) -> dict[str, Array]:
        kernel = np.array(list(map(self._kernel, self._wording.texts, vectors @ vectors.T)))
        return {"vectors": vectors.astype(np.float32, order="C"), "weights": self._solve(kernel, self._RIDGE)}

    def _kernel(self, sentence: str, cosines: Array) -> Array:
        meaning, wording = np.exp(self._SHARPNESS * (cosines - 1)), self._wording.likeness(sentence)
        mixed = self._MEANING_SHARE * meaning + (1 - self._MEANING_SHARE) * wording
        return np.asarray(mixed * self._wording.accord(sentence))


class LinearRegression(_Ridge):
    """Rougher, and quicker, as the examples' vectors are summed into one for each class."""

    _MEANING_SHARE = 0.25
    _RIDGE = 0.5

    def scores(self, sentence: str, vector: Array) -> list[float]:
        fit = self._fitted()
        return _rounded(vector @ fit["meaning"] + self._wording.likeness(sentence) @ fit["wording"])

    def _make(self, vectors: Array) -> dict[str, Array]:
        share, wording = self._MEANING_SHARE, np.array(list(map(self._wording.likeness, self._wording.texts)))
        weights = self._solve(share * vectors @ vectors.T + (1 - share) * wording, self._RIDGE)
        return {"meaning": share * vectors.T @ weights, "wording": (1 - share) * weights}


def _rounded(scores: Array) -> list[float]:
    return [round(score, 6) for score in scores.tolist()]
