"""A real LangGraph supervisor with guarded tools, and the real worker and dashboard."""

import json

import httpx
import pytest
from support.commands import wait_for
from support.frameworks import langchain_model
from support.gate import in_background

from swarmscope.sdk import Swarm

pytestmark = pytest.mark.extra


def refund_through_a_team(swarm, run, total_as_read, refunded):
    """The order's total is 49.90. The agent that looks it up reports `total_as_read`, and the others pass that on."""
    from langchain.agents import create_agent

    from swarmscope.sdk.langchain import SwarmscopeHandler

    @swarm.guard("orders")
    def get_order(order_id: int) -> str:
        """Look an order up."""
        return json.dumps({"order_id": order_id, "total": 49.9, "charges": 2})

    @swarm.guard("billing")
    def issue_refund(order_id: int, amount: float) -> str:
        """Pay money back."""
        refunded.append(amount)
        return json.dumps({"refund_id": "R-281", "status": "succeeded"})

    def agent(name, tools, *replies):
        graph = create_agent(langchain_model(*replies), tools, name=name)
        return lambda task, config=None: graph.invoke({"messages": [("user", task)]}, config)["messages"][-1].text

    def last_answer(messages):
        return messages[-1].text

    report = f"Order 1182 totals ${total_as_read:.2f}, and it was charged two times."
    orders = agent("orders", [get_order], ("get_order", {"order_id": 1182}), report)
    billing = agent(
        "billing", [issue_refund], ("issue_refund", {"order_id": 1182, "amount": total_as_read}), last_answer
    )

    def ask_orders(task: str) -> str:
        """Hand a task to the orders agent."""
        return orders(task)

    def ask_billing(task: str) -> str:
        """Hand a task to the billing agent."""
        return billing(task)

    check = ("ask_orders", {"task": "Check order 1182 for a duplicate charge."})
    refund = ("ask_billing", {"task": f"Refund ${total_as_read:.2f} on order 1182."})
    supervisor = agent("supervisor", [ask_orders, ask_billing], check, refund, last_answer)
    config = {"callbacks": [SwarmscopeHandler(swarm, run=run)]}
    return supervisor("I was charged twice for order 1182. Please refund the duplicate charge.", config)


def test_a_refund_that_grew_tenfold_between_agents_is_held_before_it_runs(bus):
    bus.worker("--mode", "enforce")
    desk, refunded = bus.dashboard(), []
    with Swarm("support", settings=bus.settings.changed({"gate": {"answer_seconds": 60}})) as swarm:
        assert "succeeded" in refund_through_a_team(swarm, "right", 49.9, refunded)
        wrong = in_background(refund_through_a_team, swarm, "wrong", 499.0, refunded)
        [review] = wait_for(lambda: httpx.get(f"{desk}/api/reviews", timeout=60).json()["pending"])
        assert (review["run"], review["context"]["held_by"]) == ("wrong", ["unsourced"])
        assert "orders said 499.00 where get_order gave 49.9, supervisor passed it on" in review["summary"]
        assert (refunded, wrong.done()) == ([49.9], False)
        decision = {"action": "reject", "review": review["id"], "note": "the total is 49.90"}
        httpx.post(f"{desk}/api/decisions", json=decision, timeout=60).raise_for_status()
        assert wrong.result(60).startswith("Refused: this call was not run")
    assert refunded == [49.9]
