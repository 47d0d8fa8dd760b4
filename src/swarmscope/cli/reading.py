"""Reads the files named on the command line, with a progress bar and an account of what was found."""

import logging
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from swarmscope.cli.account import Account, counted
from swarmscope.cli.terminal import console, plain
from swarmscope.ingest.batches import Pause
from swarmscope.ingest.dialects.dialect import Skipped
from swarmscope.ingest.files.file_log import STANDARD_INPUT, name_of
from swarmscope.ingest.files.folders import (
    Opening,
    SubAgents,
    files_under,
    is_named_as_a_log,
    merged,
    opening_of,
    teams,
)
from swarmscope.ingest.files.reading import read_lines, stream_file
from swarmscope.ingest.reader import EventReader
from swarmscope.schemas.errors import SettingsError, SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings

T = TypeVar("T")

_REJECTIONS_SHOWN = 5

log = logging.getLogger(__name__)


def progress_bar() -> Progress:
    """On standard error, and only if that is a terminal."""
    screen = console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal, redirect_stdout=False)


def is_folder(path: Path) -> bool:
    return path != STANDARD_INPUT and path.is_dir()


def read_texts(path: Path, settings: Settings) -> list[str]:
    """The lines of a file, or of all but the hidden ones in a folder."""
    files = [file for file in files_under(path) if not file.name.startswith(".")] if is_folder(path) else [path]
    return [line for file in files for line in read_lines(file, settings)]


def _without_pauses(read: Callable[[T], Iterator[Event | Rejected | Pause]], source: T) -> Iterator[Event | Rejected]:
    return (item for item in read(source) if not isinstance(item, Pause))


