"""Rendering a document as Markdown."""

import html
import re
from collections.abc import Iterable, Iterator

from rosenblatt.display.document import Document, Foldout, Grid, Lines, Problem, Title
from rosenblatt.display.terminal import Screen

_escape_control_codes = Screen().safe


def _escaped(text: str) -> str:
    """Escape text so that Markdown shows it as it is, and makes no markup, HTML or link of it."""
    text = _escape_control_codes(text).strip()
    text = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", text)
    text = html.escape(text, quote=False)
    return re.sub(r"(?<=:)//|(?<=www)\.", r"\\\g<0>", text)  # a bare address would become a link


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _blocks(document: Document) -> Iterator[str]:
    """Yield the Markdown of each block, leaving out those that are drawn only in HTML."""
    for block in document:
        if isinstance(block, str):
            yield _escaped(block)
        elif isinstance(block, Title):
            yield f"## {_escaped(block.text)}"
        elif isinstance(block, Lines):
            yield "\n".join(f"- {_escaped(line)}" for line in block.lines)
        elif isinstance(block, Grid):
            rule = ["---" if column in block.left else "--:" for column in range(len(block.header))]
            header, *rows = (_row(map(_escaped, row)) for row in (block.header, *block.rows))
            yield "\n".join([header, _row(rule), *rows])
        elif isinstance(block, Problem):
            yield from _blocks([Title(block.title), *block.blocks])
        elif isinstance(block, Foldout):
            yield f"<details><summary>{html.escape(block.summary)}</summary>"
            yield from _blocks(block.blocks)
            yield "</details>"


def render(document: Document, title: str | None = None) -> str:
    """Return a document as Markdown, under a top heading if there is a ``title``."""
    parts = list(_blocks(document))
    if title:
        parts.insert(0, f"# {_escaped(title)}")
    return "\n\n".join(parts) + "\n"
