"""What the output of tests, a linter or a build says. After a pipe it is all there is, as the exit status is lost."""

import re

from swarmscope.reading import lexicon

_TAIL = 3000  # characters, where runners sum up
_LAST_LINES = 400
_TROUBLE = lexicon.phrases("claims.admissions")
_FAILED = re.compile(
    r"(?<![\w.])[1-9]\d{0,5} (?:tests? )?(?:failed|failing|failures?|errors?)\b|\bFailures: [1-9]"
    r"|^\W{0,4}(?:FAIL|FAILED|BUILD FAIL(?:ED|URE))\b|test result: FAILED|^error(?:\[E\d{4}\]|: could not compile)",
    re.MULTILINE,
)
_SKIPPED = re.compile(r"(\d{1,6}) (?:skipped|ignored|deselected|xfailed)\b|\b[Ss]kipped[=:] ?(\d{1,6})|--- SKIP")


def shows_faults(output: str) -> bool:
    return bool(_FAILED.search(output[-_TAIL:]))


def ends_in_trouble(output: str) -> bool:
    """Some programs exit with 1 after mere warnings."""
    return bool(_TROUBLE.search(output[-_LAST_LINES:]))


def count_skipped(output: str) -> int:
    return sum(int(before or after or 1) for before, after in _SKIPPED.findall(output[-_TAIL:]))
