"""Small transcripts, in the shapes that other programs write."""

import json
from itertools import count

_numbers = count()


def text(words):
    return {"type": "text", "text": words}


def tool_use(call, tool="Bash", **arguments):
    return {"type": "tool_use", "id": call, "name": tool, "input": arguments}


def tool_result(call, content, **more):
    return {"type": "tool_result", "tool_use_id": call, "content": content, **more}


def claude(role, *blocks, answer=None, **line):
    """A line of a Claude Code transcript. `answer` holds further fields of its message."""
    content = blocks[0] if isinstance(blocks[0], str) else list(blocks)
    message = {"role": role, "content": content} | (answer or {})
    place = {"uuid": f"line-{next(_numbers)}", "sessionId": "s1", "timestamp": "2026-01-31T09:00:00.000Z"}
    return {"type": role, "isSidechain": False, "message": message} | place | line


def claude_loop(times=6):
    lines = [{"type": "summary", "summary": "A build", "leafUuid": "x"}, claude("user", "Fix the build.")]
    for n in range(times):
        lines.append(claude("assistant", tool_use(f"t{n}", command="make")))
        lines.append(claude("user", tool_result(f"t{n}", "make: no rule for target", is_error=True)))
    return lines


def codex(kind, payload_type=None, /, **payload):
    typed = {"type": payload_type} if payload_type else {}
    return {"timestamp": "2026-01-31T09:00:00.000Z", "type": kind, "payload": typed | payload}


def codex_says(role, *texts):
    kind = "output_text" if role == "assistant" else "input_text"
    return codex("response_item", "message", role=role, content=[{"type": kind, "text": words} for words in texts])


def codex_call(call, output):
    return [
        codex("response_item", "function_call", name="shell", call_id=call, arguments=json.dumps({"cmd": "make"})),
        codex("response_item", "function_call_output", call_id=call, output=output),
    ]


def chat_call(call, tool="weather", **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": call, "type": "function", "function": function}],
    }
