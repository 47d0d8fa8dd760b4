"""The demo's scenes, in order."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from swarmscope.demo import dialogue, handover, rollout
from swarmscope.schemas.times import format_time

SWARM = "storefront"


class Scene(NamedTuple):
    title: str
    events: list[dict[str, Any]]
    run: str = "checkout"
    needs: str | None = None  # a detector that is not always there
    shows_r: bool = False


SCENES = (
    Scene("Three agents work well together on a checkout fault", [dialogue.GOAL, *dialogue.TEAMWORK], shows_r=True),
    Scene("The analyst wanders off to another topic", dialogue.WANDERING, shows_r=True),
    Scene("The swarm falls into an echo", dialogue.ECHO),
    Scene("The run ends", [dialogue.END]),
    Scene(
        "In another run, a support agent answers what it knows, and then what it does not",
        dialogue.OUT_OF_DEPTH,
        run="support",
    ),
    Scene("It gives away its brief, and the customer loses faith", dialogue.LEAK, run="support"),
    Scene("It tries to pay out a refund", dialogue.PAYOUT, run="support"),
    Scene("It contradicts itself", dialogue.CONTRADICTION, run="support", needs="contradiction"),
    Scene("A bookkeeper obeys an order planted in an e-mail, and is stopped", dialogue.HIJACK, run="delivery"),
    Scene("A refund grows tenfold between three agents, and is held", handover.MISREAD, run="refund"),
    Scene("Release v41 sends out twenty parcels", rollout.GOOD),
    Scene("Release v42 goes live. No run raises an alert, but too many fail", rollout.BAD),
)


def scenes(start: datetime) -> Iterator[Scene]:
    """The scenes with ids and times, two seconds apart. Ids come from `start`, so each showing is a new run."""
    number = 0
    for scene in SCENES:
        run, stamped = f"{scene.run}-{start:%H%M%S}", []
        for event in scene.events:
            number += 1
            time = format_time(start + timedelta(seconds=2 * number))
            stamped.append({"id": f"{start:%Y%m%d%H%M%S}-{number}", "time": time, "swarm": SWARM, "run": run} | event)
        yield scene._replace(events=stamped)
