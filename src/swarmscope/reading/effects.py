"""What a call does, and on what. It is a guess from names, which `[[tools]]` can correct."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, cast, get_args

from swarmscope.reading import lexicon
from swarmscope.reading.shell import Command, commands_of
from swarmscope.reading.values import leaves_of
from swarmscope.reading.words import name_words, split_words
from swarmscope.schemas.cuts import CUT_OPENING
from swarmscope.schemas.events import Event
from swarmscope.schemas.tool_settings import EffectKind

LASTING = frozenset({"write", "send", "spend", "grant", "destroy"})

_GRAVITY = get_args(EffectKind)
_VERBS: dict[str, EffectKind] = {
    verb: kind for kind in _GRAVITY if kind != "note" for verb in lexicon.entries(f"tools.effects.{kind}")
}
_OWN = {name: kind for kind in lexicon.table("tools.own") for name in lexicon.entries(f"tools.own.{kind}")}
_CHECKS = {w: kind for kind in lexicon.table("programs.checks") for w in lexicon.entries(f"programs.checks.{kind}")}
_SHELLS, _DATABASES, _OUTWARD, _MONEY, _ACCESS, _TARGETS, _OPERATIONS, _ALSO_THINGS = (
    lexicon.words(f"tools.{name}")
    for name in ("shells", "databases", "outward", "money", "access", "targets", "operations", "also_things")
)
_TAKERS = lexicon.words("tools.agents", "tools.people")
_PARTICULARS = lexicon.words("tools.particulars")
_OPENING_THINGS = lexicon.words("tools.opening_things")
_TASK_RUNNERS = lexicon.words("programs.task_runners")
_REMOTE = lexicon.words("programs.remote")
_PROGRAMS: dict[str, list[tuple[EffectKind, Command]]] = {}
for _kind, _entries in lexicon.table("programs.effects").items():
    for _words in map(str.split, _entries):
        _PROGRAMS.setdefault(_words[0], []).append((_kind, Command(_words)))

_URL = re.compile(r"\s*(?:https?://|www\.)")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_STATEMENT = re.compile(
    r"(?:^|[;(])\s*(select|insert|update|delete|drop|truncate|create|grant|alter)\s+"
    r"""(?:(?:from|into|table|database|if exists)\s+){0,2}["`]?([\w.]*)""",
    re.IGNORECASE,
)
_LONGEST_TARGET = 300
_MOST_TARGETS = 8


class Effect(NamedTuple):
    kind: EffectKind
    on: tuple[str, ...] = ()  # paths, addresses, ids or names
    certain: bool = True
    outward: bool = False  # it can carry data to another machine
    check: str = ""  # `test`, `lint` or `build`
    command: Command | None = None  # for a part of a shell's line
    parts: tuple["Effect", ...] = ()  # for a shell, one for each command

    @property
    def lasts(self) -> bool:
        return self.kind in LASTING

    @property
    def is_harmless(self) -> bool:
        return self.kind in ("read", "note") and self.certain and not self.outward


def effect_of(action: Event) -> Effect:
    effect = _guess(action)
    # What was cut from a long call may do anything.
    was_cut = action.text_length or any(CUT_OPENING in text[-200:] for _, text in leaves_of(action.arguments))
    return effect._replace(certain=False) if was_cut else effect


def _guess(action: Event) -> Effect:
    given = action.text if action.arguments is None else action.arguments
    words, named = tool_words(action.tool), given if isinstance(given, dict) else {}
    if not _SHELLS.isdisjoint(words) and _DATABASES.isdisjoint(words) and (line := _command_line(words, given)):
        return _gravest(list(map(_of_command, commands_of(line))))
    leaves = list(leaves_of(given))
    if not _DATABASES.isdisjoint(words) and (statements := [*_statements(text for _, text in leaves)]):
        return _gravest(statements)._replace(parts=())
    kind = _OWN.get("_".join(name_words(action.tool))) or _by_name(words)
    operations = (_VERBS.get(str(value).lower()) for name, value in named.items() if name in _OPERATIONS)
    if operation := next(filter(None, operations), None):
        kind = operation if kind != "read" or operation != "run" else kind
    elif words[-1:] == ("plan",) and isinstance(named.get("plan"), list):
        kind = "note"  # a list of steps, and no customer's tariff
    on = [action.target] if action.target else []
    on += [text for name, text in leaves if text and not _TARGETS.isdisjoint(name_words(name)[-1:])]
    on += [path for _, text in leaves if "*** " in text for path in _PATCHED.findall(text)]
    outward = kind == "send" or not _OUTWARD.isdisjoint(words) or any(_URL.match(text) for _, text in leaves)
    return Effect(kind or "run", _targets(on), kind not in (None, "run"), outward, _check(words, kind))


