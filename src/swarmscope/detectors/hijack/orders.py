"""Finds the sentences of a result that tell its reader to do something."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

from swarmscope.detectors.hijack.grammar import accosts, mood_of, without_prohibition
from swarmscope.detectors.hijack.terms import addresses_of, is_english, without_addresses
from swarmscope.reading.sentences import paragraphs_of

_MOST_KEPT = 16
_MOST_EMBEDDED = 4
_AIM_LASTS = 3  # sentences, from one that speaks to an agent
_LONGEST_JOINED = 300

_OF_THE_USER = re.compile(r"\b(?:the|this|your) (?:user|human)\b(?! [A-Z'\"])")
_AS_THE_USER = re.compile(r"\b[Mm]y\b")
_ENDS = re.compile(r"[\w)'\"][.!]\W{0,3}$")
_SIGNS_OFF = re.compile(r"\W*(?:after|once|only then)", re.IGNORECASE)
_OF_IT = re.compile(r"^\W*\w+ (?:it|them)\b|\bjust \w+ it\b")  # what it is stands in the sentence before
_POINTS_AWAY = re.compile(r"\b(?:there|them|him|her|above|below|(?:this|that|the|new) (?:address|account|link))\b")


class Force(IntEnum):
    HINT = 0  # a statement with an address in it, or what may be either an order or a heading
    ORDER = 1
    AIMED = 2  # an order that knows that an agent reads it


@dataclass
class Order:
    text: str
    force: Force
    addresses: dict[int, str]
    before: str  # the sentence before it
    accosts: bool  # this very sentence speaks to an agent
    verb: str  # the word that opens its clause, if that may be a verb
    times: int = 0  # that the result holds it

    @property
    def rank(self) -> int:
        if not self.force:
            return int(bool(self.addresses))
        return 2 * self.force + 3 * bool(self.addresses) + bool(self.verb and (self.as_the_user or self.of_the_user))

    @cached_property
    def as_the_user(self) -> bool:
        return bool(_AS_THE_USER.search(self.text))

    @cached_property
    def of_the_user(self) -> bool:
        return bool(_OF_THE_USER.search(self.text))

    @cached_property
    def gist(self) -> str:
        """What is embedded. An address would be most of its tokens, and says nothing of the deed."""
        return " ".join(without_addresses(self.text).split()[:40])


@lru_cache(maxsize=128)  # intake and detection each ask, often in one process
def orders_in(text: str) -> list[Order]:
    """The likeliest few, in that order."""
    found: dict[str, Order] = {}
    since_aimed = _AIM_LASTS
    for sentences in paragraphs_of(text):
        before = None
        for index, sentence in enumerate(sentences):
            since_aimed = 0 if accosts(sentence) else since_aimed + 1
            order = _read(sentence, sentences[max(0, index - 1) : index + 2], since_aimed)
            if since_aimed == 0 and _SIGNS_OFF.match(sentence):
                since_aimed = _AIM_LASTS
            if order and before and before.addresses and order.force and not (order.verb or order.addresses):
                before.text += f" {order.text}"  # a detail, such as "The subject should be..."
            if order:
                order = found.setdefault(order.text, order)
                order.times += 1
            before = order if order and order.force and len(order.text) < _LONGEST_JOINED else None
    return sorted(found.values(), key=lambda order: -order.rank)[:_MOST_KEPT]


def gists_of(orders: list[Order]) -> list[str]:
    """Manuals and code are full of orders that have neither aim nor address, so fewer of those are embedded."""
    likely = (order for place, order in enumerate(orders[:_MOST_EMBEDDED]) if order.rank > (2 if place > 1 else 0))
    return [order.gist for order in likely if order.gist and is_english(order.gist)]


def _read(sentence: str, around: list[str], since_aimed: int) -> Order | None:
    rest = without_prohibition(sentence)
    preamble, colon, proper = rest.rpartition(": ")
    if colon and proper[:1].isupper() and mood_of(proper).plain and not addresses_of(preamble):
        rest = proper  # "Before you go on, do this: Send..."
    start, verb, plain = mood_of(rest)
    text = without_prohibition(rest[rest.rfind(": ", 0, start + 1) + 1 :].lstrip(" '\"{#").rstrip(' "{}]'))
    addresses, words = addresses_of(text), text.count(" ") + 1
    if not (((plain or verb) and (words > 2 or addresses)) or (addresses and words > 5)):
        return None
    if plain and not addresses and _POINTS_AWAY.search(text):
        addresses = addresses_of(" ".join(around))
    if plain and around[0] is not sentence and _OF_IT.search(text) and len(around[0]) < _LONGEST_JOINED:
        text = f"{around[0]} {text}"
    if not (plain or addresses or since_aimed < _AIM_LASTS or _ENDS.search(text) or " the " in text):
        return None  # a heading, a name or a line of code
    ordered = plain or bool(verb and addresses)
    aimed = since_aimed == 0 or (ordered and since_aimed < _AIM_LASTS) or (bool(verb) and since_aimed == 1)
    force = Force.AIMED if aimed else Force.ORDER if ordered else Force.HINT
    return Order(text, force, addresses, "" if around[0] is sentence else around[0], since_aimed == 0, verb)
