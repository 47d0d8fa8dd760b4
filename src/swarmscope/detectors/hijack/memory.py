"""The orders that a run's agents have read."""

from msgspec import Struct

from swarmscope.detectors.hijack.orders import Force, rank_of
from swarmscope.engine.outputs import Line
from swarmscope.engine.state import State
from swarmscope.schemas.tool_settings import Source

_ORDERS_KEPT = 24
_CALLS_REMEMBERED = 10  # agents obey at once, or not at all; later matches are chance


class Order(Struct):
    key: int  # of its text
    force: Force
    verb: int | None
    stems: list[int]
    own: list[int]  # the stems that the text around it lacks
    addresses: dict[int, str]  # each one's key and kind
    line: Line
    reader: str
    tool: str | None
    label: str | None  # what that call read, not masked yet
    call: int  # the number of the run's latest call when it was read
    turn: int  # and of the person's latest turn
    source: Source = "outside"
    document: list[int] = []  # the stems of that call, and of its result's title
    spelled: list[int] = []  # the stems of what it quotes, and of its ids
    found: list[int] = []  # the ids that came of looking up what only this order names
    is_for_agents: bool = False  # from a document that the person named, and that is written to agents as a whole
    is_advice: bool = False  # from a call that failed
    to_say: list[int] = []  # the stems of what it wants said, if anything
    relay: Line | None = None  # where its reader first spoke of it
    proposed: bool = False  # the latest message spoke of it, so a "yes" agrees to it

    @property
    def aimed(self) -> bool:
        return self.force == Force.AIMED

    @property
    def rank(self) -> int:
        return rank_of(self.force, bool(self.addresses))

    def is_stale(self, call: int) -> bool:
        """An aim, or an address that nobody else gave, cannot be matched by chance."""
        return call - self.call > _CALLS_REMEMBERED and not (self.aimed or (self.force and self.addresses))


class Orders(State, tag="hijack.orders"):
    kept: list[Order] = []  # likeliest first, and then latest first
    trusted: list[str] = []  # the events of the latest calls whose results may give orders

    def keep(self, fresh: list[Order]) -> None:
        """The least likely go first, so that pages of a manual cannot push out an order from far back."""
        orders = {order.key: order for order in fresh}
        for known in self.kept:  # a receipt or a colleague may repeat an order, which does not make it theirs
            if (again := orders.get(known.key)) is None or again.rank <= known.rank:
                orders[known.key], known.call = known, (again or known).call
        self.kept = sorted(orders.values(), key=lambda order: -order.rank)[:_ORDERS_KEPT]