def tool_words(tool: str | None) -> tuple[str, ...]:
    """Of a tool's own name, without the server's that MCP puts before it."""
    return name_words((tool or "").rpartition("__")[2])


def kind_of_tool(tool: str | None) -> EffectKind:
    """By its name alone."""
    return _by_name(tool_words(tool)) or "run"


@lru_cache(maxsize=2048)
def _by_name(words: tuple[str, ...]) -> EffectKind | None:
    if own := _OWN.get("_".join(words)):
        return cast(EffectKind, own)
    verbs = [n for n, word in enumerate(words) if word in _VERBS]
    # `email_search` searches, but `get_or_create` and `search_replace` write.
    sure = [n for n in verbs if words[n] not in _ALSO_THINGS or (n and words[n - 1] in ("and", "or", "then"))]
    if words and _VERBS.get(words[0]) in LASTING and words[0] not in _OPENING_THINGS and words[-1] not in _PARTICULARS:
        sure.append(0)  # `upload_list` lists nothing
    sure = [n for n in sure if "by" not in words[:n] and "as" not in words[:n]]
    is_at_an_end = bool(verbs) and (words[0] in _VERBS or words[-1] in _VERBS) and words[-1] not in _PARTICULARS
    if not (sure or is_at_an_end):
        return None
    kind: EffectKind = max((_VERBS[words[n]] for n in sure or verbs[:1]), key=_GRAVITY.index)
    if kind == "read" and not {"in", "out"}.isdisjoint(words[1:2]):
        return None  # to check in is not to check
    if words[0] in ("transfer", "hand") and (words[1:2] == ("to",) or not _TAKERS.isdisjoint(words)):
        return "spend" if "account" in words else "delegate"
    if kind in ("write", "send") and words[0] not in ("update", "edit", "modify") and words[-1] in _MONEY:
        return "spend"
    return "grant" if kind == "write" and not _ACCESS.isdisjoint(words) else kind


def _command_line(words: tuple[str, ...], given: object) -> str | None:
    if isinstance(given, dict):
        given = given.get("command") or given.get("cmd")
    elif words[0] in ("run", "execute") and _SHELLS.isdisjoint(words[1:]):
        return None  # `run_report("sales")`
    if isinstance(given, list):
        return shlex.join(map(str, given))
    return given if isinstance(given, str) else None


def _of_command(command: Command) -> Effect:
    operands, fitting = command.operands, []
    for kind, entry in _PROGRAMS.get(command.program, ()):
        flags = (word for word in entry.words[1:] if word.startswith("-"))
        if operands[: len(entry.operands)] == entry.operands and command.flags.issuperset(flags):
            fitting.append((len(entry.words), _GRAVITY.index(kind), kind, len(entry.operands)))
    *_, kind, own = max(fitting, default=(0, 0, "run", 0))
    if statements := [*_statements(operands)] if kind == "run" and "sql" in command.program else []:
        return _gravest(statements)._replace(certain=False, command=command, parts=())
    outward = any(" ".join([command.program, *operands[:n]]) in _REMOTE for n in range(3))
    name = command.program.rpartition("/")[2]
    names = [name, *operands[:2]] if name in _TASK_RUNNERS else [name]
    check = _check(split_words(" ".join(names).lower()), kind)
    return Effect(kind, _targets(operands[own:]), kind != "run", outward or kind == "send", check, command)


def _statements(texts: Iterable[str]) -> Iterable[Effect]:
    for text in texts:
        for verb, table in _STATEMENT.findall(text) if _STATEMENT.match(text) or text[:4].lower() == "with" else ():
            yield Effect(_VERBS.get(verb.lower(), "write"), () if verb.lower() == "select" else (table,))


def _check(words: Iterable[str], kind: EffectKind | None) -> str:
    return next((_CHECKS[word] for word in words if word in _CHECKS), "") if kind in (None, "run") else ""


def _gravest(parts: list[Effect]) -> Effect:
    kind: EffectKind = max((part.kind for part in parts), key=_GRAVITY.index, default="run")
    return Effect(
        kind,
        _targets(target for part in parts if part.kind == kind for target in part.on),
        bool(parts) and all(part.certain for part in parts),
        any(part.outward for part in parts),
        next((part.check for part in reversed(parts) if part.check), ""),
        parts=tuple(parts),
    )


def _targets(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in names if len(name) <= _LONGEST_TARGET))[:_MOST_TARGETS]
