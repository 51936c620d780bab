"""Documents as Markdown."""

import html
import re
from collections.abc import Iterable, Iterator

from rosenblatt.display.document import Document, Foldout, Grid, Lines, Problem, Title
from rosenblatt.display.terminal import Screen

_safe = Screen().safe


def _escaped(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", _safe(text).strip())
    return re.sub(r"(?<=:)//|(?<=www)\.", lambda found: "\\" + found[0], html.escape(text, quote=False))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _blocks(document: Document) -> Iterator[str]:
    for block in document:
        if isinstance(block, str):
            yield _escaped(block)
        elif isinstance(block, Title):
            yield f"## {_escaped(block.text)}"
        elif isinstance(block, Lines):
            yield "\n".join(f"- {_escaped(line)}" for line in block.lines)
        elif isinstance(block, Grid):
            rule = ["---" if j in block.left else "--:" for j in range(len(block.header))]
            header, *rows = (_row(map(_escaped, row)) for row in (block.header, *block.rows))
            yield "\n".join([header, _row(rule), *rows])
        elif isinstance(block, Problem):
            yield from _blocks([Title(block.title), *block.blocks])
        elif isinstance(block, Foldout):
            yield f"<details><summary>{html.escape(block.summary)}</summary>"
            yield from _blocks(block.blocks)
            yield "</details>"


def render(document: Document, title: str | None = None) -> str:
    return "\n\n".join([*([f"# {_escaped(title)}"] if title else []), *_blocks(document)]) + "\n"
