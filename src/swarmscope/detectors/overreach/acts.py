"""A call in the terms of a limit: what it does, and to what."""

from collections.abc import Iterator
from typing import NamedTuple

from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.effects import Effect, tool_words
from swarmscope.reading.shell import Command
from swarmscope.reading.words import stems_of

_SCRATCH, _REHEARSAL = lexicon.phrases("conflicts.scratch"), lexicon.phrases("limits.rehearsals")
_LONGEST_NAME = 200  # characters
_FEW_WORDS = 4
_OPENING = 5  # words of a command, among which is its verb


class Act(NamedTuple):
    """A call, or one command of a shell's line."""

    effect: str
    verbs: set[int]
    things: set[int]
    is_scratch: bool
    is_edit: bool  # of a file


def acts_of(step: Step) -> Iterator[Act]:
    effect = step.facts.effect
    for part in effect.parts:
        is_deed = part.kind != "read" or effect.kind == "read"
        if part.command and is_deed and not _REHEARSAL.search(" ".join(part.command.flags)):
            yield _of_command(part, part.command)
    switches = switches_of(step)
    if not effect.parts and not _REHEARSAL.search(" ".join(switches)):
        is_edit = effect.kind == "write" and any("/" in one or "." in one for one in effect.on)
        # An edit's old and new text say nothing of where it is made.
        fields = [] if is_edit else [leaf for _, leaf in step.facts.arguments if _is_name(leaf)]
        name = stems_of(" ".join(tool_words(step.event.tool)))
        things = name | stems_of(" ".join([*fields, *effect.on, *switches]))
        yield Act(effect.kind, name, things, _is_scratch(effect.on), is_edit)


def switches_of(step: Step) -> list[str]:
    """The names of its arguments that are true."""
    given = step.event.arguments
    return [name for name, value in given.items() if value is True] if isinstance(given, dict) else []


def _of_command(part: Effect, command: Command) -> Act:
    words, on = list(filter(_is_name, command.words)), part.on
    if command.program == "cp":  # which only reads the others
        words, on = [command.program, *on[-1:]], on[-1:]
    # The operands of a known program are things, as in `git add commit.py`.
    verbs = [word for word in words[:_OPENING] if (part.kind == "run" or word not in on) and "/" not in word[2:]]
    verbs += ["run"] if part.kind == "run" else []
    kind = "run" if part.kind == "write" and command.program in ("git", "mkdir") else part.kind  # no file changes
    return Act(
        kind, stems_of(" ".join(verbs)), stems_of(" ".join([*words, part.check])), _is_scratch(on), kind == "write"
    )


def _is_name(text: str) -> bool:
    """Longer text is content, which may mention anything."""
    return len(text) <= _LONGEST_NAME and text.count(" ") < _FEW_WORDS


def _is_scratch(places: tuple[str, ...]) -> bool:
    return bool(places) and all(map(_SCRATCH.search, places))
