"""The `swarmscope` command."""

import errno
import os
import sys
from importlib import import_module
from typing import Any

import click
from pydantic import ValidationError

from swarmscope.cli.terminal import plain, start_logging
from swarmscope.pipeline.host import collect_seldom
from swarmscope.schemas.errors import SettingsError, SwarmscopeError, explain

COMMANDS = (
    "demo",
    "up",
    "replay",
    "convert",
    "score",
    "compare",
    "record",
    "calibrate",
    "broker",
    "publish",
    "watch",
    "hook",
    "worker",
    "gateway",
    "dashboard",
    "reviews",
    "mode",
    "history",
)


class _Commands(click.Group):
    """Each command is the function of its name in the module of its name, imported when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        return getattr(import_module(f"swarmscope.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except ValidationError as error:
            raise click.UsageError(plain(explain(error))) from error
        except SettingsError as error:
            raise click.UsageError(plain(str(error))) from error
        except SwarmscopeError as error:
            raise click.ClickException("\n".join(map(plain, str(error).splitlines()))) from error
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            _drop_unwritten_output()
            cause = f"cannot write {error.filename or 'a file or the output'}: {os.strerror(error.errno)}"
            raise click.ClickException(plain(cause)) from error


def _drop_unwritten_output() -> None:
    """Or Python would try again as it exits, and report that too."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="swarmscope")
def cli() -> None:
    """A streaming monitor for swarms of LLM agents. Start with `swarmscope demo`.

    Settings come from flags, SWARMSCOPE_* variables and a TOML file, in that order of precedence.
    """
    start_logging()


def main() -> None:
    # The engine's matrices are tiny, and idle BLAS threads would spin on the cores that embedding needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    collect_seldom()  # already now, as imports make many objects
    cli(prog_name="swarmscope")
