"""Who handed what to whom in a run of several agents."""

from collections.abc import Iterator

from swarmscope.dashboard.store.database import Json

_EXCERPT = 160
_PAIRS = 30


def among(events: list[Json]) -> list[Json]:
    """One entry for each sender and receiver, with the first thing that passed. Empty for a single agent."""
    steps = [event for event in events if event["kind"] in ("message", "action")]
    pairs: dict[tuple[str, str], Json] = {}
    for event, receiver, is_addressed in _passes(steps):
        first = {"event": event["event"], "tool": event["tool"], "excerpt": _excerpt(event["text"] or "")}
        pair = pairs.setdefault((event["agent"], receiver), first | {"count": 0, "addressed": is_addressed})
        pair["count"] += 1
    if len({event["agent"] for event in steps}) < 2:
        return []
    return [{"from": sender, "to": receiver} | pair for (sender, receiver), pair in pairs.items()][:_PAIRS]


def _excerpt(text: str) -> str:
    return text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}…"


def _passes(steps: list[Json]) -> Iterator[tuple[Json, str, bool]]:
    """Where a step names no receiver, it is taken to be whoever acts next."""
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        if step["to"]:
            yield from ((step, receiver, True) for receiver in step["to"])
        elif following and following["agent"] != step["agent"]:
            yield step, following["agent"], False
