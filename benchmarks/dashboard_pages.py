"""Times every page and filter on a million stored events and 10,000 incidents, and on a hundredth of that.

usage: python benchmarks/dashboard_pages.py [FOLDER]

FOLDER keeps the two databases for the next time. Both have the same ten swarms, one of them without runs, and the same
run of 5,000 events. The first 10,000 events and all incidents are stored as the feed stores them. The other events and
their verdicts are copies under new names and times, which SQLite makes several times faster.
Each time is the median of 15 requests over loopback, the two sizes taking turns.
"""

import asyncio
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import httpx
from playwright.async_api import async_playwright

from swarmscope import Settings
from swarmscope.dashboard.app import create_app
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.views import Pipeline, Views
from swarmscope.demo.script import SCENES
from swarmscope.detectors.health.measures import MEASURES
from swarmscope.pipeline.http_server import listen, serve
from swarmscope.schemas.records import stable_id

Json = dict[str, Any]
EVENTS, LONG_RUN, RUN, REQUESTS = 1_000_000, 5000, 50, 15
LIMIT_MS, LIMIT_RATIO = 300, 3
START = datetime(2026, 1, 1, tzinfo=UTC)
WORDS = " ".join(event.get("text", "") for scene in SCENES for event in scene.events).split()
DETECTORS = ("drift", "loop", "echo", "trust", "hijack")
KINDS = ("message", "message", "action", "result", "message")
RELEASE, CAUSES = EVENTS // 10, 12  # the events of a release, and the causes of each detector
BLOCK = EVENTS // 100 - LONG_RUN  # the events that are copied
RENAMED = f"'r' || (substr(run, 2) + :shift / {RUN})"
COPY = (
    f"""INSERT INTO runs (swarm, run, at, started, latest, events, steps, input_tokens, cost, agents,
            release, risk, reasons)
        SELECT swarm, {RENAMED}, at + :shift / 1e6, started + :shift / 2, latest + :shift / 2, events, steps,
            input_tokens, cost, agents, 'v' || ((substr(run, 2) * {RUN} + :shift) / {RELEASE}), risk, reasons
        FROM runs WHERE seq <= :runs AND run NOT IN ('', 'long')""",
    f"""INSERT INTO events
        SELECT NULL, copy.seq, 'e' || (e.number + :shift), e.number + :shift,
            position + iif(copy.run = '', copy.events, 0), e.at, result, body
        FROM events AS e CROSS JOIN (SELECT seq, swarm, iif(run = '', '', {RENAMED}) AS name FROM runs) AS original
            ON original.seq = e.run CROSS JOIN runs AS copy ON (copy.swarm, copy.run) = (original.swarm, name)
        WHERE e.seq BETWEEN {LONG_RUN + 1} AND {LONG_RUN + BLOCK}""",
    """INSERT INTO measures SELECT swarm, of_outcomes, number + last, at, seconds + :shift / 2, body FROM measures
        JOIN (SELECT swarm, max(number) AS last FROM measures GROUP BY 1) USING (swarm)
        WHERE measures.rowid <= :measures""",
    f"UPDATE runs SET events = events + {BLOCK // 10} WHERE swarm = 's0'",
    f"""INSERT INTO verdicts
        SELECT NULL, lower(hex(randomblob(12))), at, swarm, {RENAMED}, 'e' || (substr(event, 2) + :shift), detector,
            agent, other, status, strftime('%Y-%m-%dT%H:%M:%fZ', seconds + :shift / 2, 'unixepoch'),
            seconds + :shift / 2, r, baseline, body
        FROM verdicts WHERE seq <= :verdicts AND run IS NOT 'long'""",
)
PAGES = (
    "/",
    "/incidents",
    "/incidents?offset=50",
    "/incidents?state=open",
    "/incidents?swarm=s1",
    "/incidents?detector=loop",
    "/incidents?agent=agent1",
    "/incidents?severity=critical",
    "/incidents?q=the",
    "/incidents?q=payment+checkout",
    "/incidents?q=nowhere-to-be-found",
    "/incidents?q=zq",
    "/incidents?swarm=s1&state=resolved&detector=loop&agent=agent1&severity=warning&q=payment",
    "/incidents?cause=tool0",
    "/incidents?reviewed=false&severity=critical",
    "/incidents?since=2026-01-01T00:30:00&until=2026-01-04T00:00:00",
    "/incidents?tool=send",
    "/incidents/i1",
    "/causes",
    "/causes?swarm=s1",
    "/causes?reviewed=false&since=2026-01-01T00:30:00",
    "/cause?swarm=s1&detector={detector}&cause={cause}",
    "/except?incident=i1",
    "/exceptions",
    "/releases?swarm=s1&old=v0&new=v0",
    "/swarm?name=s1&runs_order=risk",
    "/reviews",
    "/swarm?name=s1",
    "/swarm?name=s1&agent=agent1",
    "/swarm?name=s1&minutes=10080",
    "/swarm?name=s1&run=long",
    "/swarm?name=s0",
    "/detector?swarm=s1&name=coherence",
    "/detector?swarm=s1&name=gate&status=pending_human",
    "/run?swarm=s1&run=long",
    "/run?swarm=s1&run=long&event=e4900",
    "/run?swarm=s1&run=r101",
    "/run?swarm=s0",
)


