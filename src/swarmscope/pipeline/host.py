"""Keeps an object in a process of its own, so that work on it can use another core."""

import gc
import logging
import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from types import GeneratorType
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from swarmscope.schemas.errors import SwarmscopeError

T = TypeVar("T")
R = TypeVar("R")
P = ParamSpec("P")

_ENDED = EOFError, OSError  # the other process, between two messages or within one
_GONE = "one of swarmscope's own processes ended early"
_YOUNG_OBJECTS = 20_000  # between two collections. Python's 700 would walk each batch many times

log = logging.getLogger(__name__)


class Host(Generic[T]):
    """With one thread, calls are answered in their order. The process ends with this one, however this one ends."""

    def __init__(self, load: Callable[[], T], start_method: str | None = None, threads: int = 1):
        self._connection, theirs = multiprocessing.Pipe()
        context: Any = multiprocessing.get_context(start_method)
        self._process = context.Process(target=_serve, args=(theirs, load, threads, log.getEffectiveLevel()))
        self._process.start()
        theirs.close()
        # A thread each way, so that the next call is already waiting when one is answered. None starts before a call.
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._open: dict[int, tuple[Future[Any], Callable[[Any], None]]] = {}
        self._numbers = count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._sender.shutdown()
        self._receiver.shutdown()
        self._connection.close()
        self._process.join()

    def call(self, work: Callable[Concatenate[T, P], R], *arguments: P.args, **named: P.kwargs) -> Future[R]:
        """`work` gets the object first. If loading it failed, this gives that error."""
        return self._send(work, arguments, named, lambda _: None)

    def iterate(self, work: Callable[..., Iterator[R]], *arguments: object) -> Iterator[R]:
        """What a generator yields there, as it comes."""
        items: SimpleQueue[R | None] = SimpleQueue()
        done = self._send(work, arguments, {}, items.put)
        done.add_done_callback(lambda _: items.put(None))
        yield from iter(items.get, None)
        done.result()

    def wait_until_loaded(self) -> None:
        self.call(id).result()

    def check(self) -> None:
        if not self._process.is_alive():
            raise SwarmscopeError(f"{_GONE}, with status {self._process.exitcode}")

    def _send(self, work: object, arguments: object, named: object, on_item: Callable[[Any], None]) -> Future[Any]:
        message = pickle.dumps((number := next(self._numbers), work, arguments, named))
        answer: Future[Any] = Future()
        answer.set_running_or_notify_cancel()
        self._open[number] = answer, on_item
        self._sender.submit(self._connection.send_bytes, message)  # if this fails, so does its answer
        self._receiver.submit(self._receive)
        return answer

    def _receive(self) -> None:
        """Until one call is answered."""
        try:
            while True:
                number, is_answer, value = self._connection.recv()
                if is_answer:
                    break
                if number is not None:
                    self._open[number][1](value)
                elif (logger := logging.getLogger(value.name)).isEnabledFor(value.levelno):
                    logger.handle(value)
        except Exception as error:
            number, value = min(self._open), SwarmscopeError(_GONE) if isinstance(error, _ENDED) else error
        answer, _ = self._open.pop(number)
        (answer.set_exception if isinstance(value, Exception) else answer.set_result)(value)


def collect_seldom() -> None:
    """For a process of ours. What it has loaded so far is set aside, as each full collection would walk it."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)


def _follow_the_parent() -> None:
    """Signals go to the whole group, while the parent still needs this process."""

    def end_with(sentinel: int) -> None:
        wait([sentinel])
        os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if parent := multiprocessing.parent_process():
        threading.Thread(target=end_with, args=(parent.sentinel,), daemon=True).start()


class _Outbox(QueueHandler):
    """Sends answers and log records from a thread, so that the work goes on meanwhile."""

    def __init__(self, connection: Connection):
        logging.Handler.__init__(self)
        self._connection, self._sender = connection, ThreadPoolExecutor(1)

    def enqueue(self, record: logging.LogRecord) -> None:
        self.send(None, False, record)

    def send(self, number: int | None, is_answer: bool, value: object) -> None:
        self._sender.submit(self._connection.send_bytes, pickle.dumps((number, is_answer, value)))


def _serve(connection: Connection, load: Callable[[], object], threads: int, level: int) -> None:
    def answer(number: int, work: Callable[..., object], arguments: Any, named: Any) -> object:
        result = work(hosted, *arguments, **named)
        if not isinstance(result, GeneratorType):
            return result
        for item in result:
            outbox.send(number, False, item)
        return None

    def answer_calls() -> None:
        try:
            while True:
                with receiving:
                    call = connection.recv()
                outbox.send(call[0], True, hosted if isinstance(hosted, SwarmscopeError) else _attempt(answer, *call))
        except (EOFError, ConnectionResetError):
            pass
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)

    _follow_the_parent()
    logging.getLogger().handlers = [outbox := _Outbox(connection)]
    logging.getLogger("swarmscope").setLevel(level)
    hosted, receiving = _attempt(load), threading.Lock()
    collect_seldom()
    for _ in range(threads - 1):
        threading.Thread(target=answer_calls).start()
    answer_calls()


def _attempt(work: Callable[..., R], *arguments: object) -> R | SwarmscopeError:
    try:
        return work(*arguments)
    except SwarmscopeError as error:
        return error
