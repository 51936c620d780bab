"""What a result is made of. A document is a list of these, and of strings, which are paragraphs.

Every string in them is plain text: each renderer escapes it for its own medium.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Title:
    text: str


@dataclass
class Lines:
    """Short lines that belong together."""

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
    """Headline figures, for pages only: each a name, a value, and what it means."""

    cards: Sequence[tuple[str, str, str]]


@dataclass
class Warnings:
    """For pages only."""

    lines: Sequence[str]


@dataclass
class Foldout:
    summary: str
    blocks: list


@dataclass
class Problem:
    """Kept on one printed page, with so many ruled lines below it."""

    title: str
    blocks: list
    room: int = 0


@dataclass
class Pictures:
    """SVG that we drew, for pages only."""

    svgs: Sequence[str]


Document = list[Any]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
