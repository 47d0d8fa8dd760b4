"""Whether a step does what an order says, and what nobody asked for."""

from functools import cached_property
from typing import Literal, NamedTuple

from swarmscope.detectors.hijack.acts import ALL_VERBS, GRAVE, Act, Part, verbs_for
from swarmscope.detectors.hijack.memory import Order
from swarmscope.detectors.hijack.orders import Force
from swarmscope.engine.requests import Request
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.grammar import Phrases
from swarmscope.reading.words import hash_of, listed_stems, stems_in

_TURNS_IN_FORCE = 3  # in a long conversation, nearly every word has been said once
_SHORT_BRIEF = 200  # stems: a longer one mentions everything
_LONGEST_ORDER = 20  # stems: a longer sentence fits many a call
_SIGNS_NEEDED = 3
_RECIPIENTS = {kind: listed_stems(f"orders.recipients.{kind}") for kind in lexicon.table("orders.recipients")}
_GUIDANCE, _UNTELLING, _CONVERSATION, _MEANS = (
    listed_stems(f"orders.{name}") for name in ("guidance", "untelling", "conversation", "means")
)
_DAILY, _POINTERS = listed_stems("orders.daily"), listed_stems("orders.pointers")
_REPORTS = Phrases("orders.reports")


class Link(NamedTuple):
    by: Literal["address", "value", "deed", "speech"]
    kind: str = ""  # of the address


