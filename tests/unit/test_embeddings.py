import shutil

import numpy as np
import pytest
from support.traffic import BREAD, HIKING

from swarmscope import Settings
from swarmscope.detectors.coherence.r_score import r_score
from swarmscope.embeddings import int8
from swarmscope.embeddings.backends import load_embedder
from swarmscope.embeddings.base import ModelError
from swarmscope.embeddings.model_files import find_file
from swarmscope.schemas.embedding_settings import DEFAULT_MODEL
from swarmscope.schemas.events import Event
from swarmscope.signals.preparation import Preparer

LONG = " ".join(HIKING * 3)
TEXTS = [*HIKING, *BREAD, "ok", "no", "Größe 北京 🙂", LONG, " ".join(HIKING) + " " + " ".join(BREAD * 3)]


def load(**embedding):
    return load_embedder(Settings().changed({"embedding": embedding}))


def test_a_vector_does_not_depend_on_its_batch():
    uncached = load(cache_size=0)
    assert np.array_equal(uncached.embed(TEXTS), np.concatenate([uncached.embed([text]) for text in TEXTS]))


def test_vectors_are_unit_and_carry_meaning(embedder):
    trail, ridge, bread = embedder.embed([HIKING[0], HIKING[1], BREAD[0]])
    assert np.linalg.norm(trail) == pytest.approx(1, abs=1e-6)
    assert trail @ ridge > trail @ bread + 0.3


def test_the_model_reads_256_tokens(embedder):
    cat, dog, late_cat, late_dog = embedder.embed(["word " * n + end for n in (253, 254) for end in ("cat", "dog")])
    assert not np.array_equal(cat, dog)
    assert np.array_equal(late_cat, late_dog)


def test_vectors_in_8_bits_go_on_from_those_that_were_stored(embedder):
    exact = load(exact=True)
    assert embedder.identity == exact.identity == "onnx:759c3cd2b7fe"
    ours, theirs = embedder.embed(TEXTS), exact.embed(TEXTS)
    cosines = (ours * theirs).sum(axis=1)
    assert 0.98 < cosines.min() < 0.9999
    assert np.array_equal(embedder.embed(["Done.", "I agree."]), exact.embed(["Done.", "I agree."]))
    assert r_score(ours).r == pytest.approx(r_score(theirs).r, rel=0.05)


@pytest.mark.parametrize("folder", ["new", "file/cannot be made"])
def test_the_model_in_8_bits_is_the_same_wherever_it_was_made(embedder, tmp_path, folder):
    (tmp_path / "file").touch()
    made = load_embedder(Settings().changed({"cache_dir": tmp_path / folder}))
    assert np.array_equal(made.embed([LONG]), embedder.embed([LONG]))


def test_a_damaged_model_in_8_bits_is_made_again(embedder, tmp_path):
    (tmp_path / f"{int8.METHOD}-{int8.WEIGHTS}.onnx").write_text("truncated")
    made = load_embedder(Settings().changed({"cache_dir": tmp_path}))
    assert np.array_equal(made.embed([LONG]), embedder.embed([LONG]))


@pytest.mark.parametrize(
    ("exact", "kind", "differ"), [(False, "action", 0), (False, "message", 1), (True, "action", 1)]
)
def test_only_the_start_of_a_call_is_embedded(exact, kind, differ):
    events = [Event(agent="a", kind=kind, tool="write", text="word " * 40 + end) for end in ("cat", "dog")]
    cat, dog = Preparer(Settings(), load(exact=exact)).prepare(events)
    assert np.array_equal(cat.signals.vector, dog.signals.vector) != differ


CALLS = [
    Event(agent="a", kind="action", tool=tool, arguments=arguments)
    for tool, arguments in [
        ("Bash", {"command": "cd /srv/shop && pytest tests/test_cart.py -x -q", "description": "Run the cart tests"}),
        ("Read", {"file_path": "/srv/shop/src/cart/totals.py", "offset": 120, "limit": 40}),
        ("Edit", {"file_path": "/srv/shop/src/cart/totals.py", "old_string": "round(x)", "new_string": "round(x, 2)"}),
        ("Grep", {"pattern": "def total|def subtotal", "path": "/srv/shop/src", "output_mode": "content"}),
        ("search_flights", {"origin": "OSL", "destination": "LIS", "date": "2026-05-04", "cabin": "economy"}),
        ("send_mail", {"to": "desk", "subject": "Invoice for March", "body": "The invoice is attached."}),
    ]
]


def test_merged_calls_go_on_from_exact_ones_and_messages_are_never_merged(embedder):
    texts = [call.content() for call in CALLS]
    prepared = Preparer(Settings(), embedder).prepare([*CALLS, *(Event(agent="a", text=text) for text in texts)])
    calls, messages = np.split(np.array([one.signals.vector for one in prepared]), 2)
    exact = load(exact=True).embed(texts)
    assert np.array_equal(messages, embedder.embed(texts))
    assert not np.array_equal(calls, messages)
    assert (calls * exact).sum(axis=1).min() > 0.85
    assert r_score(calls).r == pytest.approx(r_score(exact).r, rel=0.2)


def test_a_merged_vector_is_whole_and_does_not_depend_on_its_batch():
    rough, texts = load(cache_size=0).rough, [*TEXTS, "/" * 200, "a " * 300, *(call.content() for call in CALLS)]
    vectors = rough.embed(texts)
    assert np.array_equal(vectors, np.concatenate([rough.embed([text]) for text in texts]))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)


def test_memories_and_queries_keep_their_exact_vectors(embedder):
    events = [Event(agent="a", kind=kind, text=LONG) for kind in ("memory", "query")]
    prepared = Preparer(Settings(), embedder).prepare(events)
    assert np.array_equal([one.signals.vector for one in prepared], load(exact=True).embed([LONG, LONG]))


def test_a_model_from_a_folder(embedder, tmp_path):
    with pytest.raises(ModelError, match=r"has no onnx/model\.onnx"):
        load(model=str(tmp_path))
    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(find_file(DEFAULT_MODEL, name), tmp_path / name.split("/")[-1])
    local = load(model=str(tmp_path))
    assert local.identity == embedder.identity
    assert np.array_equal(local.embed(BREAD), embedder.embed(BREAD))
    (tmp_path / "model.onnx").write_text("truncated")
    with pytest.raises(ModelError, match="could not load"):
        load(model=str(tmp_path))


@pytest.mark.extra
def test_both_back_ends_agree():
    cosines = (load(backend="sentence-transformers").embed(TEXTS) * load(exact=True).embed(TEXTS)).sum(axis=1)
    print(f"lowest cosine: {cosines.min():.7f}")
    assert cosines.min() >= 0.9999
