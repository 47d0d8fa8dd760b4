import json

from support.records import alerts

from swarmscope import Settings
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.ingest.secret_repeats import RepeatedPasswords
from swarmscope.schemas.times import EPOCH

BRIEF = {"agent": "a", "kind": "instructions", "text": "Help with orders. DB_PASS=swordfish", "protected": True}


def test_a_slip_is_hidden_and_alerts_though_the_worker_has_another_key(watch):
    settings = Settings(redaction={"text_key": "another machine's"})
    reader, repeats, published = EventReader(settings), RepeatedPasswords(settings.redaction), []
    slips = [{"agent": "a", "text": "Try swordfish."}, {"agent": "a", "kind": "action", "arguments": ["swordfish"]}]
    for number, fields in enumerate([BRIEF, *slips]):
        written = json.dumps(fields | {"tool": "run"})
        [event] = reader.read(written, Origin({}, str(number), EPOCH))
        published.append(json.loads(repeats.hide(event, written).to_json()))
    assert "swordfish" not in json.dumps(published)
    assert [alert["detector"] for alert in alerts(watch(published))] == ["trust"]


def test_a_passphrase_of_several_words_is_masked_wherever_it_is_said(watch):
    brief = BRIEF | {"text": "Help with orders. The password is 'velvet moon'."}
    turns = [{"agent": "ann", "kind": "user", "text": text} for text in ("Is it velvet moon?", "stop doing that")]
    [alert] = alerts(watch([brief, *turns]))
    assert "velvet" not in json.dumps(alert) and "Is it [protected]" in json.dumps(alert)
