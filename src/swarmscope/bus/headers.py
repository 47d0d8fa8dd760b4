"""A consumer that can read a record that has a header whose name is not UTF-8.

Kafka accepts such a record. aiokafka raises while it unpacks the batch, and again at each attempt, so nothing after
that record could ever be read. It has no setting for this.
"""

from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import Any

from aiokafka import AIOKafkaConsumer
from aiokafka.consumer import fetcher
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import MemoryRecords

_LENGTH_AT, _PREFIX_BYTES = 8, 12  # a batch starts with its offset, and the length of the rest


class _LenientBytes(bytes):
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return _LenientBytes(found) if isinstance(index, slice) else found

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _Batch:
    def __init__(self, compiled: Any, data: memoryview):
        self._compiled = compiled
        self._data = data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiled, name)

    def __iter__(self) -> Iterator[Any]:
        try:
            yield from self._compiled
        except UnicodeDecodeError:
            # Again, with aiokafka's parser in Python. The fetcher passes over the records that it already has.
            batch = iter(_DefaultRecordBatchPy(self._data))
            batch._buffer = _LenientBytes(batch._buffer)
            yield from batch


class _Batches:
    def __init__(self, data: bytes):
        self._compiled = MemoryRecords(data)
        self._rest = memoryview(data)
        self.has_next, self.size_in_bytes = self._compiled.has_next, self._compiled.size_in_bytes

    def next_batch(self) -> Any:
        size = _PREFIX_BYTES + int.from_bytes(self._rest[_LENGTH_AT:_PREFIX_BYTES])
        batch, data, self._rest = self._compiled.next_batch(), self._rest[:size], self._rest[size:]
        return batch if batch.is_control_batch else _Batch(batch, data)


# aiokafka's own method, which finds our class under the name of its own. Other consumers stay as they are.
_fetch = FunctionType(fetcher.Fetcher._proc_fetch_request.__code__, vars(fetcher) | {"MemoryRecords": _Batches})


class TolerantConsumer(AIOKafkaConsumer):  # type: ignore[misc]
    async def start(self) -> None:
        await super().start()
        self._fetcher._proc_fetch_request = MethodType(_fetch, self._fetcher)
