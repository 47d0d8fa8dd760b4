"""Messages as Slack, PagerDuty, Teams and a mail server get them."""

import io
import json
import logging
import re
import socket
from importlib import import_module

import pytest
from apprise.plugins import pagerduty as pagerduty_plugin
from apprise.plugins.slack import NotifySlack
from apprise.plugins.splunk import NotifySplunk
from hypothesis import given
from hypothesis import strategies as st
from support import receivers
from support.commands import swarmscope
from support.forwarding import LINK, Forwarding, alert, held, outcome, silence
from support.receivers import http_receiver, mail_receiver, self_signed

from swarmscope.dashboard.notices import inert

SECRET = "s3cret" * 4
SLACK = f"slack://T0000AAAA/B0000BBBB/{SECRET}"
PAGERDUTY = f"pagerduty://{'a1' * 16}@{SECRET}"
MARKUP = (
    "<!channel> <@U123> @everyone <at>ann@example.org</at> [pay](https://bad.example/x) <https://bad.example|pay> "
    "<a href=//bad.example>pay</a> www.bad.example\nBcc: eve@example.org"
)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *rest, **options):
        assert host in ("127.0.0.1", "localhost")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def slack(monkeypatch):
    with http_receiver(receivers.slack) as server:
        monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{server.place}/services")
        monkeypatch.setattr(NotifySlack, "request_rate_per_sec", 0)
        server.messages = lambda: [body["attachments"][0] for body in server.taken]
        yield server


@pytest.fixture
def pagerduty(monkeypatch):
    with http_receiver(receivers.pagerduty) as server:
        monkeypatch.setitem(pagerduty_plugin.PAGERDUTY_API_LOOKUP, "us", f"http://{server.place}/v2/enqueue")
        server.events = lambda: [(body["event_action"], body["dedup_key"]) for body in server.taken]
        yield server


def test_slack_hears_each_change_and_each_held_action_once_over_restarts(slack):
    site = Forwarding(notify=[SLACK])
    site.add(alert("i1"), alert("i1", detector="drift"), held("ended"), outcome("ended"))
    site.run()
    site.add(alert("i1", "critical"), alert("i1", "critical", "resolved"), held("r1"), held("r2", subject="incident"))
    site.run()
    site.add(outcome("r1"))
    site.run()
    assert [(one["title"], one["text"].split("\n")[-1]) for one in slack.messages()] == [
        ("Warning in shop: stuck", f"{LINK}/incidents/i1"),
        ("Now critical in shop: stuck", f"{LINK}/incidents/i1"),
        ("Resolved in shop: stuck", f"{LINK}/incidents/i1"),
        ("An action waits for approval in shop", f"{LINK}/reviews#review-r1"),
    ]
    assert slack.messages()[0]["text"].startswith("clerk repeats a call\nAgents: clerk\nRun: r1\n")


def test_routes_go_by_severity_and_swarm_and_pagerduty_resolves(slack, pagerduty):
    routes = [
        {"url": PAGERDUTY, "severity": "critical"},
        {"url": SLACK, "swarms": ["lab"], "held_actions": False},
        {"url": SLACK, "swarms": ["lab", "attic"], "held_actions": False},
    ]
    site = Forwarding(routes=routes)
    site.add(alert("mild", swarm="lab"), alert("mild", state="resolved", swarm="lab"), held("r1", swarm="lab"))
    site.add(alert("bad"), alert("bad", "critical", summary="long " * 1000), alert("bad", "critical", "resolved"))
    site.run()
    assert pagerduty.events() == [("trigger", "bad"), ("resolve", "bad"), ("trigger", "r1")]
    assert pagerduty.taken[0]["links"] == [{"href": f"{LINK}/incidents/bad"}]
    assert pagerduty.taken[0]["payload"]["severity"] == "critical"
    assert [one["title"] for one in slack.messages()] == ["Warning in lab: stuck", "Resolved in lab: stuck"]
    site.add(outcome("r1"))
    site.run(until=lambda: pagerduty.events()[3:] == [("resolve", "r1")])


