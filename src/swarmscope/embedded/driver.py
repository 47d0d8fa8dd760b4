"""Takes what waits in the log through both stages, with the worker's own code for each."""

import asyncio
import sys
import threading
import time
from collections.abc import Callable
from ctypes import c_int64
from itertools import chain

from aiokafka import TopicPartition

from swarmscope.bus.topics import Topics
from swarmscope.embedded.log import EVENTS, TOPICS, Log, Row
from swarmscope.engine import expiry
from swarmscope.settings import Settings
from swarmscope.streams import wire
from swarmscope.streams.agenda import TICK_SECONDS, Agenda
from swarmscope.streams.conversion import Converter
from swarmscope.streams.judging import Judging, Outcome, Work
from swarmscope.streams.log_reader import Input
from swarmscope.streams.outgoing import Outgoing, policy_message
from swarmscope.streams.partition import Reach
from swarmscope.streams.progress import Progress
from swarmscope.streams.swarm_gauges import Places
from swarmscope.streams.telemetry import Telemetry

_TURN_EVENTS = 32  # an ask waits for this many of each other swarm's backlog
_POLL_SECONDS = 0.25  # for what another process appends
_EXPIRY_SECONDS = 60
_USUAL_DAYS = 7  # as in Kafka


class Driver:
    """Prepared events and ticks are logged before they are judged, so a restart judges the same ones again."""

    def __init__(self, settings: Settings, log: Log):
        self.ready = False
        self.telemetry = Telemetry(settings.metrics, [detector for detector, _ in settings.detectors()])
        self.progress = Progress("detect", self.telemetry)
        self._settings, self._log = settings, log
        self._judging = Judging(settings, 1, sys.maxsize, c_int64(), Places([0]))
        self._convert = Converter(settings)
        self._agenda, self._position, self._last_swarm = Agenda(), 0, ""
        self._woken = threading.Event()
        days_kept, names = Topics(settings).days_kept, (EVENTS, TOPICS.decisions, *TOPICS.outputs)
        self._kept = {name: (days_kept(name) or _USUAL_DAYS) * 86_400 for name in names}
        self.telemetry.engines.append(self._judging.metrics)
        log.listeners.append(lambda _: self._woken.set())

    async def serve(self, stop: asyncio.Event, on_ready: Callable[[], object]) -> None:
        await asyncio.to_thread(self.open)
        on_ready()
        await asyncio.to_thread(self._run, stop.is_set)

    def open(self) -> None:
        """From what was saved. After any failure, the state in memory may be ahead of the records."""
        self._judging.close_all()
        self._agenda = Agenda()
        self._log.append([policy_message(self._settings)])
        self._position, outcome = self._judging.open(0, self._log.state())
        self._deliver(outcome)
        self._deliver(self._judging.retire_leavers(0))
        self._judge()

    def _run(self, should_stop: Callable[[], bool]) -> None:
        every = {
            self.tick: TICK_SECONDS,
            self.save: self._settings.worker.checkpoint_seconds,
            self.expire: _EXPIRY_SECONDS,
        }
        due = dict.fromkeys(every, 0.0)
        try:
            while not should_stop():
                self._woken.clear()
                if not self.take_turn():
                    self._woken.wait(_POLL_SECONDS)
                for chore, seconds in every.items():
                    if time.monotonic() >= due[chore]:
                        chore()
                        due[chore] = time.monotonic() + seconds
                self.progress.mark()
                self.ready = True
            self.save()
        finally:
            self.ready = False

    def take_turn(self) -> bool:
        """False if nothing waits."""
        if not (rows := self._log.next_waiting(self._last_swarm, min(_TURN_EVENTS, self._settings.worker.batch))):
            return False
        self._last_swarm = rows[-1].key or ""
        self._log.append(list(chain.from_iterable(self._convert(list(map(_as_input, rows))))), done=rows)
        self.telemetry.inputs.labels("intake").inc(len(rows))
        self._judge()
        return True

    def tick(self) -> None:
        if self._agenda.due_for(tick := wire.Tick(time.time()), ()):
            self._log.append([Outgoing(TOPICS.internal, None, wire.encode(tick))])
            self._judge()

    def save(self) -> None:
        """Which swarms leave is saved first, so that a restart retires the same."""
        standings = self._judging.standings(0, Reach(self._position, (), time.time()))
        leavers = expiry.choose_leavers(standings, self._settings.limits.swarms)
        if entries := self._judging.take_changes(0, self._position, leavers, even_if_none=False):
            self._log.save(entries, self._position)
            self._deliver(self._judging.retire_leavers(0))

    def expire(self) -> None:
        self._log.expire(self._kept)

    def _judge(self) -> None:
        while rows := self._log.read([TOPICS.internal], self._position - 1, self._settings.worker.batch):
            turn: list[Work] = []
            for row in rows:
                if isinstance(found := row.key or wire.glance(row.value), wire.Tick):
                    swarms = self._agenda.due_for(found, dict.fromkeys(work.swarm for work in turn))
                else:
                    swarms = [found]
                turn += [Work(0, swarm, [_as_input(row)]) for swarm in swarms]
            self._deliver(self._judging.apply(turn))
            self._position = rows[-1].seq + 1

    def _deliver(self, outcome: Outcome) -> None:
        self._log.append(outcome.messages)
        self._agenda.update(outcome.waits.get(0, {}))
        for seconds in outcome.published:
            self.telemetry.latency.observe(max(0.0, time.time() - seconds))


def _as_input(row: Row) -> Input:
    return Input(TopicPartition(row.topic, 0), row.seq, row.at, None, row.value, ())
