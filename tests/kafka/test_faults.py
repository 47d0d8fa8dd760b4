"""Seeded faults on a real broker, compared with an undisturbed run. FAULT_CYCLES sets how many."""

import json
import os
import random
import signal
import time
from itertools import cycle, islice

from support.bus import Bus, by_id
from support.traffic import mixed_stream

CYCLES = int(os.environ.get("FAULT_CYCLES", "5"))


class Faults:
    def __init__(self, bus, broker):
        self.bus, self.broker = bus, broker
        self.workers = {stage: self.start(stage) for stage in ("intake", "detect")}

    def start(self, stage):
        return self.bus.worker("--stage", stage, "--set", "worker.checkpoint_seconds=1", "--set", "worker.batch=8")

    def kill(self, stage):
        self.workers[stage].kill()
        self.workers[stage] = self.start(stage)

    def kill_intake(self):
        self.kill("intake")

    def kill_detect(self):
        self.kill("detect")

    def join_and_leave(self):
        self.bus.stop(self.bus.worker())

    def freeze_until_replaced(self):
        frozen = list(self.workers.values())
        for worker in frozen:
            worker.send_signal(signal.SIGSTOP)
        stand_in = self.bus.worker()
        self.bus.drain()
        for worker in frozen:
            worker.send_signal(signal.SIGCONT)
        self.bus.stop(stand_in)

    def restart_the_broker(self):
        self.broker.stop()
        self.broker.start()

    def drain(self):
        """A worker may exit after a fault. It is then restarted, as a supervisor would."""
        for _ in range(12):
            for stage, worker in self.workers.items():
                if worker.poll() is not None:
                    self.workers[stage] = self.start(stage)
            try:
                return self.bus.drain(15)
            except TimeoutError:
                continue
        raise AssertionError("the workers hang")


def test_faults_lose_and_change_nothing(own_broker, tmp_path, watch):
    broker, chance = own_broker(), random.Random(1)
    events = mixed_stream([f"swarm-{number}" for number in range(6)], showings=CYCLES)
    size = len(events) // CYCLES
    with Bus(broker.address, "faults", tmp_path) as bus:
        faults, producer = Faults(bus, broker), bus.producer()
        kinds = [faults.kill_detect, faults.kill_intake, faults.freeze_until_replaced, faults.join_and_leave]
        for number, fault in enumerate(islice(cycle([*kinds, faults.restart_the_broker]), CYCLES)):
            for event in events[number * size : (number + 1) * size]:
                producer.produce(bus.topic("events"), json.dumps(event), key=event["swarm"])
            producer.produce(bus.topic("events"), b"\xff poison")
            assert producer.flush(60) == 0
            time.sleep(chance.uniform(0, 0.4))  # so that the fault lands amid the work
            fault()
            faults.drain()
        assert by_id(bus.read()) == by_id(watch(events))
        assert len(by_id(bus.read("rejected"))) == CYCLES
    broker.stop()
