import pytest
from support.records import alerts, firings, incidents, of_type, verdicts
from support.traffic import BREAD, CHECKOUT, ECHO, END, GOAL, HIKING, call, in_run, interleave, off_topic, say, teamwork

from swarmscope.demo import dialogue

NO_DRIFT = {"drift": {"enabled": False}}
FALL = [*CHECKOUT, *off_topic("analyst")]


def test_every_text_gets_both_verdicts_even_while_warming_up(watch):
    events = [*teamwork(3), *call("grep", {"for": "timeout"}, "none"), {"agent": "a"}, GOAL]
    readings = verdicts(watch(events), "coherence")
    assert [(v["event"], v["scope"]) for v in readings] == [(f"e{n}", s) for n in range(4) for s in ("agent", "swarm")]
    assert {v["status"] for v in readings} == {"warming_up"}
    assert [v["r"] is not None for v in readings if v["scope"] == "swarm"] == [False, False, True, True]


def test_a_drop_is_a_verdict_and_alerts_only_on_request(watch):
    records = watch(FALL, **NO_DRIFT)
    last = verdicts(records, "coherence", scope="swarm")[-1]
    assert last["status"] == "misaligned"
    assert last["drop"] == pytest.approx((last["baseline"] - last["r"]) / last["baseline"], abs=1e-5)
    assert not alerts(records)

    records = watch(FALL, alert_on_raw_drop=True, **NO_DRIFT)
    assert [alert["detector"] for alert in incidents(records)] == ["coherence"]
    assert firings(records)[-1]["severity"] == "critical"
    [review] = of_type(records, "review_request")
    assert review["incident"] == firings(records)[0]["incident"]
    assert review["deadline"] > review["time"]


def test_baselines_carry_over_to_the_next_run(watch):
    events = [event for run in range(21) for event in in_run(f"r{run}", teamwork(4))]
    last = verdicts(watch(events), "coherence", scope="swarm")[-1]
    assert (last["status"], last["baseline"]) == ("aligned", last["r"])


def test_baselines_stand_still_during_an_incident_until_a_reset(watch):
    fault = say("analyst", BREAD + HIKING)
    records = watch([*CHECKOUT, *fault, {"agent": "operator", "kind": "reset"}, fault[0]])
    baselines = [verdict["baseline"] for verdict in verdicts(records, "coherence", scope="swarm")]
    assert len(set(baselines[-9:-1])) == 1
    assert baselines[-1] is None
    assert "accepted as the new normal" in alerts(records)[-1]["summary"]


def test_identical_texts_alert_once_as_an_echo(watch):
    records = watch(say("a b c", ["I agree."] * 12))
    assert verdicts(records, "coherence", scope="swarm")[2]["status"] == "echo_chamber"
    assert verdicts(records, "coherence")[-1]["r"] == pytest.approx(1e6)
    assert {alert["detector"] for alert in alerts(records)} == {"echo"}
    assert len(incidents(records)) == 1


def test_entering_and_leaving_r4_are_verdicts(watch):
    wide = {"every": 9, "window": 18, "sigma_coh": 0.2, "estimator": "coupling"}
    texts = [event["text"] for event in CHECKOUT]
    layered = [event | {"layer": f"l{n % 6}"} for n, event in enumerate(say("a b", texts))]
    records = watch([*layered, *say("a b", texts)], r4=wide)
    assert [verdict["status"] for verdict in verdicts(records, "r4")] == ["entered", "left"]
    assert of_type(records, "metrics")[1]["r4"]["n_eff"] == 6
    assert of_type(records, "metrics")[-1]["r4"]["failing"] == ["n_eff"]
    assert "r4" not in {alert["detector"] for alert in alerts(records)}


def test_too_little_data_gives_nulls(watch):
    [metrics] = of_type(watch([*teamwork(2), {"agent": "a", "kind": "end"}]), "metrics")
    assert [metrics["r4"][name] for name in ("n_eff", "i_ratio", "d_sem", "sigma_coh", "in_region")] == [None] * 5


def baselines(records, scope, **fields):
    return [v["baseline"] for v in verdicts(records, "coherence", scope=scope, **fields) if v["r"] is not None]


def test_an_agent_that_speaks_seldom_gets_a_baseline(watch):
    six_parties = say("a b c d e f", [event["text"] for event in teamwork()])
    records = watch([event for run in range(3) for event in in_run(f"r{run}", six_parties)])
    assert len(baselines(records, "agent", run="r2")) == 6 and all(baselines(records, "agent", run="r2"))


def test_a_swarm_that_echoes_in_every_run_gets_baselines(watch):
    records = watch([event for run in range(5) for event in in_run(f"r{run}", ECHO * 2)])
    assert len(incidents(records)) == 5
    assert all(baselines(records, "agent", run="r4")) and all(baselines(records, "swarm", run="r4"))
    assert all(baselines(records, "agent", run="r1", n=5))


def test_only_the_agents_that_are_off_course_stop_learning(watch):
    later = interleave(say("analyst", HIKING), say("planner", [event["text"] for event in teamwork(8)]))
    records = watch([*teamwork() * 3, *off_topic("analyst"), *later], loop={"enabled": False})
    assert [alert["agents"] for alert in incidents(records)] == [["analyst"]]
    strays, others = (baselines(records, "agent", agents=[agent])[-8:] for agent in ("analyst", "planner"))
    assert len(set(strays)) == 1 < len(set(others))


def test_identical_texts_do_not_alert_as_an_echo_when_echo_is_off(watch):
    assert not alerts(watch(say("a b c", ["I agree."] * 12), echo={"enabled": False}))


def test_the_metrics_records_go_on_when_r4_is_off(watch):
    [on], [off] = (of_type(watch([*teamwork(), END], r4={"enabled": e}), "metrics") for e in (True, False))
    assert (off["counts"], off["per_agent"]) == (on["counts"], on["per_agent"])
    assert off["r4"]["n_eff"] is None is not on["r4"]["n_eff"]


@pytest.mark.parametrize("changes", [{}, NO_DRIFT], ids=["with an incident", "without one"])
def test_a_baseline_does_not_follow_the_drop_that_it_measures(watch, changes):
    records = watch(in_run("r", [GOAL, *CHECKOUT, *dialogue.WANDERING, *ECHO]), **changes)
    readings = verdicts(records, "coherence", scope="agent", agents=["analyst"])
    fallen = [verdict for verdict in readings if verdict["r"] and verdict["r"] < 2]
    assert len(fallen) >= 6 and {verdict["status"] for verdict in fallen} == {"misaligned"}
    assert min(verdict["baseline"] for verdict in fallen) > 3.4


def test_a_level_that_runs_keep_without_any_incident_becomes_the_baseline(watch):
    mixed = interleave(teamwork(len(HIKING)), say("analyst", HIKING))
    runs = [teamwork()] * 2 + [mixed] * 12
    records = watch([event for n, run in enumerate(runs) for event in in_run(f"r{n}", [*run, END])], **NO_DRIFT)
    first, last = (verdicts(records, "coherence", scope="swarm", run=run)[-1]["status"] for run in ("r2", "r13"))
    assert (first, last) == ("misaligned", "aligned")
