"""The settings of forwarding and notifications."""

from pydantic import Field, HttpUrl, SecretStr

from swarmscope.schemas.records import Severity
from swarmscope.schemas.section import Section


class Route(Section):
    url: SecretStr
    severity: Severity = "warning"
    swarms: list[str] = Field(default_factory=list)
    held_actions: bool = True


class AlertingSettings(Section):
    alertmanager: list[HttpUrl] = Field(default_factory=list)
    """The base address of each Alertmanager that the dashboard forwards incidents to."""
    webhook: HttpUrl | None = None
    """Gets each alert record as a POST."""
    notify: list[SecretStr] = Field(default_factory=list)
    """Apprise URLs that get a message for every incident and every held action."""
    routes: list[Route] = Field(default_factory=list)
    """Tables of an Apprise `url` and what it gets: the lowest `severity`, the `swarms`, and whether `held_actions`."""
    gather_seconds: float = Field(900, ge=0)
    """After a notification, further incidents of its cause are gathered for this long, and sent as one message."""
    resend_seconds: float = Field(30, gt=0)
    """Time between resends of firing alerts to Alertmanager."""
    backlog_seconds: float = Field(3600, ge=0)
    """A new receiver or database is sent the incidents that are open, and alerts of at most this age."""
