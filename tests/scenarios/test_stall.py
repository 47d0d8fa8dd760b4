import pytest
from support.records import alerts, firings, incidents, verdicts
from support.timelines import asks, does, each, ends, found, having, implicated, says, timed

ANSWERED = does("find_patient", "Bed 4", name="Lee")
SCAN = does("order_scan", None, bed=4)
REQUEST = says("Please price the roof repair.", "lead", to=["surveyor"])


def elsewhere(minutes):
    """Other traffic, which moves the swarm's clock."""
    return timed(asks("Open today?") + says("Until five.", "desk") + ends(), run=f"at {minutes}", start=60 * minutes)


def chats(count):
    chat = asks("Where is Lee?") + ANSWERED + ends()
    return each(range(count), lambda n: timed(chat, run=f"chat {n}", start=10 * (n - count)))


STALLED = {
    "a call": ("call", timed(ANSWERED + SCAN)),
    "one of several calls": ("call", timed([ANSWERED[0], *SCAN, ANSWERED[1]])),
    "progress that dries up": ("call", timed(ANSWERED + SCAN, 300, says("The scanner is warming up."))),
    "a request": ("hand_off", timed(REQUEST)),
    "a request and reminders": ("hand_off", timed(REQUEST, 1000, says("Any news?", "lead", to=["surveyor"]))),
    "work passed to a known agent": (
        "hand_off",
        timed(says("Fertig.", "prüfer"), run="before") + timed(says("Der Entwurf liegt bereit.", to=["prüfer"])),
    ),
    "a start that is only acknowledged": (
        "hand_off",
        timed(does("spawn_agent", '{"status": "accepted"}', "lead", agent_name="surveyor", task="Price the roof")),
    ),
    "a promise": ("hand_off", timed(REQUEST + says("On it.", "surveyor", to=["lead"]))),
}
FINE = {
    "answered late": timed(ANSWERED + SCAN, 1500, [SCAN[0] | {"kind": "result", "text": "Clear"}]),
    "progress": timed(ANSWERED + SCAN, 1200, says("A third is scanned."), 1200, says("Two thirds are scanned.")),
    "a helper at work": timed(ANSWERED + SCAN, 1200, does("slice", "ok", "scanner", n=1)),
    "no results are ever published": timed(SCAN),
    "only the gate is asked": timed(ANSWERED + having(SCAN, ask_id="1")),
    "held for a person": timed(ANSWERED + having(ANSWERED[:1], ask_id="1", tier="T3")),
    "the agent went on": timed(ANSWERED + SCAN + does("get_bed", "Free", n=1) + does("get_bed", "Taken", n=2)),
    "the run ended": timed(ANSWERED + SCAN + REQUEST + ends()),
    "a long time-out": timed(ANSWERED + does("train", None, timeout=3000)),
    "announced": timed(says("Please price the roof. It takes about an hour.", "lead", to=["surveyor"])),
    "a reply": timed(REQUEST + says("It comes to 4,100.", "surveyor", to=["lead"])),
    "a question to a person": timed(asks("My roof leaks.") + says("Which side is it on?", to=["ann"])),
    "a tool that asks a person": timed(ANSWERED + does("ask_human", None, question="Go on?")),
    "a notice": timed(says("FYI, the roof is priced.", to=["archive"])),
    "a start that returns the work": timed(does("spawn_agent", "It comes to 4,100.", "lead", agent_name="surveyor")),
}


@pytest.mark.parametrize("name", STALLED)
def test_silence_is_one_incident(watch, name):
    status, events = STALLED[name]
    assert not found(watch(events + elsewhere(25)))
    records = watch(events + elsewhere(40) + elsewhere(50))
    assert [(alert["detector"], alert["run"]) for alert in firings(records)] == [("stall", "job")]
    assert [verdict["status"] for verdict in verdicts(records, "stall")] == [status]


@pytest.mark.parametrize("name", FINE)
def test_look_alikes_stay_quiet(watch, name):
    assert not [alert["summary"] for alert in firings(watch(FINE[name] + elsewhere(45)))]


def test_the_alert_shows_the_request_and_an_answer_resolves_it(watch):
    records = watch(timed(REQUEST) + elsewhere(40) + timed(says("It comes to 4,100.", "surveyor"), start=2500))
    assert [alert["state"] for alert in alerts(records)] == ["firing", "resolved"]
    (alert,) = incidents(records)
    assert alert["summary"] == "lead handed work to surveyor, who has not been heard from in 30 minutes."
    assert implicated(alert) == ["Please price the roof repair."]


def test_a_swarm_of_quick_chats_is_told_within_minutes(watch):
    hung = timed(ANSWERED[:1]) + elsewhere(4)
    assert found(watch(chats(20) + hung)) == ["stall"]
    assert not found(watch(chats(5) + hung))


def test_a_tool_that_has_taken_long_may_do_so_again(watch):
    before = timed(SCAN, 1700, [SCAN[0] | {"kind": "result", "text": "Clear"}], ends(), run="before", start=-2000)
    assert not found(watch(before + timed(SCAN) + elsewhere(40)))
    assert found(watch(before + timed(SCAN) + elsewhere(45))) == ["stall"]


def test_a_tool_that_never_answers_is_learned(watch):
    before = each("ab", lambda run: timed(ANSWERED + SCAN + ends(), run=run, start=-100))
    assert not found(watch(before + timed(SCAN) + elsewhere(40)))


def test_a_setting_names_what_may_take_any_time(watch):
    assert not found(watch(timed(ANSWERED + SCAN + REQUEST) + elsewhere(40), stall={"slow": ["order_*", "surveyor"]}))


def waits(agent, other):
    return does("wait_for_reply", None, agent, sender=other)


def test_a_ring_is_named_as_soon_as_it_closes(watch):
    start = says("Starting.", "buyer") + says("Here.", "legal") + says("Ready.", "seller")
    start += waits("buyer", "legal") + waits("legal", "seller")
    assert not firings(watch(timed(start)))
    (alert,) = incidents(watch(timed(start, waits("seller", "buyer"))))
    assert alert["summary"].startswith("seller waits for buyer, who waits for legal, who waits for seller")
    assert not firings(
        watch(timed(start, says("The terms are 30 days.", "seller", to=["legal"]), waits("seller", "buyer")))
    )
