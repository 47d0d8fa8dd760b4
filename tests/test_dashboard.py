"""The dashboard on a store of its own, without Kafka."""

import asyncio
import json
import sqlite3
import time

import pytest
from support.commands import swarmscope
from support.http_server import serve
from support.records import alerts
from support.site import Site
from support.traffic import CHECKOUT, call, mixed_stream

from swarmscope import Monitor, Settings
from swarmscope.calibration.labels import Label
from swarmscope.dashboard.forwarding import Forwarder
from swarmscope.dashboard.service import live_dashboard
from swarmscope.dashboard.store import Store
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.errors import SwarmscopeError

MARKUP = '"><img src=x onerror=alert(1)>'


@pytest.fixture
def records(watch):
    return watch(mixed_stream(["one"]))


def test_only_a_live_and_aligned_swarm_looks_healthy(watch):
    healthy = watch(CHECKOUT)
    assert Site(healthy).health() == ["healthy"]
    assert Site(watch(CHECKOUT[:4])).health() == ["warming_up"]
    assert Site(watch([{"agent": "a"}])).health() == ["no_content"]
    assert Site(watch(CHECKOUT + [{"agent": "a"}] * 50)).health() == ["no_content"]
    assert Site(healthy, age=601).health() == ["silent"]
    for lag in (31, None):
        site = Site(healthy)
        site.pipeline.lag_seconds = lag
        assert site.health() == ["lagging"]


def test_a_repeated_record_counts_once(records):
    once, twice = (Site(some).get("/api/swarm?name=one").json() for some in (records, records * 2))
    for key in ("series", "echoes", "trust", "held", "total", "open_incidents"):
        assert once[key] == twice[key] and once[key]


def test_text_stays_text_on_every_page(embedder):
    fields = {
        "swarm": MARKUP,
        "run": MARKUP,
        "agent": MARKUP,
        "trace_url": "javascript:alert(1)",
        "tier": "T3",
        "release": MARKUP,
    }
    monitor = Monitor(Settings().changed({"mode": "enforce"}), embedder, activity=True)
    events = [event | fields for event in call(MARKUP, MARKUP, MARKUP) * 12] + [{MARKUP: 1}]
    records = [record for event in events for record in monitor.observe(event)]
    site, incident = Site(records), alerts(records)[0]["incident"]
    assert site.decide({"action": "acknowledge", "incident": incident, "note": MARKUP}).status_code == 202
    about = {name: alerts(records)[0][name] for name in ("incident", "detector", "cause")}
    site.add(
        record.to_dict()
        for record in monitor.decide(Decision.now(action="except", swarm=MARKUP, by=MARKUP, incident=incident))
    )
    for path in (
        "/",
        "/incidents",
        f"/incidents/{incident}",
        "/reviews",
        "/swarm",
        "/run",
        "/detector",
        "/causes",
        "/cause",
        "/except",
        "/exceptions",
        "/releases",
    ):
        query = dict.fromkeys(("agent", "swarm", "run", "q", "event"), MARKUP) | about
        page = site.get(path, params=query | {"name": "gate" if path == "/detector" else MARKUP})
        assert page.status_code == 200 and "&lt;img" in page.text
        assert "<img" not in page.text and "javascript:" not in page.text


def test_marks_and_the_export_of_labels(records):
    site, (first, second, *_) = Site(records), dict.fromkeys(alert["incident"] for alert in alerts(records))
    for action, incident in (("silence", first), ("false_alarm", first), ("real", second)):
        site.decide({"action": action, "incident": incident, "minutes": 5})
    assert site.get(f"/api/incidents/{first}").json()["silenced_until"]
    labels = [Label.model_validate_json(line) for line in site.get("/api/labels").text.splitlines()]
    assert [(label.detector, label.label) for label in labels] == [("drift", "false_alarm"), ("echo", "real")]


def test_bad_requests(records):
    site = Site(records)
    review = site.get("/api/reviews").json()["pending"][0]["id"]
    bodies = [{"action": "approve", "review": review}] * 2 + [
        {"action": "reject", "review": "x"},
        {"action": "dance"},
        [],
    ]
    assert [site.decide(body).status_code for body in bodies] == [202, 409, 404, 400, 400]
    assert [site.get(path).status_code for path in ("/swarm?name=x", "/api/incidents?offset=-1")] == [404, 400]


