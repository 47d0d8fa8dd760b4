"""Whether a result's text shows that its call failed."""

import pytest

from swarmscope.reading.failures import has_failed
from swarmscope.schemas.events import Event

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    f()\nKeyError: 3'
FAILURES = [
    "Error: no such order",
    "ERROR:\nFile already exists",
    "error[E0308]: mismatched types",
    "Error 403: the session has expired",
    "Error executing tool lookup: boom",
    "requests.exceptions.ConnectionError: refused",
    "ValueError('bad date')",
    "<tool_use_error>File has not been read yet</tool_use_error>",
    "An unexpected error occurred.",
    "fatal: not a git repository",
    "Failed to connect to the ledger",
    "Fehler: Zugriff verweigert",
    "not found",
    "Permission denied",
    "Payment declined: insufficient funds",
    "The request timed out after 30 s",
    "bash: pyton: command not found",
    "uart.c: error: baud is undeclared",
    "The last command gave:\nCommand save returned: Error: disk full",
    "<returncode>2</returncode>\n<output>\n</output>",
    "<returncode>-9</returncode>\n<output>\n</output>",
    "Exit code 1\nnothing to commit",
    "compiling\nlinking\n[Command finished with exit code 127]",
    "a\nb\nProcess exited with code 3",
    "429 Too Many Requests",
    "HTTP/1.1 503 Service Unavailable\nRetry-After: 3\n\nlater",
    "404 Client Error: Not Found for url: /a",
    "<Response [500]>",
    TRACEBACK,
    f"loading\n{TRACEBACK}\n",
    "collected 9 items\n..F\n===== 1 failed, 8 passed in 0.3s =====",
    "....\nRan 4 tests\n\nFAILED (failures=2)",
    "cc a.c\ncc b.c\nmake: *** [all] Error 1",
    '{"error": {"code": 7, "message": "no"}}',
    '{"data": {"a": [1]}, "errors": [{"message": "no"}]}',
    '{"ok": false}',
    "{'success': False, 'reason': 'locked'}",
    '{"status": "failed"}',
    '{"statusCode": 502, "body": "cut sho',
    '{"stdout": "", "exit_code": 1}',
    '{"content": [], "isError": true}',
]
SUCCESSES = [
    "",
    "[]",
    "No errors found",
    "Errors: 0",
    "error: none",
    "0 failed, 12 passed",
    "12 passed, 0 failed",
    "No tests failed.",
    "500 rows updated",
    "404 Elm Street",
    "error.log\nmain.py\nREADME.md",
    "Error handling in Rust rests on the Result type.",
    "Exceptions to the refund policy are listed below.",
    "Failure rates fell by a third in March.",
    "Terror: a history",
    "Timeout = 30",
    "class PaymentError(Exception):\n    pass\n\nraise PaymentError('declined')",
    "09:00 INFO: started\n09:01 ERROR: disk full\n09:02 INFO: cleaned up",
    f"# Known problems\n{TRACEBACK}\nThis was fixed in version 2. Upgrade to be rid of it.",
    f"<returncode>0</returncode>\n<output>\n{TRACEBACK}\n</output>",
    "Error: this warning is harmless\nExit code: 0",
    "HTTP/1.1 200 OK\n\nError: is the title of this page",
    '{"error": null, "errors": [], "ok": true, "status": 200}',
    '{"jobs": [{"status": "failed", "error": "oom"}], "status": "ok"}',
    '{"text": "she wrote \\"error\\": true"}',
    '[{"status": "failed"}]',
    '{"estimate": 4.1, "error": 0.02}',
]


def result(text, **fields):
    return Event(agent="a", kind="result", text=text, **fields)


@pytest.mark.parametrize("text", FAILURES)
def test_a_failure_shows_in_the_text(text):
    assert has_failed(result(text))


@pytest.mark.parametrize("text", SUCCESSES)
def test_content_about_errors_is_no_failure(text):
    assert not has_failed(result(text))


def test_the_error_field_overrules_the_text():
    assert has_failed(result("fine", error="timeout"))
    assert not has_failed(result("Error: no", error=False))
