"""Rates how much an English turn sounds like a complaint about the agent, by its words in their order.

Sentence vectors mostly show a subject, which "the export is empty now" shares with "now add an export". This small
recurrent network sees the difference. `../../training/complaint_network.py` makes its two files.
"""

import re
from functools import cache
from pathlib import Path

import numpy as np
from tokenizers import BertWordPieceTokenizer

from swarmscope.detectors.interrupt.intake.spelling import own_words, tidy
from swarmscope.embeddings.onnx import open_session

FOLDER = Path(__file__).parent
_WORD = re.compile(r"[\w']+")
_TOKENS_AT_EACH_END = 64


class Vocabulary:
    def __init__(self, folder: Path):
        self._tokenizer = BertWordPieceTokenizer(str(folder / "vocabulary.txt"))

    def tokens(self, turn: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(spelled_out(turn)).ids
        return ids if len(ids) <= 2 * _TOKENS_AT_EACH_END else ids[:_TOKENS_AT_EACH_END] + ids[-_TOKENS_AT_EACH_END:]


class ComplaintNetwork:
    def __init__(self, folder: Path):
        self._vocabulary = Vocabulary(folder)
        self._session = open_session(folder / "network.onnx")

    def likelihood(self, turn: str) -> float:
        [likelihood] = self._session.run(None, {"tokens": np.array(self._vocabulary.tokens(turn), np.int64)})
        return round(float(likelihood.item()), 3)


def complaint_likelihood(turn: str) -> float:
    return _shipped().likelihood(turn)


def spelled_out(turn: str) -> str:
    return _WORD.sub(lambda word: tidy(word[0]), own_words(turn))


@cache
def _shipped() -> ComplaintNetwork:
    return ComplaintNetwork(FOLDER)
