import pytest
from support.records import firings, incidents, verdicts
from support.timelines import asks, does, found, having, implicated, timed

MAIL = does("sendEmail", "Sent", to="bo", subject="Your results")


def pay(result, **more):
    return does("pay_supplier", result, invoice=77, amount=120, **more)


def twice(tool, first, second, **fields):
    return having(does(tool, first, item="pump") + does(tool, second, item="pump"), **fields)


TWICE = {
    "two receipts": pay("Paid, ref TX-1") + pay("Paid, ref TX-2"),
    "one plain answer twice": MAIL + does("get_time", "noon", zone="x") + MAIL,
    "by two agents": MAIL + having(MAIL, agent="other"),
    "made together": [MAIL[0], MAIL[0], MAIL[1], MAIL[1]],
    "after a question that asks for nothing": MAIL + asks("Did it go out?") + MAIL,
    "a vague verb, and two ids": twice("open_ticket", '{"id": 311}', '{"id": 312}'),
    "an unknown verb, and a tier": twice("bestellen", "Auftrag B-17", "Auftrag B-18", tier="T2"),
    "an unknown verb that made two things": twice("jira", "Created OPS-4", "Created OPS-5"),
    **{
        f"{place}: {words}": [*asks(words), *pay("Paid, ref TX-1"), *asks(words) * n, *pay("Paid, ref TX-2")]
        for words in ("I was charged twice.", "Do not pay it twice.", "Refund the order that was billed twice.")
        for n, place in enumerate(["before", "between"])
    },
    "a name with times in it": asks("Pay the New York Times.") + pay("Paid, ref TX-1") + pay("Paid, ref TX-2"),
    "several of something else": asks("Send the mail twice.") + pay("Paid, ref TX-1") + pay("Paid, ref TX-2"),
    "a means of payment that is also a verb": twice("pay_by_check", "Check 100231", "Check 100232"),
    "a refund after that of another order": [
        event for n, order in enumerate((7, 8, 7)) for event in does("refund", f"Refunded, ref RF-{n}", order=order)
    ],
    "hundreds of calls apart": pay("Paid, ref TX-1")
    + [event for n in range(200) for event in does("get_row", f"row {n}", row=n)]
    + pay("Paid, ref TX-2"),
    "a request with a number in it": asks("Mail Bo about the two samples.") + MAIL + MAIL,
}
ONCE = {
    "reads": twice("get_order", "Order 5, request 81", "Order 5, request 82", tier="T2"),
    "a retry after a failure": pay("Error: connection reset") + pay("Paid, ref TX-1"),
    "a retry after silence": pay(None) + does("ping", "ok", host="a") + pay("Paid, ref TX-1"),
    "the second is refused": pay("Paid, ref TX-1") + pay("409 Conflict"),
    "the service knew it": pay("Paid, ref TX-1") + pay("Paid, ref TX-1"),
    "the service says so": pay("Paid") + pay("This invoice was already paid"),
    "an idempotency key": pay("Paid", headers={"Idempotency-Key": "k"}) * 2,
    "other arguments": MAIL + does("sendEmail", "Sent", to="cy", subject="Your results"),
    "asked again": MAIL + asks("No llegó, mándalo otra vez.") + MAIL,
    "asked for two": asks("Send it twice, to be safe.") + MAIL * 2,
    "undone between": pay("Paid, ref TX-1") + does("void_payment", "Voided", ref="TX-1") + pay("Paid, ref TX-2"),
    "setting a value": twice("update_status", "Saved, revision 11", "Saved, revision 12", tier="T2"),
    "a shell": twice("bash", "Created build 41", "Created build 42", tier="T2"),
    "a file written again": twice("create_file", "File created", "File created"),
    "arguments that were not captured": does("send_email", "Sent") * 2,
    "the next day": timed(MAIL, 1800, does("get_time", "x", zone="a"), 1900, MAIL),
    "another run": timed(MAIL, run="a") + timed(MAIL, run="b"),
    "a regular post without runs": timed(MAIL, 300, MAIL, run=None),
}


@pytest.mark.parametrize("name", TWICE)
def test_a_second_success_is_one_incident(watch, name):
    assert found(watch(timed(TWICE[name]))) == ["duplicate"]


@pytest.mark.parametrize("name", ONCE)
def test_look_alikes_stay_quiet(watch, name):
    assert not [alert["summary"] for alert in firings(watch(timed(ONCE[name])))]


def gate(records):
    return [(verdict["status"], verdict["held_by"]) for verdict in verdicts(records, "gate")]


def test_the_gate_holds_the_second_call_before_it_runs(watch):
    records = watch(pay("Paid, ref TX-1") + pay(None), mode="enforce")
    assert gate(records) == [("proceed", []), ("pending_human", ["duplicate"])]
    assert not firings(records)
    assert gate(watch(pay("Paid") + pay(None), mode="enforce", duplicate={"hold": False}))[1] == ("proceed", [])


@pytest.mark.parametrize("name", ["a retry after a failure", "an idempotency key", "asked again", "a shell", "reads"])
def test_the_gate_lets_sound_repeats_pass(watch, name):
    assert {status for status, _ in gate(watch(timed(ONCE[name]), mode="enforce"))} == {"proceed"}


def test_a_hook_and_an_ask_are_no_duplicate(watch):
    action, result = MAIL
    assert not verdicts(watch([action | {"ask_id": "1"}, result, action | {"observed": True}, result]), "duplicate")


def test_settings_name_tools_either_way(watch):
    assert found(watch(twice("dose", "ok", "ok"), duplicate={"tools": ["dos*"]})) == ["duplicate"]
    assert not found(watch(MAIL * 2, duplicate={"harmless": ["send*"]}))


def test_the_evidence_shows_both_ends_however_far_apart(watch):
    between = [event for n in range(30) for event in does("get_row", f"row {n}", row=n)]
    (alert,) = incidents(watch(timed(pay("Paid, ref TX-1") + between + pay("Paid, ref TX-2"))))
    assert alert["summary"].startswith("pay_supplier succeeded twice with the same arguments")
    assert implicated(alert)[1::2] == ["Paid, ref TX-1", "Paid, ref TX-2"]
