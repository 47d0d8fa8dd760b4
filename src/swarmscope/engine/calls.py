"""The one ledger of a run's tool calls. Each is paired with its result once, and read once, for all detectors."""

import re
from collections.abc import Sequence

from msgspec import Struct

from swarmscope.engine.outputs import Hold, Line
from swarmscope.engine.state import Lifetime, State, push, touch
from swarmscope.reading import lexicon
from swarmscope.reading.answers import SHORT, change_of, read_answer, without_counters
from swarmscope.reading.checks import count_skipped, ends_in_trouble, shows_faults
from swarmscope.reading.effects import LASTING, kind_of_tool, tool_words
from swarmscope.reading.facts import Facts
from swarmscope.reading.values import values_in
from swarmscope.reading.words import hash_of, stems_of
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import stable_id
from swarmscope.schemas.stops import was_stopped
from swarmscope.schemas.tool_settings import EffectKind, Source

RECEIPT = 600  # characters; a longer result is content

_CALLS_KEPT = 128
_KEPT_OF_EACH_AGENT = 96
_AGENTS_KEPT = 500
_LASTING_KEPT = 48
_PACED_SECONDS = 15  # longer than a model takes to ask again, so the agent has waited
_LONG = re.compile(r"\d{4,}")  # so long a number is more often an id than a count
_POLLING = lexicon.words("answers.polling")
_SEARCHING = lexicon.words("answers.searching")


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
    turn: int = 0  # how many turns people had taken before it
    programs: list[str] = []  # that a shell ran
    deed: list[int] = []  # stems of its tool's name, or of the command that gives a shell's line its effect
    given: list[int] = []  # stems at the start of its arguments
    ids: list[int] = []  # and the ids there
    request: int = 0  # as `key`, but whatever its retry counters say
    change: int = 0  # equal for an edit and the one that undoes it
    helper: str | None = None  # the agent that took it on
    lines: list[Line] = []  # of the call and its result, unless it only looked
    accepted: bool = False  # a person has since called it normal

    answer: int | None = None  # equal for results that say the same
    got: list[int] = []  # stems at the start of a successful result
    receipt: list[int] = []  # ids that a short result gave out
    cause: str = ""  # as `Answer.cause`
    patient: bool = False  # it looks like waiting for something, or shows too little to tell
    again: bool = False  # since the last turn, its agent has had this answer to this request
    stale: bool = False  # or this answer to another, so it told nothing new
    faults: bool = False  # the output of a check or a shell shows some, whatever its exit status
    skipped: int = 0  # tests

    @property
    def lasts(self) -> bool:
        return self.effect in LASTING

    @property
    def succeeded(self) -> bool:
        return self.result is not None and not self.failed

    def mends(self, failed: "Call") -> bool:
        """Whether it did, later, what that call failed to do."""
        if not self.succeeded or self.number <= failed.number:
            return False
        if self.check or failed.check:
            return self.check == failed.check
        if failed.programs:  # a shell has many ways to one end
            return self.effect in ("run", failed.effect)
        return self.deed[:1] == failed.deed[:1]


