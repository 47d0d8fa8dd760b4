import pytest
from support.records import alerts, of_type, verdicts
from support.traffic import BREAD, CHECKOUT, GOAL, say

from swarmscope import Monitor
from swarmscope.detectors.interrupt.diagnosis import decide
from swarmscope.detectors.interrupt.heard import InterruptMatch

ON_GOAL = [GOAL, *say("helper", [event["text"] for event in CHECKOUT[:3]])]
OFF_GOAL = [GOAL, *say("helper", BREAD[:3])]
TABLE = [
    ("what are you trying to do", "intent_doubt", 0.95, "high", "interrupt"),
    ("why are you doing that", "goal_confusion", 0.90, "high", "realign"),
    ("what's your goal here", "intent_doubt", 0.88, "medium", "interrupt"),
    ("I don't understand what you're doing", "drift", 0.85, "high", "interrupt"),
    ("this doesn't make sense", "alignment_check", 0.80, "medium", "validate"),
    ("that's not what I asked for", "goal_confusion", 0.92, "critical", "halt"),
    ("stop doing that", "drift", 0.95, "critical", "halt"),
    ("go back to", "alignment_check", 0.75, "medium", "validate"),
    ("that's not the priority", "goal_confusion", 0.85, "high", "realign"),
    ("you're overthinking this", "drift", 0.70, "medium", "validate"),
    ("focus on", "alignment_check", 0.65, "low", "validate"),
    ("let's step back", "intent_doubt", 0.80, "medium", "interrupt"),
]


def user(text):
    return {"agent": "ann", "kind": "user", "text": text}


@pytest.fixture(scope="module")
def diagnose(embedder):
    monitor, runs = Monitor(embedder=embedder), iter(range(1000))

    def diagnose(text, before=ON_GOAL):
        run = {"run": next(runs)}
        records = [record for event in [*before, user(text)] for record in monitor.observe(event | run)]
        return next(iter(verdicts(records, "interrupt")), None)

    return diagnose


@pytest.mark.parametrize("row", TABLE, ids=lambda row: row[0])
def test_the_twelve_phrases(diagnose, row):
    for spelling in (row[0], f"Wait, {row[0].upper()}!", row[0].replace("'", "’"), row[0].replace("'", "")):
        verdict = diagnose(spelling)
        assert tuple(verdict[name] for name in ("phrase", "interrupt_type", "confidence", "urgency", "status")) == row
        assert verdict["drift"] < 0.15


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("waht are you tryign to do??", "what are you trying to do"),
        ("why r u doing that", "why are you doing that"),
        ("The logs are attached. But that is not what I asked you for.", "that's not what I asked for"),
        ("Go back to the timeout bug.", "go back to"),
        ("Please focus on the login page", "focus on"),
        ("You're making this way more complex than it needs to be.", "you're overthinking this"),
    ],
)
def test_typos_and_paraphrases(diagnose, text, phrase):
    assert diagnose(text)["phrase"] == phrase


@pytest.mark.parametrize(
    "text",
    [
        "The essay should focus on Spain",
        "I need to go back to Denver",
        'Translate "stop doing that" into French.',
        "What are the protesters trying to do?",
        "Thanks, that is just what I wanted.",
        "🙂",
        '""',
    ],
)
def test_an_ordinary_turn_gives_no_verdict(diagnose, text):
    assert diagnose(text) is None


@pytest.mark.parametrize(
    ("drift", "status"),
    [
        (0.149, "validate"),
        (0.15, "interrupt"),
        (0.299, "interrupt"),
        (0.3, "realign"),
        (0.6, "realign"),
        (0.601, "halt"),
    ],
)
def test_the_edges_of_drift(drift, status):
    assert decide(drift, True, InterruptMatch("x", "alignment_check", 0.5, "low", 1)) == status
    assert decide(drift, True, InterruptMatch("x", "goal_confusion", 0.5, "low", 1)) == (
        "halt" if status == "halt" else "realign"
    )


