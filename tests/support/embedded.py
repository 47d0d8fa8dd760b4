"""Runs `swarmscope up --embedded` as a user would, and looks into its folder."""

import json
from contextlib import closing

import httpx

from support.bus import Bus
from support.commands import wait_for
from swarmscope.devbroker.broker import free_port
from swarmscope.embedded.log import Log


class Embedded(Bus):
    def __init__(self, folder, *flags):
        super().__init__("127.0.0.1:1", "swarmscope", folder)
        self.env = {}
        self.data, ports = folder / "my data", (free_port(), free_port())
        self.gateway, self.pages = (f"http://127.0.0.1:{port}" for port in ports)
        self.flags = "--gateway-port", ports[0], "--dashboard-port", ports[1], "--profile", "fast", *flags
        self.http = httpx.Client(timeout=120, trust_env=False)

    def up(self, *flags):
        return self.start("up", "--embedded", "--data", self.data, *self.flags, *flags, ready="swarmscope is up")

    def post(self, events):
        answer = self.http.post(f"{self.gateway}/v1/events", json=events)
        assert answer.raise_for_status().json()["accepted"] == len(events) > 0

    def api(self, path):
        return self.http.get(f"{self.pages}/api/{path}").json()

    def read(self, *names):
        with closing(Log(self.data)) as log:
            topics = [self.topic(name) for name in names or ("verdicts", "alerts", "reviews", "metrics")]
            return [json.loads(row.value) for row in log.read(topics)]

    def drain(self):
        """Internal records are deleted once they are judged and the state is saved."""
        with closing(Log(self.data)) as log:
            wait_for(lambda: not log.next_waiting("", 1))
            end = log.end()
            wait_for(lambda: all(row.seq > end for row in log.read([self.topic("internal")], limit=1)))
