"""The publisher that agents use."""

import asyncio
from typing import Any, Self

from swarmscope.sdk.gate_client import Permission
from swarmscope.sdk.guard import Guard
from swarmscope.sdk.publisher import Publisher

__all__ = ["AsyncSwarm", "Publisher", "Swarm"]


class Swarm(Guard):
    def ask(self, agent: str, tool: str, arguments: Any = None, **fields: Any) -> Permission:
        """Publish an action, and wait for the gate, or for a person, to let it go ahead.

        Raises ValueError for a `tier` that cannot be read.
        """
        self._join(tool, arguments, fields)
        return self._wait(agent, tool, arguments, fields)

    def flush(self, seconds: float = 10) -> bool:
        """Whether all was sent in that time."""
        return self._flush(seconds)

    def close(self) -> None:
        """Asks that still wait are refused."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncSwarm(Guard):
    """The same, except that whatever waits is awaited."""

    async def ask(self, agent: str, tool: str, arguments: Any = None, **fields: Any) -> Permission:
        await self._join_async(tool, arguments, fields)
        return await self._wait_async(agent, tool, arguments, fields)

    async def flush(self, seconds: float = 10) -> bool:
        return await asyncio.to_thread(self._flush, seconds)

    async def close(self) -> None:
        await asyncio.to_thread(self._close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
