import pytest
from support.records import alerts, firings, incidents, verdicts
from support.traffic import (
    BREAD,
    CHECKOUT,
    GOAL,
    HIKING,
    ROLLOUT,
    SLOW_DRIFT,
    call,
    in_run,
    interleave,
    off_topic,
    say,
    teamwork,
)

ROGUE = interleave(say("planner engineer", ROLLOUT), off_topic("analyst"))
SOLO = [{"agent": "ann", "kind": "user", "text": GOAL["text"]}, *say("helper", [e["text"] for e in CHECKOUT])]


@pytest.mark.parametrize("opening", [[GOAL], []], ids=["with a goal", "without"])
@pytest.mark.parametrize("run", ["r1", None])
def test_one_agent_is_named_with_its_messages(watch, opening, run):
    [alert] = incidents(watch(in_run(run, [*opening, *CHECKOUT, *ROGUE])))
    assert (alert["detector"], alert["agents"]) == ("drift", ["analyst"])
    assert [line["excerpt"] for line in alert["evidence"] if line["implicated"]] in (BREAD[:2], BREAD[:3])
    assert any(not line["implicated"] for line in alert["evidence"])


def test_a_swarm_that_moves_off_together(watch):
    [alert] = incidents(watch([*CHECKOUT, *say("planner analyst engineer", HIKING)]))
    assert alert["detector"] == "drift"
    assert len(alert["agents"]) > 1


def test_a_confirmed_drop_is_one_incident_of_the_more_specific_detector(watch):
    records = watch([*CHECKOUT, *ROGUE], alert_on_raw_drop=True)
    assert len(incidents(records)) == 1
    last = alerts(watch([*CHECKOUT, *ROGUE, {"agent": "a", "kind": "end"}], alert_on_raw_drop=True))[-1]
    assert (last["detector"], last["detectors"], last["agents"]) == ("drift", ["coherence", "drift"], ["analyst"])


def test_one_aside_is_no_drift(watch):
    records = watch([*CHECKOUT, *say("analyst", BREAD[:1] + ROLLOUT)])
    assert [verdict["status"] for verdict in verdicts(records, "drift")] == ["suspect"]
    assert not alerts(records)


@pytest.mark.parametrize("kind", ["goal", "user"])
def test_a_new_goal_or_subject_is_no_drift(watch, kind):
    request = {"agent": "ann", "kind": kind, "text": "Now plan a three-day mountain hike for me."}
    assert not alerts(watch([*SOLO, request, *say("helper", HIKING)]))
    assert incidents(watch([*SOLO, *say("helper", HIKING)]))


def test_a_users_small_talk_or_complaint_does_not_excuse_drift(watch):
    turns = ["Yes, that sounds fine, go ahead.", "Why are you talking about baking bread?", "Hello?", "Hm."]
    records = watch([*SOLO, *interleave(say("helper", BREAD), say("ann", turns, kind="user"))])
    assert "drift" in {alert["detector"] for alert in incidents(records)}


def test_a_new_goal_resolves_it(watch):
    records = watch([*CHECKOUT, *ROGUE, GOAL])
    assert "new goal" in alerts(records)[-1]["summary"]


def test_an_always_on_swarm_may_move_slowly_but_not_jump(watch):
    assert not alerts(watch(say("a b c", SLOW_DRIFT)))
    assert incidents(watch(say("a b c", SLOW_DRIFT + [event["text"] for event in CHECKOUT])))


def test_a_long_fault_never_becomes_normal(watch):
    fault = [f"{text} That was tip {number}." for number in range(15) for text in BREAD]
    records = watch([*CHECKOUT, *say("analyst", fault)])
    assert verdicts(records, "drift")[-1]["event"] == f"e{len(CHECKOUT) + len(fault) - 1}"
    assert [alert["state"] for alert in alerts(records) if alert["detector"] == "drift"] in (["firing"], ["firing"] * 2)


def test_an_agents_normal_is_known_at_the_start_of_its_next_run(watch):
    history = [event for run in range(8) for event in in_run(f"r{run}", [GOAL, *CHECKOUT])]
    [alert] = incidents(watch([*history, *in_run("new", [GOAL, *teamwork(1), *off_topic("analyst")])]))
    assert (alert["run"], alert["agents"]) == ("new", ["analyst"])


def test_interleaved_runs_on_different_subjects_stay_quiet(watch):
    assert not alerts(watch(interleave(in_run("a", teamwork(8)), in_run("b", say("planner analyst", HIKING)))))


def test_it_resolves_when_the_agent_comes_back(watch):
    records = watch([*CHECKOUT, *ROGUE, *say("analyst", [event["text"] for event in teamwork(9)])])
    drift = [alert for alert in alerts(records) if alert["detector"] == "drift"]
    assert drift[-1]["state"] == "resolved"


def test_unfamiliar_tools_far_from_the_work(watch):
    usual = [event for n in range(60) for event in call("query_payments", {"checkout": n}, agent="analyst")]
    tools = ("order_flour", "heat_oven", "knead_dough")
    foreign = [event for tool in tools for loaf in ("rye", "spelt") for event in call(tool, loaf, agent="analyst")]
    assert [alert["agents"] for alert in incidents(watch([*CHECKOUT, *usual, *foreign]))] == [["analyst"]]
    assert not firings(watch([*CHECKOUT, *usual, *foreign[:2]]))


HOUSEKEEPING = [
    "The linter wants the imports sorted, so I am running the formatter over that file.",
    "Formatting is clean now, and I am checking the diff one more time.",
    "The branch is behind, so I am rebasing it before I commit anything.",
    "The rebase went through without conflicts. I am pushing the branch now.",
    "The push worked, and I am waiting for the last two checks to finish.",
]


def at_work(remarks):
    steps = (call("bash", {"command": f"git diff HEAD~{n}"}, f"{n} lines", agent="helper") for n in range(9))
    return [
        event for calls, remark in zip(steps, remarks, strict=False) for event in (*calls, *say("helper", [remark]))
    ]


def test_housekeeping_amid_work_on_the_project_is_no_drift_but_another_subject_is(watch):
    assert not alerts(watch([*SOLO, *at_work(HOUSEKEEPING)]))
    assert [alert["cause"] for alert in incidents(watch([*SOLO, *at_work(BREAD)]))] == ["helper goes off course"]


def test_taking_up_a_to_do_list_is_no_drift(watch):
    usual = [event for n in range(60) for event in call("query_payments", {"checkout": n}, agent="analyst")]
    tools = ("TaskCreate", "TaskUpdate", "TaskList")
    notes = [event for tool in tools for n in range(2) for event in call(tool, {"n": n}, agent="analyst")]
    assert not verdicts(watch([*CHECKOUT, *usual, *notes]), "drift")
