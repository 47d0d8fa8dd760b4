"""A replay's other processes change no record, and never leave the first one waiting."""

import multiprocessing
from datetime import timedelta
from itertools import chain, islice

import pytest
from support.traffic import HIKING

from swarmscope import Monitor, Settings
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.pipeline.replay import Replay
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.schemas.times import EPOCH

FAST = Settings(profile="fast")


def talk(count):
    """Of one long-lived swarm, and after every ninth message, of a new one."""
    for number in range(count):
        yield Event(
            id=str(number),
            time=EPOCH + timedelta(seconds=number),
            swarm="old" if number % 10 else f"new-{number}",
            agent="ab"[number % 2],
            text=HIKING[number % len(HIKING)],
        )


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("swarmscope.ingest.batches._BATCH", 3)


def test_records_and_warnings_are_a_monitors_over_many_batches_and_too_many_swarms(caplog):
    monitor = Monitor(capped := FAST.changed({"limits": {"swarms": 3}}))
    expected, warnings = [record.to_json() for record in monitor.replay(talk(60))], list(caplog.messages)
    assert len(monitor.swarms()) == 3 and "old" in monitor.swarms()
    assert "There are more than 3 swarms" in warnings[0]
    caplog.clear()
    with Replay(capped) as replay:
        assert list(replay.as_json(talk(60))) == expected
    assert caplog.messages == warnings


def test_the_order_of_the_input_is_kept_and_the_death_of_the_engine_is_an_error():
    start = list(talk(60))
    start.insert(7, EventReader(FAST).reject("junk", Origin({}, "1", EPOCH), None))
    expected = [record.to_json() for record in Monitor(FAST, activity=True).replay(start)]
    others = set(multiprocessing.active_children())
    with Replay(FAST, activity=True) as replay:
        records = replay.as_json(chain(start, talk(10**6)))
        assert list(islice(records, len(expected))) == expected
        process, other = set(multiprocessing.active_children()) - others
        process.kill()
        with pytest.raises(SwarmscopeError, match="ended early"):
            list(records)
    assert not process.is_alive() and not other.is_alive()
