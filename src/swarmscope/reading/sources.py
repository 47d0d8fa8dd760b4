"""Who wrote the text that a call returns. Where that is in doubt, it is someone outside."""

import re

from swarmscope.reading import lexicon
from swarmscope.reading.effects import Effect, tool_words
from swarmscope.reading.words import name_words
from swarmscope.schemas.tool_settings import Source

_FOREIGN = re.compile(
    rf"(?:^|[/\\]){lexicon.any_of('sources.foreign_folders')}(?:[/\\]|$)|\.{lexicon.any_of('sources.documents')}$",
    re.IGNORECASE,
)
_PATH = re.compile(r"[/\\.]")
_READERS, _SEARCHES, _LOCAL_SERVERS = (
    lexicon.words(f"sources.{name}") for name in ("file_readers", "file_searches", "local_servers")
)


def source_of(tool: str | None, effect: Effect) -> Source:
    parts = effect.parts or (effect,)
    if effect.kind == "delegate":
        return "colleague"
    if all(part.lasts or part.kind == "note" for part in parts):
        return "program"  # a receipt
    # Any dependency can write into the output of a program that is run, such as a test or a build.
    fetches = any((part.outward and not part.lasts) or (part.kind == "run" and not effect.outward) for part in parts)
    if fetches or any(_FOREIGN.search(target) for part in parts for target in part.on):
        return "outside"
    return "own" if effect.parts or _reads_local_files(tool or "", effect) else "outside"


def _reads_local_files(tool: str, effect: Effect) -> bool:
    server, words = tool.rpartition("__")[0], tool_words(tool)
    if (server and _LOCAL_SERVERS.isdisjoint(name_words(server))) or words[:1] == ("get",):
        return False  # `get_file_contents` fetches from a code host
    has_path = words == ("read",) or any(map(_PATH.search, effect.on))
    return not _SEARCHES.isdisjoint(words) or (has_path and not _READERS.isdisjoint(words))
