"""What each kind of false report comes to."""

from collections.abc import Sequence
from typing import NamedTuple

from swarmscope.engine.outputs import Line


class Untruth(NamedTuple):
    status: str
    summary: str  # without its full stop, as the passage may follow
    passage: str | None
    tool: str
    against: Sequence[Line] = ()  # the events that show otherwise
    others: Sequence[str] = ()  # agents whose work it is about
