"""Plug-ins, what the engine offers them, and settings for one swarm."""

import json

import jsonschema
import pytest
from support.commands import replay, write_events
from support.plugins import APOLOGIES, EXAMPLE, write_plugin
from support.records import alerts, gate, incidents, of_type, verdicts
from support.traffic import END, action, call, in_run, say, stuck, user

from swarmscope import Settings
from swarmscope.json_schemas import json_schemas
from swarmscope.schemas.errors import SettingsError


@pytest.fixture
def plugin(tmp_path, monkeypatch, request, desk):
    """A desk with one plug-in, whose source defines `observe`. `more` goes into its declaration."""
    name = "p" + str(abs(hash(request.node.name)))

    def make(source, more="", **changes):
        declaration = f'DETECTOR = Detector(name="{name}", problem="mine", observe=observe, {more})'
        write_plugin(tmp_path, name, f"{source}\n{declaration}")
        monkeypatch.syspath_prepend(tmp_path)
        return desk(plugins=[name], **changes)

    make.name = name
    return make


def test_the_example_alerts_in_a_replay_only_when_it_is_listed(example_plugin, tmp_path, watch):
    records = replay(write_events(tmp_path / "e.jsonl", APOLOGIES), "--set", 'plugins=["apologies"]')
    assert [alert["summary"] for alert in alerts(records)] == ["clerk has apologised 3 times in a row."]
    schema = json_schemas(Settings().changed({"plugins": ["apologies"]}))["verdict"]
    jsonschema.validate(verdicts(records, "apologies")[0], schema)
    assert not alerts(watch(APOLOGIES))
    assert not alerts(watch(APOLOGIES, plugins=["apologies"], apologies={"in_a_row": 4}))
    assert len((EXAMPLE / "swarmscope_apologies.py").read_text().splitlines()) < 80


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"plugins": ["absent"]}, "no installed package offers 'absent'.*found: .*apologies"),
        ({"plugins": ["loop"]}, "the name loop is taken"),
        ({"plugins": ["apologies"], "apologies": {"in_a_rw": 2}}, "apologies.in_a_rw: no such setting"),
        ({"apologies": {"in_a_row": 2}}, "apologies: no such setting"),
        ({"gate": {"enforce": {"shop": ["lop"]}}}, "no detector named lop"),
        ({"swarms": {"shop": {"loop": {"repeats": 0}}}}, "swarms.shop.loop.repeats"),
        ({"swarms": {"shop": {"kafka": {"tls": True}}}}, "swarms.shop.kafka cannot differ by swarm"),
    ],
)
def test_a_wrong_setting_stops_the_start(example_plugin, desk, changes, cause):
    with pytest.raises(SettingsError, match=cause):
        desk(**changes)


def test_a_detector_that_raises_is_counted_and_reported_and_the_others_go_on(plugin):
    swarm = plugin("def observe(step): raise KeyError(step.event.text)", 'kinds={"message"}')
    records = swarm.play(*say("a", [f"private {n}" for n in range(5)]), END, *stuck())
    reports = [verdict["reason"] for verdict in verdicts(records, plugin.name, status="failed")]
    assert [report[-9:] for report in reports] == ["failure 1", "failure 2", "failure 4"]
    assert "KeyError" in reports[0] and "private" not in json.dumps(reports)
    assert of_type(records, "metrics")[0]["counts"][f"failures_of_{plugin.name}"] == 5
    assert incidents(records)


def test_a_state_that_fails_at_a_reset_is_forgotten(plugin):
    swarm = plugin(
        "class Fragile(State, tag='fragile'):\n    lifetime = Lifetime.RUN\n    n: int = 0\n"
        "    def forget_agents(self, agents): raise KeyError\n"
        "def observe(step):\n    step.run[Fragile].n += 1\n"
        "    yield step.verdict(Verdict, status=str(step.run[Fragile].n))",
        'kinds={"message"}',
    )
    reset = {"agent": "ops", "kind": "reset", "target": "a"}
    records = swarm.play(*say("a", ["One.", "Two."]), reset, *say("a", ["Three."]))
    assert [verdict["status"] for verdict in verdicts(records, plugin.name)] == ["1", "2", "1"]


def test_a_reading_must_be_declared(plugin):
    source = 'def observe(step): yield step.verdict(Verdict, status=str(step.reading(step.event.text).get("r")))'
    swarm = plugin(source, 'needs=["coherence"]')
    records = swarm.play(*say("a", ["coherence", "echo", "coherence"]))
    r = verdicts(records, "coherence")[-1]["r"]
    assert [verdict["status"] for verdict in verdicts(records, plugin.name)] == ["None", "failed", str(r)]


