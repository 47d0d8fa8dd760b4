"""Plays the demo with enforcement on, and saves the screenshots of the docs. Needs Chromium and Playwright."""

import asyncio
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import httpx
from playwright.async_api import Browser, async_playwright

from swarmscope import Settings
from swarmscope.demo.script import scenes
from swarmscope.demo.stages import in_process

DOCS = Path(__file__).parent.parent / "docs"
START = datetime(2026, 3, 1, 8, tzinfo=UTC)


async def photograph(browser: Browser, address: str) -> None:
    async with httpx.AsyncClient(base_url=address, timeout=60) as client:
        [hijack, *_] = (await client.get("/api/incidents?detector=hijack")).json()["incidents"]

    page = await browser.new_page(viewport={"width": 1200, "height": 900})
    await page.goto(address)
    await page.locator(".measure").first.wait_for()
    await page.screenshot(path=DOCS / "dashboard.png")

    await page.goto(f"{address}/incidents/{hijack['incident']}")
    await page.get_by_role("link", name="Go to the first bad event").click()
    await page.locator(".event:target").wait_for()
    await page.evaluate("scrollTo(0, 0)")
    await page.screenshot(path=DOCS / "dashboard-run.png", full_page=True)

    phone = await browser.new_page(viewport={"width": 360, "height": 640}, is_mobile=True)
    await phone.goto(f"{address}/reviews")
    await phone.locator(".review", has_text="The planted passage").first.evaluate("card => card.scrollIntoView()")
    await phone.screenshot(path=DOCS / "dashboard-phone.png")


async def main() -> None:
    os.environ["LOGNAME"] = "operator"  # pages show who is logged in
    settings = Settings().changed({"mode": "enforce", "dashboard": {"port": 0}})
    async with in_process(settings, asyncio.Event()) as (play, address), async_playwright() as playwright:
        for scene in scenes(START):
            await play(scene.events)
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        await photograph(browser, address)
        await browser.close()


asyncio.run(main())
