import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect
from support.browser import chromium
from support.commands import wait_for
from support.traffic import BREAD, CHECKOUT

from swarmscope.sdk import Swarm

MARKUP = "<b id=injected>bold</b><img src=x onerror=alert(1)>"


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page()


@pytest.fixture
def ask(bus):
    """Asks for a T3 action in the background, as a waiting agent would."""
    with Swarm("shop", settings=bus.settings.changed({"gate": {"answer_seconds": 60}})) as swarm:
        pool, runs = ThreadPoolExecutor(), iter(range(100))
        yield lambda tool: pool.submit(swarm.ask, "deployer", tool, {"note": MARKUP}, tier="T3", run=next(runs))
        pool.shutdown(wait=False)


def test_from_a_fault_to_an_approved_action_in_a_browser(bus, page, ask):
    bus.worker("--mode", "enforce", "--set", "incidents.review_seconds=120")
    page.goto(bus.dashboard())
    expect(page.locator("#swarms")).to_contain_text("No records have arrived")
    page.evaluate("window.notReloaded = true")
    with Swarm("shop", settings=bus.settings) as swarm:
        for event in [*CHECKOUT, *({"agent": "analyst", "text": f"{text} {MARKUP}"} for text in BREAD[:1])]:
            swarm.message(**event, run="r")
        for text in BREAD[1:]:
            swarm.message("analyst", text, run="r")
    link = page.get_by_role("link", name="analyst has gone off course")
    expect(link).to_be_visible()
    assert page.evaluate("window.notReloaded")
    link.click()
    expect(page.locator(".implicated").first).to_contain_text(f"{BREAD[0]} {MARKUP}")
    assert page.locator("#injected, main img").count() == 0
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator("#head")).to_contain_text("acknowledged")

    page.get_by_role("link", name="Reviews").click()
    for tool, button, allowed in (("deploy", "Approve", True), ("wipe", "Reject", False)):
        waiting, review = ask(tool), page.locator("#pending .review", has_text=f"call {tool}")
        expect(review).to_contain_text(MARKUP)
        assert not waiting.done()
        review.get_by_label("Note").fill("checked")
        review.get_by_role("button", name=button, exact=True).click()
        permission = waiting.result(60)
        assert (bool(permission), permission.reason.endswith(": checked")) == (allowed, True)
    expect(page.locator("#finished")).to_contain_text("rejected")


@pytest.mark.slow
def test_an_unanswered_review_expires(bus, page, ask):
    bus.worker("--mode", "enforce", "--set", "incidents.review_seconds=1")
    page.goto(bus.dashboard() + "/reviews")
    permission = ask("deploy").result(90)
    assert (permission.allowed, permission.reason) == (False, "the review expired")
    expect(page.locator("#finished")).to_contain_text("expired")


@pytest.mark.slow
def test_modes_and_reviews_from_the_command_line_survive_restarts(bus, ask):
    def pending():
        return [json.loads(line) for line in bus.run("reviews").stdout.splitlines()]

    worker = bus.worker()
    monitored = ask("deploy").result(60)
    assert (monitored.allowed, monitored.status, pending()) == (True, "pending_human", [])
    bus.run("mode", "shop", "enforce")
    bus.drain()
    first = ask("deploy")
    [review] = wait_for(pending)
    bus.stop(worker)
    bus.worker()
    bus.run("reviews", "approve", review["id"], "--by", "ann", "--note", "fine")
    assert first.result(60).reason == "approved by ann: fine"
    assert "approved by ann" in bus.run("reviews", "reject", review["id"], check=False).stderr
    second = ask("deploy")
    wait_for(pending)
    assert "deployer wants to call deploy" in bus.run("mode", "shop", "monitor").stderr
    assert second.result(60)

    address = bus.dashboard()  # its first start, so all that it shows is rebuilt from the topics
    wait_for(lambda: len(httpx.get(f"{address}/api/reviews").json()["finished"]) == 2)
    finished = httpx.get(f"{address}/api/reviews").json()["finished"]
    assert [review["outcome"]["outcome"] for review in finished] == ["released", "approved"]
