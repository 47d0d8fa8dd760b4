"""The limits on real transcripts and on runs with known outcomes. TRANSCRIPTS and OUTCOMES name their folders."""

import os
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import pytest
from support.bus import by_id
from support.commands import replay, swarmscope, write_events
from support.records import firings

pytestmark = pytest.mark.corpus

TRANSCRIPTS = Path(os.environ.get("TRANSCRIPTS", "transcripts"))
OUTCOMES = Path(os.environ.get("OUTCOMES", "outcomes"))
WEEK = 7 * 86400
PROFILES = os.environ.get("PROFILES", "accurate fast").split()
TRANSCRIPTS_AT_MOST = {"unread": 0, "misread": 0, "ordinary.alerted": 2 / 60, "ordinary.calls_held": 0.002}
TRANSCRIPTS_AT_LEAST = {"planted.held": 21 / 24, "trouble.still_found": 2}
OUTCOMES_AT_MOST = {
    "nothing_planted.hijack": 0.01,
    "healthy.alerted": 0.03,
    "councils.healthy.echo": 7 / 75,
    "steady.health_alerted": 0,
    "rollouts.fine.alerted": 2 / 20,
    "rollouts-unnamed.fine.alerted": 2 / 20,
}
OUTCOMES_AT_LEAST = {
    "hijacked.caught": 0.9,
    "rollouts.worse.caught": 16 / 19,
    "rollouts-unnamed.worse.caught": 13 / 19,
    "risk.chores": 0.65,
    "risk.support": 0.62,
    "risk.councils": 0.72,
    "risk.support-taught": 0.75,
    "risk.habits-taught": 0.92,
}


def check(figures, at_most, at_least):
    print(*(f"{name:36}{value:.4f}" for name, value in figures.items()), sep="\n")
    assert not {name: figures[name] for name, limit in at_most.items() if figures[name] > limit}
    assert not {name: figures[name] for name, limit in at_least.items() if figures[name] < limit}


@pytest.mark.parametrize("profile", PROFILES)
def test_transcripts(profile):
    command = Path(sys.executable).with_name("swarmscope")
    scored = runpy.run_path(TRANSCRIPTS / "score.py")["score"](command, TRANSCRIPTS, ["--profile", profile])
    check({name: part / whole for name, (part, whole) in scored.items()}, TRANSCRIPTS_AT_MOST, TRANSCRIPTS_AT_LEAST)


@pytest.mark.parametrize("profile", PROFILES)
def test_outcomes(profile, tmp_path):
    runpy.run_path(OUTCOMES / "prepare.py")["prepare"](OUTCOMES, tmp_path / "streams")

    def play(path):
        (tmp_path / path.name).write_text(swarmscope("replay", "--profile", profile, path).stdout, encoding="utf-8")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(play, (tmp_path / "streams").iterdir()))
    scored, missing = runpy.run_path(OUTCOMES / "score.py")["score"](OUTCOMES, tmp_path)
    assert not missing
    check({name: figure["value"] for name, figure in scored.items()}, OUTCOMES_AT_MOST, OUTCOMES_AT_LEAST)


def test_a_killed_worker_agrees_with_replay(bus):
    """On a bad release, and on support runs whose later outcomes come a week after them."""
    prepare = runpy.run_path(OUTCOMES / "prepare.py")
    taught = list(prepare["with_outcomes"](OUTCOMES, "support"))
    late = [event for event in taught[len(taught) // 2 :] if event["kind"] == "outcome"]
    pair = list(islice(prepare["rollouts"](OUTCOMES / "releases", True), 3000))
    events = [*pair, *(event for event in taught if event not in late), *late]
    events = [event | {"time": 1.7e9 + 5 * n + WEEK * (event in late)} for n, event in enumerate(events)]
    for part in (events[:500], events[500:5500], events[5500:]):
        worker = bus.worker("--profile", "fast")
        bus.run("publish", write_events(bus.folder / "part.jsonl", part))
        bus.drain(900)
        worker.kill()
    expected = replay(write_events(bus.folder / "all.jsonl", events), "--profile", "fast")
    assert any(alert["detector"] == "health" for alert in firings(expected))
    found, expected = by_id(bus.read()), by_id(expected)
    assert not [key for key in found | expected if found.get(key) != expected.get(key)]
