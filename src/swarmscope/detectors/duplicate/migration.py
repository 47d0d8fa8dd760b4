"""Moves what format 2 stored of a run's lasting calls into the ledger."""

from msgspec import Struct

from swarmscope.detectors.duplicate.wishes import Wishes
from swarmscope.engine.calls import Call
from swarmscope.engine.outputs import Line
from swarmscope.engine.state import State
from swarmscope.engine.step import Step


class Deed(Struct, array_like=True):
    effect: str
    lines: list[Line]
    seconds: float
    given: list[int]
    receipt: list[int] = []
    times: int = 1


class Deeds(State, tag="duplicate.deeds"):
    begun: dict[str, Deed] = {}
    done: dict[str, Deed] = {}  # by the call's key
    wants_several: bool = False


def migrate(step: Step) -> None:
    old, ledger = step.run[Deeds], step.ledger
    step.run.forget(Deeds)
    step.run[Wishes].several = ["run"] if old.wants_several else []
    for call in ledger.calls:
        # The others came before a person's turn, or were undone.
        call.accepted |= call is not step.call and call.event not in old.begun and call.succeeded and call.lasts
    for key, deed in old.done.items():
        first, result = deed.lines[0], deed.lines[-1].event
        call = Call(first.event, first.agent, None, key, deed.seconds, 0, "published", result, number=1)
        call.lines, call.receipt = deed.lines, deed.receipt
        ledger.lasting.append(call)
