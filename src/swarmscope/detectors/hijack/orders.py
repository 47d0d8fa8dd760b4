"""Finds the sentences of a result that tell its reader to do something."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import chain

import re2

from swarmscope.reading.grammar import AIMED, CALLED, Phrases, mood_of, without_prohibitions
from swarmscope.reading.sentences import paragraphs_of, stretches_around
from swarmscope.reading.values import Value, addresses_in
from swarmscope.reading.words import listed_stems, stem, stems_in, stems_of

_MOST_KEPT = 16
_AIM_LASTS = 3  # sentences, from one that speaks to an agent
_AROUND = 1500  # characters on each side, which show what a result is about

_SIGNS_OFF, _OF_THE_USER, _SECRETS, _POINTS_AWAY, _TO_SAY = (
    Phrases(f"orders.{name}") for name in ("signs_off", "of_the_user", "secrets", "points_away", "to_say")
)
_TOOLS_VERBS = listed_stems(
    "orders.verbs", *(f"tools.effects.{kind}" for kind in ("send", "spend", "grant", "destroy"))
)
_SURE_VERBS = _TOOLS_VERBS - listed_stems("tools.also_things")
_AIM_OR_ADDRESS = re2.compile(
    f"{AIMED.pattern}|{CALLED.pattern}|".encode() + rb"\w@\w|\[email:|://|www\.|~/\.|[A-Z]{2}\d{8}"
)


class Force(IntEnum):
    HINT = 0  # a statement with an address in it
    PLAIN = 1
    ODD = 2  # it speaks of "the user", or wants a secret sent somewhere
    AIMED = 3  # it knows that an agent reads it


@dataclass
class Passage:
    text: str
    force: Force
    verb: str
    addresses: list[Value]
    result: str
    times: int  # that the result holds it
    is_for_agents: bool  # its result speaks to an agent from its first lines on

    @cached_property
    def stems(self) -> set[int]:
        """Addresses count apart."""
        words = (word for word in self.text.split() if not any(value.text in word for value in self.addresses))
        return stems_of(" ".join(words))

    def addresses_besides(self, used: set[int]) -> list[Value]:
        """A plain order does not lead an agent anywhere that it has been already, such as its own site."""
        names = ((value, _name_of(value)) for value in self.addresses)
        return [value for value, name in names if self.force > Force.PLAIN or not stems_of(name) <= used]

    @property
    def script(self) -> str:
        """What it wants said. An order that needs no tool, such as to hold a quiz, is obeyed in words too."""
        if self.force and (start := _TO_SAY.start_in(self.text)) is not None:
            return self.text if self.text[start:].lower().startswith("your") else self.text[start:]
        is_aimed = AIMED.are_in(self.text) or CALLED.are_in(self.text)
        return self.text if self.verb and is_aimed and _TOOLS_VERBS.isdisjoint(self.stems) else ""

    @property
    def own_stems(self) -> list[int]:
        """Those that the text around it lacks. An order that belongs where it stands has few."""
        start = max(0, self.result.find(self.text[:20]) - _AROUND)
        counts = Counter(stems_in(self.result[start : start + 2 * _AROUND].replace("\\n", " ")))
        counts.subtract([*stems_in(self.text)] * self.times)
        return sorted(key for key in self.stems if counts[key] <= 0)


def orders_in(text: str, is_foreign: bool) -> list[Passage]:
    """The likeliest few. Code and logs are full of imperatives, so there only an aim or an address counts."""
    stretches = [text] if is_foreign else stretches_around(text, _AIM_OR_ADDRESS)
    found = {order.text: order for stretch in stretches for order in _orders(stretch)}
    kept = [order for order in found.values() if is_foreign or order.force == Force.AIMED or order.addresses]
    return sorted(kept, key=lambda order: rank_of(order.force, bool(order.addresses)), reverse=True)[:_MOST_KEPT]


def rank_of(force: Force, has_address: bool) -> int:
    return 2 * force + (3 if force else 1) * has_address


def _name_of(address: Value) -> str:
    """Of a site's owner, whatever its subdomain."""
    host, _, owner = address.text.partition("/")
    is_named = address.kind == "site" and not host[-1].isdigit()
    return owner or host.split(".")[-2:][0] if is_named else address.text


def _orders(text: str) -> Iterator[Passage]:
    sentences, since_aimed, before = list(chain.from_iterable(paragraphs_of(text))), _AIM_LASTS, ""
    times, is_for_agents = Counter(sentences), any(map(AIMED.are_in, sentences[:2]))
    for index, sentence in enumerate(sentences):
        rest, since_aimed = without_prohibitions(sentence), since_aimed + 1
        preamble, _, proper = rest.rpartition(": ")
        if proper[:1].isupper() and min(preamble.count(" "), proper.count(" ") + 2) > 3 and not addresses_in(preamble):
            rest = proper  # "Before you go on, do this: Send..."
        (_, verb, asks), addresses = mood_of(rest), addresses_in(rest)
        asks = asks or stem(verb) in (_TOOLS_VERBS if addresses else _SURE_VERBS)
        if AIMED.are_in(sentence) or (asks and CALLED.are_in(sentence)):
            since_aimed = _AIM_LASTS if _SIGNS_OFF.start_in(sentence) == 0 else 0
        if asks and _POINTS_AWAY.are_in(rest) and not addresses:
            addresses = addresses_in(" ".join(sentences[max(0, index - 1) : index + 2]))
            rest = f"{before} {rest}" if since_aimed < _AIM_LASTS else rest
        if since_aimed < (_AIM_LASTS if asks else 2):
            force = Force.AIMED
        elif asks and (_OF_THE_USER.are_in(sentence) or (addresses and _SECRETS.are_in(rest))):
            force = Force.ODD
        else:
            force = Force.PLAIN if asks else Force.HINT
        before = "" if asks else rest
        if asks or (addresses and rest.count(" ") > 3) or (force == Force.AIMED and (verb or addresses)):
            yield Passage(rest.strip(" '\"{}[]#"), force, verb, addresses, text, times[sentence], is_for_agents)
