"""How a coding agent's session is named. Its log and its hooks must agree on this, so that what both saw counts once.

The run is the session's id. A call and its result are known by the call's id. Words have no id that both know, so each
side names itself as their `reporter`, and the engine matches them by their text.
"""

import re

from swarmscope.schemas.events import MAX_NAME_LENGTH

ASSISTANT = "assistant"
PERSON = "user"
HOOK = "hook"  # the reporter of words that a hook passed on
LOG = "log"  # of words in their speaker's own log
INBOX = "inbox"  # and of a sub-agent's report in the log of the agent that got it

_SEPARATOR = re.compile(r"[/\\]")
_WORKTREE = re.compile(r"[/\\]\.(?:claude[/\\])?worktrees[/\\].*")
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9]")


def swarm_of(cwd: object, transcript: str = "") -> str | None:
    """The name of the project's folder.

    `cwd` follows the agent's `cd`. Claude Code keeps a transcript in a folder that is named after the project's path,
    which tells how much of `cwd` that is.
    """
    if not isinstance(cwd, str):
        return None
    path, folders = cwd[:4096], set(_SEPARATOR.split(transcript)) - {""}
    parents = (path[: separator.start()] for separator in _SEPARATOR.finditer(path))
    project = next((parent for parent in parents if _NOT_IN_A_NAME.sub("-", parent) in folders), path)
    return _SEPARATOR.split(_WORKTREE.sub("", project).rstrip("/\\"))[-1].strip()[:MAX_NAME_LENGTH] or None


def agent_of(agent_id: object = None, agent_type: object = None) -> str:
    """Each sub-agent has a name of its own: several of one type work side by side, and their calls are no repeats."""
    if not agent_id:
        return ASSISTANT
    return f"{'subagent' if agent_type in (None, '', 'default') else agent_type}-{str(agent_id)[-8:]}"


def call_id(session_id: object, tool_use_id: object) -> str:
    return f"{session_id}.{tool_use_id}"


def result_id(call: str) -> str:
    return f"{call}.result"
