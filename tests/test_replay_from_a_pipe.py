import json
import subprocess

import pytest
from support.commands import SWARMSCOPE, wait_for
from support.transcripts import claude_loop


@pytest.mark.parametrize(
    ("profile", "output", "alert"), [("accurate", "json", '"type":"alert"'), ("fast", "summary", "loop")]
)
def test_an_alert_is_printed_while_the_pipe_is_still_open(tmp_path, profile, output, alert):
    lines = [*claude_loop(), {"type": "system", "subtype": "turn_duration"}]
    command = [*SWARMSCOPE, "replay", "-", "--profile", profile, "--output", output]
    printed = tmp_path / "printed"
    with printed.open("w") as file, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=file, text=True) as process:
        print(*map(json.dumps, lines), sep="\n", file=process.stdin, flush=True)
        wait_for(lambda: alert in printed.read_text() or process.poll() is not None)
        assert process.poll() is None
    assert process.returncode == 0
