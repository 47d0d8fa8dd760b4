import pytest
from support.bus import by_id
from support.commands import wait_for, write_events
from support.embedded import Embedded
from support.records import of_type
from support.traffic import action, call, in_run
from support.troubles import troubles_again_and_again

SETTINGS = """
mode = "enforce"
incidents.review_seconds = 86400
stall.enabled = false
[swarms.quiet]
incidents.review_seconds = 1
stall = { enabled = true, seconds = 1, brisk_seconds = 1 }
"""


def has_settled(records):
    """The clock has fired the quiet swarm's timer, and expired all of its reviews."""
    records = [record for record in by_id(records).values() if record["swarm"] == "quiet"]
    has_stalled = any(alert["detector"] == "stall" for alert in of_type(records, "alert"))
    return has_stalled and len(of_type(records, "review_outcome")) == len(of_type(records, "review_request")) > 0


def undated(record):
    """An expiry bears the time of the wall clock, which is later than any event here."""
    return record | {"time": None} if record["swarm"] == "quiet" and record["time"] > "2024" else record


@pytest.mark.slow
def test_the_embedded_monitor_gives_the_workers_records_by_events_and_by_the_clock(bus, tmp_path):
    story = troubles_again_and_again(["story"], 1)
    quiet = [*call("open_ledger", {"year": 2025}, "It is open."), action("export_ledger", {"format": "sheet"})]
    quiet = [*in_run("held", [action("drop_table", tier="T3")]), *in_run("left", quiet)]
    quiet = [event | {"swarm": "quiet", "id": f"q{n}", "time": 1.7e9} for n, event in enumerate(quiet)]
    (folder := tmp_path / "embedded").mkdir()
    (config := tmp_path / "settings.toml").write_text(SETTINGS)
    path = write_events(tmp_path / "events.jsonl", story + quiet)
    with Embedded(folder, "--config", config) as embedded:
        embedded.up()
        bus.worker("--profile", "fast", "--config", config)
        embedded.run("publish", "--data", embedded.data, path)
        bus.run("publish", path)
        found = []
        for monitor in (embedded, bus):
            monitor.drain()
            wait_for(lambda monitor=monitor: has_settled(monitor.read()))
            found.append(by_id(map(undated, monitor.read())))
    assert found[0] == found[1]
