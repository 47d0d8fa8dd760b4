"""Plays the worker's part by hand on a real broker, so that a test decides what is said, and when."""

import json
from concurrent.futures import Future
from threading import Thread

from support.commands import wait_for
from swarmscope import Settings
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.times import EPOCH
from swarmscope.sdk import Swarm


def in_background(call, *arguments, **keywords):
    future = Future()

    def run():
        try:
            future.set_result(call(*arguments, **keywords))
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


class ScriptedGate:
    def __init__(self, bus):
        self.bus, self.producer = bus, bus.producer()
        for name in ("events", "verdicts", "decisions", "status"):
            bus.create(name, 1)

    def client(self, name="shop", seconds=60, url=None, kind=Swarm, **changes):
        patient = {"gate": {"answer_seconds": seconds}, "sdk": {"flush_seconds": 60}, "cache_dir": self.bus.folder}
        return kind(name, settings=self.bus.settings.changed(patient).changed(changes), **{"url": url} if url else {})

    def ask(self, swarm, tool, **fields):
        return in_background(swarm.ask, "ops", tool, **fields)

    def write(self, topic, value, key="key", **options):
        self.producer.produce(self.bus.topic(topic), value, key, **options)
        assert not self.producer.flush(30)

    def policy(self, **changes):
        self.write("status", Settings().changed(changes).policy(EPOCH).model_dump_json(), "policy")

    def switch(self, swarm, mode):
        self.write("decisions", Decision.now(action="set_mode", swarm=swarm, mode=mode, by="ops").to_json(), swarm)

    def events(self, kind, **fields):
        wanted = {"kind": kind, **fields}.items()
        return [event for event in self.bus.read("events") if wanted <= event.items()]

    def actions(self, **fields):
        return self.events("action", **fields)

    def action(self, tool):
        return wait_for(lambda: self.actions(tool=tool))[-1]

    def answer(self, action, status, partition=0, **fields):
        verdict = {"type": "verdict", "detector": "gate", "event": action["id"], "status": status, "reason": status}
        verdict |= {name: action.get(name) for name in ("swarm", "ask_id", "tool")}
        verdict |= {"mode": "enforce", "enforced": True, "held_by": ["gate"], "wait_seconds": 900}
        self.write("verdicts", json.dumps(verdict | fields), partition=partition)

    def hold(self, swarm, tool, **fields):
        """The waiting ask, and its action."""
        waiting = self.ask(swarm, tool, **fields)
        self.answer(action := self.action(tool), "pending_human", review=tool)
        return waiting, action

    def has_given_up(self, action):
        return bool(self.events("waiting", ask_id=action["ask_id"], wait_seconds=0))
