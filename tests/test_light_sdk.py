"""The distribution swarmscope-sdk."""

import json
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support.commands import wait_for
from support.gate import in_background

ROOT = Path(__file__).parent.parent
SDK = ROOT / "sdk"

ALONE = """
import os, signal, sys
from importlib.machinery import PathFinder

wheel, *others = sys.argv[1:]
sys.modules.update(dict.fromkeys(others))  # as if they were not installed
sys.meta_path[:] = [finder for finder in sys.meta_path if isinstance(finder, type)]  # nor an editable swarmscope
sys.path.insert(0, wheel)
before = dict(os.environ), [signal.getsignal(number) for number in signal.valid_signals()]

from swarmscope.sdk import Swarm, swarm
assert swarm.__file__.startswith(wheel)
with Swarm(file="e") as swarm:
    swarm.guard("billing", tool="pay")(lambda password: "paid")("hunter2-hunter2")
Swarm(url="http://127.0.0.1:1")
try:
    Swarm()
except Exception as error:
    print(error)
assert before == (dict(os.environ), [signal.getsignal(number) for number in signal.valid_signals()])
"""

AGENT = """
import sys
from swarmscope.sdk import Swarm

with Swarm("shop", **dict([sys.argv[1].split("=")])) as swarm:
    swarm.goal("Tidy up.", run="job")
    print(swarm.ask("ops", "read_table", run="job").status, swarm.ask("ops", "drop_table", run="job", tier=3).status)
"""


def run(folder, *command, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def with_their_own(requirements):
    wanted = [
        one.name for one in map(Requirement, requirements) if not one.marker or one.marker.evaluate({"extra": ""})
    ]
    return {*map(canonicalize_name, wanted)}.union(*(with_their_own(requires(name) or []) for name in wanted))


def test_the_wheel_needs_only_its_own_few_dependencies_and_leaves_the_process_alone(tmp_path):
    needed = with_their_own(tomllib.loads((SDK / "pyproject.toml").read_text())["project"]["dependencies"])
    assert len(needed | {"swarmscope-sdk"}) <= 20
    run(SDK, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    installed = packages_distributions().items()
    others = {name for name, owners in installed if needed.isdisjoint(map(canonicalize_name, owners))}
    others -= {"swarmscope", *sys.stdlib_module_names}
    printed = run(tmp_path, sys.executable, "-c", ALONE, tmp_path / "swarmscope_sdk", *others)
    assert "extra `kafka`" in printed
    assert re.search(r'"password":"\[password:.*"text":"paid"', (tmp_path / "e").read_text(), re.DOTALL)


def test_the_programs_own_kafka_client_is_not_patched():
    from aiokafka.consumer import fetcher

    import swarmscope.sdk.kafka_gate  # noqa: F401

    assert fetcher.MemoryRecords.__module__.startswith("aiokafka")


def install(folder, *packages):
    """Returns all that the environment then has."""
    if not (folder / "env").exists():
        run(folder, sys.executable, "-m", "venv", "--without-pip", "env")
    pip = sys.executable, "-m", "pip", "--python", "env/bin/python"
    run(folder, *pip, "install", "-q", "--no-compile", *packages)
    return {package["name"] for package in json.loads(run(folder, *pip, "list", "--format=json"))}


@pytest.mark.install
@pytest.mark.parametrize("source", ["folder", "git", "sdist with kafka"])
def test_an_agent_publishes_and_asks_from_that_environment_alone(source, bus, tmp_path):
    if source == "sdist with kafka":
        run(SDK, sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path)
        assert "aiokafka" in install(tmp_path, f"{next(tmp_path.glob('*.tar.gz'))}[kafka]")
        way = f"broker={bus.settings.broker}"
    else:
        assert len(install(tmp_path, SDK if source == "folder" else f"git+{ROOT.as_uri()}#subdirectory=sdk")) <= 20
        way = f"url={bus.serve('gateway')}"
    bus.worker("--mode", "enforce", "--profile", "fast")
    variables = bus.env | {"SWARMSCOPE_GATE__ANSWER_SECONDS": "60", "SWARMSCOPE_CACHE_DIR": str(tmp_path)}
    agent = in_background(run, tmp_path, "env/bin/python", "-c", AGENT, way, **variables)
    [review] = wait_for(lambda: bus.read("reviews") or (agent.done() and [agent.result()]))
    bus.run("reviews", "reject", review["id"])
    assert agent.result(120) == "proceed blocked\n"
    assert [event["kind"] for event in bus.read("events")][:3] == ["goal", "action", "action"]


@pytest.mark.install
def test_beside_the_whole_package_each_can_be_removed_without_the_other(tmp_path):
    def has(module):
        program = f"from importlib.util import find_spec; import swarmscope.sdk; print(bool(find_spec('{module}')))"
        return run(tmp_path, "env/bin/python", "-c", program) == "True\n"

    def remove(package):
        run(tmp_path, sys.executable, "-m", "pip", "--python", "env/bin/python", "uninstall", "-y", package)

    install(tmp_path, SDK)
    install(tmp_path, "--no-deps", ROOT)
    assert has("swarmscope.cli")
    remove("swarmscope-sdk")
    assert has("swarmscope.cli")
    install(tmp_path, SDK)
    remove("swarmscope")
    assert not has("swarmscope.cli")
