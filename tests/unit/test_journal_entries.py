import json

import pytest

from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.streams import wire
from swarmscope.streams.journal import Entries
from swarmscope.streams.partition import Marks

SCOPE = ("agent", "a")


def compacted(records):
    return {key: value for key, value in dict(records).items() if value is not None}


def test_large_state_is_chunked_and_only_changes_are_written():
    entries, data = Entries(3), bytes(range(256)) * 12_000
    log = entries.write(5, [("s", SCOPE, data)])
    assert max(len(value) for _, value in log) < 300_000
    appended = entries.write(6, [("s", SCOPE, data + b"more")])
    assert len(appended) == 2
    assert Entries(3).restore(compacted(log + appended)) == (6, {"s": {SCOPE: data + b"more"}})
    shrunk = entries.write(7, [("s", SCOPE, b"small")])
    assert Entries(3).restore(compacted(log + appended + shrunk)).swarms == {"s": {SCOPE: b"small"}}
    assert list(compacted(log + appended + shrunk + entries.write(8, [("s", SCOPE, None)]))) == [b"header"]


def test_a_newer_format_is_refused():
    with pytest.raises(SwarmscopeError, match="newer swarmscope"):
        Entries(3).restore({b"header": json.dumps({"format": wire.FORMAT + 1}).encode()})
    with pytest.raises(SwarmscopeError, match="newer swarmscope"):
        wire.decode(bytes([wire.FORMAT + 1]) + wire.encode(wire.Tick(0))[1:])


def test_added_partitions_are_refused():
    with pytest.raises(SwarmscopeError, match="3 partitions"):
        Entries(4).restore(compacted(Entries(3).write(1, [])))


def test_resent_input_is_dropped_but_a_new_topic_is_not():
    marks = Marks()
    arrivals = [(5, 0, 100), (5, 1, 100), (6, 0, 90), (5, 0, 100), (6, 0, 90), (0, 0, 200), (1, 0, 200)]
    assert [marks.advance(wire.Source("t:0", *at)) for at in arrivals] == [True, True, True, False, False, True, True]
