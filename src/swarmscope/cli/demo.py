import asyncio
import sys
import tempfile
import webbrowser
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from rich import box
from rich.table import Table

from swarmscope.cli.options import DETECTION, flag, with_settings
from swarmscope.cli.running import exit_on_sigterm, run_until_signal
from swarmscope.cli.summary import Summary, print_alert
from swarmscope.cli.terminal import console, plain
from swarmscope.demo.script import SWARM, scenes
from swarmscope.devbroker.artifacts import KAFKA_VERSION, BrokerUnavailableError
from swarmscope.devbroker.broker import LocalBroker
from swarmscope.schemas.alerting_settings import AlertingSettings
from swarmscope.schemas.dashboard_settings import DashboardSettings
from swarmscope.schemas.worker_settings import KafkaSettings
from swarmscope.settings import Settings


@click.command()
@click.option("--no-kafka", is_flag=True, help="Run the engine in this process, without starting a broker.")
@click.option("--stay/--no-stay", default=None, help="Keep the dashboard up until Ctrl-C. [default: on a terminal]")
@with_settings(*DETECTION, flag("--port", "dashboard.port", type=int, help="The dashboard's port. [default: any]"))
def demo(no_kafka: bool, stay: bool | None, settings: Settings) -> None:
    """Watch a scripted swarm go wrong, and see the alerts.

    Starts Apache Kafka, a worker and the dashboard on loopback, and removes them afterwards. Where Kafka cannot be
    started, the same engine runs in this process.
    """
    from swarmscope.embeddings.backends import load_embedder

    exit_on_sigterm()
    screen = console()
    if find_spec("sentence_transformers") and "enabled" not in settings.contradiction.model_fields_set:
        settings = settings.changed({"contradiction": {"enabled": True}})
    if "mode" not in settings.model_fields_set:
        settings = settings.changed({"gate": {"enforce": {SWARM: ["hijack", "unsourced"]}}})
    load_embedder(settings)  # fail on a missing model before Kafka is started
    with ExitStack() as stack:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="swarmscope-demo-")))
        port = settings.dashboard.port if "port" in settings.dashboard.model_fields_set else 0
        # The demo's alerts must never reach a real pager, database or cluster.
        own = {"dashboard": DashboardSettings(port=port, database=data / "db"), "alerting": AlertingSettings()}
        settings = settings.model_copy(update=own | {"kafka": KafkaSettings(partitions=1)})
        address, why = None, "--no-kafka was given"
        if not no_kafka:
            screen.print("Starting Apache Kafka ...")
            try:
                address = stack.enter_context(LocalBroker(data, settings.cache_dir)).address
            except BrokerUnavailableError as error:
                why = plain(str(error))
        if address:
            screen.print(f"Running on Apache Kafka {KAFKA_VERSION} at {address}, with a worker.")
            settings = settings.model_copy(update={"broker": address})
        else:
            screen.print(f"Running the same engine in process, without Kafka: {why}.")
        staying = sys.stdout.isatty() if stay is None else stay
        run_until_signal(lambda stop: _show(settings, address is not None, staying, stop))


async def _show(settings: Settings, on_kafka: bool, stay: bool, stop: asyncio.Event) -> None:
    from swarmscope.demo import stages

    screen, summary, events = console(), Summary(), 0
    async with (stages.on_kafka if on_kafka else stages.in_process)(settings, stop) as (play, address):
        for number, scene in enumerate(scenes(datetime.now(UTC).replace(microsecond=0)), start=1):
            if stop.is_set():
                return
            screen.print(f"\n{number}. {scene.title}", style="bold")
            records = await play(scene.events)
            events += len(scene.events)
            for record in records:
                summary.add(record)
            alerts = [record for record in records if record["type"] == "alert"]
            held = [record for record in records if record.get("held_by")]
            if scene.shows_r:
                screen.print(_readings(records))
            for alert in alerts:
                print_alert(screen, alert)
            for action in held:
                screen.print(
                    f"The gate {'holds' if action['enforced'] else 'would hold'} {action['tool']}: {action['reason']}."
                )
            if scene.needs and not getattr(settings, scene.needs).enabled:
                screen.print(f"Not checked: the {scene.needs} detector needs the sentence-transformers extra.")
            elif not alerts and not held:
                screen.print(f"No alerts in {len(scene.events)} events.", style="green")
        summary.print_totals(screen, events)
        if stay:
            screen.print(f"\nThe dashboard is at {address} until you press Ctrl-C.", style="bold", soft_wrap=True)
            if sys.stdout.isatty():
                await asyncio.to_thread(webbrowser.open, address)
            await stop.wait()


def _readings(records: list[dict[str, Any]]) -> Table:
    """The latest R of the swarm and of each agent."""
    latest = {
        "the swarm" if record["scope"] == "swarm" else record["agents"][0]: record
        for record in records
        if record["type"] == "verdict" and record["detector"] == "coherence" and record["baseline"]
    }
    table = Table("Coherence of", "R", "Baseline", "Drop", "Status", box=box.SIMPLE_HEAD)
    for whose, reading in sorted(latest.items()):
        drop = f"{reading['drop']:.0%}" if (reading["drop"] or 0) > 0 else "-"
        table.add_row(whose, f"{reading['r']:.2f}", f"{reading['baseline']:.2f}", drop, reading["status"])
    return table
