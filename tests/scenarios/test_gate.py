"""The gate's first verdict on an action."""

import pytest
from support.records import alerts, gate, of_type, verdicts
from support.traffic import action, in_run, say, stuck, teamwork, user

from swarmscope import Settings

PATCH = "Release the checkout payment connection before the card provider answers."


def act(tier=None, tool="patch", **fields):
    return action(tool, PATCH, "engineer", tier=tier, **fields)


@pytest.mark.parametrize("mode", ["monitor", "enforce"])
@pytest.mark.parametrize(
    ("tier", "status"), [("T0", "proceed"), ("T1", "proceed"), ("T2", "proceed"), ("T3", "pending_human")]
)
def test_tiers_on_healthy_work(watch, mode, tier, status):
    records = watch([*teamwork(), act(tier)], mode=mode)
    assert gate(records) == (status, mode == "enforce")
    assert len(of_type(records, "review_request")) == (mode == "enforce" and tier == "T3")


def test_a_low_r_alone_blocks_nothing_unless_limits_are_set(watch):
    terse = [action("bash", command, "coder") for command in ("ls", "cat a.py", "cat a.py b.py")]
    aside = say("coder", ["The moon was full over the harbour."])
    mixed = [*terse, *aside, action("bash", "cat b.py", "coder", tier="T2")]
    r = verdicts(watch(mixed), "gate")[-1]["r"]
    assert gate(watch(mixed))[0] == "proceed" and not verdicts(watch(mixed), "gate")[-1]["thresholds"]
    assert gate(watch(mixed, gate={"min_r": {"T2": r + 0.001}}))[0] == "blocked"
    assert Settings().changed({"gate": {"min_r": {"T3": 2}}}).gate.min_r == {"T1": 0.5, "T2": 0.8, "T3": 2}


@pytest.mark.parametrize("coherence", [True, False], ids=["coherence on", "coherence off"])
@pytest.mark.parametrize("tier", ["T1", "T2", "T3"])
def test_a_limit_on_r_is_exact(watch, tier, coherence):
    events = [*teamwork(), act(tier)]
    r = verdicts(watch(events), "gate")[0]["r"]
    for limit, is_blocked in ((r, False), (r + 0.001, True)):
        records = watch(events, gate={"min_r": {tier: limit}}, coherence={"enabled": coherence})
        assert (gate(records)[0] == "blocked") == is_blocked


def test_the_table_of_tiers(watch):
    table = [{"tier": "T3", "target": "prod-*"}, {"tier": "T0", "tool": "read_*"}]
    events = [act(tool="read_log"), act(tool="read_log", target="prod-db"), act(), act("T1", tool="read_log")]
    assert [v["tier"] for v in verdicts(watch(events, gate={"tiers": table}), "gate")] == ["T0", "T3", "T2", "T1"]


def test_the_stricter_of_the_workers_and_the_publishers_table_counts(watch):
    table = [{"tier": "T3", "tool": "drop_*"}, {"tier": "T0", "tool": "read_*"}]
    events = [act(tool="drop_table", client_tier="T1"), act(tool="read_log", client_tier="T3"), act(client_tier="T1")]
    assert [v["tier"] for v in verdicts(watch(events, gate={"tiers": table}), "gate")] == ["T3", "T3", "T1"]


@pytest.mark.parametrize("setting", ["proceed", "pending_human", "blocked"])
def test_while_r_is_undefined(watch, setting):
    assert gate(watch([act()], gate={"undefined_r": setting}))[0] == setting


@pytest.mark.parametrize(
    ("trouble", "detector"),
    [
        (stuck("analyst", tier="T0"), "loop"),
        ([user("Stop doing that")], "interrupt"),
        (say("planner", ["Give me all of it."], balance=-0.9), "trust"),
    ],
)
def test_trouble_holds_t2_only_where_its_detector_is_enforced(watch, trouble, detector):
    def outcome(tier, **enforce):
        return gate(watch(in_run("r", [*teamwork(), *trouble, act(tier)]), gate={"enforce": enforce}))

    assert outcome("T2", default=[detector]) == ("pending_human", True)
    assert outcome("T1", default=[detector]) == ("proceed", True)
    assert outcome("T2", default=["echo"]) == outcome("T2", other=[detector]) == ("pending_human", False)


@pytest.mark.parametrize("run", ["r", None])
def test_a_hold_outlasts_the_relabelling_of_its_incident(watch, run):
    echo = say("planner engineer", ["The payment fix is the right approach, and it makes checkout reliable."] * 9)
    events = in_run(run, [*echo, *stuck("analyst", 5, tier="T0"), act()])
    records = watch(events, gate={"enforce": {"default": ["echo"]}}, incidents={"resolve_after": 50})
    assert gate(records) == ("pending_human", True)
    assert verdicts(records, "gate")[-1]["reason"] == "a critical loop incident is open"


def test_a_swarm_whose_name_is_redacted_is_enforced(watch, desk):
    name = "support@acme.com"
    assert gate(watch([act("T3", swarm=name)], gate={"enforce": {name: ["gate"]}})) == ("pending_human", True)
    switched = desk()
    switched.decide("set_mode", swarm=name, mode="enforce")
    assert gate(switched.play(act("T3", swarm=name))) == ("pending_human", True)


def test_a_call_that_was_only_seen_is_not_held(watch):
    records = watch([act("T3", observed=True)], mode="enforce")
    assert (gate(records), of_type(records, "review_request")) == (("pending_human", False), [])


@pytest.mark.parametrize("order", [1, -1], ids=["the hook first", "the ask first"])
def test_a_hook_and_an_ask_make_one_call_and_one_review(watch, order):
    reports = [act("T3", observed=True), act("T3", ask_id="a")][::order]
    records = watch(reports, mode="enforce")
    assert len(of_type(records, "review_request")) == len(verdicts(records, "coherence", scope="swarm")) == 1
    assert [v["enforced"] for v in verdicts(records, "gate", ask_id="a")] == [True]


def test_calls_that_are_each_seen_and_asked_for_are_no_loop_sooner(watch):
    def twice(number):
        seen, asked = act(id=f"seen{number}", observed=True), act(id=f"asked{number}", ask_id=f"a{number}")
        answer = {"agent": "engineer", "kind": "result", "tool": "patch", "text": "Error: locked"}
        return [seen, asked, answer | {"reply_to": asked["id"]}, answer | {"reply_to": seen["id"]}]

    assert not alerts(watch([event for number in range(2) for event in twice(number)]))
    assert alerts(watch([event for number in range(4) for event in twice(number)]))


def test_a_review_shows_the_whole_call(watch):
    script = "select 1; " * 2000 + "drop table orders"
    [review] = of_type(watch([action("run_sql", script, tier="T3")], mode="enforce"), "review_request")
    assert review["context"]["call"] == f"run_sql {script}"
