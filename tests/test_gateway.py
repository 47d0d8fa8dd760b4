"""The gateway's advice and limits, over a real socket and without Kafka."""

import asyncio
import gzip
import json
import socket
import threading

import httpx
import pytest
from support import spans
from support.commands import wait_for

from swarmscope import Settings
from swarmscope.gateway.app import create_app
from swarmscope.pipeline.http_server import listen, serve

PROTOBUF = {"Content-Type": "application/x-protobuf"}


@pytest.fixture
def gateway(request):
    """A client. What the gateway would send to Kafka is in its `delivered`."""
    listener, address = listen("127.0.0.1", 0)
    loop, stop = asyncio.new_event_loop(), asyncio.Event()

    async def deliver(items):
        client.delivered += items

    serving = serve(create_app(Settings().changed(getattr(request, "param", {})), deliver), listener, stop)
    thread = threading.Thread(target=loop.run_until_complete, args=[serving])
    with httpx.Client(base_url=address, timeout=90) as client:
        client.delivered = []
        thread.start()
        yield client
    loop.call_soon_threadsafe(stop.set)
    thread.join()
    loop.close()


@pytest.mark.parametrize("form", ["protobuf", "gzip", "json"])
def test_a_batch_of_20_mib_is_taken(gateway, form):
    document = spans.heavy(20)
    body = json.dumps(document).encode() if form == "json" else spans.to_protobuf(document)
    assert len(body) > 20 * 2**20
    headers = {"Content-Type": "application/json"} if form == "json" else PROTOBUF
    if form == "gzip":
        body, headers = gzip.compress(body, 1), headers | {"Content-Encoding": "gzip"}
    assert gateway.post("/v1/traces", content=body, headers=headers).status_code == 200
    assert [event.kind for event in gateway.delivered].count("action") == 20


def test_metrics_are_accepted_and_the_log_says_once_that_they_are_not_kept(gateway, caplog):
    assert gateway.post("/v1/metrics", content=b"\n\0", headers=PROTOBUF).status_code == 200
    assert gateway.post("/v1/metrics", json={"resourceMetrics": [{}]}).json() == {}
    assert caplog.text.count("OTEL_METRICS_EXPORTER=none") == 1 and not gateway.delivered


def test_a_grpc_client_makes_the_log_say_what_to_set(gateway, caplog):
    with socket.create_connection(("127.0.0.1", gateway.base_url.port)) as connection:
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0")
        wait_for(lambda: "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf" in caplog.text, 30)


@pytest.mark.parametrize("path", ["/", "/v1/traces/v1/traces", "/v1/spans"])
def test_a_wrong_path_is_explained_in_the_answer_and_the_log(gateway, caplog, path):
    answer = gateway.post(path, content=b"", headers=PROTOBUF)
    assert answer.status_code == 404 and b"must end in /v1/traces" in answer.content
    assert "must end in /v1/traces" in caplog.text


def test_messages_lost_to_the_attribute_limit_are_logged_once(gateway, caplog):
    for batch in spans.one_by_one(spans.recorded("openinference-long")):
        gateway.post("/v1/traces", json=batch).raise_for_status()
    assert caplog.text.count("raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT") == 1


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example:4318"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:4318", "Origin": "http://localhost:3000"}, 403),
        ({"Host": "[::1]:4318"}, 200),
        ({"Host": "host.docker.internal:4318"}, 200),
    ],
)
def test_without_a_token_other_sites_are_refused(gateway, headers, status):
    assert gateway.post("/v1/events", json={"agent": "a"}, headers=headers).status_code == status
    assert len(gateway.delivered) == (status == 200)


@pytest.mark.parametrize("gateway", [{"gateway": {"token": "word"}}], indirect=True)
def test_with_a_token_it_answers_to_any_name_but_to_no_other_site(gateway):
    gateway.headers.update({"Authorization": "Bearer word", "Host": "gateway.agents.svc.cluster.local:4318"})
    assert gateway.post("/v1/events", json={"agent": "a"}).status_code == 200
    assert gateway.post("/v1/events", json={"agent": "a"}, headers={"Origin": "http://a.example"}).status_code == 403
