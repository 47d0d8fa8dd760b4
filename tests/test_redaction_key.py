"""By default a guess cannot be checked against any output, and a user's processes still agree."""

import hashlib
import hmac
import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from swarmscope.ingest.redaction import PLACEHOLDER, Redactor
from swarmscope.ingest.redaction_key import _kept_in
from swarmscope.schemas.input_settings import RedactionSettings

TEXT = "My PIN is 4821, and my card is 4111 1111 1111 1111"
AGENT = f"""
from swarmscope.sdk import Swarm
with Swarm("s", file="sdk.jsonl") as swarm:
    swarm.emit("message", "a", text={TEXT!r})
print(open("sdk.jsonl").read())
"""


def placeholders(home, *arguments):
    home.mkdir(exist_ok=True)
    (home / "raw.jsonl").write_text(json.dumps({"agent": "a", "text": TEXT}))
    variables = os.environ | {"HOME": str(home), "XDG_STATE_HOME": str(home / "state")}
    done = subprocess.run([sys.executable, *arguments], cwd=home, env=variables, capture_output=True, check=True)
    return PLACEHOLDER.findall(done.stdout.decode())


def test_a_secret_matches_itself_across_processes_but_not_a_strangers_guess(tmp_path):
    convert = ("-m", "swarmscope", "convert", "raw.jsonl")
    by_sdk = placeholders(tmp_path / "ann", "-c", AGENT)
    assert len(by_sdk) == 2 and by_sdk == placeholders(tmp_path / "ann", *convert)
    assert set(by_sdk).isdisjoint(placeholders(tmp_path / "bob", *convert))
    assert hmac.digest(b"", b"4821", "sha256").hex()[:10] not in by_sdk[0]
    [kept] = (tmp_path / "ann").rglob("redaction.key")
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600


def test_those_who_start_together_get_one_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(_kept_in.__wrapped__, [tmp_path / "new" / "key"] * 8))) == 1


def test_without_a_place_for_the_key_it_is_still_secret(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert _kept_in(tmp_path / "file" / "a") != _kept_in(tmp_path / "file" / "b")
    assert "set redaction.text_key" in caplog.text


def test_names_do_not_depend_on_the_text_key_and_hashes_do():
    default, other = Redactor(RedactionSettings()), Redactor(RedactionSettings(text_key="other"))
    assert default.name("support@acme.com") == other.name("support@acme.com") == "[email:32cc783076]"
    assert len({default.digest(TEXT), other.digest(TEXT), hashlib.sha256(TEXT.encode()).hexdigest()}) == 3
    assert default.hashable(TEXT) != other.hashable(TEXT)
    assert default.hashable("no more than words") == "no more than words"
