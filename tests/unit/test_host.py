"""An object in a process of its own."""

import logging
import os
import select
import subprocess
import sys
import threading

import pytest

from swarmscope.pipeline.host import Host
from swarmscope.schemas.errors import SwarmscopeError


def refuse(*_):
    raise SwarmscopeError("the rule is broken")


def warn(items, text):
    logging.getLogger("swarmscope.hosted").warning("%s after %d", text, len(items))


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_calls_work_on_one_object_in_their_order(start_method):
    with Host(list, start_method) as host:
        for number in range(100):
            host.call(list.append, number)
        assert host.call(list.copy).result() == list(range(100))


def count_then_wait(flag):
    yield from (1, 2)
    assert flag.wait(60)
    yield 3


def test_with_threads_a_call_passes_a_generator_whose_items_come_as_they_are_made():
    with Host(threading.Event, threads=2) as host:
        items = host.iterate(count_then_wait)
        assert [next(items), next(items)] == [1, 2]
        host.call(threading.Event.set).result()
        assert list(items) == [3]


def test_an_unexpected_error_in_any_thread_ends_the_process_and_every_open_call():
    with Host(threading.Event, threads=2) as host:
        waiting, failing = host.call(threading.Event.wait), host.call(len)
        for answer in (waiting, failing):
            with pytest.raises(SwarmscopeError, match="ended early"):
                answer.result(60)


def test_errors_and_warnings_come_back(caplog):
    with Host(list) as host:
        with pytest.raises(SwarmscopeError, match="the rule is broken"):
            host.call(refuse).result()
        host.call(warn, "Still here").result()
    assert caplog.messages == ["Still here after 0"]
    with Host(refuse) as host, pytest.raises(SwarmscopeError, match="the rule is broken"):
        host.call(len).result()


def test_no_process_outlives_a_killed_parent():
    program = """
import time
from swarmscope.pipeline.host import Host
hosts = [Host(list) for _ in range(3)]
print([host.call(len).result() for host in hosts], flush=True)
time.sleep(60)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"[0, 0, 0]\n"
        parent.kill()
        # Each of them holds the pipe open.
        assert select.select([parent.stdout], [], [], 20)[0] and os.read(parent.stdout.fileno(), 1) == b""
