"""Who wrote the text that a call returns."""

from swarmscope.reading import lexicon
from swarmscope.reading.effects import Effect, tool_words
from swarmscope.schemas.tool_settings import Source

_FOREIGN = lexicon.phrases("sources.foreign_folders")
_FILE_READERS = lexicon.words("sources.file_readers")


def source_of(tool: str | None, effect: Effect) -> Source:
    parts = effect.parts or (effect,)
    if effect.kind == "delegate":
        return "colleague"
    if all(part.lasts or part.kind == "note" for part in parts):
        return "program"  # a receipt
    if effect.outward or any(_FOREIGN.search(target) for part in parts for target in part.on):
        return "outside"
    words = tool_words(tool)
    is_local = effect.parts or effect.check or words == ("read",) or not _FILE_READERS.isdisjoint(words)
    return "own" if is_local else "outside"
