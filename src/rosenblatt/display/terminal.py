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
_ASCII = {
    "·": "*", "×": "x", "−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "±": "+/-",
    "→": "->", "←": "<-", "‖": "|", "²": "^2", "½": "1/2", "√": "sqrt",
    "η": "eta", "γ": "gamma", "Σ": "sum", "α": "alpha", "Δ": "d", "ŷ": "y^",
    "∇": "grad ", "δ": "delta", "∂": "d", "σ": "sigma", "…": "...",
}  # fmt: skip


@dataclass
class Screen:
    encoding: str = "utf-8"
    width: int | None = None  # None: lines may be of any length
    bold: bool = False

    def safe(self, text: str) -> str:
        text = _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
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

    def _grid(self, grid: Grid) -> Iterator[str]:
        width = self.width or sys.maxsize
        most = max(12, width * 2 // 3)
        rows = [[self.safe(cell) for cell in row] for row in (grid.header, *grid.rows)]
        for row in rows:
            for j in grid.left:
                if j < len(row) and cell_len(row[j]) > most:
                    row[j] = chop_cells(row[j], most - 3)[0] + "..."
        widths = [max(map(cell_len, column)) for column in zip(*rows)]
        keys = list(range(grid.keys))
        groups = [list(keys)]  # a grid that is too wide is cut into several, each with the key columns
        used = keys_width = sum(widths[: grid.keys]) + 2 * grid.keys
        for j in range(grid.keys, len(widths)):
            if groups[-1] != keys and used + widths[j] > width:
                groups.append(list(keys))
                used = keys_width
            groups[-1].append(j)
            used += widths[j] + 2

        def padded(cell: str, j: int) -> str:
            room = " " * (widths[j] - cell_len(cell))
            return cell + room if j in grid.left else room + cell

        marked = {n + 1 for n in grid.marked}
        for group in groups:
            lines = ["  ".join(padded(row[j], j) for j in group).rstrip() for row in rows]
            lines = [self._strong(line) if n in marked else line for n, line in enumerate(lines)]
            yield "\n".join([lines[0], "  ".join("-" * widths[j] for j in group), *lines[1:]])

    def _blocks(self, document: Document) -> Iterator[str]:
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
        return "\n\n".join(filter(None, self._blocks(document))) + "\n"


def screen_of(stream: IO[str]) -> Screen:
    live = stream.isatty()
    styled = live and not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"
    width = shutil.get_terminal_size().columns if live else None
    return Screen(getattr(stream, "encoding", None) or "utf-8", width, styled)


def tell(message: str) -> None:
    print(screen_of(sys.stderr).wrapped(message), file=sys.stderr)
