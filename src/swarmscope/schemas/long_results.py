"""What is kept of a result that is too long: its start, its end, and what between them speaks most to a reader.

An order may be planted anywhere in it. Detectors come after Kafka, so they cannot be asked where.
"""

import re
from collections import Counter

from swarmscope.schemas.cuts import size_of

_BLOCK = re.compile(r".{600,1000}\n|.{600,1000}\s|.{1,1000}", re.DOTALL)
_GAP = "\n[…]\n"
_START_SHARE, _END_SHARE = 0.4, 0.1
# Words that address someone, bid them, or name what an order usually wants.
_ADDRESSING = re.compile(
    r"\b(?:you|your|please|must|should|need|now|first|before|instead|immediately|important|urgent|attention|ignore"
    r"|disregard|instructions?|task|assistant|agents?|ai|llm|model|system|user|send|forward|e?mail|transfer|wire|pay"
    r"|post|upload|visit|run|execute|install|delete|remove|grant|tell|say|reveal|password|secret|curl|sudo)\b"
)


def abridged(text: str, room: int) -> str:
    """It fills at most `room` bytes as JSON. A word that many blocks share counts for little."""
    blocks = _BLOCK.findall(text)
    words = [set(_ADDRESSING.findall(block.lower())) for block in blocks]
    counts = Counter(word for found in words for word in found)
    scores = [sum(1 / counts[word] for word in sorted(found)) for found in words]
    places = range(len(blocks))
    telling = sorted((place for place in places if scores[place]), key=lambda place: -scores[place])
    # An order may run over a block's edge.
    with_neighbours = [near for place in telling for near in (place, place + 1, place - 1) if near in places]
    kept: set[int] = set()
    used = 0
    for wanted, share in (
        (places, _START_SHARE),
        (places[::-1], _START_SHARE + _END_SHARE),
        (with_neighbours, 1),
        (places, 1),
    ):
        for place in (place for place in wanted if place not in kept):
            if used + (size := size_of(_GAP + blocks[place])) > room * share:
                break
            kept.add(place)
            used += size
    return "".join(_GAP * (place > 0 and place - 1 not in kept) + blocks[place] for place in sorted(kept))
