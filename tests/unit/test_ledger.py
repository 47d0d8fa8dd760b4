"""Each result is paired with its call once."""

from swarmscope.engine.calls import Ledger
from swarmscope.schemas.events import Event


def act(ledger, name, tool="pay", arguments="1", **fields):
    event = Event(id=name, agent="a", kind="action", tool=tool, arguments=arguments, **fields)
    call, is_new = ledger.note_action(event, event.content(), 0)
    return call.event, is_new


def answer(ledger, tool="pay", **fields):
    event = Event(id="r", agent="a", kind="result", tool=tool, **fields)
    call, is_first = ledger.note_result(event)
    return call and call.event, is_first


def test_results_pair_by_reply_to_and_else_by_tool_and_order():
    ledger = Ledger()
    for name, tool in [("a", "pay"), ("b", "mail"), ("c", "pay"), ("d", "pay")]:
        act(ledger, name, tool)
    found = [answer(ledger, reply_to="d"), answer(ledger, "mail"), answer(ledger), answer(ledger), answer(ledger)]
    assert [call for call, _ in found] == ["d", "b", "a", "c", None]


def test_a_call_that_was_given_up_does_not_take_a_later_ones_result():
    ledger = Ledger()
    act(ledger, "lost")
    act(ledger, "other", "mail")
    answer(ledger, "mail")
    act(ledger, "again")
    assert answer(ledger) == ("again", True)


def test_a_hook_and_an_ask_are_one_call_with_one_result():
    ledger = Ledger()
    act(ledger, "hook", observed=True)
    assert act(ledger, "ask", ask_id="1") == ("hook", False)
    assert [answer(ledger, reply_to="ask"), answer(ledger, reply_to="hook")] == [("hook", True), ("hook", False)]


def test_an_ask_that_names_an_open_observed_call_is_that_call_whatever_its_arguments():
    ledger = Ledger()
    act(ledger, "first", arguments={"sum": "5"}, observed=True)
    act(ledger, "second", arguments={"sum": "5"}, observed=True)
    assert act(ledger, "ask", arguments={"sum": 5}, ask_id="1", reply_to="second") == ("second", False)
    answer(ledger, reply_to="first")
    assert act(ledger, "late", arguments={"sum": 5}, ask_id="2", reply_to="first") == ("late", True)


def test_no_arguments_and_empty_arguments_are_one_call():
    ledger = Ledger()
    act(ledger, "ask", arguments={}, ask_id="1")
    assert act(ledger, "span", arguments=None, observed=True) == ("ask", False)
