"""The command that a coding agent runs as its hook: `client.py PROGRAM URL FOLDER [NAME=VALUE...]`.

It starts for every call, so it runs as a script and imports only the standard library. The options go to the gateway.
FOLDER holds the token, and which projects were last heard to be enforced, for when the gateway cannot be.
"""

import json
import os
import socket
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

MODE, USUAL_MODE = "swarmscope-mode", "swarmscope-usual-mode"  # of the project, and of one that is new
SIGNATURE = "swarmscope"  # opens all that an agent is told
HOLD_SECONDS = 25  # unless the option `seconds` tells how long the program waits for its hook
SPARE_SECONDS = 60  # by which an installed hook's time-out exceeds that

_SILENCE_SECONDS = {"monitor": 2, "enforce": 15}  # while a call is held, the gateway sends a blank every second
_LOG_TAIL_BYTES = 4 << 20


def refusal(program: str, reason: str) -> dict[str, Any]:
    text = f"{SIGNATURE} refused this call: {reason.rstrip('.')}. Do not work around that, but tell the user."
    return {"decision": "deny", "reason": text} if program == "gemini-cli" else decision("deny", text)


def decision(verdict: str, reason: str) -> dict[str, Any]:
    """Claude Code's form, which Codex shares. A field that Codex does not know would let the call run."""
    fields = {"hookEventName": "PreToolUse", "permissionDecision": verdict, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": fields}


class Gateway:
    def __init__(self, url: str, folder: Path, project: str = ""):
        self._url, self._token = urlsplit(url), folder / "token"
        self._modes = {MODE: folder / f"mode-{zlib.crc32(ascii(project).encode()):08x}", USUAL_MODE: folder / "mode"}

    def last_mode(self) -> str:
        return next(filter(_SILENCE_SECONDS.__contains__, map(_read, self._modes.values())), "")

    def post(self, program: str, body: bytes, options: dict[str, str]) -> Any:
        deadline = time.monotonic() + float(options.get("seconds", HOLD_SECONDS)) + SPARE_SECONDS / 4
        path = f"{quote(self._url.path.rstrip('/'), '/%')}/v1/hooks/{program}?{urlencode(options, errors='replace')}"
        sent = {"Host": self._url.netloc, "Content-Type": "application/json", "Content-Length": len(body)}
        sent |= {"Authorization": f"Bearer {token}"} if (token := _read(self._token)) else {}
        # Importing http.client would nearly double a hook's time. In HTTP/1.0 an answer ends with its connection.
        head = "\r\n".join([f"POST {path} HTTP/1.0", *(f"{name}: {value}" for name, value in sent.items()), "", ""])
        with self._connect(_SILENCE_SECONDS[options["mode"]]) as connection, connection.makefile("rb") as response:
            connection.sendall(head.encode("latin-1") + body)
            status = response.readline().decode("latin-1").partition(" ")[2].strip()
            if not status.startswith("200"):
                raise OSError(f"HTTP {status}" if status else "it hung up")
            while line := response.readline().strip():
                name, _, value = line.decode("latin-1").lower().partition(": ")
                if name in self._modes and value != _read(self._modes[name]):
                    with suppress(OSError):
                        replace(self._modes[name], value.encode())
            connection.settimeout(_SILENCE_SECONDS[self.last_mode() or options["mode"]])
            answer = b""
            while part := response.read1():
                answer += part
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
        return json.loads(answer)

    def _connect(self, seconds: float) -> socket.socket:
        host, is_plain = self._url.hostname, self._url.scheme == "http"
        connection = socket.create_connection((host, self._url.port or (80 if is_plain else 443)), seconds)
        if is_plain:
            return connection
        import ssl

        return ssl.create_default_context().wrap_socket(connection, server_hostname=host)


def replace(path: Path, content: bytes, mode: int = 0o600) -> None:
    """A reader sees the old file or the new one, whole."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _read(path: Path) -> str:
    try:
        return path.read_text("latin-1")
    except OSError:
        return ""


def _surroundings(program: str, hook: dict[str, Any]) -> dict[str, str]:
    """What a hook leaves out, and only this machine can tell."""
    if program == "claude-code":
        in_a_terminal = str(int(os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"))
        attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", in_a_terminal)
        return {"attended": str(attended == "1"), "project": os.environ.get("CLAUDE_PROJECT_DIR", "")}
    with suppress(OSError, ValueError, KeyError, TypeError):
        name, call = hook["hook_event_name"], str(hook["tool_use_id"])
        if program == "codex" and name == "PostToolUse":
            return {"exit_code": str(int(_last_in_codex_log(hook, call, '"exit_code":')["item"]["exit_code"]))}
        if program == "codex" and call.startswith("exec-"):
            return {"script": _last_in_codex_log(hook, '"custom_tool_call"', '"name":"exec"')["call_id"]}
    return {}


def _last_in_codex_log(hook: dict[str, Any], *marks: str) -> Any:
    with Path(hook["transcript_path"]).open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        lines = (line for line in reversed(log.readlines()) if all(mark.encode() in line for mark in marks))
    return json.loads(next(lines, b"{}"))["payload"]


def answer(program: str, url: str, folder: str, *pairs: str) -> Any:
    body, options = sys.stdin.buffer.read(), dict(pair.split("=", 1) for pair in pairs)
    hook: dict[str, Any] = {}
    with suppress(ValueError, TypeError, RecursionError):
        hook = dict(json.loads(body))
    options |= _surroundings(program, hook)
    gateway = Gateway(url, Path(folder), options.get("swarm") or options.get("project") or str(hook.get("cwd")))
    options["mode"] = gateway.last_mode() or options.get("mode", "monitor")
    try:
        return gateway.post(program, body, options)
    except Exception as error:  # the programs take a hook that crashes for consent
        is_a_call = hook.get("hook_event_name", "PreToolUse") in ("PreToolUse", "BeforeTool")
        if is_a_call and (gateway.last_mode() or options["mode"]) == "enforce":
            return refusal(program, f"the monitor at {url} enforces, and did not answer ({error})")
        return {}


if __name__ == "__main__":
    print(json.dumps(answer(*sys.argv[1:])))
