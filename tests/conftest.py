import os
import uuid
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings
from support.bus import Bus
from support.commands import cannot_test
from support.desk import Desk
from support.plugins import install_example

from swarmscope import Monitor, Settings
from swarmscope.devbroker.artifacts import BrokerUnavailableError, fetch_jars, find_java
from swarmscope.devbroker.broker import LocalBroker
from swarmscope.embeddings.backends import load_embedder

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """The redaction key and the last known mode are kept there, and must not be the developer's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def embedder():
    return load_embedder(Settings())


@pytest.fixture
def watch(embedder):
    """Plays events through a new monitor with the real model. Keywords change its settings."""

    def play(events, **changes):
        monitor = Monitor(Settings().changed(changes), embedder)
        records = [record for n, event in enumerate(events) for record in monitor.observe({"id": f"e{n}"} | event)]
        assert not [record for record in records if record.get("status") == "failed"]
        return records

    return play


def docker_answers():
    import docker

    if not os.environ.get("DOCKER_HOST") and not Path("/var/run/docker.sock").exists():
        return False
    try:
        return docker.from_env(timeout=5).ping()
    except (docker.errors.DockerException, OSError):
        return False


@pytest.fixture(scope="session")
def own_broker(tmp_path_factory):
    """Starts a broker that a test may configure or restart."""
    try:
        find_java()
        fetch_jars(Settings().cache_dir)
    except BrokerUnavailableError as error:
        cannot_test(f"NO KAFKA, SO THE WORKER WAS NOT TESTED: {error}")
    with ExitStack() as stack:

        def start(**properties):
            data = tmp_path_factory.mktemp("kafka")
            return stack.enter_context(LocalBroker(data, Settings().cache_dir, properties=properties))

        yield start


@pytest.fixture(scope="session")
def kafka(request):
    if running := os.environ.get("TEST_BROKER"):
        yield running
        return
    if not docker_answers():
        yield request.getfixturevalue("own_broker")().address
        return
    from testcontainers.community.kafka import KafkaContainer

    container = KafkaContainer().with_kraft()
    for name in ("REPLICATION_FACTOR", "MIN_ISR", "NUM_PARTITIONS"):
        container.with_env(f"KAFKA_TRANSACTION_STATE_LOG_{name}", "1")
    with container:
        yield container.get_bootstrap_server()


@pytest.fixture
def bus(kafka, tmp_path):
    with Bus(kafka, f"t{uuid.uuid4().hex[:8]}", tmp_path) as bus:
        yield bus


@pytest.fixture
def desk(embedder):
    """Makes a Desk. Keywords change its settings."""
    return partial(Desk, embedder)


@pytest.fixture(scope="session")
def example_plugin(tmp_path_factory):
    """Installed for this process and for those that it starts. It runs only where the settings list it."""
    folder = str(install_example(tmp_path_factory.mktemp("plugin")))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", folder, prepend=os.pathsep)
        yield
