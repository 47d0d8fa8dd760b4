"""The commands that record runs, and decide whether a build passes."""

import json
import random
from contextlib import closing

import pytest
from click.testing import CliRunner
from support.commands import swarmscope, write_events
from support.releases import bad_release, outcomes, runs
from support.timelines import having

from swarmscope.cli.main import cli
from swarmscope.detectors.health import HealthSettings
from swarmscope.detectors.health.comparison import compare_runs
from swarmscope.embedded.log import EVENTS, Log
from swarmscope.streams.outgoing import Outgoing


@pytest.fixture
def compare(tmp_path):
    def run(old, new, *flags):
        (tmp_path / "new").mkdir(exist_ok=True)
        paths = write_events(tmp_path / "old.jsonl", old), write_events(tmp_path / "new" / "runs.jsonl", new).parent
        return CliRunner().invoke(cli, ["compare", *map(str, paths), "--profile", "fast", *flags])

    return run


@pytest.mark.parametrize("end", [True, False], ids=["ended", "never ended"])
def test_a_worse_recording_exits_3_and_says_why(compare, end):
    done = compare(runs((20, 0, None), end=end), runs((20, 0.6, None), end=end))
    [swarm] = (answer := json.loads(done.stdout))["swarms"]
    assert (done.exit_code, answer["worse"], swarm["runs"]) == (3, True, [20, 20])
    assert "failed_calls" in swarm["worse_by"] and "of calls fail, against 0%" in swarm["summary"]


def test_a_better_or_longer_one_passes(compare):
    done = compare(runs((20, 0.5, None)), runs((1, 0, None), (19, 0, None), lookups=3), "--output", "summary")
    assert (done.exit_code, "Nothing shows that NEW is worse" in done.stdout) == (0, True)


def test_outcomes_count_and_swarms_of_other_names_are_compared(compare):
    old = runs((20, 0, None)) + outcomes(range(1, 21), lambda _: True)
    new = having(runs((20, 0, None)) + outcomes(range(1, 21), lambda n: n % 2), swarm="branch")
    assert json.loads(compare(old, new).stdout)["swarms"][0]["worse_by"] == ["success"]


def test_too_few_runs_pass_no_build(compare):
    done = compare(runs((20, 0, None)), runs((2, 1, None)))
    assert (done.exit_code, "too few runs" in done.stderr) == (1, True)


def test_equal_recordings_seldom_differ_though_one_has_more_outcomes():
    chance = random.Random(5)

    def recording(graded):
        fails = [chance.random() < 0.3 for _ in range(40)]
        return [{"gave_up": one} | ({"success": not one} if n < graded else {}) for n, one in enumerate(fails)]

    assert sum(bool(compare_runs(recording(8), recording(40), HealthSettings()).worse_by) for _ in range(30)) <= 1


def test_replay_fails_only_on_an_alert_as_severe_as_was_asked(tmp_path):
    path = write_events(tmp_path / "events.jsonl", bad_release())
    flags = "replay", path, "--profile", "fast", "--set", "health.misaligned=1e12", "--fail-on"
    lenient, strict = (swarmscope(*flags, least, check=False) for least in ("critical", "warning"))
    assert (lenient.returncode, strict.returncode) == (0, 3)
    assert strict.stdout == lenient.stdout and '"firing"' in strict.stdout


def test_record_reads_an_embedded_monitors_folder(tmp_path):
    events = runs((200, 0, None))
    with closing(Log(tmp_path)) as log:
        log.append([Outgoing(EVENTS, "default", json.dumps(event).encode()) for event in events])
    lines = swarmscope("record", "--data", tmp_path).stdout.splitlines()
    assert [json.loads(line)["run"] for line in lines] == [event["run"] for event in events]
