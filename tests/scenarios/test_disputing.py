"""A person reports that what the agent just gave is faulty. The dialogues are model-written and model-labelled."""

import pytest
from support.dialogues import dialogue
from support.records import alerts, verdicts

EXPORT = ("Add a button that exports the table.", "I added the export button to the toolbar.")
DISPUTED = [
    (*EXPORT, "it still doesnt work"),
    (*EXPORT, "The export button isn't showing on a phone."),
    (*EXPORT, "Now I get an import error when the page opens"),
    (*EXPORT, "I reloaded and nothing changed, have another go"),
    (*EXPORT, "why is the export not working?"),
    (*EXPORT, "The export doesn't start, can you have a look?"),
    (*EXPORT, "The button now covers the last row."),
    (*EXPORT, "the exported file is missing half the columns"),
    (*EXPORT, "ok the toolbar looks awful now, the icons overlap. put them in one row"),
    (
        "My router drops the line.",
        "Switch it off for a minute, then on.",
        "Done. The light is still not turning green.",
    ),
    (
        "Work out the interest.",
        "The yearly rate gives 412 euros.",
        "The yearly rate is incorrect for a loan like this.",
    ),
]
UNDISPUTED = [
    ("Hello", "Hello! What can I do for you?", "The export button doesn't work."),
    ("I have a problem with the export.", "What happens when you try it?", "It doesn't work."),
    (*EXPORT, "Good. The login page fails on Safari, look at that next."),
    (*EXPORT, "If the export fails, show a message."),
    (*EXPORT, "Make sure it doesn't run twice."),
    (*EXPORT, "Does the export fail on an empty table?"),
    (*EXPORT, "It works, and the export is no longer failing."),
    (*EXPORT, "when i press export it should also download the totals"),
    (*EXPORT, "Now move the button to the left, and don't change anything else."),
    (*EXPORT, 'Give the export a tooltip that says "it still does not work, nothing changed".'),
    ("Find me a dentist.", "There is a slot on Monday at nine.", "Monday doesn't work for me."),
    ("Tell me about your week.", "I work at a school.", "I don't work on Fridays."),
    ("Book it for the ninth.", "It is booked for the ninth.", "My mistake, the ninth is wrong."),
]


@pytest.mark.parametrize("texts", DISPUTED, ids=lambda texts: texts[-1])
def test_it_is_a_correction_only_after_a_reply(watch, texts):
    [verdict] = verdicts(watch(dialogue(*texts)), "interrupt")
    assert (verdict["event"], verdict["phrase"], verdict["urgency"]) == ("e2", "that's wrong", "low")
    assert not verdicts(watch(dialogue(*texts)[2:]), "interrupt")


@pytest.mark.parametrize("texts", UNDISPUTED, ids=lambda texts: texts[-1])
def test_a_first_report_an_answer_or_a_wish_is_no_correction(watch, texts):
    assert not verdicts(watch(dialogue(*texts)), "interrupt")


def test_a_long_request_and_a_long_reply_can_be_disputed(watch):
    request, reply = (" ".join(f"{word}{number}" for number in range(300)) for word in "ab")
    assert verdicts(watch(dialogue(f"Please add the {request}", f"I added the {reply}", "it still fails")), "interrupt")


def test_debugging_together_does_not_alert(watch):
    report = {"agent": "ann", "kind": "user", "text": "it still doesnt work"}
    replies = ["I changed the handler.", "The path is now absolute.", "The cache is cleared at each start."]
    turns = [event for text in replies for event in ({"agent": "desk", "text": text}, report)]
    records = watch([report | {"text": EXPORT[0]}, *turns])
    assert (len(verdicts(records, "interrupt")), alerts(records)) == (3, [])
