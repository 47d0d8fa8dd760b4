"""The manual's examples work, and its names and links lead somewhere."""

import gzip
import json
import re
import subprocess
import tomllib
from urllib.parse import urlsplit

import click
import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator
from pydantic import BaseModel, TypeAdapter
from support import releases, surface
from support.commands import program, wait_for, write_events
from support.embedded import Embedded
from support.manual import PAGES, ROOT, anchors, blocks, code_spans, links
from support.plugins import write_plugin
from support.records import alerts
from support.traffic import say, stuck
from support.transcripts import claude_loop

from swarmscope import Settings, load_settings
from swarmscope.calibration.labels import Label
from swarmscope.cli.main import COMMANDS, cli
from swarmscope.json_schemas import json_schemas
from swarmscope.sdk import Permission

GATEWAY, DASHBOARD = "http://127.0.0.1:4318", "http://127.0.0.1:8484"
SCHEMAS = json_schemas()
TARGETS = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
# The first two need Kafka. `live` is an `up`, and test_hook_install.py has a home folder for `hook` to edit.
NOT_RUN = {"worker", "dashboard", "up", "hook"}
LINES = {tuple(words): block for block in blocks("sh") for words in block.commands()}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def each_block(language):
    return pytest.mark.parametrize("block", blocks(language), ids=str)


def each_line(is_wanted):
    wanted = [pytest.param([*words], id=f"{block}:{words[1]}") for words, block in LINES.items() if is_wanted(*words)]
    assert wanted
    return pytest.mark.parametrize("words", wanted)


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """The README's `up --embedded`, on ports of its own, with an incident."""
    with Embedded(tmp_path_factory.mktemp("up")) as monitor:
        monitor.up()
        monitor.post(releases.runs((6, 0, "v1")) + stuck())
        monitor.drain()
        yield monitor


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The working folder, which stands for `~` too, with the files that the examples name."""
    for name in (".claude/projects/shop", ".codex/sessions", "branch", "calibration"):
        (tmp_path / name).mkdir(parents=True)
    write_events(tmp_path / ".claude/projects/shop/session.jsonl", [one | {"cwd": "/shop"} for one in claude_loop()])
    for name in ("events", "week1", "week2", "branch/runs"):
        write_events(tmp_path / f"{name}.jsonl", releases.runs((5, 0, name)))
    write_events(tmp_path / "labels.jsonl", [{"run": "run-1", "label": "real"}])
    (tmp_path / "calibration/settings.toml").touch()
    trace = ROOT / "tests/data/traces/langfuse-summary.json.gz"
    (tmp_path / "trace.json").write_bytes(gzip.decompress(trace.read_bytes()))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def parse(arguments):
    """As far as the command's own code, which is not run."""
    command, context = cli, click.Context(cli)
    while isinstance(command, click.Group):
        _, command, arguments = command.resolve_command(context, arguments)
    command.make_context(command.name, arguments, context)


def at_home(words, home):
    return [re.sub("^~", str(home), word) for word in words]


def is_named(name, model=Settings):
    """Whether a dotted name is a setting."""
    section, _, rest = name.partition(".")
    if section not in model.model_fields:
        return False
    kind = model.model_fields[section].annotation
    return not rest or not (isinstance(kind, type) and issubclass(kind, BaseModel)) or is_named(rest, kind)


def test_no_kind_of_example_goes_unchecked():
    """Those without a language are pictures. scenarios/test_nothing_slips_through.py runs the CEL."""
    assert {block.language for block in blocks()} == {"", "sh", "toml", "json", "python", "cel"}


@each_block("toml")
def test_settings_load(block, tmp_path, monkeypatch):
    for variable in re.findall(r"# .*(SWARMSCOPE_\w+)", block.text):
        monkeypatch.setenv(variable, "a secret")
    (tmp_path / "settings.toml").write_text(block.text)
    assert load_settings(tmp_path / "settings.toml") != Settings()


@each_block("json")
def test_json_is_valid(block):
    known = SCHEMAS["verdict"]["$defs"] | SCHEMAS["event"]["$defs"]
    for example in map(json.loads, block.text.splitlines()):
        if "label" in example:
            schemas = [Label.model_json_schema()]
        elif "allowed" in example:
            schemas = [TypeAdapter(Permission).json_schema()]
        elif "agent" in example:
            schemas = [SCHEMAS["event"]]
        else:  # a verdict, without the fields that all have
            schemas = [one | {"required": []} for one in SCHEMAS["verdict"]["$defs"].values()]
        # The product ignores a field that it does not know, but an example must have none.
        closed = [one | {"additionalProperties": False} for one in schemas]
        Draft202012Validator({"$defs": known, "anyOf": closed}).validate(example)


