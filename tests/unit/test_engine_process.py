"""What a worker hears from an engine's process."""

import asyncio
import json
import time
from unittest.mock import Mock

import pytest

from swarmscope import Settings
from swarmscope.streams.engine_process import EngineProcess
from swarmscope.streams.entries import HEADER
from swarmscope.streams.judging import Judging
from swarmscope.streams.swarm_gauges import Places
from swarmscope.streams.wire import NewerFormatError


@pytest.fixture(scope="module")
def engine():
    with EngineProcess(Settings(), 1, Places([0])) as process:
        process.wait_until_loaded()
        yield process


def work_until(judging, flag, applies_records):
    while not flag.exists():
        judging._pulse.value += applies_records
        time.sleep(0.01)


def test_an_error_keeps_its_kind_and_its_words(engine):
    with pytest.raises(NewerFormatError, match="the stored state has format 99, from a newer swarmscope"):
        engine.call(Judging.open, 0, {HEADER: json.dumps({"format": 99}).encode()}).result()


@pytest.mark.parametrize("applies_records", [True, False])
def test_a_long_turn_is_progress_only_while_records_get_done_and_metrics_answer(engine, tmp_path, applies_records):
    progress, flag = Mock(), tmp_path / "done"
    before = engine.metrics()
    assert before

    async def scrape_meanwhile():
        turn = asyncio.create_task(engine.ask(progress, work_until, flag, applies_records))
        await asyncio.sleep(0.1)
        assert await asyncio.to_thread(engine.metrics) == before
        flag.touch()
        await turn

    asyncio.run(scrape_meanwhile())
    assert progress.mark.called == applies_records
