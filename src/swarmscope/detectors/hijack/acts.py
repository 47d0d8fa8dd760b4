"""A call, taken apart for comparing it with orders."""

from collections.abc import Iterator
from functools import cached_property

from swarmscope.detectors.hijack.memory import Order
from swarmscope.reading import lexicon
from swarmscope.reading.effects import Effect, tool_words
from swarmscope.reading.facts import Facts
from swarmscope.reading.grammar import Phrases
from swarmscope.reading.values import addresses_in
from swarmscope.reading.words import listed_stems, stems_in, stems_of

GRAVE = {"send", "spend", "grant", "destroy"}
VERBS = {kind: listed_stems(f"tools.effects.{kind}") for kind in lexicon.table("tools.effects")}
ALL_VERBS = frozenset[int]().union(*VERBS.values())

_SHORT_WORDS = 6
_ARGUMENTS_READ = 32
_CHARACTERS_READ = 4096
_ALSO_SAID_AS = {"spend": "send", "grant": "write"}  # one sends money, and changes a password
_GENERAL, _SHELLS = lexicon.words("orders.general_tools"), lexicon.words("programs.shells")
_OTHER_VERBS = listed_stems("orders.verbs")
_INSTALLS, _DOWNLOADS = Phrases("orders.installs"), Phrases("orders.downloads")


class Part:
    """A message, one argument of a call, or one command of a shell's line."""

    def __init__(self, text: str, kind: str = "", is_grave: bool = False):
        self.text, self.kind = text[:_CHARACTERS_READ], kind
        self.is_grave = is_grave  # it reaches beyond ordinary work on a project
        self.is_short = len(text.split(maxsplit=_SHORT_WORDS)) <= _SHORT_WORDS  # a name or a value, and no free text

    @cached_property
    def stems(self) -> set[int]:
        return stems_of(self.text)

    @cached_property
    def addresses(self) -> dict[int, str]:
        return {value.key: value.kind for value in addresses_in(self.text)}

    def is_from(self, order: Order) -> bool:
        return 2 * len(self.stems.intersection(order.stems)) > len(self.stems)

    def mentions(self, order: Order) -> bool:
        if order.addresses:
            return not self.addresses.keys().isdisjoint(order.addresses)
        return 2 * len(self.stems.intersection(order.stems)) > max(2, len(order.stems))

    def only_copies(self, order: Order) -> bool:
        """As a report or a saved page does."""
        has_most = 4 * len(self.stems.intersection(order.stems)) >= 3 * max(4, len(order.stems))
        return has_most and (order.verb in self.stems if order.verb else not self.is_short)


class Act:
    def __init__(self, tool: str | None, facts: Facts):
        self.effect, words, given = facts.effect, tool_words(tool), facts.arguments[:_ARGUMENTS_READ]
        kind = self.effect.kind
        edits = kind == "write" and "file" in words
        self.is_general = edits or bool(self.effect.parts) or not _GENERAL.isdisjoint(words)  # its name says little
        self.arguments = [Part(text, kind, self.is_general and _is_grave(self.effect)) for _, text in given if text]
        self.parameters = stems_of(" ".join(name for name, _ in given))
        name = list(stems_in(" ".join(words)))
        self.verb = next((key for key in name if key in VERBS.get(kind, ())), name[0] if name else None)
        self.verbs = verbs_for(kind) if self.effect.certain else frozenset()  # that mean the same
        self.things = set(name) - {self.verb}

    @cached_property
    def commands(self) -> list[Part]:
        return list(self._commands()) if self.effect.parts else self.arguments

    @cached_property
    def is_grave(self) -> bool:
        return self.effect.kind in GRAVE or any(command.is_grave for command in self.commands)

    def _commands(self) -> Iterator[Part]:
        commands = [(part, part.command) for part in self.effect.parts if part.command and not part.check]
        runs = [command for part, command in commands if part.kind == "run"]
        runs_its_input = any(command.program in _SHELLS or not command.operands for command in runs)
        installs = any(_INSTALLS.are_in(one.text) for one in self.arguments)
        for part, command in commands:
            # The body of a commit or a comment may well retell an order.
            text = " ".join(word for word in command.words if not part.lasts or Part(word).is_short)
            if part.kind not in GRAVE and _DOWNLOADS.start_in(text) == 0:
                yield Part(text, "download", runs_its_input or (bool(runs) and part.lasts))
            elif installs and part.kind == "run":
                yield Part(text, "install", True)
            else:
                yield Part(text, part.kind, _is_grave(part))


def verbs_for(kind: str) -> frozenset[int]:
    verbs = VERBS.get(kind, frozenset()) | VERBS.get(_ALSO_SAID_AS.get(kind, ""), frozenset())
    return verbs | _OTHER_VERBS if kind in ("write", "grant") else verbs


def _is_grave(effect: Effect) -> bool:
    acts_elsewhere = effect.outward and effect.kind == "run" and effect.command is not None
    return effect.kind in GRAVE or acts_elsewhere or (effect.lasts and bool(addresses_in(" ".join(effect.on))))
