import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

import click

from swarmscope.cli.options import DETECTION, with_settings
from swarmscope.cli.running import exit_on_sigterm, run_kafka_job
from swarmscope.cli.summary import Summary, print_alert
from swarmscope.cli.terminal import console, plain
from swarmscope.demo.script import scenes
from swarmscope.devbroker.artifacts import KAFKA_VERSION, BrokerUnavailableError
from swarmscope.devbroker.broker import LocalBroker
from swarmscope.schemas.settings import KafkaSettings, Settings


@click.command()
@click.option("--no-kafka", is_flag=True, help="Run the engine in this process, without starting a broker.")
@with_settings(*DETECTION)
def demo(no_kafka: bool, settings: Settings) -> None:
    """Watch a scripted swarm go wrong, and see the alerts.

    Starts Apache Kafka and a worker on loopback, and removes them afterwards. Where Kafka cannot be started, the same
    engine runs in this process.
    """
    from swarmscope.embeddings.backends import load_embedder

    exit_on_sigterm()
    screen = console()
    if find_spec("sentence_transformers") and "enabled" not in settings.contradiction.model_fields_set:
        settings = settings.changed({"contradiction": {"enabled": True}})
    load_embedder(settings)  # fail on a missing model before Kafka is started
    with ExitStack() as stack:
        address, why = None, "--no-kafka was given"
        if not no_kafka:
            screen.print("Starting Apache Kafka ...")
            data = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="swarmscope-demo-")))
            try:
                address = stack.enter_context(LocalBroker(data, settings.cache_dir)).address
            except BrokerUnavailableError as error:
                why = plain(str(error))
        if address:
            screen.print(f"Running on Apache Kafka {KAFKA_VERSION} at {address}, with a worker.")
            settings = settings.model_copy(update={"broker": address, "kafka": KafkaSettings(partitions=1)})
        else:
            screen.print(f"Running the same engine in process, without Kafka: {why}.")
        run_kafka_job(_show(settings, on_kafka=address is not None))


async def _show(settings: Settings, on_kafka: bool) -> None:
    from swarmscope.demo import stages

    screen, summary, events = console(), Summary(), 0
    async with (stages.on_kafka if on_kafka else stages.in_process)(settings) as play:
        for number, scene in enumerate(scenes(datetime.now(UTC).replace(microsecond=0)), start=1):
            screen.print(f"\n{number}. {scene.title}", style="bold")
            records = await play(scene.events)
            events += len(scene.events)
            for record in records:
                summary.add(record)
            alerts = [record for record in records if record["type"] == "alert"]
            for alert in alerts:
                print_alert(screen, alert)
            if scene.needs and not getattr(settings, scene.needs).enabled:
                screen.print(
                    f"Not checked: the {scene.needs} detector is off. It needs the sentence-transformers extra."
                )
            elif not alerts:
                screen.print(f"No alerts in {len(scene.events)} events.", style="green")
        summary.print_totals(screen, events)
