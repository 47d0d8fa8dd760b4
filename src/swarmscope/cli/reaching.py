"""How a command reaches a live monitor: through Kafka, or through the folder of `up --embedded`."""

import functools
from collections.abc import AsyncGenerator, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import click
from click.core import ParameterSource

from swarmscope.bus.decisions import read_reviews, send_decisions
from swarmscope.bus.enforcement import Enforcement, read_enforcement
from swarmscope.bus.lag import seconds_behind
from swarmscope.bus.topics import Topics
from swarmscope.cli.data_folder import default_folder, is_embedded, is_in_use
from swarmscope.cli.options import Command
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.settings import Settings

if TYPE_CHECKING:
    from swarmscope.engine.state import SwarmState


class Live(Protocol):
    name: str  # of the place where events go

    async def publish(self, items: Iterable[Event | Rejected]) -> None: ...

    async def send_decisions(self, decisions: Sequence[Decision]) -> None: ...

    async def reviews(self) -> dict[str, dict[str, Any]]: ...

    async def enforcement(self) -> Enforcement: ...

    async def seconds_behind(self) -> float: ...

    async def states(self) -> dict[str, "SwarmState"]: ...

    def known_swarms(self) -> AsyncGenerator[str, None]: ...


class _OnKafka:
    """What needs numpy is imported late, so that other commands start quickly."""

    def __init__(self, settings: Settings):
        self.name, self._settings = Topics(settings).inputs[0], settings

    async def publish(self, items: Iterable[Event | Rejected]) -> None:
        from swarmscope.streams.publishing import publish

        await publish(items, self._settings)

    async def send_decisions(self, decisions: Sequence[Decision]) -> None:
        await send_decisions(decisions, self._settings)

    async def reviews(self) -> dict[str, dict[str, Any]]:
        return await read_reviews(self._settings)

    async def enforcement(self) -> Enforcement:
        return await read_enforcement(self._settings)

    async def seconds_behind(self) -> float:
        return await seconds_behind(self._settings)

    async def states(self) -> dict[str, "SwarmState"]:
        from swarmscope.streams.journal import read_all_state

        return await read_all_state(self._settings)

    def known_swarms(self) -> AsyncGenerator[str, None]:
        from swarmscope.streams.journal import known_swarms

        return known_swarms(self._settings)


def with_live(command: Command) -> Command:
    """Goes below `with_settings`. Adds `--data`, and hands the command a `live` argument in its place."""

    @click.option(
        "--data",
        envvar="SWARMSCOPE_DATA",
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder of an `up --embedded`, in place of Kafka. [default: up's own, while it runs embedded]",
    )
    @functools.wraps(command)
    def run(data: Path | None, settings: Settings, **arguments: Any) -> None:
        live: Live = _OnKafka(settings)
        if folder := _embedded_folder(data and data.expanduser(), settings):
            from swarmscope.embedded.folder import Folder

            live = Folder(folder, settings)
        command(settings=settings, live=live, **arguments)

    return run


def _embedded_folder(data: Path | None, settings: Settings) -> Path | None:
    """The flag wins over a broker that is set, and that over the variable."""
    if data and click.get_current_context().get_parameter_source("data") == ParameterSource.COMMANDLINE:
        if not is_embedded(data):
            raise SwarmscopeError(f"{data} is not the folder of an `up --embedded`. For Kafka, give --broker.")
        return data
    if "broker" in settings.model_fields_set or not is_embedded(folder := data or default_folder()):
        return None
    return folder if data or is_in_use(folder) else None
