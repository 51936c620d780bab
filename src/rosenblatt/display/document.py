"""The blocks of a document. A document is a list of blocks and of strings, which are paragraphs.

Every string in them is plain text: each renderer escapes it for its own medium.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp, floor, log10
from typing import Any

from rosenblatt.wording.words import without_exponent


@dataclass
class Title:
    """The heading of a section, or of a subsection if ``minor``. ``anchor`` is its ID in an HTML page."""

    text: str
    minor: bool = False
    anchor: str | None = None


@dataclass
class Contents:
    """Links to a document's sections. Drawn only in HTML."""

    titles: Sequence[Title]


@dataclass
class Summary:
    """A box around the blocks that a reader must not miss. Drawn only in HTML."""

    blocks: list


@dataclass
class Lines:
    """A list of short lines that belong together."""

    lines: Sequence[str]


@dataclass
class Grid:
    """A table whose cells are already formatted as text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[int] = (0,)  # the columns that are aligned left, since they hold words
    keys: int = 1  # how many leading columns are repeated when a terminal needs the table split
    marked: Sequence[int] = ()  # the rows to highlight
    # In HTML, the tint of the cell at (row, column), from -1 for orange to 1 for blue.
    shades: dict[tuple[int, int], float] = field(default_factory=dict)
    wide: bool = False  # on a phone, each row becomes a block
    wraps: bool = False  # on a phone, cells break between their words


@dataclass
class Cards:
    """Headline figures, each a (name, value, explanation). Drawn only in HTML."""

    cards: Sequence[tuple[str, str, str]]


@dataclass
class Warnings:
    """A highlighted list of warnings. Drawn only in HTML."""

    lines: Sequence[str]


@dataclass
class Foldout:
    """Blocks that stay folded under a one-line summary until the reader opens them."""

    summary: str
    blocks: list


@dataclass
class Problem:
    """An exercise that is kept on one printed page. ``room`` is the number of ruled lines for the answer."""

    title: str
    blocks: list
    room: int = 0


@dataclass
class Pictures:
    """SVG images without captions. Drawn only in HTML, unescaped, so the SVG must be our own."""

    svgs: Sequence[str]


@dataclass
class Bars:
    """A horizontal bar chart. Drawn only in HTML.

    Values run from 0 to 1, or from -1 to 1 if there are ``notes``.
    """

    labels: Sequence[str]
    values: Sequence[float]
    texts: Sequence[str]  # each value as it is printed
    notes: Sequence[str] = ()  # one beside each label
    heads: tuple[str, str] = ("", "")  # above the notes, and above the values


@dataclass
class Figure:
    """One chart with its title and caption, as an item of ``Figures``."""

    title: str
    picture: "str | Bars | Grid"  # a string is an SVG that we drew
    caption: str = ""


@dataclass
class Figures:
    """A gallery of charts with titles and captions. Drawn only in HTML."""

    figures: Sequence[Figure]
    broad: bool = False  # two to a line at most, as a long history needs


Document = list[Any]
_LARGEST_LOGARITHM = 700.0  # of a float
_NO_CHANGE = 1e-12


def percent(share: float | None) -> str:
    """Format a share as a percentage with one decimal, or None as a dash."""
    return "-" if share is None else f"{share:.1%}"


def number(value: float | None, form: str = ".3f") -> str:
    """Format a number by the format spec ``form`` but with no exponent, or None as a dash."""
    return "-" if value is None else without_exponent(format(value, form))


def amount(value: float) -> str:
    """Format an amount to about four digits, with an exponent only if it is very large or very small."""
    if 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return without_exponent(f"{value:,.4g}")


def factor(logarithm: float, digits: int = 2) -> str:
    """Format a logarithm as its factor, such as "× 1.35", with ``digits`` digits of the change from 1."""
    value = exp(min(logarithm, _LARGEST_LOGARITHM))
    change = min(abs(value - 1), value)
    if change < _NO_CHANGE:
        return f"× {value:.{digits}g}"
    decimals = max(digits - 1 - floor(log10(change)), 0)
    return f"× {value:,.{decimals}f}"
