"""A run's tool calls, each paired with its result once, for all detectors."""

from msgspec import Struct

from swarmscope.engine.outputs import Hold
from swarmscope.engine.state import State, push
from swarmscope.reading.facts import Facts
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import stable_id
from swarmscope.schemas.stops import was_stopped
from swarmscope.schemas.tool_settings import EffectKind, Source

_CALLS_KEPT = 128


class Call(Struct, array_like=True):
    event: str
    agent: str
    tool: str | None
    key: str  # equal for equal tools, targets and arguments
    seconds: float
    batch: int  # calls made with no result between them share one
    seen_as: str  # `asked`, `observed`, `both` or `published`
    result: str | None = None  # its event
    failed: bool = False
    twin: str | None = None  # the id of its second report
    twin_answered: bool = False
    holds: list[Hold] = []  # for an ask that follows its observation
    number: int = 0  # its place among the run's calls
    effect: EffectKind = "run"
    on: list[str] = []  # what it acts on, not masked yet
    source: Source = "outside"  # of its result
    check: str = ""  # `test`, `lint` or `build`
    stopped: bool = False  # it was refused or cancelled, which says nothing about its tool


class Ledger(State, tag="calls"):
    calls: list[Call] = []
    results: int = 0
    made: int = 0

    def note_action(self, event: Event, facts: Facts, content: str | None, seconds: float) -> tuple[Call, bool]:
        """Its call, and whether that is new. A hook and an ask that report the same thing make one call."""
        key = stable_id(content and content.removesuffix(" {}"))  # some instruments give no arguments as none at all
        seen_as = "observed" if event.observed else "asked" if event.ask_id else "published"
        other = {"observed": "asked", "asked": "observed"}.get(seen_as)
        # A hook and an ask may spell one call's arguments differently, so the SDK names the hook's event.
        named = self._named(event.reply_to) if seen_as == "asked" else None
        for call in filter(None, [named, *(call for call in self.calls if call.key == key)] if other else ()):
            # A trace comes after the result of the call that was asked for. An ask never comes after its call has run.
            if call.seen_as == other and (event.observed or call.result is None):
                call.seen_as, call.twin = "both", event.id
                return call, False
        call = Call(str(event.id), event.agent, event.tool, key, seconds, self.results, seen_as)
        self.made += 1
        call.number, call.source = self.made, facts.source
        call.effect, call.on, call.check = facts.effect.kind, list(facts.effect.on), facts.effect.check
        push(self.calls, call, _CALLS_KEPT)
        return call, True

    def note_result(self, event: Event, facts: Facts) -> tuple[Call | None, bool]:
        """The call that it answers, and whether it is that call's first answer."""
        call = self._named(event.reply_to) or self._next_in_order(event)
        if call and call.result is not None and call.twin and not call.twin_answered:
            call.twin_answered = True
            return call, False
        self.results += 1
        if call:
            call.result, call.failed, call.stopped = event.id, facts.failed, was_stopped(event)
        return call, True

    def _named(self, event: str | None) -> Call | None:
        return next((call for call in reversed(self.calls) if event and event in (call.event, call.twin)), None)

    def _next_in_order(self, event: Event) -> Call | None:
        """The oldest of the latest batch: calls made together are answered in order, and an older one was given up."""
        waiting = [call for call in self.calls if call.result is None and event.tool in (None, call.tool)]
        # A result may come under the tool's own name, so other agents' calls are candidates too.
        waiting = [call for call in waiting if call.agent == event.agent] or waiting
        twins = (call for call in self.calls[-1:] if call.twin and not call.twin_answered and call.tool == event.tool)
        return max(waiting, key=lambda call: call.batch, default=None) or next(twins, None)
