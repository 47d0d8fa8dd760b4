"""The words of a notification. What agents wrote stays text, whichever service shows it."""

import re
from typing import Literal, NamedTuple
from urllib.parse import quote, urlencode

from swarmscope.dashboard.views import Json

_MERELY_ENDED = "Resolved, because its "  # run ended, say, which mends nothing
_LONGEST = 400  # PagerDuty takes 1,024 characters in all
# Services differ in what they take for markup, and most link a bare address whatever is escaped.
_DEFUSED = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+", " "),
        (r"<", "\u2039"),
        (r">", "\u203a"),
        (r"`", "'"),
        (r"@", "(at)"),
        (r"(?<!\w)([#~])(?=\w)", r"\1 "),
        (r"(?i)(?::(?=//)|(?<=mailto):|(?<=\btel):)", "[:]"),
        (r"(?<=\w)\.(?=[^\W\d_]{2})|(?<=\d)\.(?=\d{1,3}\.\d{1,3}\.\d)", "[.]"),
        (r"\]\(", "] ("),
    )
]


class Notice(NamedTuple):
    subject: str  # the id of the incident, review or cause
    level: Literal["info", "warning", "critical", "over"]
    title: str
    text: str
    link: str


def inert(text: str, limit: int = _LONGEST) -> str:
    """One line that holds no mention, link or markup."""
    cut = text[:limit]
    for pattern, replacement in _DEFUSED:
        cut = pattern.sub(replacement, cut)
    return cut if max(len(text), len(cut)) <= limit else f"{cut[:limit]}…"


def about_alert(alert: Json, site: str) -> Notice:
    over = alert["state"] == "resolved"
    change = "Now critical" if alert.get("escalated") else alert["severity"].capitalize()
    if over:
        change = "Closed" if alert["summary"].startswith(_MERELY_ENDED) else "Resolved"
    title = f"{change} in {inert(alert['swarm'], 60)}: {inert(alert['problem'].replace('_', ' '), 40)}"
    link = f"{site}/incidents/{quote(alert['incident'], safe='')}"
    return Notice(alert["incident"], "over" if over else alert["severity"], title, _text(alert), link)


def about_digest(digest: Json, site: str, over: bool) -> Notice:
    count, cause = len(digest["incidents"]), inert(f"{digest['detector']}: {digest['cause']}", 80)
    change = "None is open any more" if over else f"{count} more incident{'s' * (count > 1)}"
    link = f"{site}/cause?{urlencode({name: digest[name] for name in ('swarm', 'detector', 'cause')})}"
    title = f"{change} in {inert(digest['swarm'], 60)}, of {cause}"
    return Notice(digest["id"], "over" if over else digest["severity"], title, f"The latest: {_text(digest)}", link)


def about_review(request: Json, site: str, over: bool) -> Notice:
    """The call's arguments stay on the dashboard, where the person who approves sees them whole."""
    title = f"An action {'no longer waits' if over else 'waits for approval'} in {inert(request['swarm'], 60)}"
    link = f"{site}/reviews#review-{quote(request['id'], safe='')}"
    return Notice(request["id"], "over" if over else "critical", title, _text(request), link)


def _text(record: Json) -> str:
    facts = {"Agents": ", ".join(record["agents"]), "Run": record["run"]}
    return "\n".join([inert(record["summary"]), *(f"{name}: {inert(v, 80)}" for name, v in facts.items() if v)])
