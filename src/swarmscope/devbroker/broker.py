"""Formats, starts and stops a one-node KRaft cluster on loopback."""

import base64
import ctypes
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from swarmscope.devbroker.artifacts import BrokerUnavailableError, fetch_jars, find_java

HOST = "127.0.0.1"
_START_SECONDS = 300
_LEAST_FREE_MEGABYTES = 16
_STOP_SECONDS = 30
_PR_SET_PDEATHSIG = 1
_STARTED = "Kafka Server started"
_LOGGING = """
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d %p %m%n
rootLogger=WARN, out
logger.server.name=kafka.server.KafkaRaftServer
logger.server.level=INFO
"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def _end_with_parent() -> Callable[[], object] | None:
    """On Linux, keeps Kafka from outliving a parent that is killed."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM))


class LocalBroker:
    """Apache Kafka as a child process. `properties` override the broker's configuration."""

    def __init__(
        self,
        data: Path,
        cache: Path,
        port: int | None = None,
        properties: Mapping[str, str] | None = None,
        *,
        heap_megabytes: int = 1024,
        cluster: uuid.UUID | None = None,
    ):
        self.port = port or free_port()
        self.address = f"{HOST}:{self.port}"
        self.data = data.resolve()
        self.log_file = self.data / "kafka.log"
        self._cache = cache
        self._properties = properties or {}
        self._heap_megabytes = heap_megabytes
        self._cluster = cluster or uuid.uuid4()
        self._launched = 0.0
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self.launch()
        try:
            while not self.has_started():
                time.sleep(0.1)
        except BaseException:
            self.stop()
            raise

    def launch(self) -> None:
        """Does not wait until it has started. Kafka ends with the thread that calls this."""
        self.data.mkdir(parents=True, exist_ok=True)
        self._require_room()
        self._require_free_port()
        java = [find_java(), f"-Xmx{self._heap_megabytes}m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        java += ["-Dlog4j2.configurationFile=log4j2.properties", "-cp", str(fetch_jars(self._cache.resolve()) / "*")]
        self._write_configuration()
        if not (self.data / "topics" / "meta.properties").exists():
            self._format(java)
        with self.log_file.open("wb") as output:
            # Its own session keeps Ctrl-C from reaching Kafka before its clients have stopped.
            self._process = subprocess.Popen(
                [*java, "kafka.Kafka", "server.properties"],
                cwd=self.data,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=_end_with_parent(),
            )
        self._launched = time.monotonic()

    def has_started(self) -> bool:
        self.require_running("did not start")
        if _STARTED in self.log_file.read_text(errors="replace"):
            return True
        if time.monotonic() > self._launched + _START_SECONDS:
            raise self._failure("did not start")
        return False

    def wait(self) -> None:
        """Block while Kafka runs, and say why if it ends by itself."""
        if self._process and self._process.wait():
            raise self._failure("stopped")

    def require_running(self, otherwise: str = "stopped") -> None:
        self._require_room()
        if self._process is None or self._process.poll() is not None:
            raise self._failure(otherwise)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
        self.stop()

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            try:
                self._process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
            self._process = None

    def _require_room(self) -> None:
        """On a full disk Kafka hangs or dies, and cannot log why."""
        if (free := shutil.disk_usage(self.data).free >> 20) < _LEAST_FREE_MEGABYTES:
            raise BrokerUnavailableError(
                f"the disk of {self.data} is full: {free} MB are free, and Kafka needs {_LEAST_FREE_MEGABYTES}"
            )

    def _require_free_port(self) -> None:
        try:
            socket.create_server((HOST, self.port)).close()
        except OSError as error:
            raise BrokerUnavailableError(f"cannot listen on {self.address}: {error.strerror}") from error

    def _write_configuration(self) -> None:
        controller = f"{HOST}:{free_port()}"
        properties = {
            "process.roles": "broker,controller",
            "node.id": "1",
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAINTEXT",
            "listeners": "PLAINTEXT://{address},CONTROLLER://{controller}",
            "log.dirs": "topics",
            "group.initial.rebalance.delay.ms": "0",
            "offsets.topic.num.partitions": "1",
            "offsets.topic.replication.factor": "1",
            "transaction.state.log.num.partitions": "1",
            "transaction.state.log.replication.factor": "1",
            "transaction.state.log.min.isr": "1",
            **self._properties,
        }
        properties["listeners"] = properties["listeners"].format(address=self.address, controller=controller)
        (self.data / "server.properties").write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        (self.data / "log4j2.properties").write_text(_LOGGING)

    def _format(self, java: list[str]) -> None:
        cluster = base64.urlsafe_b64encode(self._cluster.bytes).decode().rstrip("=")
        command = [*java, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster}", "--config=server.properties"]
        with self.log_file.open("wb") as output:
            if subprocess.run(command, cwd=self.data, stdout=output, stderr=output, check=False).returncode:
                raise self._failure("could not format its data folder")

    def _failure(self, what: str) -> BrokerUnavailableError:
        self._require_room()
        lines = [line for line in self.log_file.read_text(errors="replace").splitlines() if not line.startswith("\t")]
        return BrokerUnavailableError(f"Apache Kafka {what}. The end of {self.log_file}:\n" + "\n".join(lines[-8:]))
