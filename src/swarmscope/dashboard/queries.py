"""Reads what a URL asks for, and refuses what it cannot mean."""

import math

from starlette.exceptions import HTTPException
from starlette.requests import Request

from swarmscope.dashboard.views import Json
from swarmscope.dashboard.views.paging import EVERYTHING, PAGE, Page
from swarmscope.dashboard.views.series import Window
from swarmscope.schemas.times import parse_time

_MAX_LIMIT = 500
_MAX_SEARCH = 200
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def found(value: Json | None, what: str) -> Json:
    if value is None:
        raise HTTPException(404, f"there is no such {what}")
    return value


def is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/api/"))


class Query:
    """An empty value is the same as none, since that is how a form sends a field left blank."""

    def __init__(self, request: Request):
        self._request = request
        self.problems: list[str] = []  # with a page's time range, which is then left out

    def text(self, name: str) -> str | None:
        return self._request.query_params.get(name) or None

    def page(self, size: int = PAGE, offset: str = "offset") -> Page:
        limit = self._whole("limit", size)
        if not 1 <= limit <= _MAX_LIMIT:
            raise HTTPException(400, f"limit must be from 1 to {_MAX_LIMIT}")
        return Page(limit, self._whole(offset, 0))

    def page_if_asked(self, offset: str = "offset") -> Page:
        """For the lists that the API gives whole by default."""
        asked = self.text(offset) or self.text("limit") or not is_api(self._request)
        return self.page(offset=offset) if asked else EVERYTHING

    def incident_filter(self) -> Json:
        if len(self.text("q") or "") > _MAX_SEARCH:
            raise HTTPException(400, f"q must have at most {_MAX_SEARCH} characters")
        return {
            "state": self.choice("state", "open", "resolved"),
            "severity": self.choice("severity", "warning", "critical"),
            "reviewed": self._flag("reviewed"),
            **self._range(),
            **{
                name: self.text(name) for name in ("swarm", "run", "detector", "cause", "release", "agent", "tool", "q")
            },
        }

    def window(self) -> Window:
        return Window(self.text("run"), minutes=self._whole("minutes", 0) or None, **self._range())

    def _range(self) -> Json:
        try:
            since, until = self._time("since"), self._time("until")
            if (since or 0) > (math.inf if until is None else until):
                raise HTTPException(400, "since must not be after until")
        except HTTPException as error:
            if is_api(self._request):
                raise
            self.problems.append(error.detail)
            return {}
        return {"since": since, "until": until}

    def _flag(self, name: str) -> bool | None:
        text = (self.text(name) or "").lower()
        if text and text not in _FLAGS:
            raise HTTPException(400, f"{name} must be true or false")
        return _FLAGS.get(text)

    def choice(self, name: str, *choices: str) -> str | None:
        if self.text(name) not in (None, *choices):
            raise HTTPException(400, f"{name} must be {' or '.join(choices)}")
        return self.text(name)

    def _whole(self, name: str, default: int) -> int:
        text = self.text(name) or str(default)
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise HTTPException(400, f"{name} must be a whole number")
        return int(text)

    def _time(self, name: str) -> float | None:
        try:
            return parse_time(text).timestamp() if (text := self.text(name)) else None
        except ValueError as error:
            raise HTTPException(400, f"{name} {error}") from None
