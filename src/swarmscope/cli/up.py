import asyncio
import logging
import os
import shlex
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from swarmscope.cli.data_folder import alone_in, default_folder, has_kafka, is_embedded
from swarmscope.cli.options import DETECTION, flag, with_settings
from swarmscope.cli.parts import Part, run_parts
from swarmscope.cli.running import exit_on_sigterm, run_until_signal
from swarmscope.cli.terminal import start_logging
from swarmscope.devbroker.artifacts import fetch_jars, why_no_kafka
from swarmscope.devbroker.broker import HOST, LocalBroker
from swarmscope.schemas.errors import SettingsError, SwarmscopeError
from swarmscope.schemas.worker_settings import KafkaSettings
from swarmscope.settings import Settings

if TYPE_CHECKING:
    from swarmscope.dashboard.sources import Source

_PORT = click.IntRange(1, 65535)
_WATCH_SECONDS = 0.2
_LINES = """
swarmscope is up, {kind}, in {mode} mode, with its data in {data}. Ctrl-C stops it.

The dashboard is at {dashboard}

From Claude Code (or codex, gemini-cli):
  swarmscope hook install claude-code --url {gateway}

From Python:
  from swarmscope.sdk import Swarm
  swarm = Swarm("my-swarm", url="{gateway}")

From OpenTelemetry:
  export OTEL_EXPORTER_OTLP_ENDPOINT={gateway}
  export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
  export OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true
  export OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000

From anything else:
  {curl}/v1/events -d '{{"swarm": "my-swarm", "agent": "planner", "text": "Hello."}}'
  {curl}/v1/ask -d '{{"swarm": "my-swarm", "agent": "planner", "tool": "refund"}}'

For swarmscope's other commands:
  export {variable}
"""
_STOPPED = "Stopped. The data stays in {}"
_TOKEN = "The gateway has a token: each client must send `Authorization: Bearer TOKEN`."

log = logging.getLogger(__name__)


@click.command()
@click.option(
    "--data",
    envvar="SWARMSCOPE_DATA",
    default=default_folder,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for all data, which is kept between starts. [default: swarmscope in your user data folder]",
)
@click.option("--embedded", is_flag=True, help="Run without Kafka or Java, with the data in SQLite.")
@click.option("--kafka-port", type=_PORT, default=9092, show_default=True, help="Kafka's port.")
@with_settings(
    flag("--gateway-port", "gateway.port", type=_PORT, help="The gateway's port. [default: 4318]"),
    flag("--dashboard-port", "dashboard.port", type=_PORT, help="The dashboard's port. [default: 8484]"),
    *DETECTION,
)
def up(data: Path, embedded: bool, kafka_port: int, settings: Settings) -> None:
    """Run the whole monitor on loopback, for your own agents.

    It prints the lines that connect them, and runs until Ctrl-C. Apache Kafka needs Java 17 or later, and on its first
    start Maven. Without them, a new folder is run as with --embedded. A folder keeps the kind that it began with.
    """
    start_logging(timestamps=True)
    exit_on_sigterm()
    data, ports = data.expanduser().resolve(), {"gateway": settings.gateway.port, "dashboard": settings.dashboard.port}
    with suppress(KeyboardInterrupt), alone_in(data):
        if _runs_embedded(data, embedded, settings.cache_dir):
            _require_free(ports)
            _run_embedded(_on_this_machine(settings, data, ()), data)
        else:
            _require_free({"kafka": kafka_port} | ports)
            _run_on_kafka(_on_this_machine(settings, data, ("prefix", "input_topics")), data, kafka_port)
    click.echo(_STOPPED.format(data))


def _runs_embedded(data: Path, is_asked: bool, cache: Path) -> bool:
    if is_embedded(data):
        return True
    missing = None if is_asked else why_no_kafka(cache)
    if has_kafka(data) and (is_asked or missing):
        cause = f"{missing}. " if missing else ""
        raise SwarmscopeError(f"{cause}{data} began with Kafka, and keeps it. To run --embedded, give another --data.")
    if missing:
        log.warning("Running without Kafka, as with --embedded: %s", missing)
    return is_asked or bool(missing)


def _run_embedded(settings: Settings, data: Path) -> None:
    from swarmscope.embedded.clients import DashboardSource, GatewayTransport
    from swarmscope.embedded.driver import Driver
    from swarmscope.embedded.folder import Folder
    from swarmscope.gateway.service import run_gateway
    from swarmscope.pipeline.host import collect_seldom
    from swarmscope.streams.health import serve_health

    folder = Folder(data, settings)
    with closing(folder.log):
        driver = Driver(settings, folder.log)
        parts: dict[str, Part] = {
            "engine": driver.serve,
            "dashboard": partial(_run_dashboard, settings, partial(DashboardSource, folder, driver.progress)),
            "gateway": partial(run_gateway, settings, transport=GatewayTransport(folder)),
        }
        collect_seldom()
        with serve_health(settings.metrics, driver.telemetry, [driver]):
            run_until_signal(lambda stop: run_parts(parts, stop, partial(_announce, settings, data)))


