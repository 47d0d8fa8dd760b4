"""Wraps a tool so that it asks first, and publishes its result."""

import functools
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast, get_type_hints

from pydantic.fields import FieldInfo

from swarmscope.sdk.asking import Asker
from swarmscope.sdk.gate_client import Permission, read_tier
from swarmscope.sdk.sightings import Sighting
from swarmscope.sdk.values import is_pause

F = TypeVar("F", bound=Callable[..., Any])

# The types of parameters that a framework fills in. They are no part of the call, and may hold whole conversations.
_INJECTED = re.compile(
    r"\b(Injected[A-Z]\w*|RunnableConfig|ToolRuntime|RunContextWrapper|ToolContext|CancellationToken|\w*CallbackManager\w*)\b"
)


def tell_the_model(permission: Permission) -> str:
    return f"Refused: this call was not run ({permission.reason}). Do not try it again, or another way."


class _Tool:
    def __init__(self, function: Callable[..., Any], name: str | None):
        target = function.func if isinstance(function, functools.partial) else function
        if not inspect.isroutine(target):
            raise TypeError(f"guard wraps a function, not a {type(function).__name__}: put it below the tool decorator")
        if inspect.isgeneratorfunction(target) or inspect.isasyncgenfunction(target):
            raise TypeError("guard cannot wrap a generator, which has no one result")
        self.name: str = name or target.__name__
        self._signature = inspect.signature(target)
        self._given = (function.args, function.keywords) if isinstance(function, functools.partial) else ((), {})

    def arguments(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        """All that the function will get, with its defaults and what a `partial` adds."""
        bound = self._signature.bind(*self._given[0], *positional, **self._given[1] | keywords)
        bound.apply_defaults()
        given: dict[str, Any] = {}
        for number, (name, value) in enumerate(bound.arguments.items()):
            parameter = self._signature.parameters[name]
            is_injected = _INJECTED.search(f"{parameter.annotation} {type(value).__name__}")
            if parameter.kind is parameter.VAR_KEYWORD:
                # They stand beside the others, unless one would hide a positional parameter of its name.
                given |= value if given.keys().isdisjoint(value) else {name: value}
            elif not is_injected and not (number == 0 and name in ("self", "cls")):
                given[name] = value.default if isinstance(value, FieldInfo) else value
        return given


class Guard(Asker):
    def guard(
        self,
        agent: str,
        *,
        tool: str | None = None,
        refusal: Callable[[Permission], Any] = tell_the_model,
        **fields: Any,
    ) -> Callable[[F], F]:
        """A decorator for a sync or async tool. If it may not run, it returns what `refusal` makes of the answer.

        Further keywords are event fields. Each may be a function of the call's arguments, given as a dict.
        """
        if not isinstance(agent, str):
            raise TypeError('guard needs the name of the agent: @swarm.guard("billing")')
        if not callable(fields.get("tier")):
            read_tier(fields.get("tier"))

        def decorate(function: F) -> F:
            return cast(F, self._wrap(function, _Tool(function, tool), agent, refusal, fields))

        return decorate

    def _wrap(
        self,
        function: Callable[..., Any],
        tool: _Tool,
        agent: str,
        refusal: Callable[[Permission], Any],
        fixed: dict[str, Any],
    ) -> Callable[..., Any]:
        def fields_for(arguments: dict[str, Any]) -> dict[str, Any]:
            return {name: value(arguments) if callable(value) else value for name, value in fixed.items()}

        def publish(output: Any, permission: Permission, call: Sighting | None, fields: dict[str, Any]) -> Any:
            if isinstance(output, BaseException) and is_pause(output):
                return output
            if call:
                call.is_answered = True
            place = {name: fields.get(name) for name in ("swarm", "run")}
            error = None if permission else "refused"
            self.result(
                agent, tool.name, output, reply_to=call.event if call else permission.event, error=error, **place
            )
            return output

        def guarded(*positional: Any, **keywords: Any) -> Any:
            arguments = tool.arguments(positional, keywords)
            call = self._join(tool.name, arguments, fields := fields_for(arguments))
            permission = self._wait(agent, tool.name, arguments, fields)
            try:
                output = function(*positional, **keywords) if permission else refusal(permission)
            except BaseException as error:
                publish(error, permission, call, fields)
                raise
            return publish(output, permission, call, fields)

        async def guarded_async(*positional: Any, **keywords: Any) -> Any:
            arguments = tool.arguments(positional, keywords)
            call = await self._join_async(tool.name, arguments, fields := fields_for(arguments))
            permission = await self._wait_async(agent, tool.name, arguments, fields)
            try:
                output = await function(*positional, **keywords) if permission else refusal(permission)
            except BaseException as error:
                publish(error, permission, call, fields)
                raise
            return publish(output, permission, call, fields)

        wrapper = functools.wraps(function)(guarded_async if inspect.iscoroutinefunction(function) else guarded)
        if isinstance(function, functools.partial):
            wrapper.__name__, wrapper.__doc__ = tool.name, function.func.__doc__
        # AutoGen would look for the names in annotations that are strings in this module, and not in the tool's.
        with suppress(NameError, TypeError):
            original = function.func if isinstance(function, functools.partial) else function
            wrapper.__annotations__ = get_type_hints(original, include_extras=True)
        return wrapper
