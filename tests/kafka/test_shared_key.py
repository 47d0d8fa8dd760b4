import asyncio

from swarmscope.bus.shared_key import with_shared_key
from swarmscope.ingest.redaction import Redactor


def test_machines_with_keys_of_their_own_all_take_the_first(bus, tmp_path, monkeypatch):
    def on(machine, settings=bus.settings):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / machine))
        shared = asyncio.run(with_shared_key(settings))
        return [Redactor(one.redaction).text("password=swordfish") for one in (settings, shared)]

    (first_alone, first), (second_alone, second) = on("one"), on("two")
    assert first_alone == first == second != second_alone
    chosen_alone, chosen = on("three", bus.settings.changed({"redaction": {"text_key": "chosen"}}))
    assert chosen_alone == chosen != first
