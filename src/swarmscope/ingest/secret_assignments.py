"""Finds the value that follows a secret's name in free text: settings, code, markup, commands and prose."""

import re
from collections.abc import Iterator

import re2

from swarmscope.ingest.secret_values import ANY_NAME, SURE_NAME, end_in_quotes, end_of_word, is_secret

_CLOSE = r"""(?:\\*["'`*\]])*"""
_BREAK = r"(?:\s|\\[nrt])"
_LINKS = (
    rf"""{_CLOSE},?{_BREAK}+["']?value["']?[ \t]*[:=][ \t]*""",  # Kubernetes, and XML's attributes
    rf"</\w+>{_BREAK}*<(?:value|string|td)>",
    r"""(?: [\w:]+="[^"<>]*")*>(?:<!\[CDATA\[)?""",
    '">',
    r'"[ \t]*\{\s*default[ \t]*=[ \t]*',  # Terraform
    r"(?::[ \t]*[|>]-?|:)\r?\n[ \t]+",  # YAML's next line
    rf"{_CLOSE}(?:: ?(?:str|string|String))?[ \t]*(?::=|=>|\?=|[:=|]|%3D)(?:\*\*)?[ \t]*",
    rf"{_CLOSE}(?: (?:for|of|to|on)(?: \S+){{1,3}})? (?:is|was|(?:set |changed )?to)(?: now)?:? ",
)
# The name's last word and what links it to the value. With only space or a comma between, the value must stand out.
CUE = (
    rf"""(?i)({ANY_NAME})(?:[_-]?[0-9][0-9]?)?({"|".join(_LINKS)})|"""
    rf"""({SURE_NAME}|pin|pass|key)([ \t]+|["'], ?|\()(?:\\?["'`]|[^\s"']*[0-9@!#])|"""
    rf"""(--[\w-]*(?:{SURE_NAME}|pass))( +)|({SURE_NAME})(  +|\t+)"""
)
_CUE = re2.compile(CUE.encode())
_NAME_BACKWARDS = re.compile(r"[\w.-]{0,40}")
_QUOTED_VALUE = re.compile(r"""[bruN]?(\\{0,7}+)(["'`])(?![\s,;)+&|])((?:(?!\1\2)(?:\\.|[^\n])){1,4096}+)\1\2""")
_BARE = re.compile(
    r"""(?:\\?["'`]|\*\*)?+((?:(?!\[[a-z]{3,8}:[0-9a-f]{10}\]|\\[nrtu"'\\]|</|\]\]>)[^\s"'`\x00-\x1f]){1,4096}+)"""
)
_WITHIN_A_PLACEHOLDER = re.compile(r":[0-9a-f]{10}\]")
_ENDS_THE_LINE = re.compile(r"[ \t]{0,80}+(?:$|[\r\n]|\\n)")
_TABLE_CELL = re.compile(r"\S{1,256}+ {1,80}+\|")
_LOOK_BACK = 4096


def assigned_values(text: str, in_call: bool) -> Iterator[tuple[int, int, int]]:
    """For each: where its name ends, and its start and end."""
    done = 0
    for cue in _CUE.finditer(text.encode("ascii", "replace")):  # a byte for each character, so places agree
        group = cue.lastindex
        (word_start, name_end), (link_start, start) = cue.span(group - 1), cue.span(group)
        if word_start < done or _WITHIN_A_PLACEHOLDER.match(text, link_start):
            continue
        before = _NAME_BACKWARDS.findall(text[max(0, word_start - 40) : word_start][::-1])[0][::-1]
        if text.endswith("\\", 0, word_start - len(before)):
            before = before[1:]  # the letter of a spelled-out line break
        if span := _value(text, before + text[word_start:name_end], text[link_start:start], start, in_call):
            done = span[1]
            yield name_end, *span


def _value(text: str, name: str, link: str, start: int, in_call: bool) -> tuple[int, int] | None:
    if text.startswith("=" if link == "=" else ("=", ":", "|", "("), start):
        return None  # a comparison, a path in code, or an aside
    if link.rstrip(" \t").endswith("|") and (in_call or not _TABLE_CELL.match(text, start)):
        return None  # a pipe
    if link == "(" and not (name.rpartition(".")[2].startswith(("set", "with")) and text.startswith(("'", '"'), start)):
        return None
    is_prose = link.strip(" :").endswith(("is", "was", "to", "now"))
    is_assigned = name.startswith("--") or not (is_prose or link.strip(" \t\"',*`") in ("", "|"))
    if (quoted := _QUOTED_VALUE.match(text, start)) and not (in_call and _closes_a_string(text, quoted)):
        start, end = quoted.start(3), end_in_quotes(text, *quoted.span(3))
        is_given = is_assigned or is_prose or (name.isupper() and text.startswith((")", ";"), quoted.end()))
        return (start, end) if is_secret(name, text[start:end], is_literal=True, is_assigned=is_given) else None
    if not (bare := _BARE.match(text, start)):
        return None
    start, end = bare.start(1), end_of_word(text, *bare.span(1), in_call)
    is_element = link.endswith((">", "[")) and "=>" not in link
    if is_element and not text.startswith(("</", "]]>"), end):
        return None
    end = start + len(text[start:end].rstrip(".,:)]}?*!" if is_prose else ".,:)]}*"))
    value, is_alone = text[start:end], _ENDS_THE_LINE.match(text, bare.end()) is not None
    if link.rstrip(" \t").endswith("\n") and (in_call or not is_alone or text.startswith(":", end) or value.isalpha()):
        return None  # the next line is a field or a statement
    is_assigned |= link.isspace() and len(link) > 1 and is_alone  # in columns
    is_literal = is_element or (link == "=" and value.isalpha() and not text.startswith((",", ")"), end))
    return (start, end) if is_secret(name, value, is_literal=is_literal, is_assigned=is_assigned) else None


def _closes_a_string(text: str, quoted: re.Match[str]) -> bool:
    return text.count(quoted[1] + quoted[2], max(0, quoted.start() - _LOOK_BACK), quoted.start()) % 2 == 1
