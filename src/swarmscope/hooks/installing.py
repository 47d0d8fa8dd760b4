"""Puts our hooks into a program's settings, or takes them out, and leaves all else as it is."""

import math
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from platformdirs import user_state_path

from swarmscope.hooks import client
from swarmscope.hooks.json_text import JsonText, Keys
from swarmscope.hooks.program import Program
from swarmscope.ingest.dialects.dialect import Json, as_object
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.records import stable_id
from swarmscope.settings import Settings

_OURS = re.compile(r"swarmscope[/\\]hooks[/\\]client\.py\b")  # wherever it was installed


def settings_file(program: Program, project: Path | None) -> Path:
    if not project and (moved := os.environ.get(program.folder_variable)):
        return Path(moved, program.folder_in_variable, Path(program.settings_file).name)
    return (project or Path.home()) / program.settings_file


def own_folder(url: str) -> Path:
    return user_state_path("swarmscope") / "hooks" / stable_id(url.rstrip("/"))


def handlers(program: Program, url: str, settings: Settings, tell: bool) -> dict[str, Json]:
    """Always commands, as a hook over HTTP cannot refuse a call once the monitor is gone."""
    seconds = min(math.ceil(settings.incidents.review_seconds), 86_400)  # longer would overflow Node's timers
    options = {"seconds": seconds, "mode": settings.mode, "swarm": settings.input.swarm, "tell": tell and 1}
    words = [sys.executable, "-IS", client.__file__, program.name, url, str(own_folder(url))]
    command = shlex.join([*words, *(f"{name}={value}" for name, value in options.items() if value)])

    def handler(name: str) -> Json:
        is_a_gate = name == program.before_a_call
        # Status 2 blocks, and is also Python's for a script that has been uninstalled.
        status = 2 if is_a_gate and settings.mode == "enforce" else 1
        timeout = (is_a_gate * seconds + client.SPARE_SECONDS) * program.ticks_a_second
        return {"type": "command", "command": f"{command} || exit {status}", "timeout": timeout}

    return {name: handler(name) for name in program.readers}


def install(path: Path, wanted: dict[str, Json]) -> bool:
    """Whether the file changed."""
    return _edit(path, partial(_keep_only, wanted))


def remove(path: Path) -> bool:
    return _edit(path, partial(_keep_only, {}))


def _keep_only(wanted: dict[str, Json], file: JsonText) -> None:
    """Ours keep their places, as Codex trusts every hook by its position."""
    missing = dict(wanted)
    for keys, handler in reversed(list(_ours(file))):
        if not (fresh := missing.pop(str(keys[1]), None)):
            _prune(file, keys)
        elif fresh != handler:
            file.replace(keys, fresh)
    if missing and "hooks" not in file.value:
        file.append((), {}, "hooks")
    for name, handler in missing.items():
        if not isinstance(file.value["hooks"], dict) or not isinstance(file.value["hooks"].get(name, []), list):
            raise ValueError(f"`hooks` must be an object, and its `{name}` a list")
        if name not in file.value["hooks"]:
            file.append(("hooks",), [], name)
        file.append(("hooks", name), {"hooks": [handler]})


def _ours(file: JsonText) -> Iterator[tuple[Keys, Json]]:
    for name, groups in as_object(file.value.get("hooks")).items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            listed = as_object(group).get("hooks")
            for place, handler in enumerate(listed if isinstance(listed, list) else ()):
                if _OURS.search(str(as_object(handler).get("command"))):
                    yield ("hooks", name, number, "hooks", place), handler


def _prune(file: JsonText, keys: Keys) -> None:
    """Deletes a handler, and what held nothing else."""
    hooks = file.value["hooks"]
    groups = hooks[keys[1]]
    for container, depth in ((groups[keys[2]]["hooks"], 5), (groups, 3), (hooks, 2)):
        if len(container) > 1:
            return file.delete(keys[:depth])
    return file.delete(keys[:1])


def _edit(path: Path, change: Callable[[JsonText], None]) -> bool:
    try:
        path = path.resolve()  # a link to a folder of dotfiles stays one
        before = path.read_bytes().decode() if path.exists() else ""
        file = JsonText(before := before if before.strip("\ufeff \t\r\n") else "{}\n")
        if not isinstance(file.value, dict):
            raise ValueError("it is not a JSON object")
        change(file)
        if file.text != before:
            client.replace(path, file.text.encode(), path.stat().st_mode if path.exists() else 0o644)
        return file.text != before
    except (OSError, ValueError, RecursionError) as error:
        raise SwarmscopeError(f"{path} was left as it is: {getattr(error, 'strerror', None) or error}") from error
