"""Measures what a harmless call's hook adds, over HTTP and as the installed command, while the monitor enforces.

usage: python benchmarks/hooks.py [FLAGS OF UP]

It starts `up --embedded`, and installs Claude Code's hooks in a temporary home folder. Each call reads another file of
2 kB. A pause after its result stands for the model's turn, in which the monitor reads that result.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import quantiles

import httpx

from swarmscope.devbroker.broker import free_port

CALLS = {"over HTTP": 100, "as a command": 40}
MOST_MILLISECONDS = {"over HTTP": 30, "as a command": 100}
PAUSE_SECONDS = 0.15
SWARMSCOPE = [sys.executable, "-m", "swarmscope"]


def measure(way: str, send: Callable[[str], bytes]) -> bool:
    def timed(name: str, **fields: object) -> float:
        hook = json.dumps({"session_id": way, "cwd": "/work/shop", "hook_event_name": name} | fields)
        start = time.perf_counter()
        assert json.loads(send(hook)) == {}
        return 1000 * (time.perf_counter() - start)

    timed("UserPromptSubmit", prompt="Read the modules, and tell me how prices are worked out.")
    time.sleep(1)
    before, after = [], []
    for number in range(CALLS[way]):
        call = {"tool_name": "Read", "tool_input": {"file_path": f"m{number}.py"}, "tool_use_id": f"t{number}"}
        code = "".join(f"def price_{number}_{n}(order):\n    return order.total * {n}\n" for n in range(40))
        before.append(timed("PreToolUse", **call))
        after.append(timed("PostToolUse", **call, tool_response={"file": {"content": code}}))
        time.sleep(PAUSE_SECONDS)
    most, cuts = MOST_MILLISECONDS[way], {"before": quantiles(before, n=20), "after": quantiles(after, n=20)}
    for when, cut in cuts.items():
        print(f"{way}, {when} a call: median {cut[9]:.1f} ms, 95th percentile {cut[18]:.1f} ms (at most {most})")
    return all(cut[18] <= most for cut in cuts.values())


def as_a_command(command: str, hook: str) -> bytes:
    return subprocess.run(command, shell=True, input=hook.encode(), stdout=subprocess.PIPE, check=True).stdout


def measure_both(home: str, gateway: str) -> bool:
    subprocess.run([*SWARMSCOPE, "hook", "install", "claude-code", "--url", gateway], env={"HOME": home}, check=True)
    settings = json.loads(Path(home, ".claude/settings.json").read_text())
    command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    with httpx.Client(headers={"Content-Type": "application/json"}, timeout=60, trust_env=False) as client:
        over_http = measure(
            "over HTTP", lambda hook: client.post(f"{gateway}/v1/hooks/claude-code", content=hook).content
        )
    before = os.times()
    is_within = measure("as a command", partial(as_a_command, command))
    work = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"the command's own processor time: {1000 * work / (2 * CALLS['as a command'] + 1):.0f} ms")
    return over_http and is_within


if __name__ == "__main__":
    ports = str(free_port()), str(free_port())
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--data", f"{folder}/data", "--gateway-port", ports[0], "--dashboard-port", ports[1], *sys.argv[1:]]
        up_command = [*SWARMSCOPE, "up", "--embedded", "--mode", "enforce", *flags]
        with subprocess.Popen(up_command, stdout=subprocess.PIPE, text=True) as up:
            try:
                next(line for line in up.stdout or () if "swarmscope is up" in line)
                is_met = measure_both(folder, f"http://127.0.0.1:{ports[0]}")
            finally:
                up.terminate()
                up.communicate()
    sys.exit(0 if is_met else 1)
