"""Whether a result says that its call failed.

Tools put their verdict in a field of their own, or on the first or the last line. What lies between is content: a file,
a log or a page may be all about errors, and was still read.
"""

import re
from collections.abc import Iterator
from http import HTTPStatus

from swarmscope.schemas.events import Event

_EDGE = 300  # characters of the first and the last line that are read
_FIELDS_READ = 4096  # characters
_NOTICE_LINES = 2  # so short a text is a notice about the call, and no document

_EXIT_CODE = re.compile(
    r"\b(?:exit|return)[ _-]?(?:code|status)\W{0,3}?(-?\d{1,3})\b(?![.,]\d)"
    r"|\bexited with (?:code |status )?(-?\d{1,3})\b",
    re.I,
)
_HTTP_REASONS = "|".join(f"{status.value}\\W{{1,3}}{status.phrase}" for status in HTTPStatus if status >= 400)
_HTTP = re.compile(
    rf"\W{{0,4}}(?:(?:HTTP(?:/[\d.]{{1,3}})?|(?:HTTP )?status(?:[ _]code)?|response)\W{{1,3}}[45]\d\d\b"
    rf"|[45]\d\d (?:client|server) error|{_HTTP_REASONS})",
    re.I,
)
_ERROR_WORD = (
    r"(?:[\w.]{0,80}?(?-i:Error|Exception|_error)|error|exception|failure|failed|fatal|panic"
    r"|fehler|erreur|errore|erro|fout|ошибка|错误|エラー|오류)"
)
_NOTHING = r"(?! {0,3}(?:0|none|null|nil|false)\b(?!\.\d))"
_LABEL = rf"{_ERROR_WORD}(?: ?[(\[]?[A-Z]{{0,4}}\d{{3,5}}[)\]]?)? ?[:\uff1a]{_NOTHING}"
_OPENING = re.compile(
    rf"\W{{0,4}}(?:{_LABEL}|{_ERROR_WORD}(?:\W{{0,3}}$|[>\](]| [-\u2013\u2014] | \d{{3}}\b| code\W{{1,3}}[1-9])"
    r"|error (?:while|when|during|occurred|executing|calling|running|invoking|fetching|connecting|reading|in call)"
    r"|(?:an? )?(?:\w{1,20} )?(?:error|exception) (?:has )?occurred|exception in thread|npm ERR!"
    r"|traceback \(most recent|(?:failed|unable) to |(?-i:FAILED|FAIL)\b)",
    re.I,
)
_NOTICE = re.compile(
    rf"(?:^|: ){_LABEL}|^\W{{0,4}}(?:could not|couldn't|cannot|can't|invalid|unauthori[sz]ed|forbidden|timeout(?::|$))"
    r"|^(?!(?:no|0|none|nothing) )(?:[\w'-]{1,30} ){0,3}(?<! 0 )"
    r"(?:failed|timed out|not found|denied|refused|declined|rejected|bounced|exceeded)"
    r"(?:[:.!,;]|$| with | after | because | due )"
    r"|: (?:command not found|no such file|permission denied|connection refused)",
    re.I,
)
_TEST_SUMMARY = re.compile(
    r"^[\W\d]{0,80}(?:(?:tests?:? {1,8})?(?:\d{1,6} \w{1,12}, ){0,3})(?<!\d)[1-9]\d{0,5} (?:tests? )?fail(?:ed|ing)\b"
    r"|^(?-i:FAILED|FAIL|BUILD FAIL(?:ED|URE))\b|^test result: FAILED|^make(?:\[\d{1,2}\])?: \*\*\* ",
    re.I,
)
_RAISED = re.compile(r"[\w.]{1,120}(?::|$)")

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|[{}\[\]:]|[\w.-]++""", re.S)
_FIELD_HINTS = ("rror", "xception", "tatus", "uccess", "ok", "ode", "state", "outcome")
_EMPTY = {"", "0", "null", "none", "false", "[]", "{}"}
_BAD_STATES = {"error", "errored", "fail", "failed", "failure", "timeout", "timed_out", "denied", "declined"}


def has_failed(event: Event) -> bool:
    """The `error` field decides. Without it, the text may still show a failure."""
    return _shows_failure((event.text or "").strip()) if event.error is None else bool(event.error)


def _shows_failure(text: str) -> bool:
    if text.startswith("{"):
        head = text[:_FIELDS_READ]
        return any(hint in head for hint in _FIELD_HINTS) and any(_is_bad(*field) for field in _top_fields(head))
    if text.startswith(('["', "[{", "['")):
        return False
    first, last = text[:_EDGE].partition("\n")[0].strip(), text[text.rfind("\n") + 1 :].strip()[:_EDGE]
    if code := _EXIT_CODE.search(first[:60]) or _EXIT_CODE.search(last):
        return int(code[1] or code[2]) != 0
    if _OPENING.match(first) or _HTTP.match(first) or _TEST_SUMMARY.match(last):
        return True
    if len(text) <= _EDGE and text.count("\n") < _NOTICE_LINES:
        return bool(_NOTICE.search(last))
    return _ends_in_a_traceback(text, last)


def _ends_in_a_traceback(text: str, last: str) -> bool:
    _, found, rest = text.rpartition("\nTraceback (most recent call last):")
    # Its frames are indented. More than a few other lines after them, and the program went on.
    return bool(found and _RAISED.match(last)) and sum(line[:1].isalnum() for line in rest.splitlines()) <= 3


def _top_fields(text: str) -> Iterator[tuple[str, str]]:
    """Of an object in JSON or as Python prints it, whole or cut short. A nested value is given by how it opens."""
    depth, tokens = 0, _TOKEN.findall(text)
    for index, token in enumerate(tokens[:-1]):
        depth += (token in "{[") - (token in "}]")
        if token == ":" and depth == 1:
            value = tokens[index + 1]
            value = "".join(tokens[index + 1 : index + 3]) if value in "{[" else value.strip("\"'")
            yield tokens[index - 1].strip("\"'").lower().replace("_", ""), value.lower()


def _is_bad(name: str, value: str) -> bool:
    if name in ("error", "errors", "iserror", "exception", "errormessage", "errorcode", "exitcode", "returncode"):
        return value not in _EMPTY and not (name == "error" and value.startswith(("0.", "-0.")))
    if name in ("ok", "success", "successful", "succeeded"):
        return value == "false"
    if name in ("status", "statuscode", "httpstatus", "state", "outcome"):
        return value in _BAD_STATES or (len(value) == 3 and value.isdecimal() and value[0] in "45")
    return False
