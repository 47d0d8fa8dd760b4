import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.records import firings
from support.traffic import call

from swarmscope import Settings
from swarmscope.ingest.reader import EventReader, Origin
from swarmscope.ingest.redaction import Redactor
from swarmscope.schemas.errors import SettingsError
from swarmscope.schemas.input_settings import RedactionSettings
from swarmscope.schemas.times import EPOCH

# Made up, and assembled here so that secret scanners leave this file alone.
SECRETS = [
    ("use {} now", "sk-" + "proj-Ab3" * 5),
    ("id={}", "AKIA" + "Q7" * 8),
    ("push with {}", "ghp_" + "x9Y" * 12),
    ("Authorization: Bearer {}", "aB3.dE6-gH9_jK2mN5"),
    ("cookie {}", "eyJ" + "hbGciOi1J9.eyJzdWIiOjF9.c2ln"),
    ("postgres://app:{}@db/main", "opensesame"),
    ("my password is {}.", "Tr0ub4dor"),
    ("Password: {}", "swordfish"),
    ('{{"api_key": "{}"}}', "plain words"),
    ("DB_PASSWORD={} ./run", "swordfish"),
    ("write to {}, please", "a.user+tag@mail.example.org"),
    ("card {} expires", "4111 1111 1111 1111"),
    ("{} done", "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----"),
]


def redactor(**settings):
    return Redactor(RedactionSettings(**settings))


@pytest.mark.parametrize(("frame", "secret"), SECRETS)
def test_secrets_go_and_their_surroundings_stay(frame, secret):
    before, after = frame.format("\0").split("\0")
    redacted = redactor().text(frame.format(secret))
    assert secret not in redacted
    assert redacted.startswith(before) and redacted.endswith(after)


@pytest.mark.parametrize(
    "text",
    [
        "The password is wrong.",
        "order 4111 1111 1111 1112",
        "at 1769850000000 ms",
        "max_tokens=4096",
        "a risk-based plan",
    ],
)
def test_look_alikes_stay(text):
    assert redactor().text(text) == text


def test_equal_secrets_match_and_the_key_matters():
    first, same, other = (redactor().text(f"{name}@example.org") for name in "aab")
    assert first == same != other
    assert redactor(key="site").text("a@example.org") != first


def test_arguments_and_own_patterns():
    value = redactor(patterns=[r"EMP-\d+"]).value({"user": {"Password": "abc", "notes": ["EMP-12"]}, "n": 3})
    assert "abc" not in json.dumps(value) and "EMP-12" not in json.dumps(value)
    assert value["n"] == 3
    with pytest.raises(SettingsError, match="RE2"):
        redactor(patterns=["(unclosed"])


@given(st.lists(st.sampled_from([frame.format(secret) for frame, secret in SECRETS]) | st.text(max_size=8)))
def test_redacting_twice_changes_nothing(parts):
    once = redactor().text(" ".join(parts))
    assert redactor().text(once) == once


def test_nothing_secret_reaches_the_outputs(watch):
    secret = SECRETS[0][1]
    records = watch([*call("login", {"key": secret}, f"denied for {secret}") * 5, {"text": secret}])
    assert firings(records) and records[-1]["type"] == "rejected"
    assert secret not in json.dumps(records)


def test_text_can_be_kept_out_altogether(watch):
    records = watch([*call("search", {"q": "zebra"}, "zebra") * 5, {"text": "zebra"}], redaction={"omit_text": True})
    assert firings(records)
    assert "zebra" not in json.dumps(records)


KEY = SECRETS[0][1]


