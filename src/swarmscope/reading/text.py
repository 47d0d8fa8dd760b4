"""What a person or an agent wrote: its sentences, and what in them is quoted, code, negated or forbidden."""

import re
from functools import cached_property

from swarmscope.reading import lexicon
from swarmscope.reading.sentences import sentences_of
from swarmscope.reading.words import stems_of

_CHARACTERS_READ = 16_384
_FENCE = "```"
_QUOTED_LINE = re.compile(r"^[ \t]*>.*", re.MULTILINE)
_QUOTATION = re.compile(r'"[^"\n]{1,500}"|“[^”\n]{1,500}”|`[^`\n]{1,500}`|(?<!\w)[\'‘][^\'’\n]{1,500}[\'’](?!\w)')
_NEGATION = re.compile(rf"\b{lexicon.any_of('english.negation')}\b|\wn['’]t\b|\bdont\b", re.IGNORECASE)
# The negation stands within a clause's first words, and reaches to the end of that clause.
_FORBIDDING = re.compile(
    r"(?:^|(?<=[,;:] )|(?<= but )|(?<= and ))(?:[^\s,;:]++ ){0,3}?(?:not|never|no need|\w+n['’]t|dont|avoid)\b"
    r"(?! forget| hesitate)(?P<what>.*?)(?:$|[,;] | (?=but |and ))",
    re.IGNORECASE,
)


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def without_quotations(text: str) -> str:
    return _QUOTATION.sub(" ", text)


class Sentence:
    def __init__(self, text: str):
        self.text = text

    @cached_property
    def stems(self) -> set[int]:
        return stems_of(self.text)

    @property
    def is_question(self) -> bool:
        return self.text.rstrip(" *_)\"'").endswith(("?", "\uff1f"))

    @cached_property
    def is_negated(self) -> bool:
        return is_negated(without_quotations(self.text))

    @cached_property
    def forbidden(self) -> list[str]:
        """What follows each "do not", "never" or the like that opens a clause."""
        return [match["what"].strip() for match in _FORBIDDING.finditer(self.text)]

    @cached_property
    def affirmed(self) -> str:
        """The sentence without those clauses."""
        return _FORBIDDING.sub("", self.text)


class Text:
    def __init__(self, text: str):
        self.whole = text[:_CHARACTERS_READ]

    @cached_property
    def code(self) -> list[str]:
        """Its fenced blocks."""
        return self.whole.split(_FENCE)[1::2]

    @cached_property
    def prose(self) -> str:
        """The writer's own words: no fenced blocks, and no lines quoted with `>`."""
        unfenced = "\n".join(self.whole.split(_FENCE)[::2])
        return _QUOTED_LINE.sub("", unfenced) if ">" in unfenced else unfenced

    @cached_property
    def quoted(self) -> list[str]:
        """What stands in quotation marks or backticks, without them."""
        return [quotation[1:-1] for quotation in _QUOTATION.findall(self.prose)]

    @cached_property
    def sentences(self) -> list[Sentence]:
        """Of its prose."""
        return list(map(Sentence, sentences_of(self.prose)))

    @cached_property
    def stems(self) -> set[int]:
        return stems_of(self.whole)
