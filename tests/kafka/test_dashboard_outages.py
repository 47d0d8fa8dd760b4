"""The pages while the worker or Kafka is away, in a real browser that is never reloaded."""

import re
import signal
import sqlite3

import httpx
import pytest
from playwright.sync_api import expect
from support.browser import chromium
from support.bus import Bus
from support.commands import write_events
from support.traffic import CHECKOUT

PROMISED = 30_000  # ms
SINCE = r"since \d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC"


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page()


def expect_all_well(page):
    expect(page.locator("header .state .badge")).to_have_text("live", timeout=120_000)
    expect(page.locator("#monitor .banner")).to_have_count(0)
    expect(page.locator("#swarms")).to_contain_text("healthy")


def expect_away(page, banner, within=PROMISED):
    expect(page.locator("#monitor")).to_contain_text(re.compile(f"{banner} {SINCE}"), timeout=within)
    expect(page.locator("#swarms")).to_contain_text("none now; was")
    assert not re.search(r"\b(live|healthy)\b", page.inner_text("body"))


def watched(bus, page):
    address, worker = bus.dashboard(), bus.worker()
    bus.run("publish", write_events(bus.folder / "events.jsonl", CHECKOUT))
    page.goto(address)
    expect_all_well(page)
    return worker


@pytest.mark.slow
def test_the_worker_and_then_kafka_go_away_and_come_back(own_broker, tmp_path, page):
    broker = own_broker()
    with Bus(broker.address, "outage", tmp_path, partitions=1) as bus:
        watched(bus, page).kill()
        expect_away(page, "No worker has been running")
        broker.stop()
        expect_away(page, "Kafka has not answered")

        sqlite3.connect(tmp_path / "dashboard.sqlite").execute("VACUUM INTO ?", [str(tmp_path / "copy")])
        started_meanwhile = bus.serve("dashboard", "--database", tmp_path / "copy")
        pages = page, page.context.browser.new_page()
        pages[1].goto(started_meanwhile)
        expect_away(pages[1], "Kafka has not answered")
        switch = {"action": "set_mode", "swarm": "default", "mode": "enforce"}
        assert httpx.post(f"{started_meanwhile}/api/decisions", json=switch, timeout=60).status_code == 503

        broker.start()
        for one in pages:
            expect_away(one, "No worker has been running", within=120_000)
        bus.worker()
        bus.run("publish", write_events(tmp_path / "more.jsonl", [{"swarm": "newcomer", "agent": "a", "text": "Hi."}]))
        for one in pages:
            expect_all_well(one)
            expect(one.locator("#swarms")).to_contain_text("newcomer")


@pytest.mark.slow
def test_a_worker_that_hangs_counts_as_away_while_its_group_still_lists_it(bus, page):
    bus.env["SWARMSCOPE_WORKER__SESSION_SECONDS"] = "80"
    worker = watched(bus, page)
    worker.send_signal(signal.SIGSTOP)
    expect_away(page, "worker has been running")
    worker.send_signal(signal.SIGCONT)
    expect_all_well(page)
