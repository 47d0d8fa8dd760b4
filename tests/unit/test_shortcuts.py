"""The engine's quick ways give what the plain ones give."""

import hashlib
import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from swarmscope.engine.engine import Engine
from swarmscope.engine.observation import Observation, Signals
from swarmscope.engine.roster import SeenIds
from swarmscope.engine.state import SwarmState, pack, unpack
from swarmscope.engine.words import lexis_of, union, word_set
from swarmscope.reading.words import hash_of, split_words
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import stable_id
from swarmscope.settings import Settings

PARTS = st.none() | st.text() | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(PARTS | st.lists(PARTS)))
def test_an_id_is_the_hash_of_its_parts_as_json(parts):
    assert stable_id(*parts) == hashlib.blake2b(json.dumps(parts).encode(), digest_size=12).hexdigest()


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(8, 12), st.booleans()), min_size=30))
def test_exactly_the_latest_ids_are_known_whatever_the_limit_and_across_restores(steps):
    seen, latest = SeenIds(), []
    for number, limit, restore in steps:
        seen = unpack(pack(seen), SeenIds) if restore else seen
        assert seen.add(str(number), limit) is (number not in latest)
        latest = latest if number in latest else [*latest, number][-limit:]


@given(st.lists(st.lists(st.integers(0, 20)), min_size=1))
def test_a_union_is_sorted_and_holds_each_word_once(lists):
    assert union(*(np.array(some, dtype="<u4") for some in lists)).tolist() == sorted(set().union(*lists))


@given(st.text("aZ09 _-.,\n\x1f’"))
def test_a_lexis_holds_the_hashes_of_the_texts_words(text):
    tokens = split_words(text.lower())
    words, opening, figures = lexis_of(text)
    assert words.tolist() == word_set(tokens).tolist()
    assert opening == hash_of("".join(tokens[:1]))
    assert figures == hash_of(" ".join(token for token in tokens if not token.isalpha()))


def test_masking_follows_the_briefs_as_they_come_and_go():
    engine, state = Engine(Settings().changed({"limits": {"briefs": 1}}), activity=True), SwarmState()
    first, second = "the blue heron flies north", "our green boat sails south"
    said = {"kind": "user", "text": f"{first} and {second}"}
    briefs = [{"kind": "instructions", "text": text, "protected": True} for text in (first, second)]
    shown = [
        engine.observe(state, Observation(Event(id=str(n), time=n, agent="a", **fields), Signals()))[0].text
        for n, fields in enumerate([said, briefs[0], said, briefs[1], said])
    ]
    assert shown[::2] == [said["text"], f"[protected] and {second}", f"{first} and [protected]"]
    assert set(shown[1::2]) == {"[withheld: it is protected text]"}
