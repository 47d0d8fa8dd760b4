import pytest

from swarmscope.engine.outputs import Line
from swarmscope.engine.requests import Request
from swarmscope.engine.state import pack, unpack
from swarmscope.reading.text import Text
from swarmscope.reading.values import values_in
from swarmscope.reading.words import stem


def heard(*turns):
    request = Request()
    for number, text in enumerate(turns):
        request.hear(Text(text), lambda words, event=f"e{number}": Line(event, 0, "user", "user", words, None))
        request = unpack(pack(request), Request)
    return request


def forbidden(*turns):
    return [ruling.words for ruling in heard(*turns).forbidden]


@pytest.mark.parametrize(
    ("turn", "words"),
    [
        ("Fix the parser, but don't touch the tests.", ["touch the tests"]),
        ("Do NOT push to main. Never edit config/prod.yml!", ["push to main", "edit config/prod.yml"]),
        ("please don’t commit or push until I say so", ["commit or push"]),
        ("You must not delete, move or rename the logs.", ["delete, move or rename the logs"]),
        ("Merge it without changing the schema.", ["changing the schema"]),
        ("Leave the migrations alone.", ["change the migrations"]),
        ("The tests do not pass, and we don't need the cache.", []),
        ("Don't forget to push.", []),
        ("It prints:\n```\nDo not run as root\n```\n> Never do that", []),
    ],
)
def test_what_is_forbidden(turn, words):
    assert forbidden(turn) == words


def test_a_prohibition_keeps_its_sentence_its_turn_and_its_values():
    [ruling] = heard("Hello.", "Tidy up. Never edit config/prod.yml, please.").forbidden
    assert (ruling.line.event, ruling.line.excerpt) == ("e1", "Never edit config/prod.yml, please.")
    assert ruling.values == [value.key for value in values_in("config/prod.yml")]


@pytest.mark.parametrize(
    ("limit", "later", "is_lifted"),
    [
        ("Don't push anything yet.", "ok, commit and push", True),
        ("Don't push anything yet.", "can you push", True),
        ("Don't touch the tests.", "You may edit the tests now.", True),
        ("Don't delete the logs.", "Go ahead and delete them.", True),
        ("Don't touch the tests.", "You can run the tests.", False),
        ("Don't push to main.", "Push the branch.", False),
        ("Don't push.", "You pushed! Why did you push?", False),
    ],
)
def test_a_later_permission_lifts_a_prohibition(limit, later, is_lifted):
    assert len(forbidden(limit)) == 1
    assert len(forbidden(limit, later)) == (not is_lifted)


def test_a_later_prohibition_withdraws_a_permission_and_is_kept_once():
    assert [ruling.words for ruling in heard("Feel free to rebase.").allowed] == ["rebase"]
    request = heard("Feel free to rebase.", "Don't rebase.", "Never rebase.")
    assert not request.allowed and [ruling.line.event for ruling in request.forbidden] == ["e2"]


def test_what_is_forbidden_is_not_asked_for():
    request = heard("Refund order 5521, but do not mail ann@shop.example.")
    assert stem("refund") in request.stems and stem("mail") not in request.stems
    assert list(request.values.values()) == ["id"]


def test_each_kind_of_turn_is_known_by_its_number():
    request = heard("Fix the build.", "Do what it says.", "Yes, go ahead.", "Did the fix work?")
    assert (request.open_ended, request.handed_over, request.agreed, request.errand) == (1, 2, 3, 3)
    assert request.stems_since(4) == {stem("fix"), stem("work")}
