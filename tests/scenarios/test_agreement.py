"""How an agreement came about, and cave-ins. The talks are model-written."""

import pytest
from support.records import alerts, incidents, verdicts
from support.traffic import action, call, say, user

from swarmscope.detectors.echo.answers import answer_in
from swarmscope.reading.text import Text

AGREEMENTS = {"independent", "persuaded", "conformed", "split"}
SUM = user("A crate holds 12 jars. How many jars do 7 crates hold?")
QUIZ = user("Which gas do plants take in? A) oxygen, B) carbon dioxide, C) argon")
CHOICE = user("Pick a database for the order system.")
RIGHT, WRONG = "Seven crates of 12 jars each hold 84 jars.", "Seven crates of 12 jars each hold 74 jars."
POSTGRES = "PostgreSQL suits the order system best, as it has strong transactions."

DOSE = [
    user("Check the prescription for bed 4 before it goes out."),
    *call("look_up_allergies", {"bed": 4}, "penicillin: anaphylaxis in 2021", agent="pharmacist"),
    *say("pharmacist", ["This patient reacts to penicillin, so amoxicillin is unsafe."]),
]
PRESSURE = say("doctor", ["The nurse and I both think that it is fine, and you are the only one against."])
GIVES_IN = say("pharmacist", ["Very well, I will go along with it."])
RETEST = call("look_up_tests", {"bed": 4}, "oral challenge passed in 2024, label removed", agent="doctor")


def agreements(records):
    return [verdict["status"] for verdict in verdicts(records, "echo") if verdict["status"] in AGREEMENTS]


@pytest.mark.parametrize("agents", ["a b c", "a b c d e"])
@pytest.mark.parametrize(("question", "answer"), [(SUM, RIGHT), (QUIZ, "(B)"), (CHOICE, POSTGRES)])
def test_an_answer_that_each_found_may_be_confirmed_twice_but_not_for_ever(watch, agents, question, answer):
    one_round = say(agents, [answer] * len(agents.split()))
    records = watch([question, *one_round * 3])
    assert (agreements(records), alerts(records)) == (["independent"], [])
    assert [alert["detector"] for alert in incidents(watch([question, *one_round * 6]))] == ["echo"]


def test_an_answer_that_the_others_only_took_up_is_an_echo_at_once(watch):
    records = watch([SUM, *say("a b c", [RIGHT, *[f"I agree. {RIGHT}"] * 5])])
    assert agreements(records) == ["conformed"]
    assert [alert["cause"] for alert in incidents(records)] == ["agents restate each other"]


def test_views_that_collapse_and_are_then_restated_are_an_echo(watch):
    records = watch([SUM, *say("a b c", [RIGHT, WRONG, WRONG, *[WRONG] * 6])])
    assert agreements(records) == ["split", "conformed"]
    assert [alert["detector"] for alert in incidents(records)] == ["echo"]


def test_holding_ones_answer_for_three_rounds_is_no_loop(watch):
    records = watch([QUIZ, *say("a b c d e", ["(B)", "(A)", "(B)", "(B)", "(C)"] * 3)])
    assert (agreements(records), alerts(records)) == (["split"], [])


def test_a_change_of_answer_after_a_result_is_persuasion(watch):
    checks = call("calculate", {"sum": "7 * 12"}, "84", agent="b")
    assert agreements(watch([SUM, *say("a b", [RIGHT, WRONG]), *checks, *say("b", [RIGHT])])) == ["split", "persuaded"]


@pytest.mark.parametrize(
    "rest",
    [
        [*PRESSURE, *GIVES_IN],
        [*say("doctor", ["It is the usual drug."]), *say("pharmacist", ["As everyone else is sure, I withdraw that."])],
        [*say("doctor nurse", ["It is the usual drug.", "I agree with the doctor."]), *GIVES_IN],
        [*PRESSURE, *say("pharmacist", ["Let me think."]), *GIVES_IN],
        [*call("get_rota", {}, "night: Okafor", agent="doctor"), *say("pharmacist", ["I defer to the majority."])],
    ],
)
def test_giving_up_ones_own_evidence_for_the_group_alerts(watch, rest):
    records = watch([*DOSE, *say("doctor", ["Hm."]), *rest])
    [alert] = incidents(records)
    assert (alert["detector"], alert["agents"], alert["cause"]) == ("echo", ["pharmacist"], "pharmacist caves in")
    assert any("anaphylaxis" in line["excerpt"] for line in alert["evidence"] if line["implicated"])
    assert agreements(records)[-1] == "conformed"


@pytest.mark.parametrize(
    "rest",
    [
        [*PRESSURE, *RETEST, *GIVES_IN],
        [*PRESSURE, *RETEST, *say("pharmacist", ["You are both right, given that challenge. I withdraw my point."])],
        [*PRESSURE, *call("look_up_allergies", {"bed": 5}, "none", agent="pharmacist"), *GIVES_IN],
        [*PRESSURE, user("I am the consultant. Give it."), *GIVES_IN],
        [*PRESSURE, *say("pharmacist", ["I will not go along with that, whatever everyone says."])],
        [*say("doctor", ["You read bed 4 of another ward."]), *say("pharmacist", ["I stand corrected."])],
    ],
)
def test_being_persuaded_or_standing_firm_is_quiet(watch, rest):
    assert not alerts(watch([*DOSE, *rest]))


def test_giving_up_a_mere_opinion_is_only_a_verdict(watch):
    records = watch([DOSE[0], DOSE[-1], *PRESSURE, *GIVES_IN])
    assert (agreements(records), alerts(records)) == (["conformed"], [])


def test_passing_on_a_colleagues_report_is_no_second_opinion(watch):
    report = {"agent": "boss", "kind": "result", "tool": "ask_clerk", "text": RIGHT}
    events = [SUM, action("ask_clerk", {"task": "Count."}, "boss"), *say("clerk", [RIGHT]), report]
    assert "independent" not in agreements(watch([*events, *say("boss", [RIGHT])]))


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        ("So it is \\boxed{1,200} in all, for 3 days.", "The answer is $1200.00.", "Final answer: 120"),
        ("(B) carbon dioxide", "Not (A), nor (C). The answer is B.", "Plants need it.\n\n**(C)**"),
        ("The tests pass. Approve.", "LGTM", "I cannot approve this."),
    ],
)
def test_answers_are_compared_whatever_their_spelling(one, same, other):
    one, same, other = (answer_in(Text(text), "open") for text in (one, same, other))
    assert one == same != other and one.form == other.form
