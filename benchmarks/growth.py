"""What ten times the input costs a `fast` replay, in processor time less its start, and in memory."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path
from statistics import median

from commands import run, write_events
from release import Environment

from swarmscope.schemas.events import Event
from swarmscope.schemas.times import EPOCH

EVENTS = 2000  # so that the smaller input costs about as much as the start, which is taken off
ROUNDS = 3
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
    """The smaller input is ten even stretches of the larger, so that both hold the same kind of text.

    `tiny` goes first in each replay, so that all of them load the same models.
    """
    usable = (event for event in source if event.kind != "end")
    large = [
        event.model_copy(update={"id": str(n), "time": EPOCH + timedelta(seconds=n), "swarm": "one", "run": "one"})
        for n, event in enumerate(islice(usable, 10 * EVENTS))
    ]
    small = [event for start in range(0, len(large), EVENTS) for event in large[start : start + EVENTS // 10]]
    for name, shape in SHAPES.items():
        inputs = [[], *([shape(folder / f"{len(events)} {name}", events)] for events in (small, large))]
        rounds = [
            [run(environment, "replay", "--profile", "fast", tiny, *one) for one in inputs] for _ in range(ROUNDS)
        ]
        start, less, more = (median(cost.processor_seconds for cost in costs) for costs in zip(*rounds, strict=True))
        _, before, after = (f"{cost.megabytes:.0f} MB" for cost in rounds[-1])
        yield f"ten times the {name}: {(more - start) / (less - start):.1f} times the time; {before}, then {after}"
