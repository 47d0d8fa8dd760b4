"""Hooks carry no token counts, and come first. The counts are on the copies that `watch` sends a moment later."""

import pytest
from support.records import verdicts

PLACE = {"swarm": "shop", "run": "session", "agent": "assistant"}
USAGE = {"usage": {"input_tokens": 90, "output_tokens": 10}}
PROMPT = PLACE | {"kind": "user", "agent": "user", "text": "Tidy the imports."}
CALL = PLACE | {"kind": "action", "id": "session.c1", "tool": "Read", "arguments": {"file_path": "a.py"}}
RESULT = PLACE | {"kind": "result", "id": "session.c1.result", "reply_to": "session.c1", "text": "import os"}
ANSWER = PLACE | {"kind": "message", "text": "They are tidy already."}
HOOKED = [PROMPT | {"reporter": "hook"}, CALL, RESULT, ANSWER | {"reporter": "hook"}]
WATCHED = [
    PROMPT | {"id": "l1", "reporter": "log"},
    CALL | USAGE,
    RESULT,
    ANSWER | USAGE | {"id": "l2", "reporter": "log"},
]
IN_TURNS = [event for pair in zip(HOOKED, WATCHED, strict=True) for event in pair]
ORDERS = {
    "in turns": IN_TURNS,
    "the hooks first": HOOKED + WATCHED,
    "the log first": WATCHED + HOOKED,
    "the log sent again": IN_TURNS + WATCHED,
}


@pytest.mark.parametrize("order", ORDERS)
def test_health_counts_the_tokens_once(watch, order):
    [measured] = verdicts(watch([*ORDERS[order], PLACE | {"kind": "end"}]), "health")
    assert (measured["values"]["tokens"], measured["values"]["steps"]) == (200, 2)


@pytest.mark.parametrize("order", ORDERS)
def test_the_budget_counts_them_by_the_next_step(watch, order):
    records = watch([*ORDERS[order], CALL | {"id": "session.c2"}], budget={"tokens": 150})
    assert [(verdict["measure"], verdict["used"]) for verdict in verdicts(records, "budget")] == [("tokens", 200)]
