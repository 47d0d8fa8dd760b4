"""The settings of the dashboard."""

from pathlib import Path

from pydantic import Field, HttpUrl, SecretStr

from swarmscope.schemas.section import Section


class DashboardSettings(Section):
    host: str = "127.0.0.1"
    """The address to serve on. Beyond loopback, `users` must be set."""
    port: int = Field(8484, ge=0, le=65535)
    """The port to serve on."""
    users: dict[str, SecretStr] = Field(default_factory=dict)
    """Names and their passwords, for HTTP Basic authentication."""
    viewers: dict[str, SecretStr] = Field(default_factory=dict)
    """The same, for those who may read but not decide."""
    database: Path | None = None
    """The SQLite file. By default, one per broker and prefix in the cache folder."""
    retention_days: float = Field(7, gt=0)
    """How long verdicts, the events of runs, resolved incidents and finished reviews are kept."""
    max_verdicts: int = Field(1_000_000, ge=1)
    """Most verdicts kept."""
    max_events: int = Field(1_000_000, ge=1)
    """Most events kept for the run page. The oldest go first."""
    max_event_megabytes: float = Field(2000, gt=0)
    """Most text and other fields kept of those events, in millions of bytes."""
    silent_seconds: float = Field(600, gt=0)
    """Time without a record after which a swarm is shown as silent."""
    lagging_seconds: float = Field(30, gt=0)
    """Age of the oldest unprocessed record from which the monitor is shown as lagging."""
    public_url: HttpUrl | None = None
    """The dashboard's address as its users know it, for links in alerts and behind a proxy."""