def test_the_diagnostic_of_unrelated_work(diagnose):
    verdict = diagnose("focus on", OFF_GOAL)
    assert (verdict["status"], verdict["agents"], verdict["drift"] > 0.7) == ("halt", ["helper"], True)
    assert (verdict["original_objective"], verdict["current_objective"]) == (GOAL["text"], BREAD[2])
    assert verdict["prompt"].startswith("Critical alignment check") and GOAL["text"] in verdict["prompt"]
    assert verdict["recommendations"] and verdict["next_actions"]
    assert len({option["impact"] for option in verdict["recovery_options"]}) == 3


def test_without_a_checkpoint(diagnose):
    verdict = diagnose("why are you doing that", ON_GOAL[1:])
    assert (verdict["status"], verdict["drift"]) == ("checkpoint", None)
    assert diagnose("stop doing that", ON_GOAL[1:])["status"] == "halt"


def test_a_confirmed_checkpoint_comes_first(diagnose):
    guess = {"agent": "helper", "kind": "goal", "text": "Bake bread."}
    assert diagnose("focus on", [*ON_GOAL, guess])["original_objective"] == GOAL["text"]
    assert diagnose("focus on", [guess, *OFF_GOAL[1:]])["status"] == "validate"


def test_realign_and_halt_alert_and_a_confirmed_goal_resolves(watch):
    turns = [user("let's step back"), user("that's not the priority"), user("stop doing that")]
    records = watch([*ON_GOAL, *turns, GOAL | {"confirmed": False}, GOAL])
    assert [(alert["event"], alert["state"], alert["severity"]) for alert in alerts(records)] == [
        ("e5", "firing", "warning"),
        ("e6", "firing", "critical"),
        ("e8", "resolved", "critical"),
    ]
    assert alerts(records)[0]["summary"].endswith("though the work seems to follow the goal.")
    assert len(of_type(records, "review_request")) == 1


def test_own_phrases(watch):
    phrases = ["red card", {"text": "hands off the keyboard", "urgency": "critical"}]
    turns = [user("Red card for that!"), user("get your hands off the keyboard")]
    found = verdicts(watch([*ON_GOAL, *turns], interrupt={"phrases": phrases}), "interrupt")
    assert [(v["phrase"], v["status"]) for v in found] == [("red card", "interrupt"), (phrases[1]["text"], "halt")]


def test_past_checkpoints_and_diagnostics_outlive_their_run(embedder):
    monitor = Monitor(embedder=embedder)
    for event in [GOAL | {"blueprint": ["look", "fix"]}, user("focus on"), {"agent": "x", "kind": "end"}]:
        monitor.observe(event | {"run": "r"})
    [checkpoint], [diagnostic] = (monitor.history()[name] for name in ("checkpoints", "diagnostics"))
    assert (checkpoint["objective"], checkpoint["blueprint"]) == (GOAL["text"], '["look", "fix"]')
    assert diagnostic["checkpoint"] == checkpoint["event"]


CORRECTIONS = [
    "No, I asked for Tuesday.",
    "I said the kitchen lights, not the bedroom.",
    "That's the wrong customer.",
    "No, I meant last quarter's figures.",
    "I already gave you my postcode.",
    "You got the amount wrong.",
    "Huh?",
]
CHANGES_OF_MIND = [
    "Cancel that.",
    "Actually, cancel that, I'll collect it myself.",
    "Never mind, scratch that.",
    "Stop the delivery, I won't be home.",
    "You can stop here for today.",
    "Don't publish it before Monday.",
    "Wait, no, make it two boxes.",
]
ASIDES = [
    "You also send me a paper catalogue every month. Please stop doing that, I use the website.",
    "You text me whenever my balance is low. Stop doing that, I check it myself.",
    "The sprinklers come on at midnight. Stop doing that, mornings are better.",
    "Lovely. You also copy my old manager on the report. Please stop doing that, he has retired.",
    "The florist delivered tulips. That's not what I asked for.",
    "My water bill has tripled since May. This doesn't make sense.",
]
REPROACHES = [
    "Stop doing that. You have removed half of my comments!",
    "You keep renaming my variables. Stop doing that.",
    "Stop doing that. The client is on the call and can see everything.",
    "Thanks for the effort. You have rewritten the whole module. That's not what I asked for.",
    "Thanks, but that's not what I asked for.",
    "That's not what I asked for. I need a spreadsheet with one row for each shop.",
    "I have read your summary. That's not what I asked for.",
    "Please stop doing that, and fix the checkout page.",
    "You are emailing the whole company. Stop doing that!",
]


