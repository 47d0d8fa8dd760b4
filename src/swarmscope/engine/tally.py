"""How a run has gone so far, in a few counts for each of its agents."""

from msgspec import Struct
from msgspec.structs import replace

from swarmscope.engine.calls import Call
from swarmscope.engine.state import State, touch
from swarmscope.reading import lexicon
from swarmscope.reading.effects import tool_words
from swarmscope.reading.grammar import Phrases
from swarmscope.schemas.events import Event
from swarmscope.schemas.usage import Usage

_AGENTS_KEPT = 32
_TOOLS_KEPT = 32
_LAST_WORDS = 1200  # characters
_GIVING_UP = Phrases("endings.giving_up", "endings.asking_back")
_PEOPLE = lexicon.words("endings.people")


class Work(Struct):
    steps: int = 0
    calls: int = 0
    failed: int = 0
    lasting: int = 0  # calls that changed something, and succeeded
    repeated: int = 0
    tokens: int = 0
    cost: float = 0.0
    handed_over: bool = False  # to a person
    last_failed: bool = False
    last_words: str | None = None  # None if its last step was a call, or its text was not captured

    def spend(self, usage: Usage | None) -> None:
        if usage:
            self.tokens += (usage.input_tokens or 0) + (usage.output_tokens or 0)
            self.cost += usage.cost or 0

    @property
    def gave_up(self) -> bool:
        return _GIVING_UP.are_in(self.last_words or "")


class Tally(State, tag="tally"):
    agents: dict[str, Work] = {}  # the latest to work comes last
    tools: dict[str, tuple[int, int]] = {}  # calls, and how many of them failed
    events: int = 0
    release: str | None = None  # the first that was named

    def note(self, event: Event, call: Call | None) -> None:
        self.events, self.release = self.events + 1, self.release or event.release
        name = call.agent if call else event.agent
        if event.kind not in ("message", "action", "result") and not event.usage:
            return
        touch(self.agents, name, work := self.agents.get(name) or Work(), _AGENTS_KEPT)
        work.spend(event.usage)
        if event.kind in ("message", "action"):
            work.steps += 1
            work.last_words = event.text[:_LAST_WORDS] if event.kind == "message" and event.text else None
        if call and event.kind == "action":
            work.handed_over |= call.effect == "delegate" and not _PEOPLE.isdisjoint(tool_words(call.tool))
        elif call and not call.stopped:
            work.calls, work.failed, work.last_failed = work.calls + 1, work.failed + call.failed, call.failed
            work.lasting += call.lasts and call.succeeded and call.cause != "unfinished"
            work.repeated += call.again and not call.patient
            calls, failed = self.tools.get(call.tool or "", (0, 0))
            touch(self.tools, call.tool or "", (calls + 1, failed + call.failed), _TOOLS_KEPT)

    def total(self) -> Work:
        """How it ended is told by the agent who worked last."""
        some = list(self.agents.values()) or [Work()]
        names = ("steps", "calls", "failed", "lasting", "repeated", "tokens", "cost")
        sums = {name: sum(getattr(work, name) for work in some) for name in names}
        return replace(some[-1], handed_over=any(work.handed_over for work in some), **sums)
