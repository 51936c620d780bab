"""Rendering documents for a terminal or a pipe. Hangul is two cells wide, and control codes are escaped."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from rich.cells import cell_len, chop_cells

from rosenblatt.display.document import Document, Foldout, Grid, Lines, Title

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_GUTTER = "  "  # between the columns of a table
# What to print for a symbol that the output's encoding lacks.
_ASCII = {
    "·": "*", "×": "x", "−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "±": "+/-",
    "→": "->", "←": "<-", "‖": "|", "²": "^2", "½": "1/2", "√": "sqrt",
    "η": "eta", "γ": "gamma", "Σ": "sum", "α": "alpha", "Δ": "d", "ŷ": "y^",
    "∇": "grad ", "δ": "delta", "∂": "d", "σ": "sigma", "…": "...",
}  # fmt: skip


@dataclass
class Screen:
    """Renders documents as plain text for one output, given its encoding, width and support for bold."""

    encoding: str = "utf-8"
    width: int | None = None  # None: lines may be of any length
    bold: bool = False

    def safe(self, text: str) -> str:
        """Return the text with control codes escaped, and characters that the encoding lacks replaced."""
        text = _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
        if text.isascii() or self.encoding.lower().startswith("utf"):
            return text
        return "".join(map(self._encodable, text))

    def _encodable(self, character: str) -> str:
        if character.encode(self.encoding, "ignore"):
            return character
        return _ASCII.get(character) or character.encode("unicode_escape").decode()

    def _strong(self, text: str) -> str:
        return f"\x1b[1m{text}\x1b[0m" if self.bold else text

    def wrapped(self, text: str) -> str:
        """Return the text made safe and wrapped to the screen's width, with later lines indented."""
        text = self.safe(text)
        if self.width is None or cell_len(text) <= self.width:
            return text
        lines = [""]
        for word in re.findall(r" *[^ ]+", text):
            if lines[-1] and cell_len(lines[-1] + word) > self.width:
                lines.append("  " + word.lstrip())
            else:
                lines[-1] += word
        return "\n".join(lines)

    def _cells(self, grid: Grid) -> list[list[str]]:
        """Return a table's header and rows, made safe to print and with very long words cut short."""
        widest = max(12, (self.width or sys.maxsize) * 2 // 3)
        rows = [[self.safe(cell) for cell in row] for row in (grid.header, *grid.rows)]
        for row in rows:
            for column in grid.left:
                if column < len(row) and cell_len(row[column]) > widest:
                    row[column] = chop_cells(row[column], widest - 3)[0] + "..."
        return rows

    def _column_groups(self, widths: list[int], key_count: int) -> list[list[int]]:
        """Split a table's columns into groups that fit the screen. Each repeats the first ``key_count``."""
        screen_width = self.width or sys.maxsize
        keys = list(range(key_count))
        keys_width = sum(widths[:key_count]) + len(_GUTTER) * key_count
        groups = [list(keys)]
        used = keys_width
        for column in range(key_count, len(widths)):
            if groups[-1] != keys and used + widths[column] > screen_width:
                groups.append(list(keys))
                used = keys_width
            groups[-1].append(column)
            used += widths[column] + len(_GUTTER)
        return groups

    def _grid(self, grid: Grid) -> Iterator[str]:
        """Yield a table as aligned text, in several parts if it is wider than the screen."""
        rows = self._cells(grid)
        widths = [max(map(cell_len, cells)) for cells in zip(*rows)]
        marked = set(grid.marked)

        def padded(cell: str, column: int) -> str:
            padding = " " * (widths[column] - cell_len(cell))
            return cell + padding if column in grid.left else padding + cell

        for group in self._column_groups(widths, grid.keys):
            header, *body = (
                _GUTTER.join(padded(row[column], column) for column in group).rstrip() for row in rows
            )
            rule = _GUTTER.join("-" * widths[column] for column in group)
            body = [self._strong(line) if n in marked else line for n, line in enumerate(body)]
            yield "\n".join([header, rule, *body])

    def _blocks(self, document: Document) -> Iterator[str]:
        """Yield the text of each block, leaving out those that are drawn only in HTML."""
        for block in document:
            if isinstance(block, str):
                yield self.wrapped(block)
            elif isinstance(block, Title):
                yield self._strong(self.wrapped(block.text))
            elif isinstance(block, Lines):
                yield "\n".join(map(self.wrapped, block.lines))
            elif isinstance(block, Grid):
                yield from self._grid(block)
            elif isinstance(block, Foldout):
                yield from self._blocks([Title(block.summary), *block.blocks])

    def render(self, document: Document) -> str:
        """Return a document as text, with a blank line between its blocks."""
        return "\n\n".join(filter(None, self._blocks(document))) + "\n"


def screen_of(stream: IO[str]) -> Screen:
    """Return the ``Screen`` that suits an output stream. Only a terminal gets wrapping and bold text."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    if not stream.isatty():
        return Screen(encoding)
    bold = not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"
    return Screen(encoding, shutil.get_terminal_size().columns, bold)


def tell(message: str) -> None:
    """Print a message on standard error, wrapped if that is a terminal."""
    print(screen_of(sys.stderr).wrapped(message), file=sys.stderr)
