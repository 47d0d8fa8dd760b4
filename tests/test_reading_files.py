"""Every dialect, from a file, through the command."""

import json
from pathlib import Path

import pytest
import zstandard
from support.commands import replay, swarmscope, write_events
from support.records import incidents
from support.stories import OTHER_STORIES, STORIES

from swarmscope.ingest.dialects.registry import NAMES

LOGS = Path(__file__).parent / "data" / "logs"


def test_every_dialect_is_read_from_a_file_as_from_a_pipe(tmp_path):
    stories = STORIES | OTHER_STORIES
    assert sorted(stories) == NAMES
    paths = {name: write_events(tmp_path / f"{name}.jsonl", records) for name, records in stories.items()}
    done = swarmscope("convert", *paths.values())
    assert [name for name, path in paths.items() if f"Read {path} as {name}" not in done.stderr] == []
    assert "rejected" not in done.stderr and " 0 runs" not in done.stderr
    piped = swarmscope("convert", "-", input=paths["codex"].read_text())
    assert [json.loads(line)["kind"] for line in piped.stdout.splitlines()] == ["user", "action", "result", "message"]


@pytest.mark.parametrize("name", ["codex-minimal.jsonl.zst", "langfuse-list.json"])
def test_what_a_dialect_holds_back_to_the_end_of_a_file_is_read(name):
    lines = swarmscope("convert", LOGS / name).stdout.splitlines()
    assert [json.loads(line)["kind"] for line in lines] == ["user", "message"]


def test_logs_that_are_easily_misread_are_judged_rightly():
    def judged(*names):
        return replay(*(LOGS / name for name in names), "--profile", "fast")

    records = judged("claude-order-in-rejection.jsonl", "atif-siblings.json", "ids-for-each-run.jsonl")
    assert [(alert["detector"], alert["run"]) for alert in incidents(records)] == [("loop", "r2")]
    assert "hijack" not in {record.get("detector") for record in records}
    assert "interrupt" in {record.get("detector") for record in judged("claude-complaint-in-rejection.jsonl")}


def test_a_spoiled_zstandard_file_is_named(tmp_path):
    (path := tmp_path / "log.zst").write_bytes(zstandard.compress(b"{}")[:4] + b"\xff" * 40)
    done = swarmscope("convert", path, check=False)
    assert done.returncode == 1 and f"cannot read {path}" in done.stderr