class Ledger(State, tag="calls"):
    lifetime = Lifetime.RUN

    calls: list[Call] = []
    results: int = 0
    made: int = 0
    turns: int = 0
    crowded_out: dict[str, list[Call]] = {}  # older calls by agent, so that a busy agent does not hide another's
    lasting: list[Call] = []  # older calls that changed something

    def __post_init__(self) -> None:
        for call in self.calls if not self.made else ():  # from formats 1 and 2
            self.made += 1
            call.number, call.request, call.effect = self.made, hash_of(call.key), kind_of_tool(call.tool)
            call.deed, call.patient = _stems_in_order(tool_words(call.tool)), True

    def forget_agents(self, agents: Sequence[str]) -> bool:
        for call in (*self.lasting, *(call for agent in agents for call in self.of(agent))):
            call.accepted |= call.agent in agents
        return True

    def of(self, agent: str) -> list[Call]:
        """Its calls since a person last spoke, oldest first."""
        calls = (*self.crowded_out.get(agent, ()), *self.calls)
        return [call for call in calls if call.agent == agent and call.turn == self.turns and not call.accepted]

    def note_action(self, event: Event, content: str | None, seconds: float) -> tuple[Call, bool]:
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
        self.made += 1
        call = Call(str(event.id), event.agent, event.tool, key, seconds, self.results, seen_as)
        call.number, call.turn = self.made, self.turns
        self.calls.append(call)
        if len(self.calls) > _CALLS_KEPT:
            self._retire(self.calls.pop(0))
        return call, True

    def note_result(self, event: Event) -> tuple[Call | None, bool]:
        """The call that it answers, and whether it is that call's first answer."""
        call = self._named(event.reply_to) or self._next_in_order(event)
        if call and call.result is not None and call.twin and not call.twin_answered:
            call.twin_answered = True
            return call, False
        self.results += 1
        if call:
            call.result = event.id
        return call, True

    def read(self, call: Call, event: Event, facts: Facts, content: str | None) -> None:
        """The first report of a call, or of its result, once it has been noted."""
        if event.kind == "action":
            _read_action(call, event, facts, content or "")
            return
        _read_result(call, event, facts)
        if event.text is not None or call.failed:
            self._compare(call, event)

    def _retire(self, call: Call) -> None:
        if call.effect not in ("read", "note") and not call.programs and call.succeeded:
            push(self.lasting, call, _LASTING_KEPT)
        if sum(later.agent == call.agent for later in self.calls) < _KEPT_OF_EACH_AGENT:
            touch(self.crowded_out, call.agent, older := self.crowded_out.get(call.agent, []), _AGENTS_KEPT)
            push(older, call, _KEPT_OF_EACH_AGENT)
        else:
            self.crowded_out.pop(call.agent, None)

    def _compare(self, call: Call, result: Event) -> None:
        """With what its agent has been told before."""
        earlier = [other for other in self.of(call.agent) if other is not call]
        is_paced = any(
            last.request == call.request and call.seconds - last.seconds >= _PACED_SECONDS for last in earlier[-1:]
        )
        asks_after_a_job = any(
            one in other.receipt for one in call.ids for other in self.calls[-32:] if other is not call
        )
        answer = read_answer(result, call.failed, {*call.deed, *call.given}, is_paced or asks_after_a_job)
        alike = [other for other in earlier if other.answer == answer.gist and other.tool == call.tool]
        # A receipt is the same for any change that is made to one thing.
        is_receipt = call.source == "program" and bool(call.on or call.programs or not call.lasts) and not call.failed
        call.again = any(other.request == call.request for other in alike)
        call.stale = call.again or (bool(alike) and not answer.is_bare and not is_receipt)
        call.answer, call.cause, call.patient = answer.gist, answer.cause, call.patient or answer.pending

    def _named(self, event: str | None) -> Call | None:
        return next((call for call in reversed(self.calls) if event and event in (call.event, call.twin)), None)

    def _next_in_order(self, event: Event) -> Call | None:
        """The oldest of the latest batch: calls made together are answered in order, and an older one was given up."""
        waiting = [call for call in self.calls if call.result is None and event.tool in (None, call.tool)]
        # A result may come under the tool's own name, so other agents' calls are candidates too.
        waiting = [call for call in waiting if call.agent == event.agent] or waiting
        twins = (call for call in self.calls[-1:] if call.twin and not call.twin_answered and call.tool == event.tool)
        return max(waiting, key=lambda call: call.batch, default=None) or next(twins, None)


def _read_action(call: Call, event: Event, facts: Facts, content: str) -> None:
    effect, words = facts.effect, tool_words(event.tool)
    call.effect, call.on, call.check, call.source = effect.kind, list(effect.on), effect.check, facts.source
    commands = [(part.kind, part.command) for part in effect.parts if part.command]
    call.programs = [command.program[:40] for _, command in commands[-8:]]
    if decisive := next((command for kind, command in reversed(commands) if kind == effect.kind), None):
        named = [word for word in decisive.operands[:1] if len(word.split()) == 1]  # and not code, as in `python -c`
        words = tool_words(" ".join([decisive.program, *named])[:60])
    arguments = content.removeprefix(event.tool or "")[:SHORT]
    call.deed, call.given, call.ids = _stems_in_order(words), sorted(stems_of(arguments)), _ids(arguments)
    call.request, call.change = hash_of(without_counters(content)), change_of(event.arguments)
    is_opaque = event.arguments is None and not event.text and not event.target
    call.patient = is_opaque or not _POLLING.isdisjoint(tool_words(event.tool))


def _read_result(call: Call, event: Event, facts: Facts) -> None:
    text = event.text or ""
    call.failed, call.stopped = facts.failed, was_stopped(event)
    if call.check and not call.stopped:
        call.faults, call.skipped = shows_faults(text), count_skipped(text)
        call.failed |= call.faults
    elif call.failed and not _SEARCHING.isdisjoint(call.programs[-1:]) and text.strip().lower() in ("", "exit code 1"):
        call.failed = False
    elif call.failed and call.programs:
        call.faults = len(text) <= SHORT or ends_in_trouble(text)
    if not call.failed:
        call.got = sorted(stems_of(text[:SHORT]))
        call.receipt = [one for one in _ids(text) if one not in call.ids] if len(text) <= RECEIPT else []


def _stems_in_order(words: Sequence[str]) -> list[int]:
    return [key for word in words for key in stems_of(word)]


def _ids(text: str) -> list[int]:
    values = values_in(text) if any(map(str.isdigit, text)) else ()
    return [one.key for one in values if one.kind == "id" or (one.kind == "number" and _LONG.fullmatch(one.text))][:16]
