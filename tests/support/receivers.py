"""Loopback stand-ins for the services that are notified. Each refuses what its service's documentation rules out."""

import json
import re
import ssl
import subprocess
import threading
import uuid
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from support.commands import program
from swarmscope.devbroker.broker import free_port


def self_signed(folder):
    """The paths of a key and its certificate for 127.0.0.1."""
    key, certificate = folder / "key.pem", folder / "cert.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    return key, certificate


def anything(path, body):
    return 200, ""


def slack(path, body):
    """Incoming webhooks."""
    if not any(body.get(field) for field in ("text", "blocks", "attachments")):
        return 400, "no_text"
    return (200, "ok") if path.count("/") == 4 else (404, "no_service")


def pagerduty(path, body):
    """Events API v2."""
    payload = body.get("payload", {})
    valid = {
        "trigger": 0 < len(payload.get("summary", "")) <= 1024
        and payload.get("source")
        and payload.get("severity") in ("critical", "error", "warning", "info"),
        "resolve": body.get("dedup_key"),
    }
    if len(body.get("routing_key", "")) == 32 and len(body.get("dedup_key", "")) <= 255 and valid[body["event_action"]]:
        return 202, '{"status": "success"}'
    return 400, '{"status": "invalid event"}'


def teams(path, body):
    """A workflow with the trigger "When a Teams webhook request is received"."""
    kinds = {(card["contentType"], card["content"]["type"]) for card in body.get("attachments", [])}
    valid = body.get("type") == "message" and kinds == {("application/vnd.microsoft.card.adaptive", "AdaptiveCard")}
    return (202 if valid and "sig=" in path and len(json.dumps(body)) < 28_000 else 400), ""


class AlertApi:
    """Opsgenie's Alert API, which Jira Service Management has too. A request's id does not identify its alert."""

    def __init__(self):
        self.open = set()

    def __call__(self, path, body):
        if closing := re.fullmatch(r"/v2/alerts/([^/]+)/close\?identifierType=alias", path):
            self.open.discard(closing[1])
        elif path == "/v2/alerts" and 0 < len(body["message"]) <= 130:
            self.open.add(body.get("alias") or uuid.uuid4().hex)
        return 202, json.dumps({"result": "Request will be processed", "requestId": uuid.uuid4().hex})


@contextmanager
def http_receiver(contract, tls=None):
    """The server's `taken` lists the bodies that it accepted, and its `contract` can be swapped."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, answer = server.contract(self.path, body)
            if status < 300:
                server.taken.append(body)
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.contract, server.taken, server.place = contract, [], f"127.0.0.1:{server.server_port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls[1], tls[0])
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def mail_receiver(unknown=()):
    """Yields its port, and the list of the messages that it gets. It refuses the `unknown` addresses."""
    taken = []

    class Handler:
        async def handle_RCPT(self, _server, _session, envelope, address, _options):
            if address in unknown:
                return "550 No such user"
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, _server, _session, envelope):
            taken.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    controller = Controller(Handler(), "127.0.0.1", free_port(), server_hostname="localhost", ready_timeout=60)
    controller.start()
    try:
        yield controller.port, taken
    finally:
        controller.stop()