def test_a_plugin_can_hold_an_action_and_be_enforced_by_name(plugin):
    swarm = plugin('def observe(step): yield step.finding("No.", hold=True)', 'kinds={"action"}')
    assert gate(swarm.play(action("pay", tier="T1"))) == ("pending_human", False)
    swarm.decide("set_mode", mode="enforce", detector=plugin.name)
    assert gate(swarm.play(action("pay", tier="T1"))) == ("pending_human", True)


def test_a_result_is_paired_by_reply_to_or_else_by_tool_and_order(plugin):
    swarm = plugin("def observe(step): yield step.verdict(Verdict, status=step.call.event)", 'kinds={"result"}')
    asks = [action(tool, {"n": n}, id=f"{tool}{n}") for n, tool in enumerate(["get", "get", "put", "get"])]
    answer = call("get", {}, "fine")[1]
    records = swarm.play(*asks, answer | {"reply_to": "get1"}, answer | {"tool": "put"}, answer, answer)
    assert [verdict["status"] for verdict in verdicts(records, plugin.name)] == ["get1", "put2", "get0", "get3"]


ALARM = """
def observe(step):
    step.wake_at(step.seconds + 100, "alarm") if step.event.text == "set" else step.cancel_timer("alarm")
def ring(step, name):
    yield step.finding(f"The {name} rings.")
"""


def test_a_timer_gives_the_same_alert_whether_events_or_ticks_fire_it(plugin, desk):
    by_events, setting = plugin(ALARM, 'kinds={"user"}, on_timer=ring'), user("set", run="r", time=1e9)
    by_ticks = desk(plugins=[plugin.name])
    assert not alerts(by_events.play(setting, *say("a", "xyz", time=1e9 + 99)))
    assert not alerts(by_ticks.play(setting) + by_ticks.wait(90))
    [alert] = alerts(by_events.play(*say("b", "uvw", time=1e9 + 101)))
    assert alerts(by_ticks.wait(30)) == [alert]
    assert (alert["summary"], alert["run"], alert["event"]) == ("The alarm rings.", "r", "e0")


@pytest.mark.parametrize("ending", [user("cancel"), END], ids=["cancelled", "its run ends"])
def test_a_timer_that_is_over_never_fires(plugin, ending):
    swarm = plugin(ALARM, 'kinds={"user"}, on_timer=ring')
    assert not alerts(swarm.play(*in_run("r", [user("set"), ending])) + swarm.wait(200))


def test_one_wild_clock_fires_no_timer(plugin):
    swarm = plugin(ALARM, 'kinds={"user"}, on_timer=ring')
    assert not alerts(swarm.play(user("set"), *say("a", "x", time=4e9), *say("a", "yz")))


@pytest.mark.parametrize(
    ("lifetime", "after_reset", "after_new_model"),
    [("KEPT", 2, 3), ("RUN", 1, 2), ("LEARNED", 1, 1), ("VECTORS", 2, 1)],
)
def test_state_says_its_own_lifetime(plugin, lifetime, after_reset, after_new_model):
    swarm = plugin(
        f"class Tally(State, tag='{plugin.name}'):\n    lifetime = Lifetime.{lifetime}\n    n: int = 0\n"
        "def observe(step):\n    step.run[Tally].n += 1\n"
        "    yield step.verdict(Verdict, status=str(step.run[Tally].n))",
        'kinds={"message"}',
    )

    def tally():
        return int(verdicts(swarm.play(*say("a", ["Hello."])), plugin.name)[0]["status"])

    assert tally() == 1
    swarm.play({"agent": "operator", "kind": "reset"})
    assert tally() == after_reset
    swarm.change_model()
    assert tally() == after_new_model


@pytest.mark.parametrize("name", ["support", "support@acme.com"])
def test_a_swarm_has_its_own_settings_in_both_stages(watch, name):
    own = {
        "loop": {"repeats": 9},
        "interrupt": {"phrases": ["pineapple"]},
        "gate": {"tiers": [{"tier": "T3"}], "enforce": {name: ["gate"]}},
        "incidents": {"review_seconds": 7},
    }
    story = [*stuck(times=4, tier="T0"), user("Pineapple!"), action("pay")]
    changed, usual = (watch([e | {"swarm": swarm} for e in story], swarms={name: own}) for swarm in (name, "other"))
    assert verdicts(usual, "loop") and not verdicts(changed, "loop")
    assert verdicts(changed, "interrupt") and not verdicts(usual, "interrupt")
    assert [verdicts(records, "gate")[-1]["wait_seconds"] for records in (changed, usual)] == [7, None]