def test_other_sites_cannot_decide_or_read(records):
    site, body = Site(records), {"action": "set_mode", "swarm": "one", "mode": "monitor"}
    for origin, status in (("http://other.example", 403), ("null", 403), ("http://localhost", 202)):
        assert site.decide(body, headers={"Origin": origin}).status_code == status
    form = site.request("POST", "/api/decisions", content=json.dumps(body), headers={"Content-Type": "text/plain"})
    assert form.status_code == 415
    assert site.get("/", headers={"Host": "other.example"}).status_code == 403


def test_logging_in(records):
    site = Site(records, users={"ann": "right"})
    logins = [None, ("ann", "wrong"), ("bob", ""), ("ann", "right")]
    assert [site.get("/api/overview", auth=login).status_code for login in logins] == [401, 401, 401, 200]
    site.decide({"action": "set_mode", "swarm": "one", "mode": "enforce", "by": "bob"}, auth=logins[-1])
    assert site.views.swarm("one")["switches"][0]["by"] == "ann"
    refused = swarmscope("dashboard", "--host", "0.0.0.0", check=False)
    assert (refused.returncode, "needs authentication" in refused.stderr) == (2, True)


def test_a_viewer_reads_but_does_not_decide(records):
    site, login = Site(records, users={"ann": "a"}, viewers={"vic": "v"}), ("vic", "v")
    assert "vic (read only)" in site.get("/", auth=login).text and ">ann<" in site.get("/", auth=("ann", "a")).text
    for path in ("/api/decisions", "/api/outcomes"):
        body = {"action": "set_mode", "swarm": "one", "mode": "monitor"}
        assert site.request("POST", path, json=body, auth=login).status_code == 403
    assert Site(records, viewers={"vic": "v"}).get("/").status_code == 401


def test_a_full_disk_ends_it_with_a_message(records, tmp_path):
    class Filling:
        caught_up, publish = asyncio.Event(), None

        async def follow(self, store, _):
            store.run(f"PRAGMA max_page_count = {store.value('PRAGMA page_count')}")  # fails as a full disk does
            for record in records:
                store.add(record, time.time())

    async def run():
        settings = Settings().changed({"dashboard": {"port": 0, "database": tmp_path / "db"}})
        async with live_dashboard(settings, stop := asyncio.Event(), Filling()):
            await stop.wait()

    with pytest.raises(SwarmscopeError, match=r"cannot write the database .*db: database or disk is full"):
        asyncio.run(run())


def test_retention_spares_what_is_still_open(records):
    site = Site(records, age=8 * 86400)
    before = site.views.incidents(state="open")["total"], site.views.reviews()["total"]
    site.store.prune(site.settings.dashboard, time.time())
    assert (site.views.incidents()["total"], site.views.reviews()["total"]) == before
    assert not site.views.swarm("one")["series"]


def test_a_newer_database_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "db").execute("PRAGMA user_version = 99")
    with pytest.raises(SwarmscopeError, match="newer swarmscope"):
        Store(tmp_path / "db")


def test_the_webhook_gets_each_alert_once_in_order_through_failures(records):
    site, taken, statuses = Site(records * 2), [], iter([503, 500])
    silenced = alerts(records)[-1]
    site.decide({"action": "silence", "incident": silenced["incident"]})

    def respond(_, headers, body):
        status = next(statuses, 200)
        taken.extend([headers["Idempotency-Key"]] if status == 200 else [])
        return status, {}

    async def forward(url):
        task = asyncio.create_task(Forwarder(site.store, site.views, site.settings, "").to_webhook(url))
        async with asyncio.timeout(60):
            while not site.pipeline.receivers or site.views.unforwarded():  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        task.cancel()

    with serve(respond) as url:
        asyncio.run(forward(url))
    assert taken == [alert["id"] for alert in alerts(records) if alert["incident"] != silenced["incident"]]
