"""The inference model that tells whether two statements contradict each other."""

from collections.abc import Sequence

from swarmscope.embeddings.base import ModelError
from swarmscope.embeddings.sentence_transformers import load_model


class ContradictionModel:
    def __init__(self, name: str, device: str | None):
        self._model = load_model("CrossEncoder", name, device)
        labels = {label.lower(): index for index, label in self._model.model.config.id2label.items()}
        if "contradiction" not in labels:
            raise ModelError(f"{name} is not an inference model: it has no `contradiction` label")
        self._column = labels["contradiction"]

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        scores = self._model.predict(list(pairs), apply_softmax=True, show_progress_bar=False)
        return [float(row[self._column]) for row in scores]
