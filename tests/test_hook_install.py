import json
import subprocess

import pytest
from support.hooked import hook_command

from swarmscope.devbroker.broker import free_port
from swarmscope.hooks.registry import PROGRAMS

URL = "--url", f"http://127.0.0.1:{free_port()}"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint // swarmscope"}]}
USUAL = {"theme": "süß", "hooks": {"PreToolUse": [THEIRS], "BeforeTool": [THEIRS], "Notification": []}, "n": 1.10}
SAVED = {
    "indented": json.dumps(USUAL, indent=2) + "\n",
    "on one line": json.dumps(USUAL, ensure_ascii=False),
    "by Notepad": "\ufeff" + json.dumps(USUAL, indent="\t").replace("\n", "\r\n"),
    "without hooks": '{\n    "url": "http://a/*b*/"\n}\n',
    "with comments": '// mine\n{\n  "hooks": {\n    /* "Stop": [], */\n    "X": [] // later\n  } // and "so"\n}\n',
    "empty": "{}\n",
}


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("saved", SAVED)
def test_installing_twice_changes_nothing_and_removing_restores_every_byte(program, saved, tmp_path):
    path = written(tmp_path / PROGRAMS[program].settings_file, SAVED[saved])
    assert "Installed" in hook_command(tmp_path, "install", program, *URL).output
    once = path.read_bytes(), path.stat().st_ino
    assert once[0].count(b"client.py") == len(PROGRAMS[program].readers)
    assert "already" in hook_command(tmp_path, "install", program, *URL).output
    assert (path.read_bytes(), path.stat().st_ino) == once
    assert "Removed" in hook_command(tmp_path, "remove", program).output
    assert path.read_bytes().decode() == SAVED[saved]
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_new_options_replace_the_old_in_their_place_and_later_hooks_stay(tmp_path):
    path = tmp_path / ".codex/hooks.json"
    hook_command(tmp_path, "install", "codex", *URL)
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"].append(THEIRS)
    settings["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(settings))
    hook_command(tmp_path, "install", "codex", *URL, "--tell")
    ours, theirs = json.loads(path.read_text())["hooks"]["Stop"]
    assert "tell=1" in ours["hooks"][0]["command"] and theirs == THEIRS
    hook_command(tmp_path, "remove", "codex")
    assert json.loads(path.read_text()) == {"hooks": {"PreToolUse": [{"hooks": THEIRS["hooks"]}], "Stop": [THEIRS]}}


@pytest.mark.parametrize(
    ("program", "variable", "moved"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_it_edits_the_file_that_the_program_reads(program, variable, moved, tmp_path):
    env = {variable: str(tmp_path / "moved")}
    assert "none of our hooks" in hook_command(tmp_path / "home", "remove", program, env=env).output
    assert not list(tmp_path.iterdir())
    hook_command(tmp_path / "home", "install", program, *URL, env=env)
    hook_command(tmp_path / "home", "install", program, *URL, "--project", tmp_path, env=env)
    assert set(tmp_path.rglob("*.json")) == {tmp_path / "moved" / moved, tmp_path / PROGRAMS[program].settings_file}


def test_a_link_and_its_permissions_stay_and_the_token_is_kept_apart(tmp_path):
    real = written(tmp_path / "dotfiles/claude.json", "{}")
    real.chmod(0o640)
    (link := tmp_path / ".claude/settings.json").parent.mkdir()
    link.symlink_to(real)
    hook_command(tmp_path, "install", "claude-code", *URL, env={"SWARMSCOPE_GATEWAY__TOKEN": "sesame"})
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert "client.py" in real.read_text() and "sesame" not in real.read_text()
    assert [(file.read_text(), file.stat().st_mode & 0o777) for file in tmp_path.rglob("token")] == [("sesame", 0o600)]


@pytest.mark.parametrize("broken", ['{"a": ', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])
def test_a_broken_file_is_named_and_left_alone(broken, tmp_path):
    path = written(tmp_path / ".claude/settings.json", broken)
    done = hook_command(tmp_path, "install", "claude-code", *URL)
    assert done.exit_code == 1 and f"{path} was left as it is" in done.output
    assert path.read_text() == broken


@pytest.mark.parametrize(("mode", "blocking"), [("monitor", []), ("enforce", ["PreToolUse"])])
def test_once_swarmscope_is_uninstalled_only_an_enforcing_hook_blocks(mode, blocking, tmp_path):
    hook_command(tmp_path, "install", "codex", *URL, "--mode", mode)
    hooks = json.loads((tmp_path / ".codex/hooks.json").read_text().replace("client.py", "gone.py"))["hooks"]
    commands = {name: groups[0]["hooks"][0]["command"] for name, groups in hooks.items()}
    assert [name for name in hooks if subprocess.run(commands[name], shell=True).returncode != 1] == blocking
