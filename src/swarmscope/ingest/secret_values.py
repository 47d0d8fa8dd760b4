"""Whether a value is a secret, by its name and its look, and where it ends."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files

VOCABULARY = tomllib.loads(files(__package__).joinpath("secret_vocabulary.toml").read_text(encoding="utf-8"))
_NAMES = {kind: "|".join(names) for kind, names in VOCABULARY["names"].items()}
_HARMLESS = frozenset(VOCABULARY["names"]["harmless"])
_ORDINARY = frozenset(VOCABULARY["values"]["ordinary"])
_KINDS = ("password", "token", "short", "number", "weak")
ANY_NAME = "|".join(_NAMES[kind] for kind in _KINDS)
SURE_NAME = f"{_NAMES['password']}|{_NAMES['token']}"

_KIND = re.compile(
    "(?:" + "|".join(f"(?P<{kind}>{_NAMES[kind]})" for kind in _KINDS) + r")(?:[_-]?[0-9]{1,2})?$", re.IGNORECASE
)
_LAST_WORD = re.compile(r"(?:[A-Z]?[a-z0-9]{1,40}|[A-Z0-9]{1,40})(?=[_. -]?$)")
_MENTIONS_A_NAME = re.compile(f"{SURE_NAME}|key|pass", re.IGNORECASE)
_REFERENCE = re.compile(
    r"\$[{(]|\$[A-Za-z_]{1,64}+(?:$|[^\w$@!#])|\$[A-Z][A-Z0-9_]{0,64}$|\{[{\w.\[\]]{0,64}(?:\}|$)|\{\{|%\(|%\w{1,64}%$|"
    r"<[\w -]{1,64}>$|\W{1,64}$|x{3,64}$"
)
_EXPRESSION = re.compile(
    r"[&*!(\[\]]{0,2}(?:[A-Za-z_][\w]{0,64}+(?:\??\.|::|->)){0,8}+[A-Za-z_]{1,64}+(?:64[a-z]{0,8}+)?!?[(\[<{]"
)
_IDENTIFIER = re.compile(r"[&*!+(\[]{0,2}[A-Za-z_]{1,64}+(?:(?:\??\.|::|->)[A-Za-z_]{1,64}+){0,8}+[!?]?")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,15}+|[A-Z]{1,15}+(?![a-z])|[a-z]){1,6}+[0-9]{0,2}|[0-9]{1,8}")
_PARTS = re.compile(r"[^\W_]+")

# What a shell would run. The gate judges the redacted call, so no placeholder may cover it.
_COMMAND_IN_QUOTES = re.compile(r"\$\(|`|\s{0,4}[;&|]{1,2}\s{0,4}[\w./~$-]{1,64}+\s|\s[;&|]")
_AFTER_A_WORD = r"""\$\(|`|&&|\|\||[;&|,][A-Za-z_][\w.-]{0,40}+=|[;&|]\W{0,2}$|[;&|][a-z./~$][a-z0-9./_-]{0,200}+ \S"""
_COMMAND_IN_TEXT = re.compile(_AFTER_A_WORD)
_COMMAND_IN_A_CALL = re.compile(rf"""{_AFTER_A_WORD}|[<>]|[;&|][a-z./~$][a-z./_-]{{1,200}}+[23]?(?![^\s;&|"')])""")


def is_not_a_word(text: str) -> bool:
    return not (text.isalpha() and (text.islower() or text.istitle()))


def is_not_just_words(text: str) -> bool:
    """Unlike `created_at`, `app-settings-v2` and `getUserName`."""
    return not all(_WORDS.fullmatch(part) and len(part) < 20 for part in _PARTS.findall(text)) or text.isdigit()


def is_reference(value: str) -> bool:
    """Such as `$TOKEN`, `{{ secrets.key }}`, `<your key>` and `***`."""
    return not value or _REFERENCE.match(value) is not None


@lru_cache(1024)
def kind_of(name: str) -> str | None:
    """Which of the vocabulary's lists a name's end is in. `alone` is a short or weak name with nothing before it."""
    if not (found := _KIND.search(name)):
        return None
    kind, before = str(found.lastgroup), name[: found.start()]
    if kind == "password" or (kind == "token" and not before.endswith("_")):
        return kind
    is_joined = before[-1:].isalpha() and (before[-1].isupper() or found[0][0].islower())
    word = _LAST_WORD.search(before)
    if kind == "token" or (not is_joined and kind == "number"):
        return kind
    if is_joined or (word and word[0].lower() in _HARMLESS):
        return None
    return kind if word else f"{kind} alone"


def is_secret(name: str, value: str, *, is_literal: bool, is_assigned: bool) -> bool:
    """A literal stands in quotes or a field of its own. An assigned value follows `=` or `:`, not just a mention."""
    kind = kind_of(name[-48:])
    if kind is None or is_reference(value) or value.lower() in _ORDINARY:
        return False
    if kind == "number":
        return value.isdigit() and 3 <= len(value) <= 12
    if name.lower().endswith("pwd") and value.startswith(("/", "~/")):
        return False
    if not is_literal and _is_code(name, kind, value):
        return False
    has_both = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    if kind == "short alone":
        return has_both and len(value) >= 6 and " " not in value and not value.startswith(("Test", "#"))
    if kind.startswith("weak"):
        is_one_value = len(value) >= (8 if kind == "weak" else 16) and " " not in value and "://" not in value
        return is_one_value and not value.startswith(("/", "./", "~/")) and is_not_just_words(value)
    if is_assigned and (is_literal or kind == "password" or name.isupper()):
        return is_literal or len(value) >= 3
    return len(value) >= (4 if kind == "password" else 6) and is_not_a_word(value) and (has_both or is_assigned)


def _is_code(name: str, kind: str, value: str) -> bool:
    if _EXPRESSION.match(value):
        return True
    if not _IDENTIFIER.fullmatch(value) or (name.isupper() and value.isalpha()):
        return False
    return bool(_MENTIONS_A_NAME.search(value)) or (
        kind != "password" and ("." in value or not is_not_just_words(value))
    )


def end_in_quotes(text: str, start: int, end: int) -> int:
    """Quotes may be the end of one string and the start of another, with a command between."""
    command = _COMMAND_IN_QUOTES.search(text, start, end)
    return command.start() if command else end


def end_of_word(text: str, start: int, end: int, in_call: bool) -> int:
    """A password may hold `&` and `;`, but not the next parameter or command. In a call, doubt favours the command."""
    command = (_COMMAND_IN_A_CALL if in_call else _COMMAND_IN_TEXT).search(text, start, end + 2)
    end = min(end, command.start()) if command else end
    return start + len(text[start:end].rstrip(";&|"))
