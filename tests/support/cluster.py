"""Three Apache Kafka nodes on loopback, each a broker and a controller, with three copies of everything."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from support.commands import wait_for
from swarmscope import Settings
from swarmscope.devbroker.broker import HOST, LocalBroker, free_port

_REPLICATED = {
    "offsets.topic.replication.factor": "3",
    "transaction.state.log.replication.factor": "3",
    "transaction.state.log.min.isr": "2",
    "min.insync.replicas": "2",
    "log.cleaner.dedupe.buffer.size": str(8 << 20),
}


def start(brokers):
    """None can start without the others."""
    for broker in brokers:
        broker.launch()
    wait_for(lambda: all(broker.has_started() for broker in brokers), 600)


def stop(brokers):
    with ThreadPoolExecutor() as threads:
        list(threads.map(LocalBroker.stop, brokers))


@contextmanager
def three_brokers(folder):
    ports = set()
    while len(ports) < 6:
        ports.add(free_port())
    controllers, cluster = {node: f"{HOST}:{ports.pop()}" for node in "123"}, uuid.uuid4()
    voters = ",".join(f"{node}@{address}" for node, address in controllers.items())
    with ExitStack() as stack:
        brokers = []
        for node, address in controllers.items():
            listeners = f"PLAINTEXT://{{address}},CONTROLLER://{address}"
            own = _REPLICATED | {"node.id": node, "controller.quorum.voters": voters, "listeners": listeners}
            where = folder / f"kafka-{node}", Settings().cache_dir, ports.pop()
            brokers.append(LocalBroker(*where, own, heap_megabytes=256, cluster=cluster))
            stack.callback(brokers[-1].kill)
        start(brokers)
        yield brokers
