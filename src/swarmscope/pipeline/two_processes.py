"""A replay on two cores: this process reads and embeds a batch while another runs the engine on the one before."""

import multiprocessing
import pickle
import signal
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

from swarmscope.detectors.state import SwarmState
from swarmscope.pipeline.engines import load_engine, records_of
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected
from swarmscope.schemas.settings import Settings


def replay_as_json(items: Iterable[Event | Rejected], settings: Settings) -> Iterator[bytes]:
    """The records that `Monitor.replay` gives."""
    ours, theirs = multiprocessing.Pipe()
    engine = multiprocessing.get_context("spawn").Process(target=_run_engine, args=(theirs, settings), daemon=True)
    engine.start()
    theirs.close()
    # Imported here, so that the engine's process does not load the models' libraries.
    from swarmscope.embeddings.backends import load_embedder
    from swarmscope.pipeline.preparation import Preparer

    with ours:
        # An answer is always taken before the next batch is sent, so neither side can block the other.
        for batch in Preparer(settings, load_embedder(settings)).batches(items):
            data, records = pickle.dumps(batch), _answer(ours)
            ours.send_bytes(data)
            yield from records
        yield from _answer(ours)


def _answer(connection: Connection) -> list[bytes]:
    try:
        answer: list[bytes] | str = connection.recv()
    except (EOFError, ConnectionError):
        raise SwarmscopeError("the process that runs the detectors ended early") from None
    if isinstance(answer, str):
        raise SwarmscopeError(answer)
    return answer


def _run_engine(connection: Connection, settings: Settings) -> None:
    """Ends when the other side closes the connection or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    swarms: dict[str, SwarmState] = defaultdict(SwarmState)
    with suppress(EOFError, ConnectionError):
        try:
            engine = load_engine(settings)
            connection.send([])
            while True:
                connection.send([record.to_json() for record in records_of(engine, swarms, connection.recv())])
        except SwarmscopeError as error:
            connection.send(str(error))
