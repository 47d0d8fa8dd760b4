"""The flags that commands share, and how they become settings."""

import functools
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from swarmscope.ingest.dialects.registry import NAMES
from swarmscope.settings import load_settings

Command = Callable[..., None]
FILE = click.Path(exists=True, allow_dash=True, path_type=Path)  # or a folder


def flag(name: str, setting: str, **attributes: Any) -> tuple[str, Callable[[Command], Command]]:
    return setting, click.option(name, setting.replace(".", "__"), default=None, **attributes)


MODEL = (
    flag(
        "--profile",
        "profile",
        type=click.Choice(["accurate", "fast"]),
        help="`fast` uses static token vectors. [default: accurate]",
    ),
    flag("--model", "embedding.model", metavar="NAME|FOLDER", help="The embedding model, or a folder that holds it."),
    flag(
        "--backend",
        "embedding.backend",
        type=click.Choice(["onnx", "sentence-transformers"]),
        help="What runs the model. [default: onnx]",
    ),
)
DETECTION = (
    *MODEL,
    flag("--mode", "mode", type=click.Choice(["monitor", "enforce"]), help="[default: monitor]"),
    flag("--alert-on-raw-drop", "alert_on_raw_drop", is_flag=True, help="Alert on every drop of R, unconfirmed."),
)
FORMAT = (
    flag(
        "--format",
        "input.format",
        type=click.Choice(NAMES, case_sensitive=False),
        metavar="DIALECT",
        help=f"Overrules the guess: {', '.join(NAMES)}.",
    ),
)
LOGS = (
    *FORMAT,
    flag(
        "--swarm", "input.swarm", metavar="NAME", help="The swarm of all events. [default: their own, or the project]"
    ),
)
BROKER = (flag("--broker", "broker", metavar="HOST:PORT", help="Kafka's address. [default: 127.0.0.1:9092]"),)
TOPICS = (
    flag(
        "--input-topic",
        "kafka.input_topics",
        multiple=True,
        metavar="NAME",
        help="A topic of events; a worker takes several. [default: swarmscope.events]",
    ),
)


def address_flags(section: str, port: int) -> tuple[tuple[str, Callable[[Command], Command]], ...]:
    return (
        flag("--host", f"{section}.host", metavar="ADDRESS", help="The address to serve on. [default: 127.0.0.1]"),
        flag("--port", f"{section}.port", type=int, help=f"The port to serve on. [default: {port}]"),
    )


def with_settings(*flags: tuple[str, Callable[[Command], Command]]) -> Callable[[Command], Command]:
    """Adds these flags, `--config` and `--set`, and hands the command one `settings` argument in their place."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: Path | None, assignments: tuple[str, ...], **arguments: Any) -> None:
            values: dict[str, Any] = {}
            for assignment in assignments:
                _assign(values, *_parse(assignment))
            for setting, _ in flags:
                if (value := arguments.pop(setting.replace(".", "__"))) not in (None, ()):
                    _assign(values, setting, value)
            command(settings=load_settings(config, values), **arguments)

        decorated: Command = run
        for option in (
            click.option(
                "--set",
                "assignments",
                multiple=True,
                metavar="NAME=VALUE",
                help="Any setting, such as coherence.window=12. May be repeated.",
            ),
            click.option(
                "--config",
                type=click.Path(exists=True, dir_okay=False, path_type=Path),
                envvar="SWARMSCOPE_CONFIG",
                help="A TOML file of settings.",
            ),
            *(option for _, option in reversed(flags)),
        ):
            decorated = option(decorated)
        return decorated

    return decorate


def _parse(assignment: str) -> tuple[str, Any]:
    name, equals, text = assignment.partition("=")
    if not equals:
        raise click.BadParameter("write NAME=VALUE", param_hint="--set")
    if not text.startswith(("[", "{")):
        return name.strip(), text
    try:
        return name.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        raise click.BadParameter(f"{name}: lists and tables are written as in TOML", param_hint="--set") from error


def _assign(values: dict[str, Any], name: str, value: Any) -> None:
    *sections, last = name.split(".")
    for section in sections:
        values = values.setdefault(section, {})
        if not isinstance(values, dict):
            raise click.BadParameter(f"{section} is given both as a value and as a section", param_hint="--set")
    values[last] = value
