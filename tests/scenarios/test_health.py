import pytest
from support.records import alerts, firings, verdicts
from support.releases import Player, outcomes, refund, runs
from support.timelines import ends, having, timed

from swarmscope.schemas.decisions import Decision


def states(records):
    return [alert["state"] for alert in alerts(records) if alert["detector"] == "health"]


def test_a_bad_release_says_what_changed_and_links_to_typical_runs():
    events = runs((60, 0.02, "v41"), (60, 0.4, "v42"))
    (alert,) = firings(Player().play(events))
    assert (alert["detector"], alert["run"], alert["release"], alert["severity"]) == ("health", None, "v42", "critical")
    assert alert["summary"].startswith("Since v42, ") and "% of refund calls fail, against" in alert["summary"]
    failed = {event["run"] for event in events if "502" in event.get("text", "")}
    assert alert["runs_after"] and failed.issuperset(alert["runs_after"])
    assert alert["runs_before"] and failed.isdisjoint(alert["runs_before"])


def test_a_change_without_a_name_is_found_and_dated():
    (alert,) = firings(Player().play(runs((80, 0.02, None), (60, 0.5, None))))
    assert alert["summary"].startswith("Since 2023-11-15 1") and alert["release"] is None


def test_a_canary_is_compared_while_both_run():
    phases = [(30, 0.02, "old"), *[(4, 0.02, "old"), (1, 0.8, "new")] * 20]
    assert [(alert["release"], alert["state"]) for alert in alerts(Player().play(runs(*phases)))] == [("new", "firing")]


@pytest.mark.parametrize(
    "events",
    [
        runs((150, 0.2, "a"), (100, 0.2, "b")),
        runs((60, 0.4, "a"), (60, 0.02, "b")),
        runs((60, 0.05, "a"), (60, 0.05, "b"), lookups=4),
    ],
    ids=["the same", "better", "only longer"],
)
def test_different_is_not_worse(events):
    assert not states(Player().play(events))


def test_the_baseline_does_not_follow_the_drop_and_recovery_resolves_it():
    player = Player()
    events = runs((60, 0.02, None), (450, 0.6, None), (60, 0.02, None))
    bad = [event for event in events if int(event["run"][4:]) <= 510]
    records = player.play(bad)
    last = verdicts(records, "health")[-1]
    assert states(records) == ["firing"] and last["status"] == "misaligned"
    assert last["baseline"]["gave_up"] < 0.1 < 0.4 < last["recent"]["gave_up"]
    assert states(player.play(events[len(bad) :])) == ["resolved"]


def test_a_release_that_mends_nothing_is_compared_with_the_last_good_one():
    records = Player().play(runs((60, 0.02, "1"), (30, 0.6, "2"), (60, 0.6, "3")))
    found = [(alert["release"], alert["state"]) for alert in alerts(records)]
    assert found == [("2", "firing"), ("3", "firing"), ("2", "resolved")]


def test_the_new_normal_can_be_accepted():
    player, events = Player(), runs((60, 0.02, "1"), (140, 0.5, "2"))
    first = [event for event in events if int(event["run"][4:]) <= 100]
    (alert,) = firings(player.play(first))
    decision = Decision.now(action="accept_normal", by="ops", swarm="default", incident=alert["incident"])
    assert [record.state for record in player.engine.decide(player.state, decision)] == ["resolved"]
    records = player.play(events[len(first) :])
    assert not states(records) and verdicts(records, "health")[-1]["status"] == "aligned"


def test_runs_that_expire_count_too():
    assert states(Player().play(runs((60, 0.02, "1"), (60, 0.6, "2"), end=False))) == ["firing"]


def test_a_swarm_without_runs_is_measured_in_stretches():
    events = having(runs((500, 0.02, None), (400, 0.6, None), end=False), run=None)
    assert states(Player(claim={"enabled": False}, loop={"enabled": False}).play(events)) == ["firing"]


def test_late_outcomes_show_what_no_other_measure_does():
    late = outcomes(range(1, 121), lambda n: n <= 60 or n % 2)
    (alert,) = firings(Player().play(runs((60, 0, "1"), (60, 0, "2")) + late))
    assert alert["release"] == "2" and "of runs succeed, against 100%" in alert["summary"]


