"""What an operator does with a week of incidents, in a real browser, with a real worker behind the dashboard."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect
from support.browser import DESKTOP, PHONE, chromium, fits_the_screen
from support.bus import Bus
from support.commands import wait_for
from support.receivers import anything, http_receiver
from support.releases import runs
from support.traffic import END, call, in_run, stuck

from swarmscope.demo.dialogue import HIJACK
from swarmscope.sdk import Swarm

screens = pytest.mark.parametrize(
    "screen", [pytest.param(DESKTOP, marks=pytest.mark.slow), PHONE], ids=["desktop", "phone"]
)


@pytest.fixture(scope="module")
def stack(kafka, tmp_path_factory):
    with (
        Bus(kafka, f"t{uuid.uuid4().hex[:8]}", tmp_path_factory.mktemp("causes"), partitions=1) as bus,
        http_receiver(anything) as pager,
        chromium() as browser,
    ):
        # Without gathering, so that it is the exception which keeps the pager quiet.
        address = bus.dashboard("--notify", f"json://{pager.place}/", "--set", "alerting.gather_seconds=0")
        bus.worker("--mode", "enforce", "--profile", "fast")
        yield SimpleNamespace(bus=bus, pager=pager, browser=browser, address=address)


@pytest.fixture
def page(stack, screen):
    with stack.browser.new_page(**screen) as page:
        page.goto(stack.address)
        yield page


@pytest.fixture
def swarm(stack):
    settings = stack.bus.settings.changed({"gate": {"answer_seconds": 90}})
    with Swarm(name := f"s{uuid.uuid4().hex[:6]}", settings=settings) as swarm:
        yield SimpleNamespace(
            name=name, sdk=swarm, play=lambda events: [swarm.emit(**{"kind": "message"} | e) for e in events]
        )


def follow(page, name, within="body"):
    page.locator(within).get_by_role("link", name=name).first.click()
    page.wait_for_load_state()
    assert fits_the_screen(page)


def waiting_call(stack, swarm, run):
    """An ask that the gate holds."""
    asking = ThreadPoolExecutor().submit(swarm.sdk.ask, "worker", "deploy", {"run": run}, tier="T2", run=run)

    def is_held():
        pending = httpx.get(f"{stack.address}/api/reviews?limit=500", timeout=60).json()["pending"]
        return any((one["swarm"], one["run"], one["subject"]) == (swarm.name, run, "action") for one in pending)

    wait_for(is_held)
    return asking


@screens
def test_the_three_main_causes_are_on_one_page(page, swarm):
    fetching = call("fetch_rates", {"day": 1}, "Error: timed out", agent="buyer", tier="T0") * 6
    observed = [event | {"observed": True} if event["kind"] == "action" else event for event in HIJACK]
    stories = [observed] * 4 + [stuck(times=6, tier="T0")] * 3 + [fetching] * 2 + [stuck("clerk", 6, tier="T0")]
    swarm.play(event for n, story in enumerate(stories) for event in in_run(f"r{n}", [*story, END]))
    card = f".swarm[data-key={swarm.name}]"
    expect(page.locator(card)).to_contain_text("4 critical and not reviewed")
    follow(page, "All causes", card)
    causes = ["hijack: read_mail", "loop: worker: open_file", "loop: buyer: fetch_rates", "loop: clerk: open_file"]
    expect(page.locator("#causes .cause")).to_have_text(causes)
    expect(page.locator("#causes .count")).to_have_text(["4", "3", "2", "1"])
    follow(page, "hijack: read_mail")
    page.get_by_role("button", name="All are real").click()
    expect(page.locator("#head")).to_contain_text("0 not reviewed")


@screens
def test_a_release_that_made_things_worse_leads_to_a_typical_run(page, swarm):
    events = runs((40, 0, "v41"), (25, 0.8, "v42"))
    swarm.play(event | {"observed": event["kind"] == "action"} for event in ({"kind": "message"} | e for e in events))
    card = f".swarm[data-key={swarm.name}]"
    expect(page.locator(f"{card} .measure.worse").first).to_contain_text("of calls fail")
    expect(page.locator(card)).to_contain_text("65 runs")
    follow(page, "Compare v42 with v41", card)
    expect(page.locator("tr[data-key=failed_calls]")).to_contain_text("worse")
    expect(page.locator("#worse")).to_contain_text("v42")
    follow(page, "run-", "#typical td:last-child")
    expect(page.locator("#head")).to_contain_text("release v42")
    expect(page.locator("#timeline")).to_contain_text("Error: 502")
    page.get_by_role("button", name="It failed").click()
    expect(page.locator("#outcome .badge")).to_have_text("failed")


@screens
def test_a_dismissed_false_alarm_neither_pages_nor_holds_until_that_is_undone(stack, page, swarm):
    def paged_runs():
        alerts = (body["message"] for body in stack.pager.taken if swarm.name in body["title"])
        return {line.removeprefix("Run: ") for text in alerts for line in text.splitlines() if line.startswith("Run: ")}

    swarm.play(in_run("first", stuck(tier="T0")))
    follow(page, "loop: worker: open_file", f".swarm[data-key={swarm.name}]")
    follow(page, "Don't alert on this again")
    expect(page.locator("#actions")).to_contain_text("would have covered 1 of")
    page.get_by_label("Why").fill("It waits for a nightly file.")
    page.get_by_role("button", name="Make the exception").click()
    made = page.locator("#standing .line", has_text=swarm.name)
    expect(made).to_contain_text("It waits for a nightly file.")
    assert fits_the_screen(page)

    swarm.play(in_run("second", stuck(tier="T0")))
    assert swarm.sdk.ask("worker", "deploy", {}, tier="T2", run="second")

    made.get_by_role("button", name="Undo").click()
    expect(page.locator("#ended")).to_contain_text(swarm.name)
    swarm.play(in_run("third", stuck(tier="T0")))
    asking = waiting_call(stack, swarm, "third")
    wait_for(lambda: "third" in paged_runs())
    assert paged_runs() == {"first", "third"}

    page.goto(f"{stack.address}/swarm?name={swarm.name}")
    page.get_by_label("Detector").select_option("loop")
    for answer in ("Keep enforcing", "Switch, and let them run"):
        assert not asking.done()
        page.get_by_role("button", name="Only monitor").click()
        expect(page.get_by_role("dialog")).to_contain_text("worker wants to call deploy")
        page.get_by_role("button", name=answer).click()
    assert asking.result(90)
    expect(page.locator("#detectors tr[data-key=loop]")).to_contain_text("monitor")
    expect(page.get_by_label("Detector")).to_have_value("loop")
