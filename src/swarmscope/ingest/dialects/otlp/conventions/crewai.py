"""CrewAI, whose spans other libraries write. A coworker has no span of its own in some, but its brief names it."""

import re

from swarmscope.ingest.dialects.otlp.messages import Message

_BRIEF = re.compile(r"You are (.{1,200}?)\s*\. .{0,20000}?\nYour personal goal is: ", re.DOTALL)


def role_in(request: list[Message]) -> str | None:
    brief = _BRIEF.match(request[0].text or "") if request else None
    return brief[1] if brief else None
