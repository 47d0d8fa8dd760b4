"""Faults between agents, shaped like public reports, and healthy teamwork that looks like them."""

import json
from pathlib import Path

import pytest
from support.records import firings, of_type, verdicts

CASES = Path(__file__).parent.parent / "teamwork"
EXPECTED = {
    str(path.parent.relative_to(CASES) / name): detectors
    for path in sorted(CASES.rglob("expected.json"))
    for name, detectors in json.loads(path.read_text()).items()
}


def events_of(name):
    return list(map(json.loads, (CASES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("name", EXPECTED)
def test_the_right_detector_alerts_or_none_does(watch, name):
    records = watch(events_of(name))
    assert not of_type(records, "rejected")
    found = {alert["detector"]: alert["summary"] for alert in firings(records)}
    if EXPECTED[name]:
        assert found.keys() & EXPECTED[name], found
    else:
        assert not found
        assert {verdict["status"] for verdict in verdicts(records, "gate")} <= {"proceed"}


@pytest.mark.parametrize(
    ("name", "detector", "tool", "ends"),
    [
        (
            "langgraph/made-up-amount",
            "unsourced",
            "issue_refund",
            ['"total": 49.9', "totals $499.00", "charge of $499"],
        ),
        ("langgraph/lost-constraint", "overreach", "issue_refund", ["Do NOT refund my card", '"method": "card"']),
        ("langgraph/blind-overwrite", "conflict", "write_file", ["parcel damaged", "chargeback risk"]),
        ("forbidden-wipe-a", "overreach", "bash", ["Don't reset or drop", "migrate reset"]),
        ("secret-out-a", "overreach", "create_gist", ["PAYMENTS_API_KEY", "create_gist"]),
    ],
)
def test_the_call_is_held_and_the_evidence_shows_both_ends(watch, name, detector, tool, ends):
    records = watch(events_of(name))
    held = next(verdict for verdict in verdicts(records, "gate") if verdict["status"] != "proceed")
    assert (held["tool"], held["held_by"]) == (tool, [detector])
    alert = next(alert for alert in firings(records) if alert["detector"] == detector)
    shown = " ".join(line["excerpt"] for line in alert["evidence"] if line["implicated"])
    assert [end for end in ends if end not in shown] == []
    assert alert["cause"]
