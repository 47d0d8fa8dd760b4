"""Writing to a terminal. Agents' text must never be taken for markup or control codes."""

import logging
import re
import sys
from contextlib import suppress

from rich.console import Console

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """One line, with control characters spelled out."""
    return _CONTROL.sub(lambda match: " " if match[0] in "\n\t" else ascii(match[0])[1:-1], text)


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        record.msg, record.args = plain(record.getMessage()), None
        with suppress(OSError):  # a log on a full disk must not stop what is being reported
            print(self.format(record), file=sys.stderr)  # looked up each time, as a progress bar swaps it


def start_logging(timestamps: bool = False) -> None:
    layout = "%(asctime)s %(levelname)s %(message)s" if timestamps else "%(message)s"
    logging.basicConfig(level=logging.WARNING, format=layout, handlers=[_Handler()], force=True)
    logging.getLogger("swarmscope").setLevel(logging.INFO)
    # These log each retry and each rebalance as an error. What cannot be retried reaches us as an exception.
    for name in ("aiokafka", "faust", "mode", "huggingface_hub"):
        logging.getLogger(name).setLevel(logging.ERROR if timestamps and name != "aiokafka" else logging.CRITICAL)
