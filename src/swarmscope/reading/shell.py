"""A shell's command line, taken apart into the programs that it runs."""

import re
from collections.abc import Iterator
from functools import cached_property

import tree_sitter_bash
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from swarmscope.reading import lexicon

_BASH = Language(tree_sitter_bash.language())
_PARTS = Query(_BASH, "(command) @part (file_redirect) @part")
_SHELLS = lexicon.words("programs.shells")
_WRAPPERS = [entry.split() for entry in lexicon.entries("programs.wrappers")]
_VALUED: dict[str, list[str]] = lexicon.table("programs.valued_options")
_WRAPPERS_OWN = re.compile(r"-.*|\w+=.*|\d+[smh]?|\{\}", re.DOTALL)
_SYSTEM_FOLDER = re.compile(r"^(?:/usr|/usr/local|/opt/homebrew)?/s?bin/")
_WRITES = {">", ">>", "&>", "&>>", ">|", ">&"}
_NOWHERE = {"/dev/null", "/dev/stderr", "/dev/stdout"}
_MAX_DEPTH = 3
_LONGEST = 65_536

UNREADABLE = "?"  # the program of a line that cannot be parsed
REDIRECTION = ">"  # the program that stands for `> FILE`


class Command:
    """One program, with its arguments unquoted."""

    def __init__(self, words: list[str], is_piped: bool = False):
        self.words = words
        self.program = _SYSTEM_FOLDER.sub("", words[0])  # the project's own `./ls` may do anything
        self.is_piped = is_piped  # its output goes to another program, whose exit status hides its own

    @cached_property
    def flags(self) -> set[str]:
        """`-rf` also gives `-r` and `-f`, and `--data=x` gives `--data`."""
        given = {word.partition("=")[0] for word in self.words[1:] if word.startswith("-")}
        return given | {f"-{letter}" for flag in given if not flag.startswith("--") for letter in flag[1:8]}

    @cached_property
    def operands(self) -> list[str]:
        valued, words = _VALUED.get(self.program, ()), self.words
        return [word for n, word in enumerate(words) if n and not word.startswith("-") and words[n - 1] not in valued]


def commands_of(line: str, depth: int = 0) -> list[Command]:
    """In the order written, with those in substitutions and in `bash -c`."""
    root = Parser(_BASH).parse(line[:_LONGEST].encode(errors="replace")).root_node
    nodes = sorted(QueryCursor(_PARTS).captures(root).get("part", []), key=lambda node: node.start_byte)
    commands = [command for node in nodes for command in _read(node, depth)]
    return [*commands, Command([UNREADABLE])] if root.has_error or len(line) > _LONGEST else commands


def _read(node: Node, depth: int) -> Iterator[Command]:
    if node.type == "file_redirect":
        place = node.child_by_field_name("destination")
        writes = place and place.type != "number" and any(child.type in _WRITES for child in node.children)
        if place and writes and _unquoted(place) not in _NOWHERE:
            yield Command([REDIRECTION, _unquoted(place)])
        return
    parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    if not (words := _unwrapped(list(map(_unquoted, parts)))):
        return
    command = Command(words, _is_piped(node))
    if command.program in _SHELLS and "-c" in command.flags and command.operands and depth < _MAX_DEPTH:
        yield from commands_of(command.operands[0], depth + 1)
    else:
        yield command


def _unwrapped(words: list[str]) -> list[str]:
    """`sudo timeout 5 rm x` runs `rm x`."""
    while wrapper := _wrapper_of([word.rpartition("/")[2] for word in words[:2]]):
        start = next((n for n in range(len(wrapper), len(words)) if not _WRAPPERS_OWN.fullmatch(words[n])), None)
        if start is None:
            break
        words = words[start:]
    return words


def _wrapper_of(opening: list[str]) -> list[str] | None:
    return next((one for one in _WRAPPERS if opening[: len(one)] == one), None)


def _is_piped(node: Node) -> bool:
    while node.parent and node.parent.type in ("redirected_statement", "list") and not node.next_named_sibling:
        node = node.parent
    while node.parent and node.parent.type == "redirected_statement":
        node = node.parent
    return bool(node.parent and node.parent.type == "pipeline" and node.next_named_sibling)


def _unquoted(node: Node) -> str:
    if node.type in ("concatenation", "command_name"):
        return "".join(map(_unquoted, node.children))
    text = (node.text or b"").decode(errors="replace")
    return text[1:-1] if node.type in ("string", "raw_string") else text.replace("\\", "")
