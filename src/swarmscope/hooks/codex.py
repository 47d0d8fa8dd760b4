"""Codex's hooks. It cannot be made to ask its user: it takes `ask` for a failed hook, and runs the call."""

from swarmscope.hooks.program import Hook, Program, last_message
from swarmscope.ingest.dialects.codex import request_in
from swarmscope.ingest.dialects.codex_tools import plain_output
from swarmscope.ingest.dialects.conversation import exit_error
from swarmscope.ingest.dialects.dialect import Json, as_object, remember


def _prompt(hook: Hook) -> list[Json]:
    return hook.prompt(request_in(str(hook["prompt"] or "").strip()))


def _shell_of(hook: Hook) -> object:
    """A patch that is given to the shell is announced twice, and answered only as a patch."""
    return hook["parent_tool_use_id"] if hook["tool_name"] == "apply_patch" else None


def _call(hook: Hook) -> list[Json]:
    """Most models make their calls from scripts, and the log has only those. So a script's first call takes its id."""
    if _shell_of(hook):
        return []
    call, script, scripts = str(hook["tool_use_id"] or ""), hook.options.script, hook.session.scripts
    if script and script not in scripts.values():
        remember(scripts, call, script)
    return [hook.call(scripts.get(call, call), hook["tool_name"], hook["tool_input"])]


def _result(hook: Hook) -> list[Json]:
    response, code = hook["tool_response"], hook.options.exit_code
    if "content" in (from_a_server := as_object(response)):
        output, error = from_a_server["content"] or response, from_a_server.get("isError")
    else:
        output, error = plain_output(response) if code is None else (response, exit_error(code))
    call, tool = (shell, "Bash") if (shell := _shell_of(hook)) else (hook["tool_use_id"], hook["tool_name"])
    return [hook.result(hook.session.scripts.get(str(call), call), tool, output, error)]


PROGRAM = Program(
    "codex",
    {
        "UserPromptSubmit": _prompt,
        "PreToolUse": _call,
        "PostToolUse": _result,
        "SubagentStop": last_message,
        "Stop": last_message,
    },
    before_a_call="PreToolUse",
    after_a_call=("PostToolUse",),
    before_stopping=("Stop", "SubagentStop"),
    settings_file=".codex/hooks.json",
    folder_variable="CODEX_HOME",
    next_step="Codex skips a hook until you trust it: start `codex`, and review them under /hooks.",
)
