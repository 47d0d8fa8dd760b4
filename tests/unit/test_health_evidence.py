"""Who may read a worker's metrics."""

import httpx
import pytest

from swarmscope.devbroker.broker import free_port
from swarmscope.schemas.worker_settings import MetricsSettings
from swarmscope.streams import health
from swarmscope.streams.telemetry import Telemetry


@pytest.mark.parametrize(
    ("is_local", "headers", "status"),
    [
        (True, {}, 200),
        (True, {"Host": "localhost:9464"}, 200),
        (True, {"Host": "rebound.example:9464"}, 403),
        (True, {"Origin": "https://other.example"}, 403),
        (False, {"Host": "worker:9464"}, 200),
        (False, {"Host": "10.1.2.3:9464"}, 200),
        (False, {"Host": "worker:9464", "Origin": "https://other.example"}, 403),
    ],
)
def test_other_sites_are_refused_and_prometheus_is_not(monkeypatch, is_local, headers, status):
    if not is_local:  # as in a container, without listening beyond loopback here
        monkeypatch.setattr(health, "is_loopback", lambda _: False)
    settings = MetricsSettings(port=free_port())
    with health.serve_health(settings, Telemetry(settings), []):
        answer = httpx.get(f"http://127.0.0.1:{settings.port}/metrics", headers=headers, trust_env=False)
    assert (answer.status_code, "swarmscope_inputs" in answer.text) == (status, status == 200)
