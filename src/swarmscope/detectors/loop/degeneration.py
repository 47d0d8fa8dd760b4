"""One message in which the model got caught repeating itself."""

import re
from collections import Counter

from swarmscope.detectors.loop import LoopSettings
from swarmscope.detectors.loop.repetition import Repetition
from swarmscope.engine.state import State
from swarmscope.engine.step import Step
from swarmscope.reading.sentences import sentences_of

_TIMES = 12
_SHORTEST = 12  # characters of a sentence
_LEAST_SHARE = 0.1  # of the message
_PROBE = 64  # characters whose last occurrence gives the period
_DATA_ALLOWANCE = 8  # grids, tables and fixtures are rightly made of one thing many times
_ASKED_FOR = re.compile(r"\b(?:\d{2,6}|twenty|fifty|hundred|thousand) (?:times|copies|lines)\b|\brepeat", re.I)


class Repeats(State, tag="loop.repeats"):
    wants_repeats: bool = False  # the person's last turn asked for something a number of times


def note_request(step: Step) -> None:
    step.run[Repeats].wants_repeats = bool(_ASKED_FOR.search((step.event.text or "")[:2000]))


def find_degeneration(step: Step) -> Repetition | None:
    text, least = (step.event.text or "").rstrip(), step.options(LoopSettings).degenerate_characters
    if len(text) < least:
        return None
    for start, unit, times in (*(_run_at(text, len(text) * part // 4) for part in (4, 3, 2)), _refrain(text)):
        needed = max(least * (_DATA_ALLOWANCE if _is_data(text, start, unit) else 1), len(text) * _LEAST_SHARE)
        if times >= _TIMES and len(unit) * times >= needed and not step.run[Repeats].wants_repeats:
            summary = f"A message of {step.event.agent} degenerates: it says the same thing {times} times over."
            return Repetition("degenerate", times, _TIMES, [step.event.agent], summary, [step.id], text[start:])
    return None


def _run_at(text: str, end: int) -> tuple[int, str, int]:
    """The unit that is repeated back to back around this place: where that starts, the unit, and how often."""
    place = max(end - _PROBE, 0)
    before = text.rfind(text[place:end], 0, end - 1)
    if before < 0:
        return 0, "", 0
    unit, start, stop = text[before:place], before, place
    while text.endswith(unit, 0, start):
        start -= len(unit)
    while text.startswith(unit, stop):
        stop += len(unit)
    return start, unit, (stop - start) // len(unit)


def _refrain(text: str) -> tuple[int, str, int]:
    """A few sentences in any order. A song has a chorus too, but also verses."""
    sentences = Counter(one for one in sentences_of(text[len(text) // 2 :]) if len(one) > _SHORTEST)
    if not sentences or sentences.total() < _TIMES * len(sentences) / 2:
        return 0, "", 0
    sentence = sentences.most_common(1)[0][0]
    return text.find(sentence), sentence, text.count(sentence)


def _is_data(text: str, start: int, unit: str) -> bool:
    is_fenced = text.count("```", 0, start + len(unit)) % 2 == 1 and "```" in text[start + len(unit) :]
    return is_fenced or "|" in unit or not (any(map(str.isalpha, unit)) or unit in "!?")
