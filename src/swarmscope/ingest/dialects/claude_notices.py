"""Tells what Claude Code itself writes into the user's turn from what a person typed."""

import re
from html import unescape
from typing import NamedTuple

from swarmscope.schemas.stops import CANCELLED, REFUSED

ESCAPE = re.compile(r"(?:Exit code \d{1,3}\n)?\[Request interrupted by user[a-z ]{0,24}\]")
_NOTE = re.compile(
    r"<(system-reminder|local-command-[a-z]{1,12}|bash-[a-z]{1,12}|ide_[a-z_]{1,24}|command-message|"
    r"task-notification|teammate-message|user-prompt-submit-hook)[ >].*?(?:</\1>|\Z)|"
    r"\[Request interrupted by user[a-z ]{0,24}\]|^(?:Tool loaded\.|Continue from where you left off\.)$|"
    r"\A(?:This session is being continued from a previous conversation|Caveat: The messages below were generated|"
    r"\w{1,16} hook feedback:|Unknown (?:skill|slash command): |\[Image: (?:source:|original) ).*",
    re.DOTALL | re.MULTILINE,
)
_COMMAND_TAG = re.compile(r"</?command-(?:name|args)>")
# Such as /exit. A command that is a prompt for the agent opens with its message.
_OWN_COMMAND = re.compile(r"\s*<command-name>(?!.*<command-args>\s*+[^<])", re.DOTALL)

_REFUSAL = re.compile(
    r"The user doesn.t want to proceed with this tool use|The agent proposed a plan that was rejected|"
    r"Permission (?:for this (?:tool use|action) (?:was|has been)|to use .{1,4000}? has been) denied|"
    r"Claude requested permissions to |PreToolUse:\S{1,200} hook (?:blocking )?error|Hook PreToolUse:\S{1,200} denied",
    re.DOTALL,
)
_CANCELLATION = re.compile(
    r"The user doesn.t want to take this action|\[Tool call (?:did not complete|skipped):|Interrupted by user|"
    r"<tool_use_error>(?:Sibling tool call errored|Cancelled: parallel tool call)"
)
_REASON = re.compile(r"\A[^\n]{0,300}[Tt]he user said:\n(.*?)(?:\n\nNote: The user's next message.*)?\Z", re.DOTALL)
_REPORT = re.compile(
    r"\s*<task-notification>\s*<task-id>([^<]{1,200})</task-id>\s*(?:<tool-use-id>([^<]{1,200})</tool-use-id>)?"
    r"(?>.*?<result>)(.*)</result>",
    re.DOTALL,
)


class Report(NamedTuple):
    task: str
    call: str | None
    text: str


def own_words(text: str) -> tuple[str, int]:
    """What the person typed, and how many notes were around it."""
    if _OWN_COMMAND.match(text):
        return "", 1
    words, notes = _NOTE.subn("", text)
    if _COMMAND_TAG.search(words):
        words = " ".join(_COMMAND_TAG.sub(" ", words).split())
    return words.strip() if notes else words, notes


def is_command(text: str) -> bool:
    return _COMMAND_TAG.search(text) is not None


def stop_of(error: str) -> str | None:
    """Whether the text of a failed result says that the call was stopped."""
    if _REFUSAL.match(error):
        return REFUSED
    return CANCELLED if _CANCELLATION.match(error) or ESCAPE.match(error) else None


def without_reason(refusal: str) -> tuple[str, str]:
    """The program's notice, and what the person typed when refusing."""
    reason = _REASON.match(refusal)
    return (refusal[: reason.start(1)].rstrip(), own_words(reason[1])[0]) if reason else (refusal, "")


def report_in(text: str) -> Report | None:
    """What a sub-agent that worked in the background has handed back."""
    found = _REPORT.match(text)
    return Report(found[1], found[2], unescape(found[3])) if found else None
