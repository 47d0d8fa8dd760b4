"""Reading skips work where it can. None of that changes a result."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmscope import Settings
from swarmscope.ingest.cleaning import MAX_CLEAN_BYTES
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.ingest.redaction import Redactor
from swarmscope.schemas.events import MAX_LABEL_LENGTH, MAX_NAME_LENGTH, MAX_TEXT_BYTES, Event
from swarmscope.schemas.times import EPOCH

NAMES = [
    *("password", "passwd", "passphrase", "passcode", "pwd", "secret", "secret_access_key", "token"),
    *(f"{kind}_key" for kind in ("api", "access", "private", "account")),
    *(f"{kind}Token" for kind in ("access", "auth", "refresh", "session", "api", "bearer", "bot", "id")),
]
ESCAPED = "\x01"  # six bytes in JSON


def read(**fields):
    (item,) = EventReader(Settings()).read(json.dumps(fields), Origin({}, "1", EPOCH))
    return item


@pytest.mark.parametrize("frame", ["{}={}", "{} : {}", "the {} is {}", 'say \\"{}\\": \\"{}', "MY {} IS {}"])
def test_a_value_is_hidden_under_every_secret_name(frame):
    redactor = Redactor(Settings().redaction)
    for name in (*NAMES, *map(str.upper, NAMES)):
        assert "Zq7Xv9Kp" not in redactor.text(frame.format(name, "Zq7Xv9Kp")), name


@pytest.mark.parametrize("name", ["authorization", "cookies", "Credentials"])
def test_a_value_is_hidden_under_the_names_that_count_only_in_quotes(name):
    assert "Zq7Xv9Kp" not in Redactor(Settings().redaction).text(f"got {{'{name}' : ['Zq7Xv9Kp'")


def test_the_largest_event_that_is_not_measured_fits_and_one_with_more_is_rejected():
    names = ("id", "swarm", "run", "agent", "text_hash", "reply_to", "layer", "reporter", "ask_id", "tool", "domain")
    fields = dict.fromkeys(names, ESCAPED * MAX_NAME_LENGTH) | {"to": [ESCAPED * MAX_NAME_LENGTH] * 16}
    fields |= dict.fromkeys(("target", "source", "trace_url"), ESCAPED * MAX_LABEL_LENGTH)
    fields |= dict.fromkeys(("text", "error"), ESCAPED * MAX_TEXT_BYTES)
    assert len(read(**fields).to_json()) <= MAX_CLEAN_BYTES
    long = fields["text"]
    for arguments in (long, long * 2, {"key": long}):
        assert len(read(**fields | {"text": None, "arguments": arguments}).to_json()) <= MAX_CLEAN_BYTES
    for more in ({"to": fields["to"] * 16}, {"protected": [long]}, {"memories": [{"text": long[:2000]}] * 32}):
        assert "still larger" in read(**fields | more).reason
    for name in ("arguments", "blueprint", "context"):
        assert "still larger" in read(**fields | {name: long}).reason


@given(st.text(), st.none() | st.floats(0, 1), st.none() | st.text() | st.integers() | st.lists(st.floats(-1e20, 1e20)))
def test_an_event_is_written_as_the_json_module_would(text, confidence, arguments):
    written = Event(agent="a", time=EPOCH, text=text, confidence=confidence, arguments=arguments).to_json()
    assert written == json.dumps(json.loads(written), ensure_ascii=False, separators=(",", ":")).encode()
    assert json.loads(written)["text"] == text
