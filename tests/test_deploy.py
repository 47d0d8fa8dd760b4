import subprocess
from pathlib import Path

import pytest
import yaml
from support.commands import program

from swarmscope import load_settings
from swarmscope.cli.main import cli

DEPLOY = Path(__file__).parent.parent / "deploy"


@pytest.mark.parametrize(
    "command",
    [
        "promtool check config prometheus.yml",
        "promtool test rules rules_test.yml",
        "amtool check-config alertmanager.yml",
    ],
)
def test_prometheus_accepts_its_files(command):
    tool, *arguments = command.split()
    done = subprocess.run([program(tool), *arguments], cwd=DEPLOY / "prometheus", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_containers_use_real_commands_and_settings(monkeypatch):
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    ours = [service for service in services.values() if "build" in service]
    manifests = [doc for path in (DEPLOY / "kubernetes").iterdir() for doc in yaml.safe_load_all(path.read_text())]
    pods = [doc["spec"]["template"]["spec"] for doc in manifests if doc["kind"] == "Deployment"]
    for name, *arguments in [service["command"] for service in ours] + [pod["containers"][0]["args"] for pod in pods]:
        assert cli.get_command(None, name).make_context(name, arguments).params
    for service in ours:
        for name, value in service["environment"].items():
            monkeypatch.setenv(name, value)
    settings = load_settings()
    assert (list(settings.dashboard.users), settings.metrics.host) == (["admin"], "0.0.0.0")
    for volume in (volume for service in services.values() for volume in service.get("volumes", [])):
        assert not volume.startswith(".") or (DEPLOY / volume.split(":")[0]).exists()
