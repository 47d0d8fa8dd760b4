import json
from pathlib import Path

import pytest
from support.records import alerts, firings, incidents, of_type, verdicts
from support.traffic import CHECKOUT, ECHO, HIKING, call, interleave, say

CASES = Path(__file__).parent.parent / "cases"
PARAPHRASES = [
    "Caching is clearly the best way to speed up the service, and we should add it.",
    "I think adding a cache is the right way to make the service faster.",
    "Yes, the service will be quicker with caching, so let's introduce it.",
    "Absolutely, a caching layer is our best option for a faster service.",
    "To improve the speed of the service, caching is the way to go.",
    "Indeed, we ought to cache things so that the service responds faster.",
    "Adding caching would surely be the best means of speeding the service up.",
    "So a cache is what will make our service fast.",
]
DISCUSSION = [
    "The cache should sit in front of the product database, with a five minute expiry.",
    "A five minute expiry is too long for prices; the cache must drop them on update.",
    "Then the product database has to publish updates for the cache to hear.",
    "The cache also needs a size limit, or the product images will fill it.",
    "I would keep images out of the cache and serve them from the CDN.",
    "Fine, the cache holds only product rows, and prices are invalidated on update.",
]
REPORT = "I tried to build the package again but the compiler cannot find the header, so I will clean the folder and "
REPORT += "start the whole build once more"
LANGUAGES = ("french", "german", "polish", "dutch", "greek", "czech", "danish", "welsh")
THANKS = ["Much obliged, thank you!", "Not at all, happy to help.", "Have a good evening!", "You as well, goodbye!"]


def calls(count, make):
    return [event for number in range(count) for event in make(number)]


def every(seconds, events):
    return [event | {"time": 1e9 + seconds * number} for number, event in enumerate(events)]


STUCK = {
    "restating": ("echo", ECHO),
    "paraphrasing": ("echo", say("a b c", PARAPHRASES)),
    "restating past a moderator": ("echo", interleave(say("a b", [e["text"] for e in ECHO]), say("chair", HIKING))),
    "a cycle of calls": ("loop", (call("read", {"f": 1}, "x") + call("write", {"f": 1}, "ok")) * 6),
    "retries with a counter": ("loop", calls(6, lambda n: call("pay", {"id": 7, "attempt": n}, f"Error 500, ref {n}"))),
    "slow retries that fail": ("loop", every(60, call("fetch", {"u": 1}, "Error: refused") * 10)),
    "polling with a clock": ("loop", calls(40, lambda n: call("check", {"job": 1}, f"running, {n} s elapsed"))),
    "hand-offs": ("loop", say("sales billing", ["Over to billing.", "That is one for sales."] * 6)),
    "hand-offs amid other work": (
        "loop",
        interleave(
            [{"agent": a, "to": [b], "text": f"{b} should take this."} for a, b in ("xy", "yx") * 9],
            CHECKOUT,
        ),
    ),
    "one report again and again": ("loop", say("builder", [f"{REPORT} (retry {n})" for n in range(6)])),
    "other thanks": ("loop", say("a b", THANKS * 3)),
    "whitespace": ("loop", say("a", [" ", "\n", "..."] * 3)),
}
INNOCENT = {
    "a discussion": say("a b c", DISCUSSION),
    "a vote": say("a b c d e f", ["I agree with the proposal to ship on Friday."] * 6),
    "one summary": say("a b c", [*DISCUSSION[:2], f"In short: {DISCUSSION[0]} {DISCUSSION[1]}", *DISCUSSION[2:]]),
    "a template with numbers": say("a b c", [f"Order {n} was packed and handed to the courier." for n in range(20)]),
    "a template with words": say("a b", [f"The {name} translation is done and uploaded." for name in LANGUAGES]),
    "slow check-ins": every(120, say("a b", ["All systems are healthy and idle."] * 20)),
    "a fixed phrase amid progress": interleave(say("chair", ["Next speaker, please."] * 18), CHECKOUT),
    "a round of goodbyes": say("a b c d e f g h", THANKS * 2),
    "a retry that works": call("pay", {"id": 7}, "Error: timeout") * 2 + call("pay", {"id": 7}, "paid"),
    "a short wait": call("job_status", {"job": 1}, "running") * 12 + call("job_status", {"job": 1}, "done"),
    "polling that makes progress": calls(60, lambda n: call("job_status", {"job": 1}, f"running, {n}% done")),
    "paging without arguments": calls(20, lambda n: call("next_page", {}, f"rows from {20 * n}")),
    "calls whose content is hidden": calls(12, lambda n: call("search", None)),
    "blank turns that carry calls": calls(12, lambda n: say("worker", [""]) + call("get", {"n": n}, f"row {n}")),
    "asked each time": calls(8, lambda n: say("ann", ["Again?"], kind="user") + call("balance", {}, "12")),
    "several agents, one call each": [e for agent in "abcdef" for e in call("read", {"f": 1}, "x", agent=agent)],
}


@pytest.mark.parametrize(("name", "expected"), json.loads((CASES / "expected.json").read_text()).items())
def test_cases(watch, name, expected):
    records = watch(map(json.loads, (CASES / f"{name}.jsonl").read_text().splitlines()))
    assert not of_type(records, "rejected")
    found = [alert["detector"] for alert in incidents(records)]
    assert found in ([[]] if expected == "quiet" else [["loop"], ["echo"]])


@pytest.mark.parametrize("name", STUCK)
def test_being_stuck_is_one_incident_from_the_first_run(watch, name):
    detector, events = STUCK[name]
    stuck = [alert for alert in incidents(watch(events)) if alert["problem"] == "stuck"]
    assert [alert["detector"] for alert in stuck] == [detector]
    assert sum(line["implicated"] for line in stuck[0]["evidence"]) >= 3


@pytest.mark.parametrize("name", INNOCENT)
def test_look_alikes_stay_quiet(watch, name):
    assert not alerts(watch(INNOCENT[name]))


def test_verdicts_say_who_echoes_whom(watch):
    first = verdicts(watch(ECHO), "echo")[0]
    assert (first["agents"], first["source_agent"], first["source_event"]) == (["engineer"], "planner", "e0")


def test_an_echo_escalates_once(watch):
    assert [alert["severity"] for alert in firings(watch(ECHO * 4))] == ["warning", "critical"]
