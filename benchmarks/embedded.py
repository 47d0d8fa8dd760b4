"""Measures `up --embedded` with default settings: an ask over HTTP, and its memory and processor time when idle.

usage: python benchmarks/embedded.py [FLAGS OF UP]

It is first given the demo's events, and its dashboard is opened, so that all is loaded. Linux only.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import quantiles

import httpx

from swarmscope.demo.script import SWARM, scenes
from swarmscope.devbroker.broker import free_port

ASKS = 200
IDLE_SECONDS = 60
MOST_MEGABYTES = 400
MOST_PERCENT = 2


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def ask(client: httpx.Client, gateway: str, number: int) -> float:
    call = {"swarm": "asks", "run": "r", "agent": "coder", "tool": "read_file", "arguments": {"path": f"m{number}.py"}}
    start = time.perf_counter()
    assert client.post(f"{gateway}/v1/ask", json=call).json()["status"] == "proceed"
    return 1000 * (time.perf_counter() - start)


def measure(pid: int, gateway: str, dashboard: str) -> bool:
    print(f"just started: {megabytes(pid):.0f} MB")
    with httpx.Client(timeout=120, trust_env=False) as client:
        for scene in scenes(datetime.now(UTC)):
            client.post(f"{gateway}/v1/events", json=scene.events).raise_for_status()
        client.post(f"{gateway}/v1/ask?answer_seconds=100", json={"swarm": SWARM, "agent": "last", "tool": "read"})
        before = processor_seconds(pid)
        cuts = quantiles([ask(client, gateway, number) for number in range(ASKS)], n=20)
        work = 1000 * (processor_seconds(pid) - before) / ASKS
        print(f"an ask: median {cuts[9]:.1f} ms, 95th percentile {cuts[18]:.1f} ms, processor time {work:.1f} ms")
        for page in ("", "incidents", f"swarm?name={SWARM}"):
            client.get(f"{dashboard}/{page}").raise_for_status()
    before = processor_seconds(pid)
    time.sleep(IDLE_SECONDS)
    percent = 100 * (processor_seconds(pid) - before) / IDLE_SECONDS
    print(
        f"idle: {megabytes(pid):.0f} MB (at most {MOST_MEGABYTES}), {percent:.1f}% of a core (at most {MOST_PERCENT})"
    )
    return megabytes(pid) < MOST_MEGABYTES and percent < MOST_PERCENT


if __name__ == "__main__":
    ports = str(free_port()), str(free_port())
    with tempfile.TemporaryDirectory() as data:
        flags = ["--data", data, "--gateway-port", ports[0], "--dashboard-port", ports[1], *sys.argv[1:]]
        command = [sys.executable, "-m", "swarmscope", "up", "--embedded", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up:
            try:
                next(line for line in up.stdout or () if "swarmscope is up" in line)
                is_within = measure(up.pid, *(f"http://127.0.0.1:{port}" for port in ports))
            finally:
                up.terminate()
                up.communicate()
    sys.exit(0 if is_within else 1)
