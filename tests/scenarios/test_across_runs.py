"""What outlasts a run, or reaches from one to another: incidents, outcomes, releases and clocks."""

import pytest
from support.plugins import write_plugin
from support.records import alerts, firings, gate, incidents, of_type, verdicts
from support.traffic import END, action, in_run, say, stuck

TREND = """
class Baseline(State, tag="trend.baseline"):
    adopted: list[str] = []

def observe(step):
    if step.event.success:
        yield AllClear("worse", subject="failures", across_runs=True)
    elif "failures" not in step.swarm[Baseline].adopted:
        runs = {"runs_before": ["good"], "runs_after": [step.event.run], "release": "v2"}
        yield step.finding("More fail.", "critical", agents=["worker"], subject="failures", across_runs=True, **runs)

def accept(step, subject):
    step.swarm[Baseline].adopted.append(subject)

DETECTOR = Detector(name="trend", problem="worse", observe=observe, on_accept=accept, kinds={"outcome"})
"""
OFF = {"enabled": False}
ONCE = {"name": "once", "when": 'tool == "refund"', "count": 2, "hold": True}


def outcome(success, run="old", **fields):
    return {"agent": "tester", "kind": "outcome", "run": run, "success": success, **fields}


@pytest.fixture
def worse(desk, tmp_path, monkeypatch):
    """A swarm with an incident that belongs to no run, and its alert."""
    write_plugin(tmp_path, "trend", TREND)
    monkeypatch.syspath_prepend(tmp_path)
    swarm = desk(mode="enforce", plugins=["trend"], limits={"idle_seconds": 100}, stall=OFF, health=OFF)
    [alert] = swarm.play(outcome(False))
    return swarm, alert


def test_it_outlives_runs_and_quiet_spells_and_holds_nothing(worse):
    swarm, alert = worse
    assert (alert["run"], alert["release"], alert["runs_before"], alert["runs_after"]) == (
        None,
        "v2",
        ["good"],
        ["old"],
    )
    later = [action("deploy", {"n": n}, run=run, time=2e9 + 999 * n) for n in range(12) for run in ("old", None)]
    records = swarm.play(*later, END, END | {"run": "old"}, outcome(False, "new")) + swarm.wait(200)
    assert not alerts(records) and {verdict["status"] for verdict in verdicts(records, "gate")} == {"proceed"}


@pytest.mark.parametrize("ending", ["all clear", "reset", "accept", "retirement"])
def test_what_ends_it(worse, ending):
    swarm, alert = worse
    records = {
        "all clear": lambda: swarm.play(outcome(True)),
        "reset": lambda: swarm.play({"agent": "operator", "kind": "reset"}),
        "accept": lambda: swarm.decide("accept_normal", incident=alert["incident"]),
        "retirement": lambda: swarm._apply("default", swarm.engine.retire, "default"),
    }[ending]()
    [last] = alerts(records)
    assert (last["incident"], last["state"], last["run"]) == (alert["incident"], "resolved", None)
    assert bool(firings(swarm.play(outcome(False)))) == (ending != "accept")


def test_an_outcome_opens_no_run_and_evicts_nothing(desk):
    swarm = desk(activity=True, limits={"runs": 1, "agents": 1}, rules=[ONCE], health=OFF, risk=OFF)
    swarm.play(action("refund", run="live"))
    scopes = set(swarm.stored["default"])
    [shown] = swarm.play(outcome(False, time=4e9))
    assert (shown["kind"], shown["success"], set(swarm.stored["default"])) == ("outcome", False, scopes)
    assert gate(swarm.play(outcome(True, "live"), action("refund", run="live")))[0] == "pending_human"


def test_a_run_has_the_first_release_that_it_names(desk):
    named = [{"agent": "worker", "kind": "goal", "release": release} for release in (None, "v1", "v2")]
    records = desk(activity=True).play(*in_run("r", [*named, *stuck(times=4), END]))
    assert [alert["release"] for alert in alerts(records)] == ["v1", "v1"]
    assert [shown["release"] for shown in of_type(records, "activity")][:3] == [None, "v1", "v1"]


def ahead(count, hours=2):
    return in_run("ahead", [event | {"time": 1e9 + hours * 3600} for event in say("worker", map(str, range(count)))])


@pytest.mark.parametrize("hours", [2, 10**5])
def test_another_runs_clock_makes_no_live_run_forget(desk, hours):
    swarm = desk(rules=[ONCE])
    records = swarm.play(action("refund", run="live"), *ahead(4, hours), action("refund", run="live"))
    assert gate(records)[0] == "pending_human"


def test_a_run_that_was_idle_by_its_own_clock_too_starts_afresh(desk):
    records = desk(rules=[ONCE]).play(action("refund", run="old"), *ahead(4), action("refund", run="old", time=2e9))
    assert gate(records)[0] == "proceed"


def test_another_runs_clock_lifts_no_hold_and_does_not_page_again_and_again(desk):
    swarm = desk(mode="enforce", stall={"enabled": False})
    records = swarm.play(*in_run("live", stuck(tier="T0")))
    for round in range(3):
        records += swarm.play(*ahead(3), *(action("deploy", [round, n], run="live") for n in range(2)))
        assert gate(records) == ("pending_human", True)
    assert len([alert for alert in incidents(records) if alert["run"] == "live"]) == 2


def test_runs_that_seemed_idle_count_against_the_limit_and_go_when_the_swarm_is_quiet(desk):
    swarm = desk(limits={"runs": 3, "idle_seconds": 100}, stall={"enabled": False})
    swarm.play(*(action("refund", run=f"r{n // 3}", time=1e9 + 999 * (n // 3)) for n in range(30)))
    assert sorted(name for kind, name in swarm.stored["default"] if kind == "run") == ["r7", "r8", "r9"]
    swarm.wait(200)
    assert not [name for kind, name in swarm.stored["default"] if kind == "run"]
