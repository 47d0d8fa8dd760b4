"""Who may read the dashboard, and which requests may decide anything."""

import base64
import hmac
from urllib.parse import urlsplit

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp

from swarmscope.bus.decisions import local_user
from swarmscope.schemas.addresses import is_loopback, why_foreign
from swarmscope.schemas.dashboard_settings import DashboardSettings
from swarmscope.schemas.errors import SettingsError

_OPEN = ("/healthz", "/metrics")  # they hold no names and no text
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def require_login_beyond_loopback(settings: DashboardSettings) -> None:
    for name, logins in (("users", settings.users), ("viewers", settings.viewers)):
        if any(not password.get_secret_value() for password in logins.values()):
            raise SettingsError(f"dashboard.{name}: a password is empty")
    if both := sorted(settings.users.keys() & settings.viewers.keys()):
        raise SettingsError(f"dashboard.viewers: {both[0]} is in dashboard.users too")
    if not (settings.users or settings.viewers) and (not is_loopback(settings.host) or settings.public_url):
        raise SettingsError(
            "beyond loopback the dashboard needs authentication: "
            """set SWARMSCOPE_DASHBOARD__USERS='{"NAME": "PASSWORD"}'"""
        )


class Guard(BaseHTTPMiddleware):
    def __init__(self, app: ASGIApp, settings: DashboardSettings):
        super().__init__(app)
        self._users, self._viewers = settings.users | settings.viewers, settings.viewers
        self._public_host = urlsplit(str(settings.public_url)).netloc if settings.public_url else None

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = (None if request.scope["path"] in _OPEN else self._refusal(request)) or await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        request.state.user = self._user(request) if self._users else local_user()
        if request.state.user is None:
            return JSONResponse({"error": "log in"}, 401, {"WWW-Authenticate": 'Basic realm="swarmscope"'})
        request.state.may_decide = request.state.user not in self._viewers
        origin = request.headers.get("origin")
        if reason := why_foreign(host, origin, local_only=not self._users, public_host=self._public_host):
            return JSONResponse({"error": reason}, 403)
        if request.method not in ("GET", "HEAD"):
            if not request.state.may_decide:
                return JSONResponse({"error": f"{request.state.user} may read, but not decide"}, 403)
            # A form on another site cannot send this type, and a script there would need our permission.
            if request.headers.get("content-type", "").split(";")[0].strip() != "application/json":
                return JSONResponse({"error": "send application/json"}, 415)
        return None

    def _user(self, request: Request) -> str | None:
        try:
            name, _, password = base64.b64decode(request.headers["authorization"].split()[1]).decode().partition(":")
        except (LookupError, ValueError):
            return None
        expected = self._users[name].get_secret_value() if name in self._users else ""
        return name if hmac.compare_digest(password.encode(), expected.encode()) and expected else None