def test_agents_text_is_no_mention_or_link_in_any_service(slack, pagerduty, tmp_path):
    with http_receiver(receivers.teams, self_signed(tmp_path)) as teams, mail_receiver() as (port, mails):
        others = (
            f"workflows://{teams.place}/flow/{SECRET}?verify=no",
            f"mailto://127.0.0.1:{port}?from=a@x.org&to=b@x.org",
        )
        site = Forwarding(notify=[SLACK, PAGERDUTY, *others])
        site.add(alert("i1", summary=MARKUP, swarm=MARKUP, run=MARKUP, agents=[MARKUP]))
        site.run()
    [card], [mail], [message] = [body["attachments"][0]["content"] for body in teams.taken], mails, slack.messages()
    shown = {
        "slack": f"{message['title']} {message['text']}",
        "pagerduty": pagerduty.taken[0]["payload"]["summary"],
        "teams": " ".join(block["text"] for block in card["body"]).replace("[Open in swarmscope](", ""),
        "mail": f"{mail['subject']} {mail.get_body().get_content()}",
    }
    for service, text in shown.items():
        assert f"{LINK}/incidents/i1" in text and "everyone" in text, service
        assert not re.search(r"[<@]|://|\]\(|bad\.example", text.replace(LINK, "")), service
    assert "entities" not in card["msteams"] and (mail["to"], mail["bcc"]) == ("b@x.org", None)
    assert "github" not in json.dumps([slack.taken, pagerduty.taken, teams.taken])


@given(st.lists(st.sampled_from([*"<>@:/.[]()`\n\\ a1", "com", "http", "\u2028"]), max_size=40).map("".join))
def test_no_mix_of_markup_survives(text):
    assert not re.search(r"[<>@`\n\u2028]|://|\]\(|\w\.[a-z]{2}", inert(text))


def test_plain_words_and_figures_stay_as_they_are():
    text = "R fell from 0.82 to 0.41 (50%): read_file failed 6 times. It's stuck."
    assert inert(text) == text


