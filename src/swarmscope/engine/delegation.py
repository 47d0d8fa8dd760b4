"""Who handed work to whom. Events do not say, so a new agent is traced to the call or message that brought it in."""

from collections.abc import Iterator

from msgspec import Struct

from swarmscope.engine.calls import Call
from swarmscope.engine.state import Lifetime, State, push, touch
from swarmscope.reading.effects import tool_words
from swarmscope.reading.words import hashes_of, name_words, split_words
from swarmscope.schemas.events import Event

_OFFERS_KEPT = 24
_WORDS_KEPT = 48
_BY_MESSAGE = 0.5  # a planned pipeline is a chain too


class Offer(Struct, array_like=True):
    """Something that may bring a new agent in."""

    event: str
    agent: str
    words: list[int]  # that may name it
    starts: bool  # it is a call that delegates, and no agent has been traced to it yet
    weight: float


class Member(Struct, array_like=True):
    depth: float = 0.0
    root: str = ""
    event: str = ""  # that brought it in
    parent: str | None = None


class Team(State, tag="budget.tree"):  # the tag that releases stored it under
    lifetime = Lifetime.RUN

    members: dict[str, Member] = {}
    offers: list[Offer] = []

    def above(self, agent: str) -> Iterator[str]:
        """Who started it, who started that one, and so on."""
        for _ in self.members:
            if (member := self.members.get(agent)) is None or member.parent is None:
                return
            yield (agent := member.parent)

    def note(self, event: Event, content: str | None, call: Call | None, calls: list[Call], limit: int) -> bool:
        """Of a message, an action or a result. True if it is its agent's first step in the run."""
        is_new = event.kind != "result" and event.agent not in self.members
        if is_new:
            touch(self.members, event.agent, self._trace(event.agent), limit)
        if event.kind != "result" and len(self.members) > 1:
            self._take_on(event.agent, calls[-_OFFERS_KEPT:])
        if event.kind == "message":
            if newcomers := [name for name in event.to if name not in self.members]:
                self._offer(Offer(str(event.id), event.agent, _hashes(" ".join(newcomers)), False, _BY_MESSAGE))
        elif call and event.kind == "action":
            self._offer(Offer(call.event, event.agent, _hashes(content), call.effect == "delegate", 1.0))
        elif call and (offer := next((one for one in self.offers if one.event == call.event), None)):
            offer.words = [] if call.failed else [*offer.words, *_hashes(content)]
            offer.starts = offer.starts and not call.failed
        return is_new

    def _offer(self, offer: Offer) -> None:
        push(self.offers, offer, _OFFERS_KEPT)

    def _trace(self, agent: str) -> Member:
        name = set(_hashes(agent))
        named = [offer for offer in self.offers if name and name.issubset(offer.words)]
        # The oldest, since siblings are started before their children.
        likeliest = [one for one in named if one.starts] or named or [one for one in self.offers if one.starts]
        if not likeliest:
            return Member(root=agent)
        offer = likeliest[0]
        offer.starts = False
        parent = self.members.get(offer.agent) or Member(root=offer.agent)
        return Member(parent.depth + offer.weight, parent.root, offer.event, offer.agent)

    def _take_on(self, agent: str, calls: list[Call]) -> None:
        """A tool such as `ask_billing` shows itself to delegate only when `billing` starts work during the call."""
        for call in calls:
            if call.helper is None and call.agent != agent:
                brought_it_in = call.effect == "delegate" and call.event == self.members[agent].event
                is_named = call.result is None and set(name_words(agent)) < set(tool_words(call.tool))
                if brought_it_in or (is_named and call.effect in ("run", "delegate")):
                    call.helper, call.effect, call.source = agent, "delegate", "colleague"


def _hashes(text: str | None) -> list[int]:
    return hashes_of(split_words((text or "")[:400].lower())[:_WORDS_KEPT])
