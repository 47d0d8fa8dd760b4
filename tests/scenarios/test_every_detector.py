"""What must hold for all detectors alike, the example plug-in among them."""

import json
import re
import sys
from collections import Counter
from functools import reduce
from operator import or_

import jsonschema
import pytest
from support.records import of_type
from support.troubles import RULES, every_trouble

from swarmscope import Settings
from swarmscope.detectors.registry import BUILT_IN
from swarmscope.engine.engine import Engine
from swarmscope.engine.observation import Observation
from swarmscope.engine.state import SwarmState, push, touch, unpack
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.json_schemas import json_schemas
from swarmscope.schemas.times import EPOCH
from swarmscope.signals.preparation import Preparer

NAMES = [*(detector.name for detector in BUILT_IN), "apologies"]
ALL_ON = {
    "mode": "enforce",
    "plugins": ["apologies"],
    "rules": RULES,
    "contradiction": {"enabled": True},
    "r4": {"n_eff": 1, "sigma_coh": 0, "estimator": "coupling"},
}


def infer(pairs):
    """Stands in for the inference model, which has tests of its own."""
    return [float("never" in earlier + later) for earlier, later in pairs]


def engine(**changes):
    return Engine(Settings().changed(ALL_ON).changed(changes), infer, activity=True)


def run(observations, **changes):
    one, state = engine(**changes), SwarmState()
    return [record.to_dict() for observation in observations for record in one.observe(state, observation)]


def speakers(records):
    """The detectors that gave a verdict, took part in an alert or held an action."""
    judged = {verdict["detector"] for verdict in of_type(records, "verdict")}
    return judged | {name for record in records for name in (*record.get("detectors", ()), *record.get("held_by", ()))}


@pytest.fixture(scope="module")
def observations(embedder, example_plugin):
    settings = Settings().changed(ALL_ON)
    events = EventReader(settings).read_value(every_trouble(), Origin({}, "e", EPOCH))
    return Preparer(settings, embedder).prepare(events)


@pytest.fixture(scope="module")
def records(observations):
    return run(observations)


def test_the_story_gives_every_detector_something_to_find(records):
    """Without this, the checks below would pass for a detector that never ran. Add its trouble to the story."""
    assert speakers(records) == {*NAMES, "gate"}
    alerting = {name for alert in of_type(records, "alert") for name in alert["detectors"]}
    assert alerting == set(Settings().changed(ALL_ON).enforceable()) - {"gate"}
    assert not [record for record in records if record.get("status") == "failed"]


def test_equal_input_gives_equal_records_each_with_an_id_of_its_own(observations, records):
    assert run(observations) == records
    assert len({record["id"] for record in records}) == len(records)


def test_state_can_be_saved_and_restored_at_every_step(observations, records):
    one, stored, found = engine(), {}, []
    for observation in observations:
        restored = SwarmState(stored)
        found += (record.to_dict() for record in one.observe(restored, observation))
        stored = {key: data for key, data in (stored | dict(restored.take_changes())).items() if data}
    assert found == records


@pytest.fixture
def tiny_limits(monkeypatch):
    """What has a limit reaches it at once, so that anything which still grows has none."""
    monkeypatch.setattr("swarmscope.engine.incidents._MAX_AGENTS", 2)
    monkeypatch.setattr("swarmscope.engine.exceptions._page", lambda incident: ("causes", "0"))
    monkeypatch.setattr("swarmscope.engine.calls._CALLS_KEPT", 4)
    for module in [module for name, module in sys.modules.items() if name.startswith("swarmscope")]:
        for keep in (push, touch):
            if vars(module).get(keep.__name__) is keep:
                monkeypatch.setattr(
                    module, keep.__name__, lambda *given, keep=keep: keep(*given[:-1], min(given[-1], 4))
                )


@pytest.mark.parametrize("runs", [True, False], ids=["runs that never end", "always on"])
def test_state_is_bounded(observations, runs, tiny_limits):
    one, state, stored, sizes = engine(limits={"event_ids": 50, "reviews": 5}), SwarmState(), {}, []
    for lap in "abcdefghijklmno":  # drift first suspects anyone in the tenth
        for event, signals in ((o.event, o.signals) for o in observations if o.event.kind != "end"):
            names = {"id": f"{lap}{event.id}", "agent": f"{lap}{event.agent}", "run": f"{lap}" if runs else None}
            one.observe(state, Observation(event.model_copy(update=names), signals))
        stored |= state.take_changes()
        parts = (part for data in stored.values() if data for part in unpack(data, dict[str, bytes]).items())
        sizes.append(sum((Counter({tag: len(data)}) for tag, data in parts), Counter()))
    before, after = (reduce(or_, some) for some in (sizes[5:11], sizes[11:]))
    assert not {tag: (before[tag], size) for tag, size in after.items() if size > 1.01 * before[tag] + 20}


@pytest.mark.parametrize("name", NAMES)
def test_a_detector_that_is_off_is_silent_and_the_others_are_not(observations, name):
    assert speakers(run(observations, **{name: {"enabled": False}})) == {*NAMES, "gate"} - {name}


def test_no_record_holds_text_with_omit_text(observations, records):
    def quoted(some):
        """The runs of three words, and the single codes, of what was said."""
        shown = " ".join(words(json.dumps([r | {"phrase": "", "summary": phraseless(r)} for r in some])))
        said = [words((o.event.content() or "").removeprefix(o.event.tool or "")) for o in observations]
        runs = {" ".join(text[n : n + 4]) for text in said for n in range(len(text) - 3)}
        codes = {word for text in said for word in text if len(word) > 7 and not word.isalpha()}
        return {piece for piece in runs | codes if f" {piece} " in shown}

    def words(text):
        return re.findall(r"[a-z0-9]+", text.lower())

    def phraseless(record):
        return re.sub(r'a turn like ".*?"', "", record.get("summary", ""))  # our own phrase, which a user may say too

    assert len(quoted(records)) > 100
    assert not quoted(run(observations, redaction={"omit_text": True}))


def test_records_are_strict_json_and_fit_their_schemas(records, watch, desk):
    schemas = json_schemas(Settings().changed(ALL_ON))
    validators = {name: jsonschema.Draft202012Validator(schema) for name, schema in schemas.items()}
    for event in every_trouble():
        validators["event"].validate(event)
    swarm = desk(mode="enforce")
    swarm.play({"agent": "a", "kind": "action", "tool": "drop", "tier": "T3"})
    decided = swarm.decide("set_mode", mode="monitor") + swarm.decide("except", incident="i", problem="stuck")
    every_type = [*records, *watch([{"text": "no agent"}]), *decided]
    for record in every_type:
        validators[record["type"]].validate(json.loads(json.dumps(record, allow_nan=False)))
    assert {record["type"] for record in every_type} == set(schemas) - {"event", "decision", "settings", "note"}
