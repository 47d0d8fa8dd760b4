"""Serves a worker's metrics and health from a thread, so that it still answers when the worker is stuck."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from typing import Protocol

from prometheus_client import CollectorRegistry, MetricsHandler

from swarmscope.schemas.addresses import is_loopback, why_foreign
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.schemas.worker_settings import MetricsSettings
from swarmscope.streams.progress import Progress
from swarmscope.streams.telemetry import Telemetry


class Working(Protocol):
    ready: bool
    progress: Progress


@contextmanager
def serve_health(settings: MetricsSettings, telemetry: Telemetry, stages: Sequence[Working]) -> Iterator[None]:
    """`stages` is empty while the models load. Then, and while Kafka is away, the worker is alive but not ready."""

    sums = CollectorRegistry(auto_describe=True)
    sums.register(telemetry)

    class Handler(MetricsHandler):
        registry = sums

        def do_GET(self) -> None:
            limit = settings.unhealthy_seconds
            checks = {
                "/healthz": all(stage.progress.seconds_stalled() < limit for stage in stages),
                "/readyz": stages and all(stage.ready and stage.progress.seconds_ago() < limit for stage in stages),
            }
            if why := why_foreign(self.headers["Host"], self.headers["Origin"], local_only=is_loopback(settings.host)):
                self.send_error(403, explain=why)
            elif self.path.startswith("/metrics"):
                super().do_GET()
            else:
                self.send_response(404 if self.path not in checks else 200 if checks[self.path] else 503)
                self.end_headers()

    if settings.port is None:
        yield
        return
    try:
        server = ThreadingHTTPServer((settings.host, settings.port), Handler)
    except OSError as error:
        raise SwarmscopeError(f"cannot serve metrics on {settings.host}:{settings.port}: {error.strerror}") from error
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server:
        try:
            yield
        finally:
            server.shutdown()
