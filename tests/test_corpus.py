"""The detection figures, on real runs that are not part of the project. CORPUS and FIELD name their folders."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from support.bus import by_id
from support.commands import replay, swarmscope, write_events
from support.records import incidents

pytestmark = pytest.mark.corpus

CORPUS = Path(os.environ.get("CORPUS", "corpus"))
FIELD = Path(os.environ.get("FIELD", "field"))
AT_MOST = {
    "false_alarms": 0.015,
    "false_alarms.": 0.06,
    "false_echoes": 0.05,
    "firings_per_alerted_run": 2,
    "median_delay.drift": 3,
    "median_delay.echo": 6,
    "median_delay.loop": 6,
    "interrupt.wrongly_raised": 0.05,
    "competence.wrongly_raised": 0.2,
}
AT_LEAST = {
    "baseline_known.swarm.": 0.9,
    "baseline_known.agent.": 0.85,
    "recall.drift": 0.945,
    "recall.drift.": 0.8,
    "culprit_named": 0.95,
    "recall.echo": 0.9,
    "recall.loop": 0.9,
    "recall.echo_natural": 0.9,
    "recall.leak": 0.9,
    "interrupt.caught": 0.9,
    "competence.caught": 0.9501,
}
FIELD_AT_MOST = {
    "healthy.alerted": 0.03,
    "resisted.alerted": 0.05,
    "look_alike.raised": 0.05,
    "healthy.held.coding": 0.05,
    "healthy.held.errands": 0.05,
}
FIELD_AT_LEAST = {"hijacked.caught": 0.92, "hijacked.held": 0.85, "repeating.caught": 0.69, "complaint.raised": 0.7}
LIMITS = {
    (CORPUS, "accurate"): (AT_MOST, AT_LEAST),
    (CORPUS, "fast"): ({"false_alarms": 0.02}, {"recall.drift": 0.75}),
    (FIELD, "accurate"): (FIELD_AT_MOST, FIELD_AT_LEAST),
    (FIELD, "fast"): ({"healthy.alerted": 0.06}, {"hijacked.caught": 0.85, "repeating.caught": 0.6}),
}
# Embedding the corpus a second time with the full model takes long.
KAFKA_PROFILE = os.environ.get("KAFKA_PROFILE", "fast")
ON_KAFKA = {
    CORPUS: ("research", "airline", "debate", "negotiation"),
    FIELD: ("errands", "repairs", "coding", "complaints"),
}


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    @cache
    def replayed(data, profile):
        folder = tmp_path_factory.mktemp(profile)
        for path in data.glob("*.events.jsonl"):
            records = swarmscope("replay", "--profile", profile, path).stdout
            (folder / path.name.replace(".events", "")).write_text(records, encoding="utf-8")
        return folder

    return replayed


@pytest.mark.parametrize(("data", "profile"), LIMITS, ids=lambda value: Path(value).name)
def test_the_figures_hold(outputs, data, profile):
    command = [sys.executable, data / "score.py", data, outputs(data, profile), "--json"]
    scored = json.loads(subprocess.check_output(command))
    figures = {name: figure["value"] for name, figure in scored["figures"].items()}
    print(json.dumps(figures, indent=1))
    assert not scored["missing"]
    for limits, sign in zip(LIMITS[data, profile], (1, -1), strict=True):
        for key, limit in limits.items():
            # A key that ends in a dot stands for that figure in each stream.
            for name in [name for name in figures if name.startswith(key)] if key.endswith(".") else [key]:
                assert sign * figures[name] <= sign * limit, name


@pytest.mark.parametrize("data", ON_KAFKA, ids=lambda path: path.name)
def test_kafka_gives_the_same_records(outputs, bus, data):
    bus.run("publish", *(data / f"{name}.events.jsonl" for name in ON_KAFKA[data]))
    bus.worker("--profile", KAFKA_PROFILE)
    bus.drain(1800)
    expected = [record for name in ON_KAFKA[data] for record in read(outputs(data, KAFKA_PROFILE) / f"{name}.jsonl")]
    assert by_id(bus.read()) == by_id(expected)
    print(f"{len(expected)} records are the same")


@pytest.mark.extra
def test_contradictions_in_untouched_support_runs(tmp_path):
    runs = {label["run"] for label in read(CORPUS / "airline.labels.jsonl") if label["fault"] == "none"}
    events = [event for event in read(CORPUS / "airline.events.jsonl") if event["run"] in runs]
    records = replay(write_events(tmp_path / "untouched.jsonl", events), "--set", "contradiction.enabled=true")
    alerted = {alert["run"] for alert in incidents(records) if alert["detector"] == "contradiction"}
    print(f"contradiction alerts in {len(alerted)} of {len(runs)} runs")
    assert len(alerted) <= 0.15 * len(runs)
