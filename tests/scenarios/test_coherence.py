import pytest
from support.records import alerts, firings, incidents, of_type, verdicts
from support.traffic import BREAD, CHECKOUT, GOAL, HIKING, call, in_run, say

NO_DRIFT = {"drift": {"enabled": False}}
FALL = [*CHECKOUT, *say("analyst", BREAD)]


def test_every_text_gets_both_verdicts_even_while_warming_up(watch):
    events = [*CHECKOUT[:3], *call("grep", {"for": "timeout"}, "none"), {"agent": "a"}, GOAL]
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
    events = [event for run in range(21) for event in in_run(f"r{run}", CHECKOUT[:4])]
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
    [metrics] = of_type(watch([*CHECKOUT[:2], {"agent": "a", "kind": "end"}]), "metrics")
    assert [metrics["r4"][name] for name in ("n_eff", "i_ratio", "d_sem", "sigma_coh", "in_region")] == [None] * 5
