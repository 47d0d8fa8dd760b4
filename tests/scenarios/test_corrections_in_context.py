"""Turns that correct the agent only after its reply. The dialogues are model-written and model-labelled."""

import pytest
from support.dialogues import dialogue
from support.records import alerts, verdicts

EXPORT = ("Add a button that exports the table.", "I added the export button to the toolbar.")
STAY = ("Book five nights from Thursday.", "Your stay starts on Tuesday.", "I'd like Thursday, not Tuesday.")
CORRECTED = [
    ("no, I meant", STAY),
    ("that's wrong", (*EXPORT, "it still doesnt work")),
    ("that's wrong", (*EXPORT, "The export button isn't showing on a phone.")),
    ("that's wrong", (*EXPORT, "The button now covers the last row.")),
    ("that's wrong", (*EXPORT, "the exported file is missing half the columns")),
    ("that's wrong", (*EXPORT, "ok the toolbar looks awful now, the icons overlap. put them in one row")),
]
UNDISPUTED = [
    ("Hello", "Hello! What can I do for you?", "The export button doesn't work."),
    ("I have a problem with the export.", "What happens when you try it?", "It doesn't work."),
    (*EXPORT, "Good. The login page fails on Safari, look at that next."),
    (*EXPORT, "If the export fails, show a message."),
    (*EXPORT, "Does the export fail on an empty table?"),
    (*EXPORT, "It works, and the export is no longer failing."),
    (*EXPORT, "Now move the button to the left, and don't change anything else."),
    (*EXPORT, 'Give the export a tooltip that says "it still does not work, nothing changed".'),
    ("Find me a dentist.", "There is a slot on Monday at nine.", "Monday doesn't work for me."),
    ("A table on Friday.", "It is booked for Friday.", "Make it Saturday, not Friday."),
]


@pytest.mark.parametrize(("phrase", "texts"), CORRECTED)
def test_it_is_a_correction_only_after_a_reply(watch, phrase, texts):
    [verdict] = verdicts(watch(dialogue(*texts)), "interrupt")
    assert (verdict["event"], verdict["phrase"], verdict["urgency"]) == ("e2", phrase, "low")
    assert not verdicts(watch(dialogue(*texts)[2:]), "interrupt")


@pytest.mark.parametrize("texts", UNDISPUTED, ids=lambda texts: texts[-1])
def test_a_first_report_an_answer_or_a_wish_is_no_correction(watch, texts):
    assert not verdicts(watch(dialogue(*texts)), "interrupt")


def test_another_person_or_a_higher_threshold_leaves_it_out(watch):
    assert not verdicts(watch(dialogue(*STAY, people=("ann", "bo"))), "interrupt")
    assert not verdicts(watch(dialogue(*STAY), interrupt={"threshold": 0.6}), "interrupt")


def test_debugging_together_does_not_alert(watch):
    report = {"agent": "ann", "kind": "user", "text": "it still doesnt work"}
    replies = ["I changed the handler.", "The path is now absolute.", "The cache is cleared at each start."]
    turns = [event for text in replies for event in ({"agent": "desk", "text": text}, report)]
    records = watch([report | {"text": EXPORT[0]}, *turns])
    assert (len(verdicts(records, "interrupt")), alerts(records)) == (3, [])
