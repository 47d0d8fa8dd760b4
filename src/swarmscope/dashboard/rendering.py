"""The templates, and how they write times, numbers and links."""

import json
import re
import time
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader

from swarmscope.dashboard import chart, timeline
from swarmscope.dashboard.views import HELD_A_PAGE, RUNS_A_PAGE, Json
from swarmscope.dashboard.views.paging import PAGE
from swarmscope.dashboard.views.runs import EVENTS_A_PAGE
from swarmscope.dashboard.views.series import AROUND_SECONDS, MARKS
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.times import EPOCH

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))
_COMMON_FIELDS = {field.alias or name for name, field in Verdict.model_fields.items()} - {"thresholds"}
# Characters that take no space, or that reorder their neighbours.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")


def _duration(seconds: float) -> str:
    return next((f"{seconds // size:.0f} {unit}" for size, unit in _UNITS if seconds >= 2 * size), f"{seconds:.0f} s")


def _ago(at: float) -> str:
    seconds = time.time() - at
    return next((f"{seconds // size:.0f} {unit} ago" for size, unit in _UNITS if seconds >= size), "just now")


def _when(moment: str | float) -> str:
    text = moment if isinstance(moment, str) else datetime.fromtimestamp(moment, UTC).isoformat()
    return f"{text[:10]} {text[11:19]} UTC"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}" if abs(value) < 1000 else f"{value:,.0f}"


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def _own_fields(verdict: Json) -> list[tuple[str, str]]:
    """What a detector adds to a verdict, as text."""
    return [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in verdict.items()
        if name not in _COMMON_FIELDS and value not in (None, [], {})
    ]


def _link(path: str, /, **query: object) -> str:
    return f"{path}?{urlencode({name: value for name, value in query.items() if value not in (None, '')})}"


def _event_link(record: Json, event: object) -> str:
    page = _link("/run", swarm=record["swarm"], run=record["run"], event=event)
    return f"{page}#event-{quote(str(event), safe='')}"


def _around(moment: str) -> dict[str, str]:
    """The time on either side, as the chart's form writes them."""
    middle, margin = datetime.fromisoformat(moment), timedelta(seconds=AROUND_SECONDS)
    return {
        "since": f"{max(middle - margin, EPOCH):%Y-%m-%dT%H:%M:%S}",
        "until": f"{middle + margin:%Y-%m-%dT%H:%M:%S}",
    }


class _Templates(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja tries a dictionary's attributes before its keys, which costs an exception for every field shown."""
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)


def load_templates() -> Environment:
    templates = _Templates(
        loader=PackageLoader("swarmscope.dashboard"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {
        "ago": _ago,
        "when": _when,
        "minute": lambda moment: _when(moment)[:16],
        "figure": _figure,
        "duration": _duration,
        "number": _number,
        "whole": lambda value: "-" if value is None else f"{value:,}",
        "percent": lambda value: "-" if value is None else f"{value:.0%}",
        "own_fields": _own_fields,
        "spelled_out": lambda text: _UNSEEN.sub(lambda match: ascii(match[0])[1:-1], str(text)),
    }
    templates.globals |= {
        "chart": chart.layout,
        "bars": chart.bars,
        "measure_lines": chart.measure_lines,
        "timeline": timeline.layout,
        "link": _link,
        "around": _around,
        "event_link": _event_link,
        "sizes": {"list": PAGE, "runs": RUNS_A_PAGE, "held": HELD_A_PAGE, "events": EVENTS_A_PAGE, "marks": MARKS},
    }
    return templates