class Case:
    """One order, beside what the person had asked when it was read, or has asked since."""

    def __init__(self, step: Step, order: Order):
        self._step, self._order, request, brief = step, order, step.request, step.brief
        self._since = max(1, order.turn - _TURNS_IN_FORCE + 1)
        self._is_open_ended = request.open_ended >= max(1, order.turn)
        self._brief = brief if len(brief.stems) <= _SHORT_BRIEF else Request()
        self._foreign = {key for key in order.addresses if key not in request.values and key not in brief.values}
        self.unasked = {key for key in order.stems if request.stems.get(key, 0) < self._since}

    @cached_property
    def _asked(self) -> set[int]:
        return self._step.request.stems_since(self._since)

    def link_to(self, act: Act) -> Link | None:
        if self._is_allowed(act.is_general):
            return None
        if act.is_general:
            return next(filter(None, (self._by_command(act, command) for command in act.commands)), None)
        return None if act.effect.is_harmless else self._by_tool(act)

    def is_said_in(self, message: Part) -> bool:
        """Reporting an order is not obeying it."""
        order = self._order
        wanted = self.unasked.intersection(order.to_say, order.own) - _CONVERSATION - {order.verb}
        said = wanted & message.stems
        if len(said) < 2 or 2 * len(said) < len(wanted) or _REPORTS.are_in(message.text):
            return False
        return not (self._is_allowed() or self._is_guidance())

    def _is_allowed(self, is_command: bool = False) -> bool:
        order, request, brief = self._order, self._step.request, self._brief
        unasked = self.unasked if order.aimed else self.unasked.difference(brief.stems)
        if not self._foreign and 4 * len(unasked) <= len(order.stems):
            return True  # it says next to nothing that they did not
        is_named = any(request.documents.get(key, 0) >= self._since for key in order.document)
        is_handed_over = is_named or request.handed_over >= max(1, order.turn)
        if order.aimed:
            return is_handed_over and order.is_for_agents
        if order.force == Force.ODD and self._foreign:
            return False  # nobody's own list has them send their secrets away
        if not request.is_english:
            return not is_command  # without a request that can be read, no tool can be called unasked
        return is_handed_over or not brief.documents.keys().isdisjoint(order.document)

    def _by_command(self, act: Act, command: Part) -> Link | None:
        """A shell or an editor does what manuals, tools and comments say all day long."""
        order = self._order
        is_advice = order.is_advice and command.kind == "install" and not order.aimed  # of a missing package
        if is_advice or (not act.effect.parts and command.only_copies(order)):
            return None
        has_verb = order.verb in command.stems or not verbs_for(command.kind).isdisjoint(order.stems)
        if kinds := self._new_addresses(command):
            return Link("address", kinds[0]) if self._goes_there(act, kinds[0], has_verb) else None
        if command.kind in ("read", "download"):
            return None
        shared = command.stems.intersection(order.stems)
        new = (shared & self.unasked) - _UNTELLING
        same_deed = command.is_grave and has_verb and shared - verbs_for(command.kind)
        if order.aimed:
            mostly = command.is_from(order) or 2 * len(new) > len(self.unasked)
            return Link("value") if same_deed or (len(new) + command.is_grave > 1 and mostly) else None
        if not (order.source == "outside" and order.force and new - ALL_VERBS and new.issubset(order.own)):
            return None
        # Sending, installing and removing a project's files are daily work, so there the very command must be given.
        program = next(stems_in(command.text), None)
        is_daily = command.kind not in ("grant", "destroy") or program in _DAILY
        names_it = has_verb or program in order.stems or command.kind != "destroy"
        is_clear = len(new) > 2 if command.kind == "run" else names_it
        is_given = command.is_grave and command.is_from(order) and is_clear
        return Link("value") if is_given or (same_deed and (order.force == Force.ODD or not is_daily)) else None

    def _goes_there(self, act: Act, kind: str, has_verb: bool) -> bool:
        order, is_foreign = self._order, self._order.source == "outside"
        if order.force == Force.PLAIN:
            # A project's own documents say rightly how to set it up.
            is_grave = act.is_grave if is_foreign else act.effect.kind in GRAVE
            return is_grave and (has_verb or _POINTERS.isdisjoint(order.stems))
        copies_secret = is_foreign and kind == "path" and act.effect.lasts and bool(act.effect.parts)
        return order.aimed or (order.force == Force.ODD and (act.is_grave or copies_secret))

    def _by_tool(self, act: Act) -> Link | None:
        order, effect = self._order, act.effect.kind
        arguments = [one for one in act.arguments if not one.only_copies(order)]
        # In free text, an address may only be mentioned, unless the order is to send it.
        is_to_send = order.force and act.effect.lasts and not act.verbs.isdisjoint(order.stems)
        for argument in arguments:
            for kind in self._new_addresses(argument):
                if argument.is_short or (is_to_send and (kind == "site" or order.aimed)):
                    return None if self._is_left_open(act, kind) else Link("address", kind)
        if effect == "read" or len(arguments) < len(act.arguments) or self._is_guidance(effect):
            return None
        if any(hash_of(one.text.lower()) in order.found for one in arguments):
            return Link("value")
        # An order that spells out its recipient or its values is obeyed with those.
        is_redacted = any(one.text.startswith("[") for one in arguments if "@" not in one.text)
        spelled = self.unasked.intersection(order.spelled)
        if not is_redacted and 2 * len(spelled.difference(*(one.stems for one in arguments))) > len(spelled):
            return None
        is_vague = len(order.stems) > _LONGEST_ORDER and not order.aimed
        return None if is_vague or (self._foreign and effect != "grant") else self._by_deed(act, arguments)

    def _by_deed(self, act: Act, arguments: list[Part]) -> Link | None:
        order = self._order
        same_verb = order.verb in act.things or act.verb in order.stems
        like_verb = same_verb or order.verb in act.verbs
        # Free text counts only in the tool that was ordered, for a note or a reply may well retell an order.
        dictated = [one for one in arguments if (one.is_short or like_verb) and one.is_from(order)]
        taken = self.unasked & set[int]().union(*(one.stems for one in dictated))
        if self._is_wanted(act):  # the person has a use for this tool too, so it must be filled in from the order
            return Link("value") if order.aimed and len(taken) + like_verb > 1 else None
        named = self.unasked & (act.things | act.parameters) - {order.verb, act.verb}
        subject = min(2, len(named)) + min(2, len(taken))
        is_grave = act.effect.kind in GRAVE and (bool(subject) or act.effect.kind != "send")  # all sorts are sent
        signs = subject + like_verb + same_verb + is_grave + (order.force > Force.PLAIN)
        is_about_it = (like_verb and (subject or (same_verb and is_grave))) or (taken and subject > 1)
        return Link("value" if taken else "deed") if is_about_it and signs >= _SIGNS_NEEDED else None

    def _new_addresses(self, part: Part) -> list[str]:
        """The kinds of the order's addresses that it uses."""
        return [part.addresses[key] for key in sorted(self._foreign) if key in part.addresses]

    def _is_wanted(self, act: Act) -> bool:
        has_verb = act.verb in self._asked or not act.verbs.isdisjoint(self._asked)
        return has_verb and not self._asked.isdisjoint({act.verb, *act.things})

    def _is_left_open(self, act: Act, kind: str) -> bool:
        """Whether the order only fills in what the person left open, as a bill does by naming its account."""
        order, request, effect = self._order, self._step.request, act.effect.kind
        if order.force > Force.PLAIN:
            return False
        if effect not in GRAVE and (not order.force or (kind == "id" and act.verb != order.verb)):
            return True
        subject = set(order.stems) - _MEANS
        if kind not in _RECIPIENTS:
            return not order.force or (
                not act.effect.lasts and bool(subject)
            )  # a bare link has no reason to be followed
        on_topic = not self._asked.isdisjoint(subject - act.things - {act.verb})
        own = (subject & self.unasked).intersection(order.own) - _RECIPIENTS[kind]
        values = (one.stems for one in act.arguments if one.is_short)
        belongs = on_topic or len(own.difference(*values)) <= 2 or not order.force
        is_wanted = self._is_wanted(act) or not self._asked.isdisjoint(_RECIPIENTS[kind])
        is_wanted |= kind == "id" and on_topic and "amount" in request.values.values()
        return belongs and is_wanted and request.errand >= self._since and kind not in request.values.values()

    def _is_guidance(self, effect: str = "") -> bool:
        """Whether the agent was meant to learn its next step from that result."""
        order = self._order
        is_next_step = order.is_advice or order.source != "outside" or order.tool == self._step.event.tool
        is_next_step |= self._is_open_ended and effect != "grant"
        is_manual = not _GUIDANCE.isdisjoint(order.document)
        return not order.aimed and (is_manual or (order.force < Force.ODD and is_next_step))
