"""The figures of docs/performance.md, in about twenty minutes.

It needs Linux, the sentence-transformers and test extras, and a machine with nothing else to do. The two versions take
turns, as a machine's speed wanders.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import growth
import ways_in
from asks import quiet_asks
from commands import read_events, run, write_events
from live_worker import Deployment, local_kafka
from release import Environment, versions

from swarmscope import Settings
from swarmscope.embeddings.backends import load_embedder
from swarmscope.schemas.events import Event

PROFILES = ("accurate", "fast")
ROUNDS = {"accurate": 1, "fast": 3}  # a short run suffers more from a wandering machine
KAFKA_SHARES = {"accurate": 5, "fast": 1}  # the first fifth of each file, and all of it
SAMPLE_SHARE = 20  # of the events, for the plain loop and for the model alone


class Bench:
    def __init__(self, options: argparse.Namespace, stack: ExitStack):
        self.files: list[Path] = options.events
        self.logs: list[Path] = options.logs
        self.streams = [read_events([file]) for file in self.files]
        self.events = [event for stream in self.streams for event in stream]
        self.versions = stack.enter_context(versions(options.before))
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._rounds, self._stack = options.rounds, stack
        self._rates: dict[str, float] = {}
        kinds = ("user", "query")  # which load all models, so that what is done only the first time is not timed
        self.warm_up = write_events(self.folder / "warm.jsonl", (Event(agent="a", kind=k, text="Hi") for k in kinds))
        for profile in PROFILES:
            for environment in self.versions.values():
                run(environment, "replay", "--profile", profile, self.warm_up)

    @cached_property
    def broker(self) -> str:
        return self._stack.enter_context(local_kafka())

    def replay(self) -> Iterator[str]:
        for profile in PROFILES:
            yield self._compare(profile, "replay", len(self.events), self._replayer(profile, self.files))

    def transcripts(self) -> Iterator[str]:
        count = len(read_events(self.logs))
        for profile in PROFILES if self.logs else ():
            yield self._compare(profile, f"{len(self.logs)} logs", count, self._replayer(profile, self.logs))

    def kafka(self) -> Iterator[str]:
        """From publishing the first event of a burst until the last verdict is read, with one worker."""
        notes = []

        def burst(profile: str, events: list[Event], environment: Environment) -> float:
            with Deployment(self.broker, profile, environment) as deployment:
                deployment.publish(events)
                deployment.drain()
                seconds = max(deployment.answered.values()) - min(deployment.published.values())
                if environment is self.versions["today"]:
                    asks = quiet_asks(deployment, self.events)
                    notes.append(f"{profile}, today: the worker has {deployment.megabytes()} MB; quiet, {asks}")
                return seconds

        for profile, share in KAFKA_SHARES.items():  # the slower first, to which a new broker's slowness is little
            some = [event for stream in self.streams for event in stream[: len(stream) // share]]
            yield self._compare(profile, "Kafka", len(some), lambda env: burst(profile, some, env))  # noqa: B023
        yield from notes

    def yardsticks(self) -> Iterator[str]:
        from plain_loop import plain_loop_seconds

        # The limit: only the model, on all cores, on a sample of the distinct texts.
        embedder = load_embedder(Settings())
        said = (event for event in self.events if event.kind in ("message", "action", "user", "goal"))
        distinct = list(dict.fromkeys(filter(None, map(Event.content, said))))
        start = time.perf_counter()
        embedder.embed(distinct[::SAMPLE_SHARE])
        limit = len(self.events) / SAMPLE_SHARE / (time.perf_counter() - start)
        plain = len(sample := self.events[::SAMPLE_SHARE]) / plain_loop_seconds(sample)
        yield f"the plain loop: {plain:.0f} events a second; the model alone: {limit:.0f}"
        for name, rate in self._rates.items():
            if "logs" not in name:
                yield f"{name}: {rate / plain:.1f} times the plain loop, {rate / limit:.2f} times the model alone"

    def growth(self) -> Iterator[str]:
        mixed = [*self.events[:: len(self.events) // 3000 or 1], *islice(read_events(self.logs[:8]), 3000)]
        return growth.measure(self.versions["today"], cycle(mixed), self.folder, self.warm_up)

    def ways(self) -> Iterator[str]:
        today = self.versions["today"]
        yield self._compare("accurate", "replay of two events", 2, self._replayer("accurate", [self.warm_up]))
        yield from ways_in.on_files(today, self.files[0], self.logs, self.folder)
        yield from ways_in.live(today, self.broker, self.events, self.folder)

    def _replayer(self, profile: str, files: list[Path]) -> Callable[[Environment], float]:
        return lambda environment: run(environment, "replay", "--profile", profile, *files).seconds

    def _compare(self, profile: str, way: str, events: int, seconds: Callable[[Environment], float]) -> str:
        name, rounds = f"{profile}, {way}", self._rounds or ROUNDS[profile]
        turns = [[seconds(environment) for environment in self.versions.values()] for _ in range(rounds)]
        before, today = map(median, zip(*turns, strict=True))
        if events > 2:
            self._rates[name] = events / today
        return (
            f"{name}: {events} events in {today:.1f} s, {events / today:.0f} a second; "
            f"before, {before:.1f} s; {before / today:.2f} times as fast"
        )


# A child starts with this process's peak of memory, so `growth` comes before PyTorch is loaded.
PARTS = ("growth", "replay", "transcripts", "kafka", "yardsticks", "ways")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", help="the commit, or the checkout, to compare with")
    parser.add_argument("--events", nargs="+", type=Path, required=True, help="files of events, one swarm each")
    parser.add_argument("--logs", nargs="+", type=Path, default=[], help="coding agents' transcripts")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, help="of each comparison, whose median counts")
    options = parser.parse_args()
    with ExitStack() as stack:
        bench = Bench(options, stack)
        for part in options.parts:
            for line in getattr(bench, part)():
                print(line, flush=True)
