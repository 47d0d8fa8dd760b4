"""The README's own lines, in a new environment that has no Java."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from support.coding_agents import ClaudeCode
from support.commands import wait_for
from support.hooked import ELSEWHERE
from support.scripted_model import scripted_model

from swarmscope.devbroker.broker import free_port

ROOT = Path(__file__).parents[2]


def lines_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    [block] = [block for block in blocks if "hook install" in block]
    return [shlex.split(line, comments=True) for line in block.splitlines()]


@pytest.mark.coding_agents
def test_the_readmes_lines_lead_to_a_live_alert(tmp_path):
    pip, up, install, (program, *arguments) = lines = lines_in("README.md")
    assert lines == lines_in("docs/coding-agents.md")
    agent, dashboard, log = ClaudeCode(tmp_path), free_port(), tmp_path / "up.log"
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    pinned = {"PIP_CONSTRAINT": str(ROOT / "constraints.txt"), "PIP_NO_COMPILE": "0"}  # pip reads 0 as "do not"
    subprocess.run([tmp_path / "env/bin" / pip[0], *pip[1:]], cwd=ROOT, env=os.environ | pinned, check=True)

    env = {name: value for name, value in os.environ.items() if name not in ("JAVA_HOME", "PYTHONPATH")}
    env |= {"PATH": str(tmp_path / "env/bin"), "SWARMSCOPE_DATA": str(tmp_path / "data")}
    env |= {"SWARMSCOPE_GATEWAY__PORT": str(free_port()), "SWARMSCOPE_DASHBOARD__PORT": str(dashboard)}
    assert not shutil.which("java", path=env["PATH"])
    with log.open("w") as output, subprocess.Popen(up, cwd=agent.project, env=env, stdout=output) as monitor:
        try:
            wait_for(lambda: "swarmscope is up" in log.read_text() or monitor.poll() is not None)
            at_home = {name: value for name, value in env.items() if name not in ELSEWHERE} | {"HOME": str(agent.home)}
            subprocess.run(install, cwd=agent.project, env=at_home, check=True)
            with scripted_model({arguments[-1]: [*[agent.read("missing.txt")] * 6, "It is not there."]}) as model:
                assert program == agent.binary
                command, clean = agent.launch(model, *arguments)
                subprocess.run(command, cwd=agent.project, env=clean, stdin=subprocess.DEVNULL, check=True, timeout=300)
            url = f"http://127.0.0.1:{dashboard}/api/incidents"
            [incident] = wait_for(lambda: httpx.get(url, trust_env=False).json()["incidents"], 60)
        finally:
            monitor.terminate()
    assert (incident["detector"], incident["swarm"]) == ("loop", "shop")