def _run_on_kafka(settings: Settings, data: Path, port: int) -> None:
    from swarmscope.embeddings.backends import load_embedder
    from swarmscope.gateway.service import run_gateway
    from swarmscope.streams.worker import STAGES, run_worker

    def leave(status: int) -> NoReturn:
        """A stuck thread of Faust's would keep the process alive."""
        kafka.stop()
        with suppress(OSError):
            click.echo(_STOPPED.format(data))
        os._exit(status)

    async def leave_if_nothing_can_be_saved(stop: asyncio.Event) -> None:
        await stop.wait()
        try:
            kafka.require_running()
        except SwarmscopeError:
            kafka.kill()
            leave(0)

    async def run(stop: asyncio.Event) -> None:
        leaving = asyncio.create_task(leave_if_nothing_can_be_saved(stop))
        try:
            await run_parts(parts, stop, partial(_announce, settings, data))
        except SettingsError:
            raise
        except Exception as error:
            log.error("%s", error, exc_info=not isinstance(error, SwarmscopeError))
            leave(1)
        leaving.cancel()

    load_embedder(settings)  # fail on a missing model before Kafka is started
    fetch_jars(settings.cache_dir)
    kafka = LocalBroker(data / "kafka", settings.cache_dir, port)
    settings = settings.model_copy(update={"broker": kafka.address})
    parts: dict[str, Part] = {
        "broker": partial(_run_broker, kafka),
        "worker": lambda stop, on_ready: run_worker(settings, stop, STAGES, on_ready),
        "dashboard": partial(_run_dashboard, settings, lambda: None),
        "gateway": partial(run_gateway, settings),
    }
    log.info("Starting Apache Kafka")
    run_until_signal(run)


async def _run_broker(kafka: LocalBroker, stop: asyncio.Event, on_ready: Callable[[str], object]) -> None:
    has_started = False
    try:
        kafka.launch()
        while not stop.is_set():
            if has_started:
                kafka.require_running()
            elif has_started := kafka.has_started():
                on_ready(kafka.address)
            await asyncio.sleep(_WATCH_SECONDS)
    finally:
        await asyncio.to_thread(kafka.stop)


async def _run_dashboard(
    settings: Settings, source: Callable[[], "Source | None"], stop: asyncio.Event, on_ready: Callable[[str], object]
) -> None:
    from swarmscope.dashboard.service import live_dashboard

    async with live_dashboard(settings, stop, source()) as address:
        on_ready(address)
        await stop.wait()


def _require_free(ports: dict[str, int]) -> None:
    """All are held at once, so that one port given twice is found too."""
    with ExitStack() as probes:
        for name, port in ports.items():
            try:
                probes.enter_context(socket.create_server((HOST, port)))
            except OSError as error:
                cause = f"cannot listen on {HOST}:{port}: {os.strerror(error.errno or 0)}"
                raise SwarmscopeError(f"{cause}; choose another port with --{name}-port") from None


def _on_this_machine(settings: Settings, data: Path, kept: tuple[str, ...]) -> Settings:
    """Settings that were written for a cluster, such as its login, do not fit here."""
    fitting = settings.kafka.model_dump(include={*kept, "activity_days", "activity_megabytes"})
    return settings.model_copy(
        update={
            "kafka": KafkaSettings(partitions=1, **fitting),
            "gateway": settings.gateway.model_copy(update={"host": HOST}),
            "dashboard": settings.dashboard.model_copy(update={"host": HOST, "database": data / "dashboard.sqlite"}),
        }
    )


def _announce(settings: Settings, data: Path, addresses: dict[str, str]) -> None:
    curl = f"curl -H 'Content-Type: application/json' {addresses['gateway']}"
    if broker := addresses.get("broker"):
        kind, variable = "on Kafka", f"SWARMSCOPE_BROKER={broker}"
    else:
        kind, variable = "embedded", f"SWARMSCOPE_DATA={shlex.quote(str(data))}"
    lines = _LINES.format(kind=kind, mode=settings.mode, data=data, curl=curl, variable=variable, **addresses)
    click.echo(f"{lines}\n{_TOKEN}" if settings.gateway.token else lines)
