"""A command that cannot write says so in one line."""

import subprocess
from pathlib import Path

import pytest
from support.commands import SWARMSCOPE, write_events
from support.traffic import ECHO

FULL = Path("/dev/full")


@pytest.mark.skipif(not FULL.exists(), reason="needs Linux's device that is always full")
@pytest.mark.parametrize("command", [["replay", "--profile", "fast"], ["convert"]], ids=["replay", "convert"])
def test_output_to_a_full_disk(tmp_path, command):
    with FULL.open("wb") as output:
        arguments = [*SWARMSCOPE, *command, write_events(tmp_path / "events.jsonl", ECHO)]
        done = subprocess.run(arguments, stdout=output, stderr=subprocess.PIPE, text=True, timeout=600, check=False)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1] == "Error: cannot write a file or the output: No space left on device"
