"""What each of the signs reports."""

from typing import NamedTuple

from swarmscope.engine.outputs import Line


class Breach(NamedTuple):
    status: str
    summary: str
    cause: str
    against: list[Line]  # the other end
    passage: str | None = None  # to quote after the summary
    alerts: bool = True
    holds: bool = True
