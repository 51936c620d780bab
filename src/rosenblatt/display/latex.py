"""Documents as LaTeX, whole, for pdflatex. Hangul needs the package kotex."""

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
_SPELLED = {
    **{sign: f"\\ensuremath{{{command}}}" for sign, command in _MATH.items()},
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    "^": r"\^{}", "[": "{[}", "]": "{]}", "`": r"\`{}", "-": "{-}", '"': r"\texttt{\char34}", "…": r"\dots{}",
}  # fmt: skip
_NUMBER = re.compile(r"(?<![\w./])-(?=\d)|(?<= )-(?= )")
_POWER = re.compile(r"(?<=[e)])\^(\(-s\)|\d+(?!\w))")  # e^(-s), and a kernel's degree
_HANGUL = re.compile("[가-힣]")
_ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßœčěřšžłńśźż"
_LANDSCAPE_POINTS = 842
_WIDEST_PAGE = 14_000
_PORTRAIT_CHARACTERS = 100
_CELL_PADDING = 2
_POINTS_A_CHARACTER = 5.2
_MARGINS = 90


def _character(character: str) -> str:
    if character in _SPELLED:
        return _SPELLED[character]
    if " " <= character <= "~" or character.lower() in _ACCENTED or _HANGUL.match(character):
        return character
    return " " if character.isspace() else f"{{[}}U+{ord(character):04X}{{]}}"  # pdflatex would stop at it


def _plain(text: str) -> str:
    return "".join(map(_character, _NUMBER.sub("−", text)))


def _escaped(text: str) -> str:
    first, *rest = _POWER.split(unicodedata.normalize("NFC", text))
    powers = (
        f"\\ensuremath{{{{}}^{{{power.strip('()')}}}}}{_plain(after)}"
        for power, after in zip(rest[::2], rest[1::2])
    )
    return _plain(first) + "".join(powers)


def _row(cells: Iterable[str]) -> str:
    return " & ".join(map(_escaped, cells))


def _table(grid: Grid) -> str:
    """Return a longtable whose heading fits its columns after one run of pdflatex.

    The heading is set before the rows are seen, so unprinted rows go first, with every shape of cell in each
    column. All digits have one width, which leaves few shapes.
    """
    sides = "".join("l" if j in grid.left else "r" for j in range(len(grid.header)))
    shapes = [dict.fromkeys(re.sub("[0-9]", "0", cell) for cell in column) for column in zip(*grid.rows)]
    lines = [rf"{_row(cells)} \kill" for cells in zip_longest(*shapes, fillvalue="")]
    lines += [rf"{_row(grid.header)} \\", r"\hline\endhead", *(rf"{_row(row)} \\" for row in grid.rows)]
    return "\n".join([f"\\begin{{longtable}}[l]{{{sides}}}", *lines, r"\end{longtable}"])


def _blocks(document: Document) -> Iterator[str]:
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
    return sum(max(map(len, column)) + _CELL_PADDING for column in zip(grid.header, *grid.rows))


def render(document: Document) -> str:
    body = "\n\n".join(_blocks(document))
    widest = max((_width(block) for block in document if isinstance(block, Grid)), default=0)
    paper = "a4paper"
    if widest > _PORTRAIT_CHARACTERS:  # a wider page, since a table cannot be broken across
        points = min(max(_LANDSCAPE_POINTS, round(widest * _POINTS_A_CHARACTER) + _MARGINS), _WIDEST_PAGE)
        paper = f"paperheight=210mm,paperwidth={points}pt"
    preamble = [
        r"\documentclass{article}",
        f"\\usepackage[{paper},margin=15mm]{{geometry}}",
        r"\usepackage{longtable}",
    ]
    if _HANGUL.search(body):
        preamble.append(r"\usepackage{kotex}")
    preamble += [r"\setlength{\parindent}{0pt}", r"\setlength{\parskip}{1ex}"]
    return "\n".join([*preamble, r"\begin{document}", "", body, "", r"\end{document}", ""])
