import time

import pytest
from support.outputs import activity, alert, line, moment, reading, verdict
from support.releases import Player, runs
from support.site import Site, Watched
from support.traffic import in_run, stuck

from swarmscope.demo.dialogue import HIJACK


def closed(n, key, **fields):
    return [alert(n, key, **fields), alert(n + 1, key, state="resolved", started=moment(n), **fields)]


@pytest.fixture
def site():
    """60 runs, ten seconds apart. The later half is release v2, in which two runs in three are hijacked."""
    records = []
    for n in range(60):
        run = {"run": f"r{n}", "release": "v2" if n >= 30 else "v1"}
        records.append(activity(10 * n, kind="action", tool="pay", **run))
        if n >= 30 and n % 3:
            records += closed(10 * n, f"h{n}", detector="hijack", cause="read_mail", severity="critical", **run)
        elif n % 6 == 0:
            records += closed(10 * n + 1, f"l{n}", cause="ann: open_file", **run)
    return Site(records)


def ranking(site, **query):
    return [(one["cause"], one["incidents"]) for one in site.api("causes", **query)["causes"]]


def test_causes_are_ranked_with_their_trend_sightings_release_and_example(site):
    hijack, loop = site.api("causes")["causes"]
    expected = {"swarm": "shop", "detector": "hijack", "cause": "read_mail", "incidents": 20, "direction": "rising"}
    assert expected.items() <= hijack.items() and (loop["incidents"], loop["direction"]) == (10, "steady")
    assert (hijack["release"], hijack["example"]["incident"], hijack["last_seen"] - hijack["first_seen"]) == (
        "v2",
        "h59",
        280,
    )
    assert (sum(hijack["trend"][:6]), sum(hijack["trend"][6:])) == (0, 20)
    assert ranking(site, until=moment(299)) == [("ann: open_file", 5)] and not ranking(site, swarm="another")


def test_a_cause_is_decided_as_a_whole_but_an_incidents_own_label_stays(site):
    cause = {"swarm": "shop", "detector": "hijack", "cause": "read_mail"}
    site.decide({"action": "real", "incident": "h31"})
    assert len(site.decide({"action": "false_alarm"} | cause).json()["ids"]) == 19
    assert (site.api("cause", **cause)["cause"]["false_alarms"], site.api("incidents/h31")["label"]) == (19, "real")
    assert ranking(site, reviewed="false") == [("ann: open_file", 10)]
    assert site.decide({"action": "acknowledge"} | cause | {"cause": "none"}).status_code == 404


def test_a_swarm_is_not_healthy_until_its_critical_incidents_are_reviewed(site):
    site.add([reading(700)])
    assert site.health() == ["unreviewed"] and "20 critical and not reviewed" in site.page("/")
    assert ">resolved<" not in site.page("/") + site.page("/incidents") + site.page("/incidents/h31")
    site.decide({"action": "acknowledge", "swarm": "shop", "detector": "hijack", "cause": "read_mail"})
    assert site.health() == ["healthy"]


def test_the_counts_follow_what_retention_deletes(site):
    site.decide({"action": "real", "incident": "l0"})
    site.store.prune(site.settings.dashboard, time.time() + 8 * 86400)
    assert ranking(site) == [("ann: open_file", 1)] and site.api("overview")["unreviewed_total"] == 0


def test_the_overview_has_the_rate_the_releases_and_the_main_causes(site):
    [swarm] = site.api("overview")["swarms"]
    assert [one["runs"] for one in swarm["trend"]] == [5] * 12 and sum(one["incidents"] for one in swarm["trend"]) == 30
    assert (swarm["trend"][0]["per_hundred"], swarm["direction"]) == (20, "rising")
    assert [one["release"] for one in swarm["releases"]] == ["v1", "v2"] and "Release v2" in site.page("/")
    assert [one["cause"] for one in swarm["causes"]] == ["read_mail", "ann: open_file"]


def test_two_releases_side_by_side(site):
    found = site.api("releases", swarm="shop")
    assert [(side["release"], side["runs"], side["incidents"]) for side in found["sides"]] == [
        ("v1", 30, 5),
        ("v2", 30, 25),
    ]
    assert found["causes"][0]["cause"] == "read_mail" and {
        run["release"] for run in found["sides"][1]["typical_runs"]
    } == {"v2"}
    assert "needs the runs of two releases" in site.page("/releases", swarm="shop", new="v1")


@pytest.mark.parametrize(
    ("query", "total"),
    [
        ({"cause": "read_mail"}, 20),
        ({"since": moment(300), "until": moment(330)}, 3),
        ({"reviewed": "true"}, 0),
        ({"release": "v1"}, 5),
        ({"tool": "pay"}, 20),
    ],
)
def test_further_filters(site, query, total):
    assert site.api("incidents", **query)["total"] == total


def test_filters_suggest_their_values_whichever_record_came_first():
    site = Site([alert(1), activity(1, kind="action", tool="wipe")])
    assert all(f'<option value="{name}">' in site.page("/incidents") for name in ("ann", "wipe"))


