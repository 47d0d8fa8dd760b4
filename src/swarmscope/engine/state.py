"""What the engine remembers of a swarm, in parts that can be saved and restored one by one."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

import msgspec
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
ScopeKey = tuple[str, str | None]  # ("swarm", None), ("run", its name or None) or ("agent", its name)
SWARM: ScopeKey = ("swarm", None)

_ARRAY_CODE = 1

log = logging.getLogger(__name__)


def _encode_array(value: object) -> msgspec.msgpack.Ext:
    if not isinstance(value, np.ndarray):
        raise TypeError(f"it holds a value of the type {type(value).__name__}")
    return msgspec.msgpack.Ext(_ARRAY_CODE, value.dtype.str.encode() + value.tobytes())


def _decode_array(_code: int, data: memoryview) -> Array:
    return np.frombuffer(data[3:], dtype=bytes(data[:3]).decode()).copy()


def pack(value: object) -> bytes:
    """MessagePack, with flat arrays as their type code and bytes."""
    return msgspec.msgpack.encode(value, enc_hook=_encode_array)


T = TypeVar("T")


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, ext_hook=_decode_array, dec_hook=lambda _, array: array)


def unpack(data: bytes, kind: type[T]) -> T:
    return cast(T, _decoder(cast(Any, kind)).decode(data))


class Lifetime(Enum):
    """What ends a state, besides the end of the swarm, agent or run that it belongs to."""

    KEPT = "nothing"
    RUN = "a reset"
    LEARNED = "a reset, or a change of model"
    VECTORS = "a change of model"
    KNOWLEDGE = "a change of the model that embeds memories, which both profiles share"


class State(msgspec.Struct):
    """Subclasses give a `tag`, their name in stored state. Every field needs a default, so that old state opens."""

    lifetime: ClassVar[Lifetime] = Lifetime.KEPT

    def forget_agents(self, agents: Sequence[str]) -> bool:
        """A run's state may forget just these agents at their reset, and return True. Otherwise all of it goes."""
        return False


def kinds_with(*lifetimes: Lifetime) -> list[type[State]]:
    return [kind for kind in State.__subclasses__() if kind.lifetime in lifetimes]


S = TypeVar("S", bound=State)


@cache
def _tag(kind: type[State]) -> str:
    return cast(str, kind.__struct_config__.tag)


@cache
def _report_unsaved(kind: type[State], cause: str) -> None:
    log.error("%s.%s cannot be saved, so a restart forgets it: %s", kind.__module__, kind.__name__, cause)


class Scope(dict[type[State], Any]):
    """The detectors' states for one swarm, run or agent. A dictionary of the open ones, as it is read so often."""

    def __init__(self, stored: Mapping[str, bytes] | None = None):
        self._stored = dict(stored or {})

    if TYPE_CHECKING:

        def __getitem__(self, kind: type[S]) -> S: ...

    def __missing__(self, kind: type[State]) -> State:
        stored = self._stored.pop(_tag(kind), None)
        state = self[kind] = kind() if stored is None else unpack(stored, kind)
        return state

    def has(self, kind: type[State]) -> bool:
        return kind in self or _tag(kind) in self._stored

    def forget(self, kind: type[State]) -> None:
        self.pop(kind, None)
        self._stored.pop(_tag(kind), None)

    def save(self) -> bytes:
        """A plug-in's state that cannot be saved is left out. It works on, and starts anew after a restart."""
        parts = dict(self._stored)
        for kind, state in self.items():
            try:
                if not isinstance(_tag(kind), str):  # nothing in this scope could be restored
                    raise TypeError("it needs a text as its `tag`")
                parts[_tag(kind)] = pack(state)
            except UnicodeError:  # whose message quotes text
                _report_unsaved(kind, "it holds text that is not Unicode")
            except (TypeError, ValueError, OverflowError, RecursionError, msgspec.EncodeError) as error:
                _report_unsaved(kind, str(error))
        return pack(parts)

    @classmethod
    def restore(cls, data: bytes) -> "Scope":
        return cls(unpack(data, dict[str, bytes]))


class SwarmState:
    """All of a swarm's scopes. Any that is handed out counts as changed."""

    def __init__(self, stored: Mapping[ScopeKey, bytes] | None = None):
        self._scopes = {key: Scope.restore(data) for key, data in (stored or {}).items()}
        self._changed: set[ScopeKey] = set()
        self._saved = set(self._scopes)

    def scope(self, key: ScopeKey) -> Scope:
        self._changed.add(key)
        if key not in self._scopes:
            self._scopes[key] = Scope()
        return self._scopes[key]

    def peek(self, key: ScopeKey) -> Scope:
        """A scope for reading only."""
        return self._scopes[key] if key in self._scopes else Scope()

    def drop(self, key: ScopeKey) -> None:
        self._scopes.pop(key, None)
        if key in self._saved:
            self._changed.add(key)
        else:  # or a monitor that never saves would keep the name of every run
            self._changed.discard(key)

    def scope_keys(self) -> list[ScopeKey]:
        return list(self._scopes)

    def has_changes(self) -> bool:
        return bool(self._changed)

    def take_changes(self) -> Iterator[tuple[ScopeKey, bytes | None]]:
        """Each scope changed since the last call: its bytes, or None if it is gone."""
        while self._changed:
            key = self._changed.pop()
            if key in self._scopes:
                self._saved.add(key)
                yield key, self._scopes[key].save()
            else:
                self._saved.discard(key)
                yield key, None


def push(items: list[T], item: T, limit: int) -> None:
    """Append, and keep only the latest `limit`."""
    items.append(item)
    del items[:-limit]


K = TypeVar("K")


def touch(entries: dict[K, T], key: K, value: T, limit: int) -> list[K]:
    """Make `key` the newest entry, and evict the oldest beyond `limit`. Returns their keys."""
    entries.pop(key, None)
    entries[key] = value
    evicted = []
    while len(entries) > limit:
        evicted.append(next(iter(entries)))
        del entries[evicted[-1]]
    return evicted