@pytest.mark.parametrize("page", sorted({block.page for block in blocks("python")}), ids=lambda page: page.name)
def test_python_runs(page, live, home):
    code = "\n".join(block.text for block in blocks("python") if block.page == page).replace(GATEWAY, live.gateway)
    exec(code, names := {})
    if swarm := names.get("swarm"):
        swarm.close()
        assert not swarm.dropped


def test_the_plugin_alerts(watch, tmp_path, monkeypatch):
    [block] = [block for block in blocks("python") if "DETECTOR" in block.text]
    write_plugin(tmp_path, "wordy", block.text)
    monkeypatch.syspath_prepend(tmp_path)
    [alert] = alerts(watch(say("ann bob", ["Short.", " ".join(map(str, range(2000)))]), plugins=["wordy"]))
    assert alert["summary"] == "bob rambles."


@each_line(lambda name, command, *_: name == "swarmscope" and command in NOT_RUN)
def test_a_command_that_is_not_run_has_its_flags(words, home):
    parse(words[1:])
    assert all(is_named(words[n + 1].partition("=")[0]) for n, word in enumerate(words) if word == "--set")


@each_line(lambda name, command, *_: name == "swarmscope" and command not in NOT_RUN)
def test_a_command_runs(words, live, home, request):
    arguments = [word.replace(GATEWAY, live.gateway) for word in at_home(words[1:], home)]
    arguments = arguments[: arguments.index(">")] if ">" in arguments else arguments
    if any(word.startswith("plugins=") for word in arguments):
        request.getfixturevalue("example_plugin")
    if arguments[0] == "compare":  # the line before it records this
        (home / "events.jsonl").rename(home / "main.jsonl")
    if "ID" in arguments:
        arguments[arguments.index("ID")] = live.api("reviews")["pending"][0]["id"]
    if "--dashboard" in arguments:
        with Embedded(home) as here:
            here.stop(here.start(*arguments, "--port", 0, ready="until you press Ctrl-C"))
    elif arguments[0] == "watch":
        watching = live.start(*arguments, "--set", f"cache_dir={home}")
        wait_for(lambda: live.api("incidents?swarm=shop")["incidents"] or watching.poll() is not None, 60)
        live.stop(watching)
    else:
        done = CliRunner().invoke(cli, arguments, env={"SWARMSCOPE_DATA": str(live.data)}, catch_exceptions=False)
        assert done.exit_code == 0 and done.output, done.output


@each_line(lambda name, *rest: name == "curl" and any(word.startswith(DASHBOARD) for word in rest))
def test_a_request_to_the_dashboard_is_taken(words, live):
    incident = live.api("incidents")["incidents"][0]["incident"]
    words = [word.replace(DASHBOARD, live.pages).replace('"ID"', json.dumps(incident)) for word in words]
    subprocess.run([program("curl"), "--fail", "--noproxy", "*", *words[1:]], check=True, timeout=120)


@each_line(lambda name, *_: name not in ("swarmscope", "curl", "claude"))
def test_what_another_program_is_given_exists(words):
    """kafka/test_asking_over_http.py runs the other `curl`, and coding_agents/test_first_alert.py runs `claude`."""
    paths = [word for word in words[1:] if re.match(r"(\./)?(benchmarks|deploy|examples|scripts|sdk|tests)\b", word)]
    assert all((ROOT / path).exists() for path in paths)
    if words[0] == "make":
        assert words[1] in TARGETS
    elif words[0] == "pip":
        assert set(re.findall(r"\[(.*)]", words[-1])) <= set(EXTRAS)
    elif words[0].endswith("python"):
        assert all(word in (ROOT / words[1]).read_text() for word in words if word.startswith("--"))
    else:
        assert words[0] in ("docker", "kubectl", ".venv/bin/pytest")


@each_page
def test_the_names_in_the_text_exist(page):
    spans = code_spans(page)
    calls = [words for span in spans if (words := span.removeprefix("swarmscope ").split())[0] in COMMANDS]
    used = {f"{words[0]} {word}" for words in calls for word in words if word.startswith("--") and words[0] != "hook"}
    assert not used - surface.flags()
    assert not {span.split()[1] for span in spans if re.match("make [a-z]", span)} - set(TARGETS)
    dotted = {span.split()[0] for span in spans if re.match(r"[a-z0-9_]+\.[a-z0-9_]+($| =)", span)}
    settings = {name for name in dotted if name.partition(".")[0] in Settings.model_fields}
    assert not {name for name in settings if not is_named(name) and not name.endswith((".yml", ".sqlite"))}


@each_page
def test_links_lead_somewhere(page):
    def resolves(link):
        target = page.parent / link.path if link.path else page
        return target.exists() and (not link.fragment or link.fragment in anchors(target))

    assert not [link.geturl() for link in map(urlsplit, links(page)) if not link.scheme and not resolves(link)]
