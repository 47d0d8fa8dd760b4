"""Gemini CLI's hooks. They name neither calls nor sub-agents, and cannot tell whether a person is there."""

import json
import re
import uuid
from typing import Any

from swarmscope.hooks.client import SIGNATURE
from swarmscope.hooks.program import Hook, Program
from swarmscope.ingest.dialects.conversation import exit_error
from swarmscope.ingest.dialects.dialect import Json, as_object, remember
from swarmscope.schemas.records import stable_id

_ATTACHED = "--- Content from referenced files ---"
_NO_ANSWER = "[no response text]"
_OPENING, _CLOSING = "<untrusted_context>\n", "\n</untrusted_context>"
_PROCESS = re.compile(r"\nProcess Group PGID: \d+\Z")  # differs from call to call, and would hide a repeat
_EXIT_CODE = re.compile(r"\nExit Code: (-?\d{1,9})(?:\n(?:Signal|Background PIDs): .*){0,2}\Z")


def _prompt(hook: Hook) -> list[Json]:
    """Attached files are not the person's words, nor is our own note, which comes back as a prompt."""
    text = str(hook["prompt"] or "").partition(_ATTACHED)[0].strip()
    return [] if text.startswith(f"{SIGNATURE} noticed") else hook.typed(text)


def _same_calls(hook: Hook) -> list[str]:
    """Calls that are made together end in any order, so a result finds its own by what was asked."""
    key = stable_id(json.dumps([hook["tool_name"], hook["tool_input"]], sort_keys=True))
    remember(hook.session.unnamed_calls, key, calls := hook.session.unnamed_calls.get(key, []))
    return calls


def _call(hook: Hook) -> list[Json]:
    calls = _same_calls(hook)
    calls[:] = *calls[-15:], uuid.uuid4().hex
    return [hook.call(calls[-1], hook["tool_name"], hook["tool_input"])]


def _result(hook: Hook) -> list[Json]:
    response, calls = as_object(hook["tool_response"]), _same_calls(hook)
    text = _text(response.get("llmContent"))
    error: bool | str | None = bool(response.get("error")) or None
    if hook["tool_name"] == "run_shell_command":
        text = _PROCESS.sub("", text)
        error = exit_error(code[1]) if (code := _EXIT_CODE.search(text)) else error
        text = text.removeprefix("Output: ")
    return [hook.result(calls.pop() if calls else None, hook["tool_name"], text, error)]


def _text(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (part if isinstance(part, str) else as_object(part).get("text") for part in parts)
    return "\n".join(str(text).removeprefix(_OPENING).removesuffix(_CLOSING) for text in texts if text)


def _answer(hook: Hook) -> list[Json]:
    """After a retry, the answer opens with the one before."""
    whole, earlier = str(hook["prompt_response"] or ""), hook.session.last_answer
    hook.session.last_answer = whole if hook.options.tell else ""
    text = whole.removeprefix(earlier if hook["stop_hook_active"] else "").strip()
    return [] if text == _NO_ANSWER else hook.words("message", text)


PROGRAM = Program(
    "gemini-cli",
    {"BeforeAgent": _prompt, "BeforeTool": _call, "AfterTool": _result, "AfterAgent": _answer},
    before_a_call="BeforeTool",
    after_a_call=("AfterTool",),
    before_stopping=("AfterAgent",),
    settings_file=".gemini/settings.json",
    folder_variable="GEMINI_CLI_HOME",
    folder_in_variable=".gemini",
    ticks_a_second=1000,
    next_step="Gemini CLI runs hooks only in the folders that you trust.",
)
