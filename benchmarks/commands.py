"""Times whole commands: starting Python, loading the model, the work, and writing the output."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from release import Environment

from swarmscope import Settings
from swarmscope.ingest.files import read_file
from swarmscope.schemas.events import Event

SWARMSCOPE = [sys.executable, "-m", "swarmscope"]


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float  # of all its processes
    megabytes: float  # of the largest, at its peak


def run(environment: Environment, *arguments: object) -> Cost:
    start = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        command = [*SWARMSCOPE, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{arguments[0]} failed: {errors.read().decode()}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def read_events(paths: Iterable[Path]) -> list[Event]:
    return [event for path in paths for event in read_file(path, Settings()) if isinstance(event, Event)]


def write_events(path: Path, events: Iterable[Event]) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"".join(event.to_json() + b"\n" for event in events))
    return path
