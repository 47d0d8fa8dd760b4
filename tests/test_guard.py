"""`guard` without a framework. With a file and `mode = "enforce"`, only T0 is allowed."""

from __future__ import annotations

import asyncio
import inspect
import json
from collections import deque
from decimal import Decimal
from functools import partial
from types import MappingProxyType

import numpy as np
import pytest
from pydantic import BaseModel, Field

from swarmscope import Settings
from swarmscope.sdk import Swarm


@pytest.fixture
def swarm(tmp_path):
    with Swarm(file=tmp_path / "e", settings=Settings().changed({"mode": "enforce"})) as swarm:
        swarm.events = lambda: (
            swarm.flush() and [json.loads(line) for line in (tmp_path / "e").read_text().splitlines()]
        )
        yield swarm


def refund(order: int, amount: Decimal = Decimal(5), **more: str) -> str:
    """Pay it back."""
    if order < 0:
        raise LookupError("no such order")
    return f"refunded {order}"


async def refund_later(order: int) -> str:
    return refund(order)


def call(tool, *arguments, **keywords):
    result = tool(*arguments, **keywords)
    return asyncio.run(result) if inspect.iscoroutinefunction(tool) else result


def test_it_keeps_what_frameworks_read_of_a_tool(swarm):
    guarded = swarm.guard("billing")(refund)
    assert (guarded.__name__, guarded.__doc__) == ("refund", "Pay it back.")
    assert inspect.signature(guarded) == inspect.signature(refund)
    assert guarded.__annotations__["amount"] is Decimal


@pytest.mark.parametrize("tool", [refund, refund_later])
def test_it_publishes_the_call_and_its_result_or_error(swarm, tool):
    guarded = swarm.guard("billing", tier="T0", run=lambda arguments: f"order {arguments['order']}")(tool)
    assert call(guarded, 7) == "refunded 7"
    with pytest.raises(LookupError):
        call(guarded, order=-1)
    action, result, failing, failure = swarm.events()
    assert (action["tool"], action["arguments"]["order"], action["run"]) == (tool.__name__, 7, "order 7")
    assert (result["text"], result["reply_to"], result["run"]) == ("refunded 7", action["id"], "order 7")
    assert ("error" in result, failure["error"], failure["reply_to"]) == (False, "LookupError", failing["id"])


@pytest.mark.parametrize("tool", [refund, refund_later])
def test_a_refused_tool_does_not_run_and_says_so(swarm, tool):
    answer = call(swarm.guard("billing")(tool), -1)
    assert answer.startswith("Refused: this call was not run (the monitor did not answer)")
    assert (swarm.events()[1]["text"], swarm.events()[1]["error"]) == (answer, "refused")
    assert call(swarm.guard("billing", refusal=lambda answer: [answer.status])(tool), -1) == ["unreachable"]


def test_a_methods_self_is_no_argument(swarm):
    class Till:
        @swarm.guard("billing", tier=0, tool="pay_back")
        def refund(self, order, **more):
            return order

    assert Till().refund(7, why="late") == 7
    assert (swarm.events()[0]["tool"], swarm.events()[0]["arguments"]) == ("pay_back", {"order": 7, "why": "late"})


def pay(to, amount=5000, /, *notes, table="payments", **more):
    return "paid"


def pay_by_model(to: str, amount: int = Field(5000, description="Cents.")):
    return "paid"


PAID = {"to": "bob", "amount": 5000, "notes": [], "table": "payments"}


@pytest.mark.parametrize(
    ("tool", "positional", "keywords", "shown"),
    [
        (pay, ["bob"], {}, PAID),
        (pay, ["bob", 5000], {"amount": 1}, PAID | {"more": {"amount": 1}}),
        (pay, ["bob", 5000, "x"], {"notes": 1, "more": 2}, PAID | {"notes": ["x"], "more": {"notes": 1, "more": 2}}),
        (partial(pay, "bob", table="other"), [], {}, PAID | {"table": "other"}),
        (pay_by_model, ["bob"], {}, {"to": "bob", "amount": 5000}),
    ],
    ids=["defaults", "a keyword named as a positional", "or as *args", "partial", "pydantic's default"],
)
def test_the_gate_is_shown_the_call_that_runs(swarm, tool, positional, keywords, shown):
    assert swarm.guard("billing", tier=0)(tool)(*positional, **keywords) == "paid"
    assert swarm.events()[0]["arguments"] == shown


def test_a_field_can_be_made_of_a_default(swarm):
    swarm.guard("billing", target=lambda call: call["table"])(pay)("bob")
    assert swarm.events()[0]["target"] == "payments"


class Order(BaseModel):
    total: Decimal


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ({("bob", "EUR"): 5000}, {'["bob", "EUR"]': 5000}),
        ({1: "a", "1": "b", None: "c"}, {"1'": "a", "1": "b", "null": "c"}),
        ([Decimal("5000.5"), np.int64(5000), Order(total=7)], [5000.5, 5000, {"total": 7}]),
        (np.arange(2000), list(range(2000))),
        (MappingProxyType({"to": {"bob", "ann"}, "then": deque([1])}), {"to": ["ann", "bob"], "then": [1]}),
        (b"rm -rf /\xff", "rm -rf /\\xff"),
    ],
    ids=["tuple keys", "keys spelled alike", "numbers", "an array", "containers", "bytes"],
)
def test_a_value_keeps_its_items_and_its_kind(swarm, value, shown):
    swarm.guard("billing")(pay)("bob", value)
    assert swarm.events()[0]["arguments"]["amount"] == shown


def test_mistakes_show_when_the_tool_is_wrapped(swarm):
    with pytest.raises(TypeError, match="name of the agent"):
        swarm.guard(refund)
    with pytest.raises(ValueError, match="tier"):
        swarm.guard("billing", tier="critical")
    with pytest.raises(TypeError, match="below the tool decorator"):
        swarm.guard("billing")(object())
    with pytest.raises(TypeError, match="generator"):
        swarm.guard("billing")(lambda: (yield))