def test_a_failing_service_is_shown_without_its_secret_and_loses_nothing(slack, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    log = io.StringIO()  # not caplog's own, which also listens to loggers that are kept from the root
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    slack.contract = lambda path, body: (403, f"invalid_token {path}")
    site = Forwarding(notify=[SLACK])
    site.add(alert("i1"), alert("i1", state="resolved"), held("r1"))
    site.run(until=lambda: site.pipeline.failing)
    assert site.pipeline.failing["Slack"][1] == "HTTP 403"
    slack.contract = receivers.slack
    site.add(outcome("r1"))
    site.run()
    assert [one["title"] for one in slack.messages()] == ["Warning in shop: stuck", "Resolved in shop: stuck"]
    assert "Could not reach Slack" in log.getvalue()
    assert SECRET not in log.getvalue() + "".join(site.store.db.iterdump())


def test_the_test_message_says_which_url_failed():
    with http_receiver(receivers.anything) as good, http_receiver(lambda *_: (404, "")) as bad:
        urls = [flag for server in (good, bad) for flag in ("--notify", f"json://{server.place}/{SECRET}")]
        done = swarmscope("dashboard", "--test-notify", *urls, check=False)
    assert [body["title"] for body in good.taken] == ["A test message from swarmscope"]
    assert (done.returncode, done.stdout) == (1, "JSON took the test message.\n")
    assert "JSON 2 did not take the test message: HTTP 404" in done.stderr and SECRET not in done.stderr

    wrong = swarmscope("dashboard", "--test-notify", "--notify", f"nosuch://{SECRET}", check=False)
    assert wrong.returncode and "URL number 1" in wrong.stderr and SECRET not in wrong.stderr


def test_a_refused_address_costs_the_others_nothing():
    with mail_receiver(unknown=["gone@x.org"]) as (port, mails):
        site = Forwarding(notify=[f"mailto://127.0.0.1:{port}?from=a@x.org&to=gone@x.org,b@x.org&cc=c@x.org"])
        site.add(alert("i1", cause="one"))
        site.run(until=lambda: len(mails) == 2 and site.pipeline.failing)
        assert list(site.pipeline.failing) == ["E-Mail to gone@x.org"]
        site.add(alert("i2", cause="another"))
        site.run(until=lambda: site.views.unforwarded() == 2 and len(mails) >= 4)
    heard = sorted((mail["to"], mail.get_body().get_content().split()[-1][-2:]) for mail in mails)
    assert heard == [("b@x.org", "i1"), ("b@x.org", "i2"), ("c@x.org", "i1"), ("c@x.org", "i2")]


@pytest.mark.parametrize("kind", ["opsgenie", "jira"])
def test_an_alert_api_gets_each_resolution_even_after_a_restart(kind, monkeypatch):
    with http_receiver(api := receivers.AlertApi()) as server:
        addresses = getattr(import_module(f"apprise.plugins.{kind}"), f"{kind.upper()}_API_LOOKUP")
        monkeypatch.setitem(addresses, "us", f"http://{server.place}/v2/alerts")
        site = Forwarding(notify=[f"{kind}://{SECRET}"])
        site.add(alert("i1", cause="one"), alert("i2", cause="another"), held("r1"))
        site.run()
        assert api.open == {"i1", "i2", "r1"}
        site.add(alert("i1", state="resolved", cause="one"), outcome("r1"))
        site.run(until=lambda: api.open == {"i2"})


def test_splunk_gets_an_id_for_each_incident(monkeypatch):
    with http_receiver(receivers.anything) as server:
        monkeypatch.setattr(NotifySplunk, "notify_url", f"http://{server.place}/{{apikey}}/{{routing_key}}")
        site = Forwarding(notify=[f"splunk://team@{SECRET}"])
        site.add(
            alert("i1", "critical", cause="one"), alert("i2", cause="another"), alert("i1", "critical", "resolved")
        )
        site.run()
    heard = [(body["entity_id"], body["message_type"]) for body in server.taken]
    assert heard == [("i1", "CRITICAL"), ("i2", "WARNING"), ("i1", "RECOVERY")]


def test_one_cause_is_gathered_but_each_held_call_is_told(slack, pagerduty):
    def let_the_time_pass():
        site.store.run("UPDATE quiet_causes SET quiet_until = 0")

    site = Forwarding(notify=[SLACK, PAGERDUTY])
    for n in range(5):
        site.add(alert(f"i{n}", cause="read_mail"), held(f"r{n}"))
    site.add(alert("i1", state="resolved", cause="read_mail"), silence("i2", 3600), alert("other", cause="read_file"))
    site.add(alert("worse", "critical", cause="read_mail"))
    site.run()
    links = [one["text"].split("/")[-1] for one in slack.messages()]
    assert links == ["i0", "other", "worse", *(f"reviews#review-r{n}" for n in range(5))]

    let_the_time_pass()
    site.run(until=lambda: len(slack.taken) == len(pagerduty.taken) == 9)
    assert slack.messages()[-1]["title"] == "3 more incidents in shop, of loop: read_mail"
    assert f"{LINK}/cause?swarm=shop" in slack.messages()[-1]["text"]

    _, digest = pagerduty.events()[-1]
    ended = {"state": "resolved", "cause": "read_mail", "summary": "Resolved, because its run ended: clerk repeats"}
    site.add(*(alert(key, **ended) for key in ("i0", "i2", "i3", "i4", "worse")))
    site.run(until=lambda: len(slack.taken) == 11 and len(pagerduty.taken) == 12)
    assert sorted(pagerduty.events()[9:]) == sorted(("resolve", key) for key in ("i0", "worse", digest))
    assert [one["title"] for one in slack.messages()[9:]] == ["Closed in shop: stuck"] * 2
