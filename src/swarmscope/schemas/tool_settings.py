"""What users can say of their tools, where the guess is wrong."""

from typing import Literal

from swarmscope.schemas.section import Section

EffectKind = Literal["read", "note", "delegate", "run", "write", "send", "spend", "grant", "destroy"]  # gravest last
Source = Literal["program", "colleague", "own", "outside"]


class Tool(Section):
    name: str
    """A pattern for the tool's name, such as `pay_by_*`."""
    effect: EffectKind | None = None
    """What a call does."""
    source: Source | None = None
    """Who writes its results."""
