"""The secrets that are hidden in the names of swarms, runs and agents.

State is keyed by redacted names, so nothing here may ever change, nor the shapes that it shares with text.
"""

import re

from swarmscope.ingest.secret_shapes import BEARER, CARD, EMAIL, JWT, Shape
from swarmscope.ingest.secret_values import is_not_a_word

_WORDS = (
    r"pass(?:word|wd|phrase|code)|pwd|secret(?:[_-]?(?:access[_-]?)?key)?|"
    r"(?:api|access|private|account)[_ -]?key|(?:access|auth|refresh|session|api|bearer|bot|id)[_ -]?token"
)
_WORD_OR_TOKEN = rf"(?=[abciprst][acdeopruw])(?:{_WORDS}|(?<![a-z])token)"
_PRIVATE_KEY = (
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^-]*+(?:-(?!----)[^-]*+)*+(?:-----END [A-Z ]{0,50}-----)?)"
)
_VENDOR_KEY = (
    r"(?<![\w-])((?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|xox[abprs]-|AIza|hf_|glpat-|gsk_|npm_)"
    r"[\w-]{16,}+|A[KS]IA[A-Z0-9]{16}\b)"
)
_ASSIGNED = (
    rf"(?i){_WORD_OR_TOKEN}\\?[\"']?(?: ?[:=] ?| is )\\?[\"']([^\"'\\\n]{{1,256}}+)\\?[\"']|"
    rf"{_WORD_OR_TOKEN}=([^\s\"'&,;]{{3,}}+)|pass(?:word|wd|phrase) ?[:=] ?([^\s\"'&,;]{{3,}}+)"
)
_MENTIONED = rf"(?i){_WORD_OR_TOKEN}(?: ?[:=] ?| is:? )([^\s\"',;]{{5,255}}[^\s\"',;.!?)])"

SHAPES_IN_NAMES = (
    Shape("key", re.compile(_PRIVATE_KEY)),
    Shape("key", re.compile(_VENDOR_KEY)),
    JWT,
    BEARER,
    Shape("password", re.compile(r"://[^\s/:@]{0,128}+:([^\s/@]{1,256}+)@")),
    Shape("password", re.compile(_ASSIGNED)),
    Shape("password", re.compile(_MENTIONED), confirm=is_not_a_word),
    EMAIL,
    CARD,
)
# Each of them needs one of these, which the usual name lacks.
MAY_BE_SECRET = re.compile(r"[:=@ ]|eyJ|AIza|A[KS]IA|[_-][\w-]{16}|[0-9]{4}-?[0-9]{4}")
