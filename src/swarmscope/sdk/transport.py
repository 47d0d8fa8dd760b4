"""What can stand in for Kafka, where the gateway and the engine share a process."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected

if TYPE_CHECKING:
    from swarmscope.bus.enforcement import Enforcement


class Listening(Protocol):
    """As `listener.Listener`."""

    enforcement: "Enforcement"
    has_caught_up: bool
    is_hearing: bool
    is_silent: bool

    def start(self) -> None: ...

    async def catch_up(self, seconds: float) -> bool: ...

    async def close(self) -> None: ...


class Transport(Protocol):
    async def send(self, items: Sequence[Event | Rejected]) -> None:
        """Any loop may call it. Raises SwarmscopeError."""

    def listener(self, on_verdict: Callable[[bytes], None]) -> Listening:
        """It calls `on_verdict` on the loop that started it."""
