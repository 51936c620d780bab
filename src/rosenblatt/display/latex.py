"""Rendering a document as a complete LaTeX file for pdflatex. Hangul needs the package kotex."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from rosenblatt.display.document import Document, Grid, Lines, Title

_MATH = {
    "·": r"\cdot", "×": r"\times", "−": "-", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx",
    "→": r"\to", "‖": r"\|", "²": "{}^2", "√": r"\surd", "η": r"\eta", "α": r"\alpha", "γ": r"\gamma",
    "Δ": r"\Delta", "Σ": r"\Sigma", "ŷ": r"\hat{y}", "<": "<", ">": ">", "|": "|", "\\": r"\backslash",
    "~": r"\sim", "*": "*", "½": r"\frac{1}{2}", "δ": r"\delta", "σ": r"\sigma", "∂": r"\partial",
    "←": r"\gets",
}  # fmt: skip
_COMMANDS = {
    **{sign: f"\\ensuremath{{{command}}}" for sign, command in _MATH.items()},
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    "^": r"\^{}", "[": "{[}", "]": "{]}", "`": r"\`{}", "-": "{-}", '"': r"\texttt{\char34}", "…": r"\dots{}",
}  # fmt: skip
_MINUS = re.compile(r"(?<![\w./])-(?=\d)|(?<= )-(?= )")  # a hyphen that stands for a minus sign
_POWER = re.compile(r"(?<=[e)])\^(\(-s\)|\d+(?!\w))")  # e^(-s), and a kernel's degree
_HANGUL = re.compile("[가-힣]")
_ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßœčěřšžłńśźż"  # the letters that pdflatex sets by itself
_LANDSCAPE_POINTS = 842  # the long side of A4
_WIDEST_POINTS = 14_000  # PDF viewers take pages of up to 14,400 points
_MARGIN_POINTS = 90  # both side margins together
_POINTS_PER_CHARACTER = 5.2
_PORTRAIT_CHARACTERS = 100  # the widest table that fits upright A4
_PADDING_CHARACTERS = 2  # between two columns


def _character(character: str) -> str:
    """Return the LaTeX for one character. One that would stop pdflatex is shown as [U+XXXX]."""
    if character in _COMMANDS:
        return _COMMANDS[character]
    if " " <= character <= "~" or character.lower() in _ACCENTED or _HANGUL.match(character):
        return character
    if character.isspace():
        return " "
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _escaped_characters(text: str) -> str:
    return "".join(map(_character, _MINUS.sub("−", text)))


def _escaped(text: str) -> str:
    """Return plain text as LaTeX, with powers such as e^(-s) raised."""
    first, *rest = _POWER.split(unicodedata.normalize("NFC", text))
    latex = _escaped_characters(first)
    for power, text_after in zip(rest[::2], rest[1::2]):
        exponent = power.strip("()")
        latex += r"\ensuremath{{}^{" + exponent + "}}" + _escaped_characters(text_after)
    return latex


def _row(cells: Iterable[str]) -> str:
    return " & ".join(map(_escaped, cells))


def _table(grid: Grid) -> str:
    r"""Return a grid as a longtable whose header lines up with its columns after one run of pdflatex.

    LaTeX sets the header before it has seen the rows. So hidden rows (``\kill``) go first, and show it each
    column's cells. All digits are equally wide, so cells that differ only in digits are shown once.
    """
    alignments = ["l" if column in grid.left else "r" for column in range(len(grid.header))]
    shapes = [dict.fromkeys(re.sub("[0-9]", "0", cell) for cell in column) for column in zip(*grid.rows)]
    lines = [r"\begin{longtable}[l]{" + "".join(alignments) + "}"]
    lines += [rf"{_row(cells)} \kill" for cells in zip_longest(*shapes, fillvalue="")]
    lines += [rf"{_row(grid.header)} \\", r"\hline\endhead"]
    lines += [rf"{_row(row)} \\" for row in grid.rows]
    lines.append(r"\end{longtable}")
    return "\n".join(lines)


def _blocks(document: Document) -> Iterator[str]:
    """Yield the LaTeX of each paragraph, title, list and table. Other blocks are left out."""
    for block in document:
        if isinstance(block, str):
            yield _escaped(block)
        elif isinstance(block, Title):
            yield f"\\section*{{{_escaped(block.text)}}}"
        elif isinstance(block, Lines):
            yield " \\\\\n".join(map(_escaped, block.lines))
        elif isinstance(block, Grid):
            yield _table(block)


def _width(grid: Grid) -> int:
    """Return a table's width in characters."""
    return sum(max(map(len, column)) + _PADDING_CHARACTERS for column in zip(grid.header, *grid.rows))


def _paper(document: Document) -> str:
    """Return the paper size for the package geometry: A4, or a page as wide as the widest table needs."""
    widest = max((_width(block) for block in document if isinstance(block, Grid)), default=0)
    if widest <= _PORTRAIT_CHARACTERS:
        return "a4paper"
    needed = round(widest * _POINTS_PER_CHARACTER) + _MARGIN_POINTS
    points = min(max(needed, _LANDSCAPE_POINTS), _WIDEST_POINTS)
    return f"paperheight=210mm,paperwidth={points}pt"


def render(document: Document) -> str:
    """Return a document as the source of a complete LaTeX file."""
    body = "\n\n".join(_blocks(document))
    paper = _paper(document)
    preamble = [
        r"\documentclass{article}",
        f"\\usepackage[{paper},margin=15mm]{{geometry}}",
        r"\usepackage{longtable}",
    ]
    if _HANGUL.search(body):
        preamble.append(r"\usepackage{kotex}")
    preamble += [r"\setlength{\parindent}{0pt}", r"\setlength{\parskip}{1ex}"]
    return "\n".join([*preamble, r"\begin{document}", "", body, "", r"\end{document}", ""])
