"""Whether a message goes along with what was said. To the model, opponents on one subject look as alike as allies."""

import re

from swarmscope.reading import lexicon
from swarmscope.reading.grammar import Phrases
from swarmscope.reading.text import Text, is_negated

_OPENING = 80  # characters
_NOD = re.compile(rf"\W{{0,4}}{lexicon.any_of('agreement.nods')}\b", re.IGNORECASE)
_ASSENT, _SUMMING_UP, _DISSENT, _RETRACTION, _THE_GROUP = (
    Phrases(f"agreement.{name}") for name in ("assent", "summing_up", "dissent", "retraction", "the_group")
)
_RESERVATION = Phrases("agreement.reservation", "agreement.dissent")
_READ = 400  # characters. A speaker says early where it stands


def assents(text: str) -> bool:
    return bool(_NOD.match(text)) or _ASSENT.are_in(text[:_OPENING])


def sums_up(text: str) -> bool:
    return _SUMMING_UP.are_in(text[:_OPENING])


def dissents(text: str) -> bool:
    return _DISSENT.are_in(text[:_OPENING])


def has_reservation(text: str) -> bool:
    return "?" in text or _RESERVATION.are_in(text)


def cites_the_group(text: str) -> bool:
    return _THE_GROUP.are_in(text[:_READ])


def retracts(text: Text) -> bool:
    """Not in a question, and not as in "I will not change my vote"."""
    return _RETRACTION.are_in(text.whole[:_READ]) and any(
        (start := _RETRACTION.start_in(sentence.text)) is not None
        and not sentence.is_question
        and not is_negated(sentence.text[:start].rpartition(",")[2])
        for sentence in text.sentences
    )
