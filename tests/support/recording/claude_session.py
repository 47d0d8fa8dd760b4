"""Records Claude Code around a scripted model on loopback. Arguments: the program, and an empty home folder."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "data" / "logs" / "claude-session"
KEPT = ("user", "assistant", "queue-operation", "last-prompt")  # the others hold the program's own prompts
TASK = "Count the lines of notes.txt."
LEAD = [
    ("Agent", {"description": "Count", "prompt": TASK, "subagent_type": "general-purpose"}),
    ("Write", {"file_path": "count.txt", "content": "2"}),
    "It has two lines.",
]
HELPER = [("Bash", {"command": "wc -l notes.txt"}), "Two lines & no more."]


def next_block(request):
    script = HELPER if TASK in json.dumps(request["messages"][0]) else LEAD if request.get("tools") else ["Counting"]
    number = sum(message["role"] == "assistant" for message in request["messages"])
    step = script[min(number, len(script) - 1)]
    if isinstance(step, str):
        return {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    call = {"type": "tool_use", "id": f"toolu_{step[0]}", "name": step[0], "input": {}}
    return call, {"type": "input_json_delta", "partial_json": json.dumps(step[1])}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        block, delta = next_block(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        usage = {"input_tokens": 10, "output_tokens": 2}
        message = {"id": f"msg_{os.urandom(4).hex()}", "role": "assistant", "model": "m", "content": [], "usage": usage}
        ending = {"stop_reason": "end_turn" if block["type"] == "text" else "tool_use"}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, fields in (
            ("message_start", {"message": message}),
            ("content_block_start", {"index": 0, "content_block": block}),
            ("content_block_delta", {"index": 0, "delta": delta}),
            ("content_block_stop", {"index": 0}),
            ("message_delta", {"delta": ending, "usage": usage}),
            ("message_stop", {}),
        ):
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n".encode())


program, home = sys.argv[1], Path(sys.argv[2])
(project := home / "shop").mkdir(parents=True)
(project / "notes.txt").write_text("one\ntwo\n")
with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    environment |= {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}", "ANTHROPIC_API_KEY": "none"}
    command = [program, "-p", "How long are my notes?", "--permission-mode", "default"]
    subprocess.run(command, cwd=project, env=environment, stdin=subprocess.DEVNULL, timeout=120, check=True)

shutil.rmtree(FOLDER, ignore_errors=True)
[logs] = (home / ".claude" / "projects").iterdir()
for path in logs.rglob("*.json*"):
    lines = [line for line in path.read_text().splitlines() if json.loads(line).get("type", "user") in KEPT]
    text = "\n".join([*lines, ""]).replace(str(home), "/home/ann").replace(logs.name, "-home-ann-shop")
    (copy := FOLDER / path.relative_to(logs)).parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(text)
