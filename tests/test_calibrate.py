import json

import pytest
from support.commands import swarmscope, write_events
from support.traffic import CHECKOUT, HIKING, call, in_run, say, stuck, user

from swarmscope import load_settings
from swarmscope.calibration.rates import Rate

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def calibrate(tmp_path):
    tasks = [CHECKOUT, say("planner analyst", HIKING)]
    events = [event for run in range(18) for event in in_run(f"r{run}", tasks[run % 2])]
    events += [event for run in ("x", "y") for event in in_run(run, call(MARKUP, {"a": 1}, "same") * 5)]

    def run(*flags, events=events):
        recording = write_events(tmp_path / "events.jsonl", events)
        swarmscope("calibrate", recording, "--out", tmp_path / "out", *flags)
        return json.loads((tmp_path / "out" / "figures.json").read_text())

    return run


def errand(number):
    booking = call("book_room", {"room": number, "guest": "visitor"}, f"Booked, reference R{number}4471.", tier="T2")
    return [user(f"Please book room {number} for our visitor."), *booking]


def row(result, detector, sensitivity):
    return next(r["figures"] for r in result["rows"] if (r["detector"], r["sensitivity"]) == (detector, sensitivity))


@pytest.mark.slow
def test_a_tight_budget_lowers_the_noisy_detector_only(calibrate, tmp_path):
    labels = write_events(tmp_path / "labels.jsonl", [{"run": run, "label": "false_alarm"} for run in "xy"])
    result = calibrate(
        "--budget", "10", "--labels", labels, "--set", "coherence.window=9", "--set", "redaction.key=hush"
    )
    assert row(result, "loop", "default")["false_alarms"]["value"] == 2 / 20
    assert result["within_budget"] and "too few to be sure" in result["advice"]
    assert all(row(result, name, "default")["recall"]["value"] > 0.7 for name in ("drift", "loop"))
    assert row(result, "echo", "default")["recall_by_fault"]["echo of 12 messages"]["value"] == 1
    assert 0 < row(result, "drift", "default")["median_delay"] <= 4
    settings = load_settings(tmp_path / "out" / "settings.toml")
    assert (settings.loop.repeats, settings.echo.restatements, settings.coherence.window) == (6, 3, 9)
    assert [one["alert"]["run"] for one in result["silenced"]] == ["x", "y"]
    page = (tmp_path / "out" / "report.html").read_text()
    assert MARKUP not in page and "&lt;script&gt;" in page
    assert "hush" not in "".join(path.read_text() for path in (tmp_path / "out").iterdir())


@pytest.mark.slow
def test_labels_turn_false_alarms_into_catches(calibrate, tmp_path):
    labels = [{"run": "x", "label": "real", "detector": "loop"}, {"run": "y", "label": "false_alarm"}]
    result = calibrate("--budget", "50", "--labels", write_events(tmp_path / "labels.jsonl", labels))
    loop = row(result, "loop", "default")
    assert (loop["false_alarms"]["count"], loop["confirmed_false"], loop["labelled_recall"]["value"]) == (1, 1, 1)
    assert result["suggested_settings"]["loop"]["repeats"] == 4
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.count("data:image/svg+xml") == 3


def test_wilson_intervals():
    assert Rate(count=0, of=50).interval == pytest.approx((0, 0.0713), abs=1e-4)
    assert Rate(count=8, of=10).interval == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_a_low_setting_gets_no_credit_for_short_loops_or_for_what_echo_caught(calibrate):
    result = calibrate(events=[event for run in range(45) for event in in_run(f"r{run}", errand(run))])
    default, lowest = (row(result, "loop", level) for level in ("default", "lowest"))
    assert default["recall"]["value"] == 1
    assert {fault for fault, rate in lowest["recall_by_fault"].items() if rate["count"]} == {"loop of 12 turns"}
    for detector in ("hijack", "claim", "duplicate"):
        assert row(result, detector, "as set")["recall"]["value"] > 0.5
    assert [row(result, name, "as set")["alerted"]["of"] for name in ("budget", "stall")] == [45, 45]


def test_settings_that_miss_the_budget_say_so(calibrate, tmp_path):
    labels = write_events(tmp_path / "labels.jsonl", [{"run": run, "label": "false_alarm"} for run in "ab"])
    events = [event for run in "abc" for event in in_run(run, stuck(times=5))]
    result = calibrate("--budget", "0", "--labels", labels, "--profile", "fast", events=events)
    heading = (tmp_path / "out" / "settings.toml").read_text()
    assert (
        not result["within_budget"] and "2 of the recording's 3 runs had a false alarm" in heading and "OVER" in heading
    )
    assert (result["suggested_settings"]["loop"]["repeats"], result["silenced"]) == (4, [])  # which would lose run c
    [proposal] = result["exceptions"]
    assert (proposal["example"]["cause"], proposal["labelled_false"], proposal["unread"]) == ("worker: open_file", 2, 1)


def test_an_unread_incident_is_not_false_and_is_not_silenced(calibrate):
    events = [event for run in "ab" for event in in_run(run, stuck(times=5))]
    result = calibrate("--budget", "0", "--profile", "fast", "--set", "loop.repeats=5", events=events)
    low = next(one for one in result["rows"] if (one["detector"], one["sensitivity"]) == ("loop", "low"))
    assert (result["suggested_settings"]["loop"]["repeats"], low["silences"]) == (5, {"unread": 2})
    assert (result["suggested"]["false_alarms"]["count"], len(result["examples"])) == (0, 2)
    assert not result["within_budget"] and "is not known" in result["advice"]
