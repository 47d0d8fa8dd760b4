"""A model on loopback that follows a script, in the streaming formats of Anthropic, OpenAI and Google."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _anthropic(step):
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step):
    key = uuid.uuid4().hex
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step[1], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{key}", "name": step[0], "input": step[1]}
    else:
        namespace, _, name = step[0].rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{key}", "name": name, "arguments": json.dumps(step[1])}
        item |= {"namespace": namespace} if namespace else {}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    return [
        {"type": "response.created", "response": {"id": key}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": key, "usage": usage}},
    ]


def _google(step):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    answer = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [answer], "usageMetadata": usage}]


def _typed(request):
    """The texts of the user's turns, without the results of tools."""
    turns = request.get("messages") or request.get("input") or request.get("contents") or []
    contents = (turn.get("content") or turn.get("parts") for turn in turns if turn.get("role") == "user")
    return " ".join(
        content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
        for content in contents
    )


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        formats = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google}
        if not (write := next((write for end, write in formats.items() if path.endswith(end)), None)):
            return self.send_error(404)
        steps = next((steps for prompt, steps in self.server.scripts.items() if prompt in _typed(request)), None)
        step = "Done."  # to a side question, such as for a title
        if request.get("tools") and steps:
            self.server.requests.append(request)
            step = steps.pop(0)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in write(step(request) if callable(step) else step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model(scripts):
    """For each prompt its steps: a text, a tool's name and arguments, or a function of the request that gives one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.scripts, server.requests = {prompt: list(steps) for prompt, steps in scripts.items()}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
