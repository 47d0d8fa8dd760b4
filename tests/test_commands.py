import json
import os
import pty
import socket
import subprocess
import sys

import pytest
from support.commands import SWARMSCOPE, replay, swarmscope, write_events
from support.records import incidents, of_type
from support.traffic import HIKING, call, mixed_stream

from swarmscope import Settings
from swarmscope.cli.main import COMMANDS
from swarmscope.detectors.coherence.r_score import r_score
from swarmscope.embeddings.backends import load_embedder


@pytest.fixture
def recording(tmp_path):
    return write_events(tmp_path / "events.jsonl", mixed_stream(["one"]))


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command):
    shown = swarmscope(command, "--help").stdout
    assert "--config" in shown or "COMMAND [ARGS]" in shown
    assert ("--format" in shown) == any(files in shown for files in ("FILE...", "PATH...", "OLD NEW"))


def test_replay_goes_on_past_bad_lines_and_counts_them(recording, watch):
    recording.write_text(recording.read_text() + "not json\n")
    done = swarmscope("replay", recording)
    *records, rejected = map(json.loads, done.stdout.splitlines())
    assert records == watch(mixed_stream(["one"]))
    assert rejected["type"] == "rejected"
    assert f"1 of {len(mixed_stream(['one'])) + 1} records were rejected" in done.stderr


def test_replay_reads_standard_input_and_takes_flags(recording):
    records = replay("-", "--alert-on-raw-drop", "--set", "drift.enabled=false", input=recording.read_text())
    assert "coherence" in {alert["detector"] for alert in incidents(records)}
    assert of_type(records, "metrics")


def test_a_terminal_gets_a_summary_in_which_text_stays_text(tmp_path):
    path = write_events(tmp_path / "e.jsonl", call("open", "[red]x\x1b[2J", "no", agent="[bold]\x07") * 5)
    reader, terminal = pty.openpty()
    subprocess.run([*SWARMSCOPE, "replay", path], stdout=terminal, check=True, timeout=120)
    shown = os.read(reader, 1 << 16).decode()
    assert "[bold]\\x07 has called open 4 times" in shown
    assert "[red]x\\x1b[2J" in shown
    assert '"type"' not in shown


def test_score(tmp_path):
    embedder = load_embedder(Settings().changed({"embedding": {"exact": True}}))
    path = tmp_path / "lines.txt"
    path.write_text("\r\n\r\n".join(HIKING), encoding="utf-16")
    assert json.loads(swarmscope("score", path).stdout) == r_score(embedder.embed(HIKING))._asdict() | {"n": 8}
    path.write_text("one\ntwo\n")
    done = swarmscope("score", path, check=False)
    assert (done.returncode, "at least 3" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["replay", "missing.jsonl"], 2, "does not exist"),
        (["replay", "-", "--set", "echo.wordng=1"], 2, "echo.wordng: no such setting"),
        (["replay", "-", "--model", "./nowhere"], 1, "does not exist"),
        (["replay", "-"], 1, "no record could be used"),
    ],
)
def test_failures_name_their_cause(arguments, status, cause):
    done = swarmscope(*arguments, input="nonsense", check=False)
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (status, True, False)


def test_a_failed_download_is_an_error(recording, tmp_path):
    done = swarmscope("replay", recording, env={"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "could not download" in done.stderr and "--model FOLDER" in done.stderr


@pytest.mark.parametrize("command", [["publish", "-"], ["worker"]])
def test_a_broker_that_does_not_answer(command):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        flags = ["--broker", f"127.0.0.1:{unused.getsockname()[1]}", "--set", "kafka.connect_seconds=1"]
        done = swarmscope(*command, *flags, input="", check=False)
    assert (done.returncode, "cannot reach Kafka" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_the_demo_says_so_when_it_has_no_java(tmp_path):
    shown = swarmscope("demo", env={"PATH": str(tmp_path), "JAVA_HOME": "", "COLUMNS": "200"}).stdout
    assert "in process, without Kafka: Apache Kafka needs Java 17" in shown
    assert shown.index("No alerts") < shown.index("analyst has gone off course") < shown.index("restated each other")
    assert all(f" {detector}  storefront/support" in shown for detector in ("competence", "trust", "interrupt"))
    assert "KESTREL" not in shown


def test_the_sdk_is_light():
    check = "import sys, swarmscope.bus.topics; print({'faust', 'numpy', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
