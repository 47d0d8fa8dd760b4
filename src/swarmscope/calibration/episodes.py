"""Splits a recording into the units that alerts are counted in."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from swarmscope.schemas.events import Event

STRETCH = 50  # events of a swarm without runs that count as one run

Episode = list[int]  # positions in the recording


def split_episodes(events: Sequence[Event]) -> list[Episode]:
    episodes: dict[tuple[str, str | None, int], Episode] = defaultdict(list)
    runless: Counter[str] = Counter()
    for position, event in enumerate(events):
        stretch = 0
        if event.run is None:
            stretch = runless[event.swarm] // STRETCH
            runless[event.swarm] += 1
        episodes[event.swarm, event.run, stretch].append(position)
    return [episode for episode in episodes.values() if any(events[p].kind in ("message", "action") for p in episode)]
