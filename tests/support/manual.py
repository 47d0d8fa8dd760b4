"""Finds the manual's examples, names and links."""

import re
import shlex
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    def commands(self):
        """Each one's words, without the variables before it."""
        lines = (shlex.split(line, comments=True) for line in self.text.replace("\\\n", " ").splitlines())
        return [words[next(n for n, word in enumerate(words) if "=" not in word) :] for words in lines if words]


@cache
def _tokens(page):
    return MarkdownIt("js-default", {"html": True}).parse(page.read_text(encoding="utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(*languages):
    found = (
        Block(page, one.map[0] + 1, one.info, one.content)
        for page in PAGES
        for one in _tokens(page)
        if one.type == "fence"
    )
    return [block for block in found if not languages or block.language in languages]


def code_spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    in_html = re.findall(r'<img src="([^"]+)"', page.read_text(encoding="utf-8"))
    return in_html + [token.attrs[name] for token in _inline(page) for name in ("href", "src") if name in token.attrs]


def anchors(page):
    """As GitHub makes them."""
    tokens = _tokens(page)
    titles = (tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
