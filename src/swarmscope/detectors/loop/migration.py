"""Moves what formats 1 and 2 stored of each agent's calls into the ledger."""

from msgspec import Struct

from swarmscope.detectors.loop.degeneration import Repeats
from swarmscope.engine.state import State
from swarmscope.engine.step import Step


class Tried(Struct, array_like=True):
    event: str
    tool: str
    seconds: float
    request: int
    patient: bool
    result: int | None = None
    failed: bool = False
    batch: int = 0
    stale: bool = False
    again: bool = False
    cause: str = ""
    change: int = 0
    words: list[int] = []


class Calls(State, tag="loop.calls"):
    agents: dict[str, list[Tried]] = {}
    has_task: bool = False
    wants_repeats: bool = False
    handles: list[int] = []


def migrate(step: Step) -> None:
    old = step.run[Calls]
    step.run.forget(Calls)
    step.run[Repeats].wants_repeats = old.wants_repeats
    step.ledger.turns += old.has_task
    tried = {one.event: one for some in old.agents.values() for one in some}
    for call in step.calls:
        if one := tried.get(call.event):
            call.request, call.patient, call.answer = one.request, one.patient, one.result
            call.stale, call.again, call.cause, call.change = one.stale, one.again, one.cause, one.change
        is_current = one is not None or call is step.call
        call.turn = step.ledger.turns - (not is_current or step.event.kind in ("user", "goal"))
