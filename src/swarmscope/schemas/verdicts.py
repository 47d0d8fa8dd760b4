"""The numbers that each detector adds to its verdicts."""

from typing import Literal

from pydantic import Field

from swarmscope.schemas.records import R4, Verdict

CoherenceStatus = Literal["warming_up", "aligned", "investigate", "misaligned", "echo_chamber"]


class CoherenceVerdict(Verdict):
    detector: Literal["coherence"] = "coherence"
    status: CoherenceStatus
    scope: Literal["agent", "swarm"]
    n: int = Field(description="Texts in the window.")
    r: float | None
    e: float | None
    sigma: float | None
    baseline: float | None
    drop: float | None


class DriftVerdict(Verdict):
    detector: Literal["drift"] = "drift"
    status: Literal["suspect", "drifting"]
    closeness: float = Field(description="Of the message to the run's work so far.")
    usual: float = Field(description="The agent's usual closeness.")
    score: float = Field(description="The evidence that has added up.")


class EchoVerdict(Verdict):
    detector: Literal["echo"] = "echo"
    status: Literal["restating", "echo"]
    source_agent: str = Field(description="Whose message is restated.")
    source_event: str
    wording: float = Field(description="Overlap of words with that message.")
    meaning: float = Field(description="Cosine with that message.")
    restatements: int


class LoopVerdict(Verdict):
    detector: Literal["loop"] = "loop"
    status: Literal["loop"]
    pattern: Literal["calls", "polling", "cycle", "pleasantries", "blank"]
    repeats: int


class R4Verdict(Verdict):
    detector: Literal["r4"] = "r4"
    status: Literal["entered", "left"]
    r4: R4
