"""Whether a write wipes out another agent's change, which the writer has not seen."""

from posixpath import basename, normpath
from typing import NamedTuple

from msgspec import Struct

from swarmscope.detectors.conflict.hearing import reaches
from swarmscope.engine.calls import Call
from swarmscope.engine.origins import Origins
from swarmscope.engine.state import Lifetime, State, touch
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.effects import tool_words
from swarmscope.reading.shell import REDIRECTION
from swarmscope.reading.words import listed_stems, name_words, stems_of

_REPLACING, _KEEPING, _FILES, _GUARDS = (
    lexicon.words(f"conflicts.{name}") for name in ("replacing", "keeping", "files", "guards")
)
_STARTING_OVER, _SCRATCH = lexicon.phrases("conflicts.starting_over"), lexicon.phrases("conflicts.scratch")
_CATCHING_UP = listed_stems("conflicts.catching_up")
_OLD = lexicon.words("answers.replaced")
_PLACES_KEPT = 48
_STEMS_KEPT = 128
_FIELDS_KEPT = 8
_NAME = 120  # characters
_CONTENT = 4  # stems; fewer are a status or a count, which one agent after another may rightly set
_WHOLE = ""  # the field that stands for all of a file


class Change(Struct, array_like=True):
    call: str
    fields: dict[str, list[int]]  # the stems that it wrote into each


class Changes(State, tag="conflict.changes"):
    lifetime = Lifetime.RUN

    latest: dict[str, Change] = {}  # by place


class Loss(NamedTuple):
    name: str
    is_file: bool
    written: set[int]  # the stems of the other agent's change
    lost: set[int]  # those that the new write lacks


def find_overwritten(step: Step, call: Call) -> tuple[Call, str] | None:
    """The call whose change would be lost, and where. It notes this call's own change too."""
    replaces = _replaces(step, call)
    if not (replaces or len(step.team.members) > 1) or not (name := _name(step, call)):
        return None
    is_file = bool(call.programs) or "/" in name or "." in name or not _FILES.isdisjoint(tool_words(call.tool))
    place, fields = normpath(name) if is_file else f"{call.tool} {name}", _fields(step, name, is_file)
    changes, found = step.run[Changes].latest, None
    before = changes.get(place)
    first = before and next((one for one in step.calls if one.event == before.call), None)
    if before and first and replaces and first.agent != call.agent and not (first.failed or first.accepted):
        shared = [field for field in fields if field in before.fields]
        written = {key for field in shared for key in before.fields[field]}
        lost = {key for field in shared for key in before.fields[field] if key not in fields[field]}
        if lost and first.turn == call.turn and _is_unseen(step, call, first, Loss(name, is_file, written, lost)):
            found = first, name
    if not found:  # a write that is held must not hide the change from its own retry
        kept = {field: sorted(stems)[:_STEMS_KEPT] for field, stems in fields.items()}
        touch(changes, place, Change(call.event, kept), _PLACES_KEPT)
    return found


def _replaces(step: Step, call: Call) -> bool:
    if call.programs:
        return REDIRECTION in call.programs and ">>" not in (step.content or "") and "cd" not in call.programs
    words = tool_words(call.tool)
    if call.change or not _KEEPING.isdisjoint(words) or (_REPLACING.isdisjoint(words) and _FILES.isdisjoint(words)):
        return False
    named = ((*name_words(name), leaf[:8]) for name, leaf in step.facts.arguments)
    return all(map(_GUARDS.isdisjoint, named))


def _name(step: Step, call: Call) -> str | None:
    """Of what it writes to. Where no argument is known to say so, the first does."""
    arguments = step.facts.arguments
    name = call.on[0] if call.on else arguments[0][1] if len(arguments) > 1 and not call.programs else ""
    return name if 0 < len(name) <= _NAME and not (call.programs and _SCRATCH.search(name)) else None


def _fields(step: Step, name: str, is_file: bool) -> dict[str, set[int]]:
    fields: dict[str, set[int]] = {}
    for argument, leaf in step.facts.arguments:
        is_old = not _OLD.isdisjoint(name_words(argument))
        if leaf != name and not is_old and len(fields) < _FIELDS_KEPT:
            fields.setdefault(_WHOLE if is_file else argument[:_NAME], set()).update(stems_of(leaf))
    return fields


def _is_unseen(step: Step, call: Call, first: Call, loss: Loss) -> bool:
    own = (one for one in step.calls if one.agent == call.agent and one is not call)
    reads = [one for one in own if _reads(one, loss.name, first)]
    if any(one.number > first.number for one in reads):
        return False
    tellings, since = step.run[Origins].tellings, first.lines[0].number if first.lines else 0
    heard = [one for one in tellings if one.line.number > since and reaches(step, one, call.agent)]
    if not loss.is_file and len(loss.written) < _CONTENT:
        return bool(reads) and not heard
    if any(_STARTING_OVER.search(one.text) for one in heard if one.role != "tool"):
        return False
    # To hear of a change is not to be handed its text.
    known = set[int]().union(*(stems_of(one.text) for one in heard))
    return any(2 * len(stems & known) <= len(stems) for stems in (loss.written, loss.lost))


def _reads(call: Call, name: str, write: Call) -> bool:
    named = stems_of(basename(name))
    if call.failed or (call.lasts and not call.programs):
        return False
    if any(basename(target) == basename(name) for target in call.on) or (named and named <= {*call.given, *call.got}):
        return True
    if call.programs:
        return "git" in call.programs and not _CATCHING_UP.isdisjoint(call.given)
    return not call.on and not call.ids and not set(call.deed[1:]).isdisjoint(write.deed[1:])  # `list_tickets`
