"""Runs the real Claude Code, Codex and Gemini CLI, each in an empty home folder and with a clean environment."""

import json
import os
import pty
import re
import select
import subprocess
import termios
from contextlib import contextmanager
from pathlib import Path

from support.commands import cannot_test, program, wait_for

INSTALLED = Path(os.environ.get("CODING_AGENTS") or Path(__file__).parents[1] / "coding_agents/node_modules") / ".bin"


class Screen:
    def __init__(self, terminal):
        self.terminal, self.shown = terminal, b""

    def text(self):
        """Without escape sequences, or the spaces that some of them stand for."""
        while select.select([self.terminal], [], [], 0)[0]:
            self.shown += os.read(self.terminal, 65536)
        return re.sub(r"\x1b\[[\d;?<>]*[A-Za-z]|\s", "", self.shown.decode(errors="replace"))

    def wait_for(self, words):
        wait_for(lambda: words.replace(" ", "") in self.text(), 120)

    def press(self, keys):
        self.text()
        os.write(self.terminal, keys.encode())


class CodingAgent:
    def __init__(self, folder, project="shop"):
        self.home, self.project = folder / "home", folder / project
        for made in (self.home / "tmp", self.project):
            made.mkdir(parents=True)
        path = f"{Path(program('node')).parent}:/usr/bin:/bin"
        self.env = {"HOME": str(self.home), "TMPDIR": str(self.home / "tmp"), "PATH": path, "TERM": "xterm-256color"}
        if not (INSTALLED / self.binary).exists():
            cannot_test(f"NOT TESTED: {self.name} is not installed; `make test-coding-agents` installs it")

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def launch(self, model, *arguments):
        flags, variables = self.setup(model.url)
        return [str(INSTALLED / self.binary), *arguments, *flags], self.env | variables

    def run(self, model, prompt):
        """Headless, and allowed to do anything, so that only the hook can stop a call."""
        command, env = self.launch(model, *self.headless, prompt)
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 300}
        done = subprocess.run(command, cwd=self.project, env=env, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done


class ClaudeCode(CodingAgent):
    name, binary, logs = "claude-code", "claude", ".claude/projects"
    headless = "--allowedTools=Bash,Read,Agent", "--permission-mode=default", "-p"

    def setup(self, url):
        quiet = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"
        return (), {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "dummy"} | dict.fromkeys(quiet, "1")

    @contextmanager
    def at_the_keyboard(self, model, prompt):
        known = {"hasCompletedOnboarding": True, "projects": {str(self.project): {"hasTrustDialogAccepted": True}}}
        self.write(self.home / ".claude.json", json.dumps(known))
        command, env = self.launch(model, *self.headless[:-1], prompt)
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        screen, streams = Screen(ours), dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with subprocess.Popen(command, cwd=self.project, env=env, start_new_session=True, **streams) as process:
            try:
                yield screen
            finally:
                process.kill()
                print(screen.text()[-3000:])
                os.close(ours)
                os.close(theirs)

    def shell(self, command):
        return "Bash", {"command": command}

    def read(self, path):
        return "Read", {"file_path": str(self.project / path)}


class Codex(CodingAgent):
    name, binary, logs = "codex", "codex", ".codex/sessions"
    # A person trusts a hook in Codex's own screen, which a headless run lacks.
    headless = "exec", "--skip-git-repo-check", "--sandbox=danger-full-access", "--dangerously-bypass-hook-trust"

    def setup(self, url):
        self.write(
            self.home / ".codex/config.toml",
            f"""model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            otel.metrics_exporter = "none"
            features = {{ plugins = false, apps = false }}
            model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", env_key = "DUMMY_KEY" }}
            """,
        )
        return (), {"DUMMY_KEY": "dummy"}

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False}

    def read(self, path):
        return self.shell(f"cat {path}")


class ScriptingCodex(Codex):
    """As with OpenAI's current models, which make their calls from scripts."""

    headless = *Codex.headless, "--enable=code_mode"

    def shell(self, command):
        tool, arguments = super().shell(command)
        return "exec", f"text((await tools.{tool}({json.dumps(arguments)})).output);"


class GeminiCli(CodingAgent):
    name, binary, logs = "gemini-cli", "gemini", None
    headless = "--yolo", "-p"

    def __init__(self, *place):
        super().__init__(*place)
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(self.home / ".gemini/settings.json", json.dumps(settings))

    def setup(self, url):
        variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return ("--model", "gemini-2.5-flash"), variables

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def read(self, path):
        return "read_file", {"file_path": path}
