"""Runs the stages until told to stop, or until one of them fails or stalls. An outage of Kafka is waited out."""

import asyncio
import logging
import operator
from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import partial

from swarmscope.bus.shared_key import with_shared_key
from swarmscope.bus.topic_checks import check_topics
from swarmscope.bus.topics import Topics
from swarmscope.pipeline.host import Host, collect_seldom
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.settings import Settings
from swarmscope.streams.detect import Detect
from swarmscope.streams.engine_process import start_engines
from swarmscope.streams.health import serve_health
from swarmscope.streams.intake import Intake
from swarmscope.streams.outages import Outages, is_outage
from swarmscope.streams.outgoing import Convert
from swarmscope.streams.progress import Progress
from swarmscope.streams.stage import Stage
from swarmscope.streams.telemetry import Telemetry

STAGES = ("intake", "detect")
_LOOKS_OF_GRACE = 15
_RECONNECT_SECONDS = 1

log = logging.getLogger(__name__)


async def run_worker(
    settings: Settings,
    stop: asyncio.Event,
    names: Collection[str] = STAGES,
    on_ready: Callable[[], object] | None = None,
) -> None:
    """Setting `stop` finishes the turns in hand, saves the state and commits."""
    topics = Topics(settings)
    own = [topics.decisions, topics.internal, topics.state, topics.status]
    partitions = await topics.create([*topics.inputs, *topics.outputs, *own])
    if partitions[topics.state] < partitions[topics.internal]:
        raise SwarmscopeError(f"{topics.state} needs as many partitions as {topics.internal}")
    await check_topics(settings)
    settings = await with_shared_key(settings) if "intake" in names else settings
    telemetry = Telemetry(settings.metrics, [detector for detector, _ in settings.detectors()])
    stages: list[Stage] = []
    with serve_health(settings.metrics, telemetry, stages), ExitStack() as stack:
        load, second = partial(_load_converter, settings), None
        if "intake" in names and "detect" in names:  # so that the two stages use two cores
            second = stack.enter_context(Host(load, "spawn", Intake.short_turns + Intake.long_turns))
        started = start_engines(settings, partitions[topics.internal]) if "detect" in names else ()
        engines = [stack.enter_context(engine) for engine in started]
        telemetry.engines += [engine.metrics for engine in engines]
        for host in filter(None, (*engines, second)):  # a broken rule stops the start without a wait for the model
            await asyncio.to_thread(host.wait_until_loaded)
        convert: Convert | None = partial(second.iterate, operator.call) if second else None
        if "intake" in names and not second:
            convert = await asyncio.to_thread(load)
        makers: list[Callable[[], Stage]] = []
        if convert:
            makers.append(partial(Intake, settings, telemetry, Progress(Intake.name, telemetry), convert))
        if engines:
            progress = Progress(Detect.name, telemetry)
            makers.append(partial(Detect, settings, telemetry, progress, partitions[topics.internal], engines))
        stages += [make() for make in makers]
        collect_seldom()
        outages = Outages(settings, stages)
        tasks = [asyncio.create_task(_keep_running(stages, n, make, outages, stop)) for n, make in enumerate(makers)]
        watching = asyncio.create_task(outages.watch())

        def check() -> None:
            for host in filter(None, (second, *engines)):
                host.check()
            if watching.done():
                watching.result()
            if stop.is_set() and outages.is_under_way:
                raise SwarmscopeError("stopped while Kafka was away: the next worker does again what was not saved")

        try:
            await _supervise(stages, tasks, settings, check, on_ready)
        finally:
            for task in (*tasks, watching):
                task.cancel()
            await asyncio.wait(tasks, timeout=20)


async def _keep_running(
    stages: list[Stage], number: int, make: Callable[[], Stage], outages: Outages, stop: asyncio.Event
) -> None:
    """After an outage, a new stage goes on from what was saved, as after a restart. The models stay loaded."""
    while not stop.is_set():
        try:
            await stages[number].run(stop)
            return
        except Exception as error:
            if not is_outage(error):
                raise
            log.warning("Kafka failed %s, which will connect anew: %r", stages[number].name, error)
        await stages[number].abandon()
        await asyncio.sleep(_RECONNECT_SECONDS)
        await outages.wait_out()
        stages[number] = make()


def _load_converter(settings: Settings) -> Convert:
    from swarmscope.streams.conversion import Converter  # it loads the models' libraries

    return Converter(settings)


async def _supervise(
    stages: list[Stage],
    tasks: list[asyncio.Task[None]],
    settings: Settings,
    check: Callable[[], None],
    on_ready: Callable[[], object] | None,
) -> None:
    announced, stalled_looks = False, 0
    while True:
        done, pending = await asyncio.wait(tasks, timeout=0.2, return_when=asyncio.FIRST_EXCEPTION)
        for task in done:
            task.result()
        if not pending:
            return
        check()
        stalled = [stage.name for stage in stages if stage.progress.seconds_stalled() > settings.worker.stall_seconds]
        # Both stages share the event loop, so one gets some turns to catch up after the other has held it for long.
        stalled_looks = stalled_looks + 1 if stalled else 0
        if stalled_looks > _LOOKS_OF_GRACE:
            raise SwarmscopeError(f"{stalled[0]} made no progress for {settings.worker.stall_seconds:g} seconds")
        if not announced and all(stage.ready for stage in stages):
            log.info("Worker ready: %s, in %s mode", " and ".join(stage.name for stage in stages), settings.mode)
            announced = True
            if on_ready:
                on_ready()
