"""Claude Code's hooks."""

from collections.abc import Iterator
from typing import Any

from swarmscope.hooks.program import Hook, Program, last_message
from swarmscope.ingest.dialects import claude_notices as notices
from swarmscope.ingest.dialects.dialect import Json, as_object, objects
from swarmscope.ingest.dialects.sessions import agent_of
from swarmscope.schemas.stops import CANCELLED, REFUSED

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_NEVER_RAN = "<tool_use_error>"


def _prompt(hook: Hook) -> list[Json]:
    """The program's own notices come this way too."""
    return hook.prompt(notices.own_words(str(hook["prompt"] or ""))[0])


def _call(hook: Hook) -> list[Json]:
    return [hook.call(hook["tool_use_id"], hook["tool_name"], hook["tool_input"])]


def _result(hook: Hook) -> Iterator[Json]:
    tool, call, response = hook["tool_name"], hook["tool_use_id"], as_object(hook["tool_response"])
    if response.get("isAsync") and response.get("agentId"):
        helper = agent_of(response["agentId"], as_object(hook["tool_input"]).get("subagent_type") or "general-purpose")
        yield hook.result(call, tool, f"{helper} has started, and is working in the background.")
        yield from hook.words("instructions", response.get("prompt"), agent=helper, reply_to=hook.call_id(call))
        return
    yield hook.result(call, tool, _as_shown(str(tool), response) if response else hook["tool_response"])
    if tool == "AskUserQuestion":
        yield from hook.typed("\n".join(map(str, as_object(response.get("answers")).values())))


def _as_shown(tool: str, response: Json) -> Any:
    """A hook gets a tool's own record, which can hold a whole edited file or an image. The model sees less."""
    if tool.startswith("mcp__"):
        return response
    if tool in _EDITORS:
        return f"The file {response.get('filePath') or response.get('notebook_path')} has been updated."
    if "stdout" in response:
        streams = () if response.get("isImage") else (response["stdout"], response.get("stderr"))
        return "\n".join(str(stream) for stream in streams if stream)
    if tool == "Read":
        file = as_object(response.get("file"))
        return file.get("content", file.get("cells"))
    if tool == "WebFetch":
        return response.get("result")
    if isinstance(names := response.get("filenames"), list) and not response.get("content"):
        return "\n".join(map(str, names))
    return response.get("content") or response


def _failure(hook: Hook) -> list[Json]:
    error = CANCELLED if hook["is_interrupt"] else notices.stop_of(str(hook["error"])) or True
    return [hook.result(hook["tool_use_id"], hook["tool_name"], hook["error"], error)]


def _calls_that_never_ran(hook: Hook) -> Iterator[Json]:
    """Only this hook tells of a call that was refused, or whose input was wrong, as when an edit finds no match."""
    for step in objects(hook["tool_calls"]):
        notice = step.get("tool_response")
        if isinstance(notice, str) and (error := notices.stop_of(notice) or notice.startswith(_NEVER_RAN)):
            notice, words = notices.without_reason(notice) if error == REFUSED else (notice, "")
            yield (call := hook.call(step.get("tool_use_id"), step.get("tool_name"), step.get("tool_input")))
            yield hook.result_of(call, notice, error)
            yield from hook.typed(words)


def _report(hook: Hook) -> list[Json]:
    """Agents without a type are the program's own, such as the one that suggests a next prompt."""
    return last_message(hook) if hook["agent_id"] and hook["agent_type"] else []


def _model_failure(hook: Hook) -> list[Json]:
    return [event | {"error": True} for event in last_message(hook)]


def _can_ask(hook: Hook) -> bool:
    """An `ask` that nobody sees is a refusal, so a wrong guess lets nothing through."""
    if hook.options.attended is None:
        return hook["permission_mode"] not in ("dontAsk", "bypassPermissions")
    return hook.options.attended and hook["permission_mode"] != "dontAsk"


PROGRAM = Program(
    "claude-code",
    {
        "UserPromptSubmit": _prompt,
        "PreToolUse": _call,
        "PostToolUse": _result,
        "PostToolUseFailure": _failure,
        "PostToolBatch": _calls_that_never_ran,
        "SubagentStop": _report,
        "Stop": last_message,
        "StopFailure": _model_failure,
    },
    before_a_call="PreToolUse",
    after_a_call=("PostToolUse", "PostToolUseFailure", "PostToolBatch"),
    before_stopping=("Stop", "SubagentStop"),
    settings_file=".claude/settings.json",
    folder_variable="CLAUDE_CONFIG_DIR",
    can_ask=_can_ask,
)
