"""The matcher in both profiles, and the fits that it keeps. The turns are model-written and model-labelled."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from swarmscope import Settings
from swarmscope.detectors.interrupt.intake.classifier import Classifier
from swarmscope.detectors.interrupt.intake.complaint_network import complaint_likelihood
from swarmscope.detectors.interrupt.intake.matching import InterruptMatcher
from swarmscope.detectors.interrupt.intake.regression import KernelRegression, LinearRegression
from swarmscope.detectors.interrupt.intake.wording import Wording
from swarmscope.embeddings.backends import load_embedder

COMPLAINTS = [
    "I said the ferry from Dover, not Folkestone.",
    "i never said i owned a bakery",
    "I've told you twice that the boiler is new.",
    "You've asked for my policy number already.",
    "You misunderstood the question.",
    "you still havent answered me",
    "Why are you suddenly talking about the weather?",
    "But you just said the clinic was closed.",
    "your reply is pure gibberish",
    "You changed the wrong stylesheet.",
    "wait ? ? what ? ?",
    "hm, i dont understand",
]
LOOK_ALIKES = [
    "No, I haven't had the boiler serviced.",
    "No thanks, the ferry alone will do.",
    "Sorry, I typed the wrong policy number.",
    "I don't agree that the remake is better.",
    "The plumber never answered my calls.",
    "The brand makes no difference to me.",
    "What does amortisation mean?",
    "The export puts the wrong date in the header, please fix it.",
    "Don't stop until the whole folder is converted.",
    "???",
    "Why don't you like horses?",
    "are you married ?",
    "where do u live?",
    "because i'm tired",
]
WORDING = Wording([["you are wrong", "that is not it"], ["thank you", "book a table"]])


class Counting:
    """The real model, and a list of what it was given."""

    def __init__(self, embedder, identity=None):
        self.identity, self.texts, self._embedder = identity or embedder.identity, [], embedder

    def embed(self, texts):
        self.texts += texts
        return self._embedder.embed(texts)


def matches(matcher, turns):
    return [matcher.match(turn, complaint_likelihood(turn)) for turn in turns]


@pytest.fixture(scope="module")
def fast():
    return load_embedder(Settings().changed({"profile": "fast"}))


@pytest.fixture(scope="module", params=["embedder", "fast"], ids=["accurate", "fast"])
def matcher(request):
    return InterruptMatcher(Settings().interrupt, request.getfixturevalue(request.param), Settings().cache_dir)


@pytest.fixture(params=[KernelRegression, LinearRegression])
def score(request, embedder):
    def score(model, cache, wording=WORDING, sentence="you are not right"):
        regression, vector = request.param(model, wording, cache), embedder.embed([sentence])[0]
        if isinstance(regression, LinearRegression):
            return regression.scores(sentence, vector)
        return regression.scores(regression.likeness(sentence, vector))

    return score


def test_each_kind_of_complaint_is_found(matcher):
    assert [turn for turn, match in zip(COMPLAINTS, matches(matcher, COMPLAINTS), strict=True) if not match] == []


def test_each_kind_of_look_alike_is_passed_over(matcher):
    assert [turn for turn, match in zip(LOOK_ALIKES, matches(matcher, LOOK_ALIKES), strict=True) if match] == []


def test_threads_make_no_difference(matcher):
    turns = [*COMPLAINTS, *LOOK_ALIKES, "Why are you moving?", "Good for you. Why are you moving? Is it for work?"]
    with ThreadPoolExecutor(2) as threads:
        assert [match for [match] in threads.map(lambda turn: matches(matcher, [turn]), turns)] == matches(
            matcher, turns
        )


def test_the_fast_profile_spares_the_model_plain_requests(fast, monkeypatch):
    matcher, read, real = InterruptMatcher(Settings().interrupt, fast, Settings().cache_dir), [], Classifier.read
    monkeypatch.setattr(Classifier, "read", lambda self, sentence: read.append(sentence) or real(self, sentence))
    matches(matcher, ["Please book a table for two at eight.", "How much is the ferry?", "You got the date wrong."])
    assert read == ["you got the date wrong"]


def test_a_stored_fit_gives_the_same_scores_without_the_model(score, embedder, tmp_path):
    first, second = Counting(embedder), Counting(embedder)
    assert score(first, tmp_path) == score(second, tmp_path)
    assert (first.texts, second.texts) == (WORDING.texts, [])


def test_another_model_or_other_examples_get_a_fit_of_their_own(score, embedder, tmp_path):
    doubt, ordinary = score(embedder, tmp_path)
    assert score(embedder, tmp_path, Wording(WORDING.classes[::-1])) == pytest.approx([ordinary, doubt], abs=1e-5)
    score(other := Counting(embedder, "another"), tmp_path)
    assert other.texts == WORDING.texts


def test_a_damaged_fit_is_made_again(score, embedder, tmp_path):
    expected = score(embedder, tmp_path)
    [path] = tmp_path.iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert (score(embedder, tmp_path), path.read_bytes()) == (expected, whole)


def test_a_cache_that_cannot_be_written_costs_only_time(score, embedder, tmp_path, caplog):
    (tmp_path / "file").touch()
    assert score(embedder, tmp_path / "file" / "cache") == score(embedder, tmp_path)
    assert "set cache_dir" in caplog.text
