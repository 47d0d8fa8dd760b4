"""The one thread in which a process's SDK does all its waiting."""

import asyncio
import logging
import selectors
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

T = TypeVar("T")
_THREAD = "swarmscope"

# Not epoll: a forked child shares that with its parent, and would unregister the parent's sockets as it ends.
if TYPE_CHECKING:
    _Poll = selectors.PollSelector
else:
    _Poll = getattr(selectors, "PollSelector", selectors.SelectSelector)

# A fork waits for both, or the child could inherit a held lock, such as RE2's or that of an import, and hang.
loop_is_busy = threading.RLock()
caller_is_busy = threading.RLock()

log = logging.getLogger("swarmscope.sdk")


class _UntilTheEnd(ThreadPoolExecutor):
    """Python shuts thread pools down before `atexit`, when the last events may still need a name looked up."""

    def submit(self, call: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        try:
            return super().submit(call, *arguments, **keywords)
        except RuntimeError:
            done: Future[T] = Future()
            done.set_result(call(*arguments, **keywords))
            return done


class _Selector(_Poll):
    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        loop_is_busy.release()
        try:
            return super().select(timeout)
        finally:
            loop_is_busy.acquire()


def _is_worth_logging(_: logging.LogRecord) -> bool:
    return threading.current_thread().name != _THREAD or log.isEnabledFor(logging.DEBUG)


def quieten(library: str) -> None:
    """Clients log each retry of an outage, which the SDK reports itself. Their logs from other threads are kept."""
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] == library:
            logging.getLogger(name).addFilter(_is_worth_logging)


def start_loop() -> asyncio.AbstractEventLoop:
    def run() -> None:
        with loop_is_busy:
            loop.run_forever()

    loop = asyncio.SelectorEventLoop(_Selector())
    loop.set_default_executor(_UntilTheEnd(4, "swarmscope-lookup"))
    # A client that is closed in an outage leaves futures whose errors nobody reads.
    loop.set_exception_handler(lambda _, fault: log.debug(fault["message"], exc_info=fault.get("exception")))
    threading.Thread(target=run, name=_THREAD, daemon=True).start()
    return loop