def test_one_agent_is_named_when_the_totals_hide_it():
    events = runs((100, 0, None), (60, 0, None))
    for event in (event for event in events if event.get("kind") == "user"):
        text = "I could not find it." if int(event["run"][4:]) > 100 else "Found it."
        event.update(kind="message", agent="scout", text=text)
    (alert,) = firings(Player().play(events))
    assert alert["agents"] == ["scout"] and "in the work of scout" in alert["summary"]


def test_saving_the_state_changes_nothing():
    events = runs((30, 0.02, "1"), (25, 0.7, "2"))
    events += outcomes(range(1, 56), lambda n: n < 35)
    events += runs((5, 0.5, "2"), seed=2)
    assert Player(restoring=True).play(events) == Player().play(events)


def test_a_swarm_that_is_released_every_few_runs_is_still_watched():
    phases = [(4, 0.02 if n < 20 else 0.7, f"c{n}") for n in range(30)]
    (alert,) = firings(Player().play(runs(*phases)))[:1]
    assert alert["summary"].startswith("Since ") and int(alert["release"][1:]) >= 20


def test_a_long_incident_does_not_push_out_the_baseline():
    records = Player().play(runs((60, 0.02, "1"), (420, 0.6, "2"), (40, 0.6, "3")))
    assert [alert["release"] for alert in firings(records)] == ["2", "3"]


def test_a_rare_canary_is_not_taken_for_withdrawn():
    phases = [(20, 0, "old"), *[(60, 0, "old"), (1, 1, "new")] * 5, (60, 0, "old")]
    assert states(Player().play(runs(*phases))) == ["firing"]


def test_a_rollback_resolves_it_even_if_only_outcomes_showed_it():
    player, events = Player(), runs((60, 0, "1"), (60, 0, "2"), (60, 0, "1"))
    first = [event for event in events if int(event["run"][4:]) <= 120]
    assert states(player.play(first + outcomes(range(1, 121), lambda n: n <= 60))) == ["firing"]
    assert states(player.play(events[len(first) :])) == ["resolved"]


def test_an_old_release_whose_outcomes_come_last_is_not_blamed_for_a_better_new_one():
    late = outcomes([*range(61, 121), *range(1, 61)], lambda n: n > 60 or n % 2)
    assert not states(Player().play(runs((60, 0, "1"), (60, 0, "2")) + late))


def test_runs_that_expire_together_are_no_change():
    """One run in ten always crashes, and all of those are closed at once when the swarm goes quiet."""
    player = Player()
    crashes = (timed(refund(n, True) if n % 10 == 0 else refund(n, False) + ends(), run=f"r{n}") for n in range(200))
    player.play([event | {"time": 1.7e9} for run in crashes for event in run])
    ticks = (player.engine.tick(player.state, 1.7e9 + 60 * n, "default") for n in range(100))
    records = [record.to_dict() for some in ticks for record in some]
    assert len(verdicts(records, "health")) == 20 and not states(records)


def test_a_warning_becomes_critical_when_the_drop_grows():
    phases = [*[(9, 0, "1"), (1, 1, "1")] * 6, *[(1, 0, "2"), (1, 1, "2")] * 20, (60, 1, "2")]
    found = firings(Player(health={"misaligned": 6}).play(runs(*phases)))
    assert [alert["severity"] for alert in found] == ["warning", "critical"]


def test_what_was_accepted_does_not_alert_again_by_its_outcomes():
    player = Player()
    (alert,) = firings(player.play(runs((60, 0, "1"), (60, 1, "2"))))
    decision = Decision.now(action="accept_normal", by="ops", swarm="default", incident=alert["incident"])
    player.engine.decide(player.state, decision)
    assert not states(player.play(outcomes(range(1, 121), lambda n: n <= 60)))


def test_an_agents_reset_accepts_the_incident_that_it_resolves():
    player = Player()
    player.play(runs((40, 0, "1"), (20, 1, "2")))
    reset = {"agent": "ops", "kind": "reset", "target": "billing"}
    records = player.play([reset, *having(timed(refund(1, True) + ends(), run="next"), release="2")])
    assert states(records) == ["resolved"] and not verdicts(records, "health")[-1]["worse"]


def test_a_drop_that_began_at_its_worst_is_not_taken_for_recovered():
    phases = [(40, 0, "1"), (5, 1, "2"), *[(2, 0, "2"), (1, 1, "2")] * 25]
    assert states(Player().play(runs(*phases))) == ["firing"]
