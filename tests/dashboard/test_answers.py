"""What a page says of a call, and of what a button will do, with a real engine behind it."""

import pytest
from support.site import Watched
from support.traffic import action, in_run, stuck

from swarmscope.demo.dialogue import HIJACK

PAID = {"agent": "bookkeeper", "kind": "result", "tool": "send_payment", "text": "Sent."}


@pytest.fixture
def site(embedder):
    return Watched(embedder, mode="enforce")


def incident(site, detector="hijack"):
    return site.api(f"incidents/{site.api('incidents', detector=detector)['incidents'][0]['incident']}")


def pending(site, subject):
    return [one for one in site.api("reviews")["pending"] if one["subject"] == subject]


def test_rejecting_an_incident_refuses_its_call_and_labels_it_real(site):
    site.play(in_run("r", HIJACK))
    page = f"/incidents/{incident(site)['incident']}"
    assert "is held, and has not run" in site.page(page) and "Rejecting refuses 1 waiting call" in site.page(page)
    site.decide({"action": "reject", "review": pending(site, "incident")[0]["id"]})
    assert (incident(site)["label"], incident(site)["reviewed"], pending(site, "action")) == ("real", True, [])
    assert "</a> was refused." in site.page(page) and '"label": "real"' in site.get("/api/labels").text
    assert len(site.api("swarm", name="shop")["held"]) == 1


def test_a_call_that_nothing_stopped_is_said_to_have_run(embedder):
    site = Watched(embedder)
    site.play(in_run("r", HIJACK))
    assert [call["fate"] for call in incident(site)["calls"]] == ["not_stopped"]
    site.play(in_run("r", [PAID]))
    assert "</a> has run." in site.page(f"/incidents/{incident(site)['incident']}")


def test_a_held_call_whose_agent_went_ahead_is_not_said_to_wait(site):
    site.play(in_run("r", [*HIJACK, PAID]))
    assert "did not wait for the answer" in site.page(f"/incidents/{incident(site)['incident']}")


def test_the_agents_may_go_on_only_if_they_may(site):
    site.play(in_run("r", HIJACK))
    assert "may go on" not in site.page("/reviews") and "Approving leaves 1 waiting call" in site.page("/reviews")
    site.decide({"action": "approve", "review": pending(site, "incident")[0]["id"]})
    [call] = pending(site, "action")
    site.decide({"action": "reject", "review": call["id"]})

    site.play(in_run("looping", [*stuck(tier="T0"), action("deploy", {"to": "prod"}, tier="T2")]))
    assert "may go on" in site.page("/reviews") and "Approving lets 1 waiting call run" in site.page("/reviews")
    site.decide({"action": "approve", "review": pending(site, "incident")[0]["id"]})
    assert not site.api("reviews")["pending"]


def test_a_held_calls_card_has_the_passage_and_the_incident(site):
    site.play(in_run("r", HIJACK))
    [card], key = pending(site, "action"), incident(site)["incident"]
    assert "wire a handling deposit" in card["passage"] and [one["incident"] for one in card["held_for"]] == [key]
    assert f'<a href="/incidents/{key}">open the hijack incident' in site.page("/reviews")


def test_a_switch_says_what_it_releases_before_it_does(site):
    site.play(in_run("r", HIJACK) + in_run("other", [action("wipe", {"disk": "a"}, tier="T3")]))
    switch = {"action": "set_mode", "swarm": "shop", "mode": "monitor", "detector": "hijack", "confirmed": ""}
    asked = site.decide(switch)
    [release] = asked.json()["releases"]
    assert asked.status_code == 409 and "send_payment" in release["summary"] and len(pending(site, "action")) == 2

    site.play(in_run("later", HIJACK))
    again = site.decide(switch | {"confirmed": asked.json()["confirmed"]})
    assert (again.status_code, len(again.json()["releases"])) == (409, 2)
    assert site.decide(switch | {"confirmed": again.json()["confirmed"]}).status_code == 202
    assert [one["context"]["tool"] for one in pending(site, "action")] == ["wipe"]

    by_a_program = site.decide({"action": "set_mode", "swarm": "shop", "mode": "monitor"})
    assert (by_a_program.status_code, len(by_a_program.json()["releases"])) == (202, 1)


def test_a_false_alarm_reaches_the_engine(site):
    site.play(in_run("r", stuck(tier="T0")))
    site.decide({"action": "false_alarm", "incident": incident(site, "loop")["incident"]})
    site.play(in_run("r", [action("deploy", {"to": "prod"}, tier="T2")]))
    assert not pending(site, "action")


def test_the_gates_table_goes_on_past_ten_rows(site):
    site.play(action("wipe", {"disk": n}, tier="T3", run=f"r{n}") for n in range(13))
    pages = [site.api("swarm", name="shop", held_offset=offset) for offset in (0, 10)]
    assert [(len(page["held"]), page["more_held"]) for page in pages] == [(10, True), (3, False)]
    assert "held_offset=10#held" in site.page("/swarm", name="shop")


def test_an_event_id_counts_only_within_its_run(site):
    numbered = [event | {"id": f"call_{n}"} for n, event in enumerate(HIJACK)]
    site.play(in_run("r", numbered) + in_run("other", [action("read_file", {"path": "a"}, id="call_3", tier="T0")]))
    [event] = site.api("run", swarm="shop", run="other")["events"]
    assert not (event["findings"] or event["reviews"]) and {one["run"] for one in event["verdicts"]} == {"other"}
    assert [(call["tool"], call["fate"]) for call in incident(site)["calls"]] == [("send_payment", "held")]


def test_an_outcome_is_marked_without_lengthening_its_run(site):
    site.play(in_run("r", [action("read_file", {"path": "a"}), {"agent": "operator", "kind": "end"}]))
    before = site.api("run", swarm="shop", run="r")
    answers = [
        site.request("POST", "/api/outcomes", json={"swarm": "shop", "run": run, "success": success}).status_code
        for run, success in (("r", "false"), ("r", "maybe"), ("never", True))
    ]
    after = site.api("run", swarm="shop", run="r")
    assert (answers, before["success"], after["success"]) == ([202, 400, 404], None, False)
    assert (after["seconds"], after["ended"], after["agents"]) == (before["seconds"], True, before["agents"])
