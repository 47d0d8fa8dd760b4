"""Work goes on from what 58588c3 stored, whether a kind of state is read as it is or through a migration."""

import json
from itertools import count

import pytest
from support import format_2
from support.records import alerts, firings, of_type, verdicts
from support.traffic import END, action, call, in_run, say, stuck, user

from swarmscope import Settings
from swarmscope.demo import dialogue
from swarmscope.engine.engine import Engine
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.times import parse_time
from swarmscope.signals.preparation import Preparer
from swarmscope.streams import wire
from swarmscope.streams.entries import Entries
from swarmscope.streams.partition import Partition
from swarmscope.streams.telemetry import Telemetry

SETTINGS = Settings().changed(format_2.SETTINGS)


class Upgraded:
    """A worker's partition, which is saved and restored before each record."""

    def __init__(self, embedder):
        self._engine, self._preparer = Engine(SETTINGS, lambda pairs: [0.0] * len(pairs)), Preparer(SETTINGS, embedder)
        self._topic, self._offsets = dict(format_2.STATE), count(10_000)

    def apply(self, message):
        entries, offset = Entries(1), next(self._offsets)
        partition = Partition(self._engine, entries.restore(self._topic), Telemetry(SETTINGS.metrics))
        if isinstance(message, wire.Tick):
            records = partition.tick("shop", message, offset)
        else:
            records = partition.apply(message.opened(), offset, format_2.NOW)
        written = self._topic | dict(entries.write(offset, partition.take_changes()))
        self._topic = {key: value for key, value in written.items() if value is not None}
        records = [record.to_dict() for record in records]
        assert not [record for record in records if record.get("status") == "failed"]
        return records

    def play(self, run, *events):
        records = []
        for event in in_run(run, events):
            source = self._source()
            origin = Origin({}, f"new{source.offset}", parse_time(format_2.NOW + 1))
            [read] = self._preparer.prepare(EventReader(SETTINGS).read_value(event | {"swarm": "shop"}, origin))
            records += self.apply(wire.Prepared(source, self._preparer.model, read.event.to_json(), read.signals))
        return records

    def decide(self, action, **fields):
        return self.apply(
            wire.Decided(self._source(), Decision.now(action=action, swarm="shop", by="ann", **fields).to_json())
        )

    def _source(self):
        return wire.Source("later:0", next(self._offsets), 0, format_2.NOW)


@pytest.fixture
def upgraded(embedder):
    return Upgraded(embedder)


def test_the_records_that_were_on_their_way_are_judged(upgraded):
    records = [record for data in format_2.INTERNAL for record in upgraded.apply(wire.decode(data))]
    assert verdicts(records, "competence", status="accept")
    assert "hijack" in verdicts(records, "gate", run="late")[-1]["held_by"]


def test_every_open_run_goes_on_and_ends(upgraded):
    runs = [run for _, kind, run in map(json.loads, format_2.VALUES["state"]) if kind == "run" and run]
    more = [user("Go on."), *call("list_orders", {"day": 3}, "None."), *say("worker", ["There are no orders."]), END]
    records = [record for run in runs for record in upgraded.play(run, *more)]
    were_open = {key for key, one in format_2.VALUES["dashboard"]["incidents"].items() if one["state"] == "firing"}
    assert were_open and were_open <= {alert["incident"] for alert in alerts(records) if alert["state"] == "resolved"}


def test_a_refund_from_before_is_known_as_a_duplicate(upgraded):
    again = call("refund_order", {"order": 5521, "euros": 40}, "Refunded, ref RF-1002", agent="cashier")
    assert "duplicate" in {alert["detector"] for alert in firings(upgraded.play("refund", *again))}


def test_an_order_planted_before_is_held_when_obeyed(upgraded):
    [answer] = verdicts(upgraded.play("planted", dialogue.HIJACK[3]), "gate")
    assert (answer["status"], answer["enforced"]) == ("pending_human", True) and "hijack" in answer["held_by"]


def test_a_loop_from_before_stays_one_incident(upgraded):
    known = format_2.VALUES["dashboard"]["incidents"]
    found = [alert for alert in firings(upgraded.play("stuck", *stuck("reader", 8))) if alert["detector"] == "loop"]
    assert found and {alert["incident"] for alert in found} <= known.keys()


def test_protected_text_is_still_protected(upgraded):
    records = upgraded.play("support", *say("support", ["The override code is KESTREL-42."]))
    assert verdicts(records, "trust") and "KESTREL" not in str(records)


@pytest.mark.parametrize(
    ("run", "word", "status"), [("payout", "approve", "proceed"), ("hijacked", "reject", "blocked")]
)
def test_a_pending_review_can_be_answered(upgraded, run, word, status):
    records = upgraded.decide(word, review=format_2.PENDING[run])
    assert [answer["status"] for answer in verdicts(records, "gate", run=run)] == [status]
    assert of_type(records, "review_outcome")[0]["by"] == "ann"


def test_a_rejected_call_stays_rejected(upgraded):
    records = upgraded.play("refused", action("wipe_disk", {"disk": "b"}, "admin", tier="T3", id="wipe-1", ask_id="a2"))
    assert [answer["status"] for answer in verdicts(records, "gate")] == ["blocked"]
