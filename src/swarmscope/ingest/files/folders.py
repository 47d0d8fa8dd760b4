"""Finds the logs in a folder, and the sub-agents' logs beside a session's, and puts them in the order of time."""

import heapq
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from swarmscope.ingest.dialects import claude_code, codex, opencode
from swarmscope.ingest.dialects.sessions import ASSISTANT, PERSON
from swarmscope.ingest.files.file_log import SIDECAR
from swarmscope.ingest.files.reading import stream_file
from swarmscope.ingest.reader import EventReader
from swarmscope.schemas.errors import SettingsError, SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.schemas.settings import CoreSettings
from swarmscope.schemas.times import EPOCH

_LOG_NAME = re.compile(r"\.(?:jsonl?|ndjson|csv|tsv|traj|log)(?:[.-]\d[\d_.T-]*)?(?:\.gz|\.zst)?$", re.IGNORECASE)
# Claude Code keeps long outputs of tools in `tool-results`, and these may look like anything.
_PASSED_OVER = {".git", ".venv", "node_modules", "tool-results"}
_WITH_SUB_AGENTS = {claude_code.DIALECT.name, codex.DIALECT.name, opencode.DIALECT.name}
_SUB_AGENTS_NAMES = ("agent-", "rollout-")
_RECORDS_TRIED = 100


class Opening(NamedTuple):
    """What a log's first event tells."""

    path: Path
    start: datetime = EPOCH
    session: str | None = None  # which a coding agent's log shares with its sub-agents'
    is_sub_agent: bool = False


def files_under(folder: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(set(folders) - _PASSED_OVER)
        yield from (Path(parent, name) for name in sorted(names) if not name.endswith(SIDECAR))


def is_named_as_a_log(path: Path) -> bool:
    return _LOG_NAME.search(path.name) is not None


def opening_of(path: Path, reader: EventReader, settings: CoreSettings) -> Opening | None:
    """None if it is in no known format. One that cannot be read counts as a log, so that reading it says why.

    The reader must be kept for such trials.
    """
    is_empty = True
    reader.tally.dialects.clear()
    try:
        with closing(stream_file(path, reader, settings)) as items:
            for item in islice(items, _RECORDS_TRIED):
                if isinstance(item, Event):
                    session = None if _WITH_SUB_AGENTS.isdisjoint(reader.tally.dialects) else item.run
                    is_sub_agent = session is not None and item.agent not in (ASSISTANT, PERSON)
                    return Opening(path, item.time or EPOCH, session, is_sub_agent)
                is_empty = False
    except SettingsError:
        raise
    except SwarmscopeError:
        return Opening(path)
    return Opening(path) if reader.tally.dialects or is_empty else None


def teams(openings: Iterable[Opening]) -> list[list[Opening]]:
    """The logs of each session together, and the oldest first."""
    found: dict[object, list[Opening]] = {}
    for opening in sorted(openings, key=lambda opening: (opening.start, opening.is_sub_agent)):
        found.setdefault(opening.session or opening.path, []).append(opening)
    return list(found.values())


class SubAgents:
    """Looks into each folder once, however many of its sessions are named."""

    def __init__(self, settings: CoreSettings):
        self._settings, self._trial = settings, EventReader(settings)
        self._by_folder: dict[Path, dict[str | None, list[Opening]]] = {}

    def team_of(self, path: Path) -> list[Opening]:
        """A session's log, and those of its sub-agents."""
        places = [self._beside(path.parent), self._by_session(files_under(own_folder(path)))] if path.is_file() else []
        lead = opening_of(path, self._trial, self._settings) if any(places) else None
        if lead is None or lead.is_sub_agent:
            return [Opening(path)]
        helpers = (opening for place in places for opening in place.get(lead.session, ()))
        return [lead, *sorted(helpers, key=lambda opening: opening.start)]

    def _beside(self, folder: Path) -> dict[str | None, list[Opening]]:
        if folder not in self._by_folder:
            self._by_folder[folder] = {}
            with suppress(OSError):
                self._by_folder[folder] = self._by_session(sorted(folder.iterdir()))
        return self._by_folder[folder]

    def _by_session(self, paths: Iterable[Path]) -> dict[str | None, list[Opening]]:
        found: dict[str | None, list[Opening]] = {}
        for path in paths:
            if path.name.startswith(_SUB_AGENTS_NAMES) and ".jsonl" in path.name and path.is_file():
                opening = opening_of(path, self._trial, self._settings)
                if opening and opening.is_sub_agent:
                    found.setdefault(opening.session, []).append(opening)
        return found


def own_folder(transcript: Path) -> Path:
    """Where Claude Code keeps a session's sub-agents."""
    return transcript.parent / transcript.name.partition(".jsonl")[0] / "subagents"


def merged(team: list[Opening], read: Callable[[Path], Iterator[Event | Rejected]]) -> Iterator[Event | Rejected]:
    """Each log keeps its order. One is opened when its time has come: by then the call that began it has been read."""
    heads: list[tuple[datetime, int, Event | Rejected | None]] = [(log.start, n, None) for n, log in enumerate(team)]
    heapq.heapify(heads)
    logs: dict[int, Iterator[Event | Rejected]] = {}
    while heads:
        time, number, item = heapq.heappop(heads)
        if item is None:
            logs[number] = read(team[number].path)
        else:
            yield item
        if (item := next(logs[number], None)) is not None:
            heapq.heappush(heads, (item.time or time, number, item))