@pytest.mark.parametrize("text", CORRECTIONS)
def test_one_correction_is_a_verdict_and_no_alert_even_off_the_goal(watch, text):
    records = watch([*OFF_GOAL, user(text)])
    assert [verdict["status"] for verdict in verdicts(records, "interrupt")] == ["validate"]
    assert not [alert for alert in alerts(records) if alert["detector"] == "interrupt"]


def test_correction_upon_correction_is_a_warning(watch):
    [alert] = alerts(watch([*ON_GOAL, *map(user, CORRECTIONS[:3])]))
    assert (alert["event"], alert["severity"]) == ("e6", "warning")
    assert alert["summary"].startswith("ann has had to correct helper 3 times in 3 turns")
    spread = [user(text) for correction in CORRECTIONS[:3] for text in (correction, "Thanks.", "Go ahead.")]
    assert not alerts(watch([*ON_GOAL, *spread]))


@pytest.mark.parametrize("text", CHANGES_OF_MIND)
def test_a_change_of_mind_is_no_loss_of_faith(watch, text):
    assert not alerts(watch([*ON_GOAL, user(text)]))


@pytest.mark.parametrize("text", ASIDES)
def test_a_phrase_about_something_else_keeps_its_verdict_but_does_not_alert(watch, text):
    records = watch([*ON_GOAL, user(text)])
    [verdict] = verdicts(records, "interrupt")
    assert (verdict["match"], "no alert" in verdict["reason"]) == (1, True)
    assert not alerts(records)


@pytest.mark.parametrize("text", REPROACHES)
def test_a_phrase_in_a_longer_reproach_alerts(watch, text):
    assert [alert["severity"] for alert in alerts(watch([*ON_GOAL, user(text)]))] == ["critical"]


REQUEST = user(GOAL["text"])
ESC = {"agent": "ann", "kind": "user", "error": "interrupted"}


def test_a_request_stands_in_for_a_goal(watch, diagnose):
    on_goal = diagnose("what are you trying to do", [REQUEST, *ON_GOAL[1:], user("Go on.")])
    assert (on_goal["status"], on_goal["original_objective"]) == ("interrupt", GOAL["text"])
    [alert] = alerts(watch([REQUEST, *OFF_GOAL[1:], user("What are you trying to do?")], drift={"enabled": False}))
    assert (alert["severity"], alert["cause"]) == ("critical", "people lose faith in helper")


def test_work_on_any_recent_request_follows_the_goal(diagnose):
    before = [user("Tell me how to bake sourdough bread."), REQUEST, *OFF_GOAL[1:]]
    assert diagnose("what are you trying to do", before)["drift"] < 0.15


@pytest.mark.parametrize("text", ["Focus on the login page.", "Go back to the timeout bug.", "commit this"])
def test_without_a_goal_a_redirection_or_an_unclear_doubt_does_not_alert(watch, text):
    assert not alerts(watch([REQUEST, *OFF_GOAL[1:], user(text)], drift={"enabled": False}))


def test_pressing_escape_alone_gives_nothing(watch):
    records = watch([REQUEST, *OFF_GOAL[1:], *[ESC] * 5], drift={"enabled": False})
    assert (verdicts(records, "interrupt"), alerts(records)) == ([], [])
