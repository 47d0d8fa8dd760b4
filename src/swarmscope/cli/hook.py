import json
from pathlib import Path

import click

from swarmscope.cli.options import flag, with_settings
from swarmscope.hooks import client, installing
from swarmscope.hooks.registry import PROGRAMS
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.settings import Settings

_PROGRAM = click.argument("program", metavar="PROGRAM", type=click.Choice(list(PROGRAMS)))
_PROJECT = click.option(
    "--project",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Edit this project's settings, and not your own.",
)


@click.group()
def hook() -> None:
    """Connect a coding agent through its hooks.

    PROGRAM is claude-code, codex or gemini-cli. All else in its settings is kept.
    """


@hook.command()
@_PROGRAM
@_PROJECT
@click.option("--tell", is_flag=True, help="Tell the agent once when `claim` or `loop` fires.")
@with_settings(
    flag("--url", "sdk.url", metavar="URL", help="The gateway. [default: http://127.0.0.1:4318]"),
    flag("--swarm", "input.swarm", metavar="NAME", help="The swarm of all events. [default: the project]"),
    flag("--mode", "mode", type=click.Choice(["monitor", "enforce"]), help="Assumed until the monitor tells its own."),
)
def install(program: str, project: Path | None, tell: bool, settings: Settings) -> None:
    """Send PROGRAM's steps to the monitor: claude-code, codex or gemini-cli."""
    url, token = settings.sdk.url or f"http://127.0.0.1:{settings.gateway.port}", settings.gateway.token
    path, folder = installing.settings_file(PROGRAMS[program], project), installing.own_folder(url)
    try:
        if token:  # not in the settings, which a project may share
            client.replace(folder / "token", token.get_secret_value().encode())
    except OSError as error:
        raise SwarmscopeError(f"cannot keep the gateway's token in {folder}: {error.strerror}") from error
    changed = installing.install(path, installing.handlers(PROGRAMS[program], url, settings, tell))
    click.echo(f"Installed the hooks in {path}." if changed else f"The hooks are in {path} already.")
    gateway, greeting = client.Gateway(url, folder), {"hook_event_name": "Installed", "session_id": "none"}
    try:
        gateway.post(program, json.dumps(greeting).encode(), {"mode": "monitor"})
        click.echo(f"New sessions report to {url}, which is in {gateway.last_mode() or 'an unknown'} mode.")
    except (OSError, ValueError) as error:
        click.echo(f"New sessions report to {url}, which does not answer yet ({error}). `swarmscope up` starts it.")
    if PROGRAMS[program].next_step:
        click.echo(PROGRAMS[program].next_step)


@hook.command()
@_PROGRAM
@_PROJECT
def remove(program: str, project: Path | None) -> None:
    """Take swarmscope's hooks out of PROGRAM's settings."""
    path = installing.settings_file(PROGRAMS[program], project)
    click.echo(f"Removed the hooks from {path}." if installing.remove(path) else f"{path} has none of our hooks.")