def test_lists_are_in_the_order_in_which_things_began_after_a_backlog():
    site = Site([*closed(50, "late", run="b"), activity(50, run="b")], age=60)
    site.add([*closed(10, "early", run="a", severity="critical"), activity(10, run="a")])
    assert [one["incident"] for one in site.api("incidents")["incidents"]] == ["late", "early"]
    assert [one["run"] for one in site.api("swarm", name="shop")["runs"]] == ["b", "a"]


def test_runs_can_be_sorted_by_risk():
    risks = [
        verdict(9, "risk", "scored", run=f"r{n}", risk=risk, reasons=["it gave up"]) for n, risk in ((1, 0.9), (2, 0.1))
    ]
    site = Site([risks[0], *(activity(n, run=f"r{n}") for n in (1, 2, 3)), risks[1]])
    assert [run["run"] for run in site.api("swarm", name="shop", runs_order="risk")["runs"]] == ["r1", "r2", "r3"]
    assert "<b>90%</b>: it gave up" in site.page("/run", swarm="shop", run="r1")


def test_a_run_shows_who_handed_what_to_whom():
    steps = [("lead", ["clerk"], "Count the boxes."), ("clerk", [], "41."), ("lead", ["clerk"], "Again.")]
    site = Site(
        [activity(n, text, agent=agent, to=to) for n, (agent, to, text) in enumerate(steps)]
        + [activity(9, run="alone")]
    )
    passed = site.api("run", swarm="shop", run="r")["handovers"]
    assert [(one["from"], one["to"], one["count"], one["excerpt"]) for one in passed] == [
        ("lead", "clerk", 2, "Count the boxes."),
        ("clerk", "lead", 1, "41."),
    ]
    assert not site.api("run", swarm="shop", run="alone")["handovers"]


def test_an_exception_is_previewed_listed_and_undone(embedder):
    site = Watched(embedder)
    for run in "ab":
        site.play(in_run(run, stuck(times=6)))
    key = site.api("incidents")["incidents"][0]["incident"]
    assert site.api("except", incident=key)["total"] == 2
    site.decide({"action": "except", "incident": key, "note": "It waits for a file.", "minutes": 60})
    [made] = site.api("exceptions")["exceptions"]
    assert (made["note"], bool(made["by"] and made["until"])) == ("It waits for a file.", True)
    site.play(in_run("c", stuck(times=6)))
    assert ranking(site) == [("worker: open_file", 2)] and site.api("causes")["causes"][0]["exceptions"] == 1

    site.decide({"action": "unexcept", "incident": key})
    site.play(in_run("d", stuck(times=6)))
    assert ranking(site) == [("worker: open_file", 3)] and not site.api("exceptions")["exceptions"]


def test_the_preview_of_a_hijacks_exception_has_only_that_passage():
    hijack = {"detector": "hijack", "cause": "read_mail"}
    site = Site([alert(n, f"i{n}", fingerprint=passage, **hijack) for n, passage in enumerate("aab")])
    assert [site.api("except", incident="i0")[name] for name in ("total", "of_cause")] == [2, 3]


def test_no_label_or_exception_releases_a_waiting_call(embedder):
    site = Watched(embedder, mode="enforce")
    site.play(in_run("r", HIJACK))
    for action in ("false_alarm", "except"):
        site.decide({"action": action, "incident": site.api("incidents")["incidents"][0]["incident"]})
    assert site.api("reviews")["held"] == len(site.api("exceptions")["exceptions"]) == 1


def test_a_rule_cannot_be_excepted():
    site = Site([alert(1, detector="rule", cause="no-refunds", exceptable=False, evidence=[line(1)])])
    assert site.decide({"action": "except", "incident": "i1"}).status_code == 400
    assert "alert on this again" not in site.page("/incidents/i1")


def test_an_exception_can_be_undone_without_its_incident():
    made = {
        "type": "exception",
        "id": "x",
        "time": moment(1),
        "swarm": "shop",
        "run": None,
        "event": "d",
        "decision": "d",
    }
    site = Site([made | {"incident": "gone", "by": "ann", "state": "made", "problem": "stuck", "cause": "ann: poll"}])
    assert site.decide({"action": "unexcept", "incident": "gone"}).status_code == 202
    assert "chose to undo" in site.page("/exceptions")


def test_measures_stand_against_their_baselines_and_count_once():
    records = Player().play(event | {"swarm": "shop"} for event in runs((40, 0, "v1"), (25, 0.8, "v2")))
    site = Site(records * 2)
    [swarm] = site.api("overview")["swarms"]
    failed = next(one for one in swarm["measures"] if one["measure"] == "failed_calls")
    assert failed["worse"] and failed["recent"] > 0.3 and failed["baseline"] == failed["points"][0]["recent"] == 0
    assert "of calls fail</b>" in site.page("/") and "a run takes" in site.page("/swarm", name="shop")
    assert site.store.value("SELECT count(*) FROM measures") == 65
