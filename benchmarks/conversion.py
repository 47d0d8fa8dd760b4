"""Converts a 20 MB and a 200 MB transcript. The larger must need hardly more memory, and no more time a megabyte.

Its arguments are what to convert: claude-code (the default), codex, and folder, which has a session each 50 kB.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

MEGABYTES = (20, 200)
SESSION_BYTES = 50_000
MOST_MEMORY = 1.25
MOST_TIME = 1.5
WORDS = "the build fails because a module is missing from path so add it and run tests again return value".split()  # noqa: SIM905


def steps() -> Iterator[tuple[str, str, str]]:
    """A call's id, what the agent says, and the tool's output: mostly short, now and then a whole file."""
    chance = random.Random(0)
    for number in count():
        length = 20_000 if number % 50 == 0 else chance.randrange(20, 800)
        yield f"call-{number}", " ".join(chance.choices(WORDS, k=30)), " ".join(chance.choices(WORDS, k=length))


def claude_code() -> Iterator[dict[str, Any]]:
    for call, words, output in steps():
        blocks = (
            ("assistant", {"type": "text", "text": words}),
            ("assistant", {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": f"cat {call}"}}),
            ("user", {"type": "tool_result", "tool_use_id": call, "content": output}),
        )
        for number, (role, block) in enumerate(blocks):
            message = {"id": call, "role": role, "content": [block], "usage": {"input_tokens": 9, "output_tokens": 9}}
            yield {"type": role, "uuid": f"{call}-{number}", "message": message}


def codex() -> Iterator[dict[str, Any]]:
    for call, words, output in steps():
        for item in (
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}]},
            {"type": "function_call", "call_id": call, "name": "shell", "arguments": json.dumps({"cmd": call})},
            {"type": "function_call_output", "call_id": call, "output": output},
        ):
            yield {"type": "response_item", "payload": item}


def measure(name: str, megabytes: int, folder: Path) -> tuple[float, float]:
    """Peak memory in MB, and seconds of CPU."""
    lines, files = codex() if name == "codex" else claude_code(), megabytes * 10**6 // SESSION_BYTES
    files = files if name == "folder" else 1
    for number in range(files):
        with (path := folder / f"{number}.jsonl").open("w") as file:
            size = 0
            while size < megabytes * 10**6 / files:
                for line in islice(lines, 3):
                    size += file.write(json.dumps(line | {"sessionId": str(number)}) + "\n")
    path = folder if name == "folder" else path
    process = subprocess.Popen([sys.executable, "-m", "swarmscope", "convert", path], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("the conversion failed")
    return used.ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3), used.ru_utime + used.ru_stime


def main() -> None:
    small, large = MEGABYTES
    missed = False
    for name in sys.argv[1:] or ["claude-code"]:
        with tempfile.TemporaryDirectory() as folder:
            (memory, seconds), (more_memory, more_seconds) = (measure(name, n, Path(folder)) for n in MEGABYTES)
        print(
            f"{name}: {small} MB took {memory:.0f} MB and {seconds:.1f} s of CPU, "
            f"{large} MB took {more_memory:.0f} MB and {more_seconds:.1f} s"
        )
        missed |= more_memory > MOST_MEMORY * memory or more_seconds / large > MOST_TIME * seconds / small
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