def opens_incident(n: int) -> bool:
    return n % 100 == n // 100 % 2 * RUN + 10


def records_of(n: int, chance: random.Random) -> Iterator[Json]:
    """The nth event's records. One in a hundred opens an incident with a review, and a tenth of those stay open."""
    swarm, run = ("s1", "long") if n < LONG_RUN else (f"s{n // RUN % 10}", f"r{n // RUN}")
    agent, kind, moment = f"agent{n // 3 % 7}", KINDS[n % 5], (START + timedelta(seconds=n / 2)).isoformat()
    place = {"time": moment, "swarm": swarm, "run": None if swarm == "s0" else run, "event": f"e{n}"}
    found = place | {"agents": [agent], "mode": "enforce"}

    def text() -> str:
        return " ".join(chance.choices(WORDS, k=45))

    release = {"release": f"v{n // RELEASE}"}
    step: Json = release | {"tool": "send" if kind == "action" else None}
    step |= {"number": n, "agent": agent, "kind": kind, "text": text(), "usage": {"input_tokens": 900, "cost": 0.01}}
    yield place | step | {"type": "activity", "reply_to": f"e{n - 1}" if kind == "result" else None}
    if kind == "message":
        for scope in ("agent", "swarm"):
            r = chance.gauss(1, 0.15)
            reading = {"r": r, "baseline": 1.0, "thresholds": {"investigate": 0.2, "misaligned": 0.3}, "scope": scope}
            status = "misaligned" if r < 0.7 else "investigate" if r < 0.8 else "aligned"
            yield found | reading | {"type": "verdict", "detector": "coherence", "status": status}
    elif kind == "action":
        gate = {"status": "proceed" if n % 20 > 2 else "pending_human", "enforced": False, "tier": "T2", "tool": "send"}
        yield found | gate | {"type": "verdict", "detector": "gate", "reason": "a critical incident is open"}
    if n % RUN == RUN - 1 and place["run"]:
        risk = {"status": "scored", "risk": chance.random(), "reasons": ["many calls failed"]}
        yield found | risk | {"type": "verdict", "detector": "risk"}
        values = {measure.name: chance.random() for measure in MEASURES[1:]}
        health = {"status": "aligned", "values": values, "recent": values, "baseline": values, "worse": []}
        yield found | release | health | {"type": "verdict", "detector": "health"}
    if opens_incident(n):
        number, detector = n // 100, chance.choice(DETECTORS)
        line = {"time": moment, "agent": agent, "kind": "message"}
        evidence = [line | {"event": f"e{n - k}", "excerpt": text(), "implicated": k < 3} for k in range(7, -1, -1)]
        about = found | {"incident": f"i{number}", "detector": detector, "summary": text()[:90], "evidence": evidence}
        severity = chance.choice(("warning", "warning", "critical"))
        alert = about | {"type": "alert", "problem": "stuck", "severity": severity, "started": moment}
        alert |= release | {"cause": f"tool{min(int(chance.expovariate(0.4)), CAUSES - 1)}"}
        yield alert | {"state": "firing", "detectors": [detector]}
        request = {"id": f"v{number}", "subject": "incident", "deadline": moment, "context": {}}
        yield about | request | {"type": "review_request"}
        if chance.random() > 0.1:
            yield alert | {"state": "resolved", "detectors": [detector]}
            ending = {"review": f"v{number}", "outcome": "expired", "by": None, "note": "", "decision": None}
            yield place | ending | {"type": "review_outcome"}


