"""The blocks of a document. A document is a list of blocks and of strings, which are paragraphs.

Every string in them is plain text: each renderer escapes it for its own medium.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Title:
    text: str
    minor: bool = False  # of a part of a section
    anchor: str | None = None


@dataclass
class Contents:
    """Links to the sections, shown on pages only."""

    titles: Sequence[Title]


@dataclass
class Summary:
    """The blocks that a reader must not miss, set apart on pages only."""

    blocks: list


@dataclass
class Lines:
    """A block of short lines that belong together."""

    lines: Sequence[str]


@dataclass
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[int] = (0,)  # the columns of words; the others hold numbers
    keys: int = 1  # the columns that are repeated if the grid must be cut to fit
    marked: Sequence[int] = ()  # rows to stress
    shades: dict[tuple[int, int], float] = field(default_factory=dict)  # (row, column): -1 to 1, for pages
    wide: bool = False  # on a phone, each row becomes a block


@dataclass
class Cards:
    """Headline figures, shown on pages only. Each card has a name, a value and an explanation."""

    cards: Sequence[tuple[str, str, str]]


@dataclass
class Warnings:
    """A block of warnings, shown on pages only."""

    lines: Sequence[str]


@dataclass
class Foldout:
    summary: str
    blocks: list


@dataclass
class Problem:
    """An exercise that is kept on one printed page, with ``room`` ruled lines below it."""

    title: str
    blocks: list
    room: int = 0


@dataclass
class Pictures:
    """Figures that we drew as SVG, shown on pages only."""

    svgs: Sequence[str]


@dataclass
class Bars:
    """A labelled bar for each value from 0 to 1, shown on pages only. With ``notes``, values go from -1."""

    labels: Sequence[str]
    values: Sequence[float]
    texts: Sequence[str]  # of the values
    notes: Sequence[str] = ()  # one beside each label
    heads: tuple[str, str] = ("", "")  # above the notes, and above the values


@dataclass
class Figure:
    title: str
    picture: "str | Bars | Grid"  # a string is an SVG that we drew
    caption: str = ""


@dataclass
class Figures:
    """Pictures with a title and a caption each, shown on pages only."""

    figures: Sequence[Figure]


Document = list[Any]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def number(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, form)


def amount(value: float) -> str:
    """Return an amount to about four digits, with an exponent only if it is very large or very small."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:,.4g}"
