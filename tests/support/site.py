"""The dashboard on a store of its own, without Kafka."""

import asyncio
import time

import httpx

from swarmscope import Monitor, Settings
from swarmscope.dashboard.app import create_app
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.views import Pipeline, Views
from swarmscope.schemas.times import EPOCH


class Site:
    def __init__(self, records, age=0, **dashboard):
        self.settings = Settings().changed({"dashboard": dashboard})
        self.store = Store(self.settings.dashboard.database)
        self.pipeline = Pipeline(lag_seconds=0, checked=time.time() + 3600)  # however slow the test
        self.views = Views(self.store, self.settings.dashboard, self.pipeline)
        self.app = create_app(self.views, self._submit, self._publish, self.settings.dashboard)
        self.add(records, age)

    def add(self, records, age=0):
        for record in records:
            self.store.add(record, time.time() - age)

    async def _submit(self, *decisions):
        await asyncio.sleep(0.01)  # as with Kafka, other requests get their turn meanwhile
        self.add(decision.model_dump(mode="json") for decision in decisions)

    async def _publish(self, event):
        raise NotImplementedError

    def client(self):
        return httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url="http://localhost")

    def request(self, method, path, **options):
        async def send():
            async with self.client() as client:
                return await client.request(method, path, **options)

        return asyncio.run(send())

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def api(self, path, **query):
        response = self.get(f"/api/{path}", params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def page(self, path, **query):
        response = self.get(path, params=query)
        assert response.status_code == 200, response.text
        return response.text

    def decide(self, body, **options):
        return self.request("POST", "/api/decisions", json=body, **options)

    def health(self):
        return [swarm["health"] for swarm in self.api("overview")["swarms"]]


class Watched(Site):
    """With a monitor behind it, which gets its decisions. Keywords change the monitor's settings."""

    def __init__(self, embedder, **changes):
        self.monitor = Monitor(Settings().changed(changes), embedder, activity=True)
        super().__init__([self.monitor.settings.policy(EPOCH).model_dump(mode="json")])

    def play(self, events):
        self.add(record for event in events for record in self.monitor.observe({"swarm": "shop"} | event))

    async def _submit(self, *decisions):
        await super()._submit(*decisions)
        self.add(record.to_dict() for decision in decisions for record in self.monitor.decide(decision))

    async def _publish(self, event):
        self.add(record.to_dict() for record in self.monitor.replay([event]))