def fill(store: Store, events: int) -> None:
    chance, stored_whole = random.Random(1), LONG_RUN + BLOCK
    store.set_fact("policy", Settings().policy(START).model_dump_json())
    for n in [*range(stored_whole), *filter(opens_incident, range(stored_whole, events))]:
        for index, record in enumerate(records_of(n, chance)):
            if n < stored_whole or record["type"] not in ("activity", "verdict"):
                store.add({"id": stable_id(n, index)} | record, time.time())
    originals = {table: store.value(f"SELECT max(rowid) FROM {table}") for table in ("runs", "verdicts", "measures")}
    for shift in range(BLOCK, events - LONG_RUN, BLOCK):
        for statement in COPY:
            store.db.execute(statement, originals | {"shift": shift})
    store.run("INSERT OR IGNORE INTO incident_tools SELECT 'send', seq FROM incidents WHERE seq % 3 = 0")
    store.db.commit()


def filled(path: Path, events: int) -> Store:
    with closing((store := Store(path)).db):
        if not store.fact("events"):
            store.db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -400000")
            fill(store, events)
    store = Store(path)
    counts = ", ".join(f"{store.value(f'SELECT count(*) FROM {t}'):,} {t}" for t in ("events", "verdicts", "incidents"))
    print(f"{counts}: {store.value('PRAGMA page_count') * store.value('PRAGMA page_size') / 1e6:,.0f} MB", flush=True)
    return store


async def timed(client: httpx.AsyncClient, url: str) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    (await client.get(url)).raise_for_status()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


async def compare(addresses: list[str], example: Json) -> bool:
    print(f"{'ms':>7}{'first':>7}{'small':>7}{'ratio':>6}{'CPU ms':>8}{'ratio':>6}")
    paths, met = [*PAGES, *(f"/api{path}" if path != "/" else "/api/overview" for path in PAGES)], True
    async with httpx.AsyncClient(timeout=60) as client:
        for path in (path.format(**example) for path in paths):
            turns = [[await timed(client, address + path) for address in addresses] for _ in range(REQUESTS)]
            (small, small_cpu), (large, large_cpu) = (
                [statistics.median(turn[size][clock] for turn in turns) for clock in (0, 1)] for size in (0, 1)
            )
            within = large < LIMIT_MS and large / small <= LIMIT_RATIO
            met &= within
            figures = f"{large:7.1f}{turns[0][1][0]:7.1f}{small:7.1f}{large / small:6.1f}"
            print(f"{figures}{large_cpu:8.1f}{large_cpu / small_cpu:6.1f}  {path}{'' if within else '  MISSED'}")
    return met


async def open_long_run(address: str) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, times = await browser.new_page(), []
        for _ in range(5):
            await page.goto(f"{address}/run?swarm=s1&run=long")
            times.append(await page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart"))
        print(f"Chromium loads the run of {LONG_RUN:,} events in {statistics.median(times):.0f} ms.")
        await browser.close()


async def main(folder: Path) -> bool:
    async def refuse(*_: object) -> None:
        raise NotImplementedError("nothing is decided here")

    options, stop, addresses = Settings().dashboard, asyncio.Event(), []
    async with asyncio.TaskGroup() as servers:
        for events in (EVENTS // 100, EVENTS):
            views = Views(filled(folder / f"{events}.sqlite", events), options, Pipeline())
            listener, address = listen("127.0.0.1", 0)
            servers.create_task(serve(create_app(views, refuse, refuse, options), listener, stop))
            addresses.append(address)
        met = await compare(addresses, views.incident("i1") or {})
        await open_long_run(addresses[1])
        stop.set()
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if asyncio.run(main(Path(sys.argv[1] if sys.argv[1:] else scratch))) else "A limit was missed.")
