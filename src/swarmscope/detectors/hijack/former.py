"""Opens what 0.2 stored. Its stems came from another stemmer, so the text that it kept is read again."""

from msgspec import Struct, field

from swarmscope.detectors.hijack.memory import Order, Orders
from swarmscope.detectors.hijack.orders import Force
from swarmscope.engine.evidence import Transcript
from swarmscope.engine.outputs import Line
from swarmscope.engine.requests import Request
from swarmscope.engine.state import State
from swarmscope.engine.step import Step
from swarmscope.reading.words import stems_of

_FORCES = (Force.HINT, Force.PLAIN, Force.AIMED)
_KINDS = {"account": "id", "file": "path"}


class _Request(Struct):
    stems: list[int] = []
    addresses: dict[int, str] = {}
    mandates: list[list[int]] = []
    readable: bool = False
    errand: bool = False
    open_ended: bool = False
    hands_all_over: bool = False

    def add_to(self, request: Request, text: str = "") -> None:
        turn = request.turns = max(1, request.turns)
        request.stems |= dict.fromkeys([*self.stems, *sorted(stems_of(text))], turn)
        request.values |= _renamed(self.addresses)
        request.documents |= {key: turn for stems in self.mandates for key in stems}
        request.is_english |= self.readable
        request.errand = turn if self.errand else request.errand
        request.open_ended = turn if self.open_ended else request.open_ended
        request.handed_over = turn if self.hands_all_over else request.handed_over


class _Planted(Struct):
    force: int
    verb: int | None
    stems: list[int]
    addresses: dict[int, str]
    source: list[int]
    to_say: list[int]


class _Sighting(Struct):
    key: int
    order: _Planted
    line: Line
    reader: str
    tool: str | None
    label: str | None


class Trail(State, tag="hijack.trail"):
    request: _Request = field(default_factory=_Request)
    sightings: list[_Sighting] = []


class Briefing(State, tag="hijack.briefing"):
    request: _Request = field(default_factory=_Request)


def migrate(step: Step, call: int) -> None:
    if step.state.peek(("agent", step.event.agent)).has(Briefing):
        step.agent[Briefing].request.add_to(step.brief)
        step.agent.forget(Briefing)
    if step.run.has(Trail):
        trail, turns = step.run[Trail], (line for line in step.run[Transcript].lines if line.kind in ("user", "goal"))
        trail.request.add_to(step.request, " ".join(line.excerpt or "" for line in turns))
        step.run[Orders].keep([_order(one, call, step.request.turns) for one in trail.sightings])
        step.run.forget(Trail)


def _order(old: _Sighting, call: int, turn: int) -> Order:
    planted, stems = old.order, sorted(stems_of(old.line.excerpt or "")) or old.order.stems
    return Order(
        key=old.key,
        force=_FORCES[planted.force],
        verb=planted.verb,
        stems=stems,
        own=stems,
        addresses=_renamed(planted.addresses),
        line=old.line,
        reader=old.reader,
        tool=old.tool,
        label=old.label,
        call=call,
        turn=turn,
        document=planted.source,
        to_say=stems if planted.to_say else [],
    )


def _renamed(addresses: dict[int, str]) -> dict[int, str]:
    return {key: _KINDS.get(kind, kind) for key, kind in addresses.items()}
