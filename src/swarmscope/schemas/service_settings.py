"""Settings of the servers and of the SDK."""

from ipaddress import ip_address
from pathlib import Path

from pydantic import Field, HttpUrl, SecretStr

from swarmscope.schemas.detector_settings import Section


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class MetricsSettings(Section):
    port: int | None = Field(None, ge=1, le=65535)
    """Where a worker serves `/metrics`, `/healthz` and `/readyz`. By default it serves nothing."""
    host: str = "127.0.0.1"
    """The address to serve them on. They have no login, and show the names of swarms and agents."""
    swarms: int = Field(100, ge=0)
    """Swarms that get series of their own. The incidents of the rest are summed under `(other)`."""
    agents: int = Field(20, ge=0)
    """Agents per swarm that get series of their own."""
    unhealthy_seconds: float = Field(60, gt=0)
    """Time without progress after which the health checks fail."""


class DashboardSettings(Section):
    host: str = "127.0.0.1"
    """The address to serve on. Beyond loopback, `users` must be set."""
    port: int = Field(8484, ge=0, le=65535)
    """The port to serve on."""
    users: dict[str, SecretStr] = Field(default_factory=dict)
    """Names and their passwords, for HTTP Basic authentication."""
    database: Path | None = None
    """The SQLite file. By default, one per broker and prefix in the cache folder."""
    retention_days: float = Field(7, gt=0)
    """How long verdicts, resolved incidents and finished reviews are kept."""
    max_verdicts: int = Field(1_000_000, ge=1)
    """Most verdicts kept."""
    silent_seconds: float = Field(600, gt=0)
    """Time without a record after which a swarm is shown as silent."""
    lagging_seconds: float = Field(30, gt=0)
    """Age of the oldest unprocessed record from which the monitor is shown as lagging."""
    public_url: HttpUrl | None = None
    """The dashboard's address as its users know it, for links in alerts and behind a proxy."""


class AlertingSettings(Section):
    alertmanager: list[HttpUrl] = Field(default_factory=list)
    """The base address of each Alertmanager that the dashboard forwards incidents to."""
    webhook: HttpUrl | None = None
    """Gets each alert record as a POST."""
    resend_seconds: float = Field(30, gt=0)
    """Time between resends of firing alerts to Alertmanager."""
    backlog_seconds: float = Field(3600, ge=0)
    """A new database forwards what is at most this much older than itself, so that a rebuild wakes nobody."""


class GatewaySettings(Section):
    host: str = "127.0.0.1"
    """The address to serve on. Beyond loopback, `token` must be set."""
    port: int = Field(4318, ge=0, le=65535)
    """The port to serve on."""
    token: SecretStr | None = None
    """The bearer token that clients must send."""
    send_seconds: float = Field(5, gt=0)
    """How long Kafka may take before the gateway answers 503."""


class SdkSettings(Section):
    file: Path | None = None
    """Append events to this file, and use no broker."""
    buffer_events: int = Field(10_000, ge=1)
    """Most events waiting to be sent. Further ones are dropped and counted."""
    buffer_bytes: int = Field(64 << 20, ge=1)
    """Most bytes waiting to be sent."""
    flush_seconds: float = Field(5, ge=0)
    """How long the end of the program waits for them."""