def cleaned(settings=None, **fields):
    [item] = EventReader(settings or Settings()).read(json.dumps({"agent": "a"} | fields), Origin({}, "x", EPOCH))
    return item


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "result", "text": {"log": f"started\n{KEY}"}},
        {"kind": "result", "text": json.dumps({"body": json.dumps({"log": f"started\n{KEY}"})})},
        {"kind": "result", "text": {"headers": {"Cookie": "sid=opensesame", "Authorization": "opensesame"}}},
        {
            "kind": "result",
            "text": {"headers": [["Cookie", "sid=opensesame"], {"name": "token", "value": "opensesame"}]},
        },
        {
            "kind": "result",
            "text": "HTTP/1.1 200\nSet-Cookie: sid=opensesame; Path=/\nAuthorization: Token opensesame1",
        },
        {"kind": "result", "text": f"\x1b[32m{KEY}\x1b[0m"},
        {"arguments": {"password": ["opensesame"], "credentials": {"pin": "opensesame"}}},
        {"arguments": {"Cookie": f"a={KEY}; sid=opensesame"}},
        {"arguments": {"argv": ["login", "--password", "opensesame"], "line": "login --token opensesame1"}},
        {"arguments": {"a": f"started\n{KEY}", "cookie": "opensesame", "z": "long " * 20_000}},
        {"error": {"message": f"refused\n{KEY}"}},
    ],
    ids=lambda fields: repr(fields)[:60],
)
def test_secrets_within_structure_go(fields):
    written = cleaned(**fields).to_json().decode()
    assert KEY not in written and "opensesame" not in written


def test_json_without_secrets_keeps_its_spelling():
    text = '{\n  "max_tokens":1.50, "cookies": 12, "columns": ["password", "email"], "at": "@home"\n}'
    assert redactor().text(text) == text


def test_an_address_keeps_its_domain_except_in_names():
    address, hidden = "support@acme.com", "[email:32cc783076]"  # as format 1 stored it
    event = cleaned(
        swarm=address, run=address, agent=address, to=address, text=address, target=address, arguments=[address]
    )
    assert {event.swarm, event.run, event.agent, *event.to} == {hidden}
    assert {event.text, event.target, *event.arguments} == {redactor().placeholder("email", address) + "@acme.com"}
    assert cleaned(kind="reset", target=address).target == hidden


def test_the_allow_list_shows_values_and_fields_but_renames_nothing():
    settings = Settings(redaction={"allow": [r".*@acme\.com", "a+b@example.org", "page_token"]})
    shown = {"to": ["bob@acme.com", "a+b@example.org"], "page_token": "CAoQAA1", "url": "/list?page_token=CAoQAA1"}
    event = cleaned(settings, agent="bob@acme.com", kind="result", text=shown, arguments=shown)
    assert json.loads(event.text) == event.arguments == shown
    assert event.agent == cleaned(agent="bob@acme.com").agent
    hidden = cleaned(settings, arguments={"to": "bob@acme.com.evil.org", "page_token": KEY}).to_json().decode()
    assert "bob" not in hidden and KEY not in hidden
    with pytest.raises(SettingsError, match=r"redaction\.allow"):
        redactor(allow=["*@acme.com"])


def test_a_reply_still_finds_a_redacted_id_and_numbers_stay():
    assert "bob" not in cleaned(id="bob@acme.com").id == cleaned(reply_to="bob@acme.com").reply_to
    assert cleaned(id="4111111111111111").id == "4111111111111111"


def test_an_error_is_bounded():
    assert len(cleaned(error="no " * 100_000).error) <= 1024


@pytest.mark.parametrize(
    ("record", "excerpt"),
    [
        (
            '{"who": "a", "text": "The floor is 4,200", "n": 7, "x": {"falcon": 1}}',
            '{"who": "…", "text": "…", "n": …, "x": {…}}',
        ),
        ('{"agent": "a", "text": "The floor is', '{"agent": "…", "text": "…'),
        ("The floor is 4200", "…"),
    ],
)
def test_a_rejected_record_shows_its_shape_and_no_values(record, excerpt):
    [rejected] = EventReader(Settings()).read(record, Origin({}, "x", EPOCH))
    assert rejected.excerpt == excerpt
