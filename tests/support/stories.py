"""One short story in each dialect."""

import json
from pathlib import Path

from support.transcripts import chat_call, claude, codex, codex_says, text, tool_result, tool_use

ASK = {"role": "user", "content": "Weather?"}
CHAT = [
    ASK,
    chat_call("c1", city="Oslo"),
    {"role": "tool", "tool_call_id": "c1", "content": "no signal", "error": True},
    {"role": "assistant", "content": "I cannot tell.", "usage": {"prompt_tokens": 30, "completion_tokens": 5}},
]
WEATHER = {"name": "weather", "arguments": {"city": "Oslo"}}
USAGE = {"input_tokens": 30, "output_tokens": 5}
RESPONSE_CALL = {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": '{"city": "Oslo"}'}


def observation(name, kind, second, **fields):
    times = {"startTime": f"2026-01-31T09:00:0{second}.000Z", "endTime": f"2026-01-31T09:00:0{second}.500Z"}
    return (
        {"id": f"o{second}", "traceId": "t1", "parentObservationId": "root", "name": name, "type": kind}
        | times
        | fields
    )


OBSERVATIONS = [
    observation("llm", "GENERATION", 3, input=CHAT[:3], output=CHAT[3], usageDetails={"input": 30, "output": 5}),
    observation("weather", "TOOL", 2, input={"city": "Oslo"}, output="no signal", level="ERROR"),
    observation("llm", "GENERATION", 1, input=json.dumps([ASK]), output=CHAT[1]),
]
# One story in every dialect: a question, a call that fails, and an answer that took 30 and 5 tokens.
STORIES = {
    "openai-chat": CHAT,
    "anthropic": [
        ASK,
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm."}, tool_use("c1", "weather", city="Oslo")],
        },
        {"role": "user", "content": [tool_result("c1", [text("no signal")], is_error=True)]},
        {"role": "assistant", "content": [text("I cannot tell.")], "stop_reason": "end_turn", "usage": USAGE},
    ],
    "openai-responses": [
        {
            "input": [
                ASK,
                {"type": "reasoning", "summary": []},
                RESPONSE_CALL,
                {"type": "function_call_output", "call_id": "c1", "output": "no signal", "status": "failed"},
            ],
            "output": [
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "I cannot tell."}]}
            ],
            "usage": USAGE,
        }
    ],
    "claude-code": [
        {"type": "file-history-snapshot", "messageId": "m", "snapshot": {}},
        claude("user", "Weather?"),
        claude("assistant", tool_use("c1", "weather", city="Oslo")),
        claude("user", tool_result("c1", "no signal", is_error=True)),
        claude("assistant", text("I cannot tell."), answer={"id": "m2", "usage": USAGE}),
    ],
    "codex": [
        codex("session_meta", id="s1"),
        codex_says("user", "<environment_context>\n<cwd>/</cwd>\n</environment_context>"),
        codex_says("user", "Weather?"),
        codex("event_msg", "user_message", message="Weather?"),
        codex("response_item", **RESPONSE_CALL),
        codex(
            "response_item",
            "function_call_output",
            call_id="c1",
            output=json.dumps({"output": "no signal", "metadata": {"exit_code": 1, "duration_seconds": 0.1}}),
        ),
        codex("event_msg", "agent_message", message="I cannot tell."),
        codex_says("assistant", "I cannot tell."),
        *[codex("event_msg", "token_count", info={"total_token_usage": USAGE, "last_token_usage": USAGE})] * 2,
    ],
    "atif": [
        {
            "schema_version": "ATIF-v1.6",
            "session_id": "s1",
            "agent": {"name": "assistant", "version": "1"},
            "steps": [
                {"step_id": 1, "source": "user", "message": "Weather?"},
                {
                    "step_id": 2,
                    "source": "agent",
                    "message": "",
                    "tool_calls": [{"tool_call_id": "c1", "function_name": "weather", "arguments": {"city": "Oslo"}}],
                    "observation": {
                        "results": [{"source_call_id": "c1", "content": "no signal", "extra": {"is_error": True}}]
                    },
                },
                {"step_id": 3, "source": "agent", "message": "I cannot tell.", "metrics": CHAT[3]["usage"]},
            ],
        }
    ],
    "pi": [
        {"type": "session", "id": "s1", "cwd": "/home/ann/shop"},
        *(
            {"type": "message", "message": message}
            for message in (
                ASK,
                {
                    "role": "assistant",
                    "content": [{"type": "toolCall", "id": "c1", **WEATHER}],
                    "stopReason": "toolUse",
                },
                {"role": "toolResult", "toolCallId": "c1", "content": [text("no signal")], "isError": True},
                {
                    "role": "assistant",
                    "content": [text("I cannot tell.")],
                    "usage": {"input": 20, "cacheRead": 10, "output": 5},
                },
            )
        ),
    ],
    "opencode": [
        {
            "info": {"id": "s1", "directory": "/home/ann/shop"},
            "messages": [
                {
                    "info": {"id": "m1", "role": "user"},
                    "parts": [text("Weather?"), text("Hush.") | {"synthetic": True}],
                },
                {
                    "info": {"id": "m2", "role": "assistant"},
                    "parts": [
                        {
                            "type": "tool",
                            "callID": "c1",
                            "tool": "weather",
                            "state": {"status": "error", "input": {"city": "Oslo"}, "error": "no signal"},
                        }
                    ],
                },
                {
                    "info": {
                        "id": "m3",
                        "role": "assistant",
                        "tokens": {"total": 35, "input": 20, "cache": {"read": 10}},
                    },
                    "parts": [{"type": "step-start"}, text("I cannot tell.")],
                },
            ],
        }
    ],
    "langfuse": OBSERVATIONS,
    "autogen": [
        {"type": "TextMessage", "source": "user", "content": "Weather?"},
        {
            "type": "ToolCallRequestEvent",
            "source": "assistant",
            "content": [{"id": "c1", **chat_call("", city="Oslo")["tool_calls"][0]["function"]}],
        },
        {
            "type": "ToolCallExecutionEvent",
            "source": "assistant",
            "content": [{"call_id": "c1", "content": "no signal", "is_error": True}],
        },
        {"type": "ToolCallSummaryMessage", "source": "assistant", "content": "no signal"},
        {"type": "TextMessage", "source": "assistant", "content": "I cannot tell.", "models_usage": CHAT[3]["usage"]},
    ],
    "mini-swe-agent": [
        {
            "trajectory_format": "mini-swe-agent-1.1",
            "messages": [
                ASK,
                CHAT[1],
                {"role": "tool", "tool_call_id": "c1", "content": "no signal", "extra": {"returncode": 1}},
                {"role": "assistant", "content": "I cannot tell.", "extra": {"response": {"usage": USAGE}}},
                {"role": "exit", "content": "", "extra": {"exit_status": "LimitsExceeded"}},
            ],
        }
    ],
}
# These cannot tell that story.
OTHER_STORIES = {
    "events": [{"agent": "a", "text": "Hello."}],
    "cloudevents": [{"specversion": "1.0", "id": "1", "source": "a", "type": "said", "data": {"agent": "a"}}],
    "copilot-cli": [  # It counts no input tokens.
        {"type": kind, "id": str(number), "parentId": None, "data": data}
        for number, (kind, data) in enumerate(
            [
                ("session.start", {"sessionId": "s1", "context": {"cwd": "/home/ann/shop"}}),
                ("user.message", {"content": "Weather?"}),
                ("assistant.message", {"content": "", "toolRequests": [{"toolCallId": "c1", **WEATHER}]}),
                ("tool.execution_start", {"toolCallId": "c1"}),
                ("tool.execution_complete", {"toolCallId": "c1", "error": {"message": "No.", "code": "rejected"}}),
                ("abort", {"reason": "user initiated"}),
            ]
        )
    ],
    "swe-agent": [{"trajectory": [{"action": "ls", "observation": "a.py"}]}],
    "otlp": [json.loads((Path(__file__).parents[1] / "data" / "logs" / "otel-server-tool.json").read_text())],
}