class Reading:
    def __init__(self, paths: Sequence[Path], settings: Settings, ends_sessions: bool = False):
        self._ends_sessions = ends_sessions
        self.events = self.rejected = self.without_text = 0
        self._paths = paths
        self._settings = settings
        self._accounts: list[Account] = []
        self._failures: list[str] = []

    @property
    def is_live(self) -> bool:
        """Whether it reads a pipe, which may never end."""
        modes = (os.fstat(0).st_mode if path == STANDARD_INPUT else path.stat().st_mode for path in self._paths)
        return any(not stat.S_ISREG(mode) and not stat.S_ISDIR(mode) for mode in modes)

    def items(self, progress: Progress) -> Iterator[Event | Rejected]:
        """A file that breaks off costs neither what was read from it nor the other files. `finish` reports it."""
        return _without_pauses(self.items_and_pauses, progress)

    def items_and_pauses(self, progress: Progress) -> Iterator[Event | Rejected | Pause]:
        return (item for item, _ in self._read(progress, compare_all=False))

    def first_reports(self, progress: Progress) -> Iterator[Event]:
        """Without what the engine would drop: repeated ids, and second reports of one thing."""
        items = self._read(progress, compare_all=True)
        return (item for item, is_first in items if is_first and isinstance(item, Event))

    def finish(self) -> None:
        advice = []
        for account in self._accounts:
            if account.tally.dialects:
                for line in account.lines():
                    log.info("%s", line)
            elif account.first_rejection:
                advice.append(account.advice())
            if account.left_out:
                log.warning("%s", account.what_was_left_out())
            if refusal := account.refusal():
                self._failures.append(refusal)
        if self.rejected:
            log.warning("%d of %d records were rejected", self.rejected, self.rejected + self.events)
        if self.without_text:
            log.warning(
                "%d messages have no text to judge. Content capture is off by default in OpenTelemetry "
                "instrumentation; for other field names, set input.fields",
                self.without_text,
            )
        if self.rejected and not self.events:
            self._failures += ["no record could be used as an event", *advice]
        elif not self.events and not self._failures:
            log.warning("There were no events to read")
        else:
            for line in "\n".join(advice).splitlines():
                log.warning("%s", line)
        if self._failures:
            raise SwarmscopeError("\n".join(self._failures))

    def _read(self, progress: Progress, compare_all: bool) -> Iterator[tuple[Event | Rejected | Pause, bool]]:
        for path, logs, account in self._plan():
            self._accounts.append(account)
            sizes = [log.path.stat().st_size for team in logs for log in team if log.path.is_file()]
            task = progress.add_task(plain(path.name), total=sum(sizes) or None)
            read = partial(self._read_file, EventReader(self._settings, account.tally), partial(progress.advance, task))
            for team in logs:
                last = None
                for item in merged(team, partial(_without_pauses, read)) if team[1:] else read(team[0].path):
                    if isinstance(item, Rejected):
                        self._reject(item, account)
                    last = item if isinstance(item, Event) else last
                    yield item, isinstance(item, Event) and self._count(item, account, compare_all)
                if last and team[0].session:
                    place = last.model_dump(include={"time", "swarm", "run", "agent"})
                    end = Event(id=f"{last.id}.end", kind="end", **place)
                    self._is_first_report(end)  # no report of it can follow, so what tells second ones may go
                    # Or the next session's clock would make a stall of a call that was open when this one was closed.
                    yield from [(end, True)] if self._ends_sessions and is_folder(path) else ()
            progress.remove_task(task)

    def _read_file(
        self, reader: EventReader, on_progress: Callable[[int], None], path: Path
    ) -> Iterator[Event | Rejected | Pause]:
        try:
            yield from stream_file(path, reader, self._settings, on_progress)
        except SettingsError:
            raise
        except SwarmscopeError as error:
            self._failures.append(str(error))

    def _plan(self) -> Iterator[tuple[Path, list[list[Opening]], Account]]:
        """Each path with the logs that it stands for. A sub-agent's log is read with its session, if that is named."""
        sub_agents = SubAgents(self._settings)
        named = {path: sub_agents.team_of(path) for path in self._paths if not is_folder(path)}
        taken = {log.path for team in named.values() for log in team[1:]}
        for path in self._paths:
            if is_folder(path):
                account = Account(name_of(path))
                logs = teams(self._logs_under(path, account))
                account.name += f" ({counted(sum(map(len, logs)), 'log')})"
                yield path, logs, account
            elif path not in taken:
                beside = f" and {counted(len(named[path]) - 1, 'log')} of sub-agents" if named[path][1:] else ""
                yield path, [named[path]], Account(name_of(path) + beside)

    def _logs_under(self, folder: Path, account: Account) -> Iterator[Opening]:
        def fail(error: OSError) -> None:
            self._failures.append(f"cannot read {error.filename}: {error.strerror}")

        trial = EventReader(self._settings)
        for path in files_under(folder, fail):
            if is_named_as_a_log(path) and path.is_file() and (opening := opening_of(path, trial, self._settings)):
                yield opening
            else:
                account.leave_out(name_of(path.relative_to(folder)))

    def _count(self, event: Event, account: Account, compare_all: bool) -> bool:
        self.events += 1
        self.without_text += event.kind == "message" and event.text is None and not event.error
        # Comparing would slow a long replay of our own events, whose figures are then simply those of the file.
        may_be_a_repeat = compare_all or event.reporter or account.tally.dialects.keys() != {"events"}
        if may_be_a_repeat and not self._is_first_report(event):
            account.tally.skip(Skipped("repeated ids and second reports"))
            return False
        account.add(event)
        return True

    @cached_property
    def _is_first_report(self) -> Callable[[Event], bool]:
        from swarmscope.engine.engine import Engine
        from swarmscope.engine.state import SwarmState

        engine = Engine(self._settings)
        swarms: dict[str, SwarmState] = defaultdict(SwarmState)
        return lambda event: engine.is_first_report(swarms[event.swarm], event)

    def _reject(self, item: Rejected, account: Account) -> None:
        self.rejected += 1
        account.first_rejection = account.first_rejection or item
        if self.rejected <= _REJECTIONS_SHOWN:
            log.warning("%s, line %s: %s", item.source["file"], item.source["line"], item.reason)
