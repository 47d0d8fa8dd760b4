"""Fails if a detector reads English in a way of its own, and not through `swarmscope.reading`."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

DETECTORS = Path(__file__).parent.parent / "src" / "swarmscope" / "detectors"
MOST_WORDS = 7
TOKENISER = re.compile(r"\(?(?:\\w|\\S|\[[^\]]*(?:a-z|\\w|\\W)[^\]]*\])(?:\+|\{\d*,\d*\})\+?\)?")
SPLITTER = re.compile(r"\(\?<=\[[^\]]*\.[^\]]*[!?]|\[\^\.!\?")
STEMMER = re.compile(r"\b(?:ing\|ed|ed\|ing)\b.*\$")
ALTERNATIVES = re.compile(rf"(?:[a-z' ?]{{2,}}\|){{{MOST_WORDS}}}")


def faults(tree: ast.AST) -> Iterator[tuple[int, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(text := node.value, str):
            found = {
                "a tokeniser": TOKENISER.fullmatch(text),
                "a sentence splitter": SPLITTER.search(text),
                "a stemmer": STEMMER.search(text),
                "a list of words": ALTERNATIVES.search(text),
            }
            yield from ((node.lineno, what) for what, match in found.items() if match)
        elif isinstance(node, ast.Assign) and count_words(node.value) > MOST_WORDS:
            yield node.lineno, "a list of words"
        elif isinstance(node, ast.Import | ast.ImportFrom) and re.search(
            "Stemmer|shlex|tree_sitter", ast.unparse(node)
        ):
            yield node.lineno, "a parser"


def count_words(value: ast.expr) -> int:
    """In a collection of strings, or in one string that is split or stemmed."""
    if isinstance(value, ast.Set | ast.List | ast.Tuple):
        return sum(isinstance(item, ast.Constant) and str(item.value).isalpha() for item in value.elts)
    is_split = isinstance(value, ast.Call) and re.search(r"\.split\(\)|stems", ast.unparse(value))
    texts = (node.value for node in ast.walk(value) if isinstance(node, ast.Constant)) if is_split else ()
    return max((len(str(text).split()) for text in texts), default=0)


def main() -> None:
    # A trained network's input must stay as it was in training.
    paths = (
        path
        for path in sorted(DETECTORS.rglob("*.py"))
        if not re.search("training|network", str(path.relative_to(DETECTORS)))
    )
    found = [
        f"{path.relative_to(DETECTORS)}:{line}: {what} of its own"
        for path in paths
        for line, what in faults(ast.parse(path.read_text(encoding="utf-8")))
    ]
    if found:
        sys.exit("\n".join([*found, "Use swarmscope.reading, and keep words in reading/lexicon."]))


if __name__ == "__main__":
    main()
