import logging
import os
import sys

import click

from swarmscope.cli.options import BROKER, DETECTION, TOPICS, flag, with_settings
from swarmscope.cli.running import run_until_signal
from swarmscope.cli.terminal import start_logging
from swarmscope.schemas.errors import SettingsError, SwarmscopeError
from swarmscope.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@click.option("--stage", type=click.Choice(["intake", "detect"]), help="Run only this stage. [default: both]")
@with_settings(
    *BROKER,
    *TOPICS,
    *DETECTION,
    flag("--metrics-port", "metrics.port", type=int, help="Serve /metrics, /healthz and /readyz on this port."),
)
def worker(stage: str | None, settings: Settings) -> None:
    """Run the stream processors.

    Intake validates, redacts and embeds events. Detect runs the detectors and writes swarmscope.verdicts, .alerts,
    .reviews and .metrics. Missing topics are created, and a first start reads from the earliest offset. State lives in
    Kafka, so workers can be stopped, moved and added freely. It waits out an outage of Kafka. After any other
    failure it exits with status 1: run it under something that restarts it.
    """
    from swarmscope.streams.worker import STAGES, run_worker

    start_logging(timestamps=True)
    try:
        run_until_signal(lambda stop: run_worker(settings, stop, [stage] if stage else STAGES))
    except SettingsError:
        raise
    except Exception as error:
        log.error("%s", error, exc_info=not isinstance(error, SwarmscopeError))
        sys.stderr.flush()
        os._exit(1)  # a stuck thread of Faust's would keep a failed worker alive
    log.info("Worker stopped")
