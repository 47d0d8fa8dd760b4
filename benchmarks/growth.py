"""What ten times the input costs a `fast` replay, in processor time less its start, and in memory."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path

from commands import run, write_events
from release import Environment

from swarmscope.schemas.events import Event
from swarmscope.schemas.times import EPOCH

EVENTS = 600
EVENTS_OF_AN_AGENT = 15
EVENTS_OF_A_FILE = 30


def with_many_agents(path: Path, events: list[Event]) -> Path:
    """All of them speak throughout."""
    agents = len(events) // EVENTS_OF_AN_AGENT
    return write_events(path, (e.model_copy(update={"agent": f"a{n // 3 % agents}"}) for n, e in enumerate(events)))


def in_many_files(path: Path, events: list[Event]) -> Path:
    for start in range(0, len(events), EVENTS_OF_A_FILE):
        some = events[start : start + EVENTS_OF_A_FILE]
        write_events(path / f"{start:06}.jsonl", (event.model_copy(update={"run": str(start)}) for event in some))
    return path


SHAPES: dict[str, Callable[[Path, list[Event]], Path]] = {
    "events in one run": write_events,
    "agents in a swarm": with_many_agents,
    "files in a folder": in_many_files,
}


def measure(environment: Environment, source: Iterator[Event], folder: Path, tiny: Path) -> Iterator[str]:
    """The smaller input is ten even stretches of the larger, so that both hold the same kind of text."""
    usable = (event for event in source if event.kind != "end")
    large = [
        event.model_copy(update={"id": str(n), "time": EPOCH + timedelta(seconds=n), "swarm": "one", "run": "one"})
        for n, event in enumerate(islice(usable, 10 * EVENTS))
    ]
    small = [event for start in range(0, len(large), EVENTS) for event in large[start : start + EVENTS // 10]]
    start = run(environment, "replay", "--profile", "fast", tiny).processor_seconds
    for name, shape in SHAPES.items():
        paths = (shape(folder / f"{len(events)} {name}", events) for events in (small, large))
        less, more = (run(environment, "replay", "--profile", "fast", path) for path in paths)
        times = (more.processor_seconds - start) / (less.processor_seconds - start)
        yield f"ten times the {name}: {times:.1f} times the time; {less.megabytes:.0f} MB, then {more.megabytes:.0f} MB"
