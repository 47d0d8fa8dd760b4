import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from support import spans
from support.bus import Bus
from support.commands import SWARMSCOPE, program, swarmscope, wait_for

from swarmscope.devbroker.broker import free_port

PARTS = ("kafka", "gateway", "dashboard")


def flags(ports):
    return [word for part, port in ports.items() for word in (f"--{part}-port", port)]


def paste(output):
    """Runs the curl lines and the Python lines that the command printed."""
    for line in re.findall(r"^  curl (.*)", output, re.MULTILINE):
        subprocess.run([program("curl"), "--fail", "--silent", *shlex.split(line)], check=True, timeout=90)
    names = {}
    exec("\n".join(re.findall(r"^  (from .*|swarm = .*)", output, re.MULTILINE)), names)
    with names["swarm"] as swarm:
        swarm.message("writer", "Hello from Python.")
        assert swarm.flush(90)


@pytest.mark.slow
def test_up_serves_its_printed_lines_and_carries_on_after_a_restart(own_broker, tmp_path):
    ports, data = {part: free_port() for part in PARTS}, tmp_path / "my data"
    command = ("up", "--data", data, *flags(ports))
    gateway, dashboard = (f"http://127.0.0.1:{ports[part]}" for part in PARTS[1:])
    calls = spans.one_by_one(spans.looping(spans.current, 6))

    def send(batches):
        for batch in batches:
            httpx.post(f"{gateway}/v1/traces", json=batch, timeout=60).raise_for_status()

    def page(path):
        return httpx.get(f"{dashboard}/api/{path}", timeout=60).text

    def interrupt(process):
        process.send_signal(signal.SIGINT)
        assert process.wait(90) == 0, process.log.read_text()
        assert "Traceback" not in process.log.read_text()
        for port in ports.values():
            socket.create_server(("127.0.0.1", port)).close()

    with Bus(f"127.0.0.1:{ports['kafka']}", "up", tmp_path) as bus:
        first = bus.start(*command, ready="swarmscope is up")
        paste(first.log.read_text())
        assert f"OTEL_EXPORTER_OTLP_ENDPOINT={gateway}\n" in first.log.read_text()
        send(calls[:3])
        wait_for(lambda: "Hello from Python." in page("run?swarm=my-swarm") and "shop" in page("overview"))
        assert "another `swarmscope up` is using" in bus.run(*command, check=False).stderr
        assert "firing" not in page("incidents?detector=loop")
        interrupt(first)

        second = bus.start(*command, ready="swarmscope is up")
        assert "my-swarm" in page("overview")
        send(calls[3:])  # three more calls are a loop only to a worker that remembers the first three
        wait_for(lambda: "firing" in page("incidents?detector=loop"))
        interrupt(second)


@pytest.mark.parametrize("taken", PARTS)
def test_a_port_that_is_taken_is_named_with_its_flag(own_broker, tmp_path, taken):
    with socket.create_server(("127.0.0.1", 0)) as other:
        ports = {part: free_port() for part in PARTS} | {taken: other.getsockname()[1]}
        done = swarmscope("up", "--data", tmp_path, *flags(ports), check=False)
    assert done.returncode == 1
    assert f"127.0.0.1:{ports[taken]}" in done.stderr and f"--{taken}-port" in done.stderr


def kill_child(process, word):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(next(int(pid) for pid in children if word in Path(f"/proc/{pid}/cmdline").read_text()), signal.SIGKILL)


def say_and_see(ports, swarm):
    def is_taken():
        event = {"swarm": swarm, "agent": "planner", "text": "Hello."}
        return httpx.post(f"http://127.0.0.1:{ports['gateway']}/v1/events", json=event, timeout=120).is_success

    def is_shown():
        with suppress(httpx.TransportError):  # the dashboard may be restarting
            return swarm in httpx.get(f"http://127.0.0.1:{ports['dashboard']}/api/overview", timeout=120).text

    wait_for(is_taken)
    wait_for(is_shown, 600)


@pytest.mark.slow
def test_up_restarts_a_broker_and_a_worker_that_are_killed(own_broker, tmp_path):
    ports = {part: free_port() for part in PARTS}
    with Bus(f"127.0.0.1:{ports['kafka']}", "up", tmp_path) as bus:
        up = bus.start("up", "--data", tmp_path / "data", "--profile", "fast", *flags(ports), ready="swarmscope is up")
        kill_child(up, "kafka.Kafka")
        say_and_see(ports, "after-the-broker")
        kill_child(up, "spawn_main")
        say_and_see(ports, "after-the-worker")
        wait_for(lambda: all(f"The {part} is back" in up.log.read_text() for part in ("broker", "worker")))
        bus.stop(up)


@pytest.mark.slow
def test_up_names_a_full_disk_goes_on_once_there_is_room_and_obeys_ctrl_c(own_broker, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounting = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@"', str(disk)]
    if not shutil.which("unshare") or subprocess.run([*mounting, "true"], check=False).returncode:
        pytest.skip("a small disk needs a mount namespace, which this machine does not allow")
    ports = {part: free_port() for part in PARTS}
    with Bus(f"127.0.0.1:{ports['kafka']}", "up", tmp_path) as bus:
        command = "up", "--data", disk / "data", "--profile", "fast", *flags(ports)
        up = bus.start(*command, ready="swarmscope is up", program=[*mounting, *SWARMSCOPE])
        filler = Path(f"/proc/{up.pid}/root{disk}/filler")

        def fill():
            before = up.log.read_text().count("is full")
            with pytest.raises(OSError, match="No space left"):
                filler.write_bytes(bytes(64 << 20))
            wait_for(lambda: up.log.read_text().count("is full") > before + 1)

        fill()
        filler.unlink()
        say_and_see(ports, "with-room")
        fill()
        up.send_signal(signal.SIGINT)
        assert up.wait(120) == 0
        assert "TLS" not in up.log.read_text() and "Traceback" not in up.log.read_text()
