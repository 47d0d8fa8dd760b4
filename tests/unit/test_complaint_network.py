"""The shipped network, and the script that trains it. The turns are model-written and model-labelled."""

import pytest

from swarmscope.detectors.interrupt.intake.complaint_network import (
    FOLDER,
    ComplaintNetwork,
    Vocabulary,
    complaint_likelihood,
)

EXAMPLES = FOLDER.parents[1] / "training" / "complaints"


@pytest.mark.parametrize(
    ("complaint", "request_"),
    [
        ("now the basket is empty", "now empty the basket"),
        ("the invoice total is not showing", "do not show the invoice total"),
        ("the alarm still fails", "raise the alarm if it fails"),
    ],
)
def test_the_order_of_much_the_same_words_tells_a_complaint_from_a_request(complaint, request_):
    assert complaint_likelihood(request_) < 0.5 < complaint_likelihood(complaint)


def test_capitals_and_apostrophes_make_no_difference():
    spellings = ["it still doesn't load", "It still doesn’t load", "IT STILL DOESNT LOAD", "it still does not load"]
    assert len(set(map(complaint_likelihood, spellings))) == 1


@pytest.mark.parametrize("turn", ["", " ", "🙂", "\x00", "北京", '""', "'" * 5000, "x" * 65_000])
def test_a_turn_without_english_is_no_complaint(turn):
    assert 0 <= complaint_likelihood(turn) < 0.8


def test_both_ends_of_a_long_turn_are_read_and_no_more():
    vocabulary, pasted = Vocabulary(FOLDER), "row 17, 4.5 kg\n" * 4000
    tokens = vocabulary.tokens(f"still broken\n{pasted}same error")
    assert len(tokens) == 128
    assert (tokens[:3], tokens[-3:]) == (vocabulary.tokens("still broken")[:3], vocabulary.tokens("same error")[1:])


def test_the_shipped_network_has_learnt_its_examples():
    lines = [line for file in EXAMPLES.glob("*.txt") for line in file.read_text("utf-8").splitlines()]
    assert {line[:2] for line in lines} == {"+ ", "- "}
    assert sum((complaint_likelihood(line[2:]) > 0.5) == (line[0] == "+") for line in lines) > 0.9 * len(lines)


@pytest.mark.extra
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:Exporting a model to ONNX")
def test_training_writes_files_that_score_as_the_trained_network_does(tmp_path):
    from complaint_network import read_examples, train

    known = read_examples()[::10]
    trained, written, vocabulary = train(known, tmp_path, epochs=6), ComplaintNetwork(tmp_path), Vocabulary(tmp_path)
    scores = [written.likelihood(turn) for turn, _ in known]
    assert scores == pytest.approx(trained([vocabulary.tokens(turn) for turn, _ in known]).sigmoid().tolist(), abs=0.03)
    assert sum((score > 0.5) == complains for score, (_, complains) in zip(scores, known, strict=True)) > 0.8 * len(
        known
    )
