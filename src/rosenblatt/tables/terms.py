"""Terms: pure transforms from typed columns to features. A model's score is a sum over its terms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba import uintp
from scipy import sparse

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.rows import Array, read_only
from rosenblatt.engine.structure import Structure
from rosenblatt.formats.stored import Lazy
from rosenblatt.messages import Message
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.encoding import Block, Code, Kind, size_of
from rosenblatt.tables.phrases import strongest_phrases
from rosenblatt.tables.text import Bags, TextColumn

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
HOURS = [f"{hour:02}h" for hour in range(24)]
_SHOWN_CATEGORIES = 5
_VECTOR_SCALE = 1.0
_GRAMS_BESIDE_VECTORS = 0.5


class Scale(NamedTuple):
    """A feature is (value - shift) / scale."""

    shift: float
    scale: float


@dataclass(frozen=True, eq=False)
class Term(Lazy, ABC):
    """If its columns gain categories or gaps, a term's new features come after its old ones."""

    kind: ClassVar[str]
    STORED: ClassVar[dict[str, Any]] = {}
    columns: tuple[Any, ...]

    @property
    def column(self) -> Any:
        return self.columns[0]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @abstractmethod
    def blocks(self) -> list[Block]:
        """Return the blocks by which the compiled encoder makes its features. A text term has none."""

    def add_to(self, structure: Structure, start: int) -> None:  # noqa: B027
        """Say what is known of its weights, given the position of its first feature."""

    def encode_text(self, bags: Bags) -> sparse.csr_array:
        """Return the features of a term that has no blocks."""
        raise NotImplementedError

    def evidence(self, cell: str, features: Array, pulls: Array) -> str:
        """Return what in a row's cell is most behind a contribution, if the cell alone does not show it.

        ``features`` are the row's within this term, and ``pulls`` is how each enlarges the contribution.
        """
        return ""

    @cached_property
    def width(self) -> int:
        return sum(map(size_of, self.blocks()))

    @property
    def unnamed(self) -> int:
        """The number of its first features whose weights would tell a reader nothing."""
        return 0

    def feature_name(self, n: int) -> str:
        for block in self.blocks():
            if n < size_of(block):
                places = np.unravel_index(n, [code.size for code in block])
                return " & ".join(map(part_name, self.columns, block, map(int, places)))
            n -= size_of(block)
        raise IndexError(n)

    @property
    @abstractmethod
    def detail(self) -> Message:
        """A few words on the term, for the table of columns in ``inspect``."""

    @property
    def scale(self) -> Scale | None:
        """The scale of the first feature, if that feature is the column's number."""
        return None

    def _reads(self, *kinds: type[Column]) -> bool:
        return len(self.columns) == 1 and type(self.column) in kinds

    @abstractmethod
    def is_sound(self) -> bool: ...


def part_name(column: Any, code: Code, n: int) -> str:
    """Return the name of a code's n-th feature."""
    if code.kind == Kind.SCALED:
        return column.name
    if code.kind == Kind.KNOTS:
        return f"{column.name} near {code.table[n]:g} (knot {n + 1} of {code.size})"
    if code.kind == Kind.CATEGORY:
        return f"{column.name} = {column.spelling(n)}"
    if code.kind == Kind.GROUPED:
        return f"{column.name} = {column.spelling(int(code.table[n])) if n < len(code.table) else '(other)'}"
    names = {Kind.GAP: ["(missing)"], Kind.MONTH: MONTHS, Kind.WEEKDAY: WEEKDAYS, Kind.HOUR: HOURS}
    return f"{column.name}: {names[code.kind][n]}"


def calendar_blocks(name: str) -> list[Block]:
    parts = (Kind.MONTH, MONTHS), (Kind.WEEKDAY, WEEKDAYS), (Kind.HOUR, HOURS)
    return [(Code(kind, name, len(names)),) for kind, names in parts]


@dataclass(frozen=True, eq=False)
class Line(Term):
    """A number, with its mean for a gap, and a flag if training had gaps. A date adds its calendar."""

    kind = "line"
    STORED = {"standardised": bool, "direction": int}
    standardised: bool = True
    direction: int = 0  # 1 or -1 if the score may only rise, or only fall. Then a date has no calendar

    def add_to(self, structure: Structure, start: int) -> None:
        if self.direction:
            structure.directions[start] = self.direction

    @property
    def scale(self) -> Scale:
        return Scale(self.column.mean, self.column.spread or 1.0) if self.standardised else Scale(0.0, 1.0)

    def blocks(self) -> list[Block]:
        column = self.column
        (shift, scale) = self.scale
        blocks: list[Block] = [(Code(Kind.SCALED, column.name, fill=column.mean, shift=shift, scale=scale),)]
        if column.had_gaps:
            blocks.append((Code(Kind.GAP, column.name),))
        if isinstance(column, DateColumn) and not self.direction:
            blocks += calendar_blocks(column.name)
        return blocks

    @property
    def detail(self) -> Message:
        if isinstance(self.column, DateColumn):
            return Message("detail_trend" if self.direction else "detail_date")
        if self.standardised:
            return Message("detail_scaled", mean=self.column.mean, spread=self.column.spread)
        return Message("detail_unscaled")

    def is_sound(self) -> bool:
        return self._reads(NumberColumn, DateColumn) and self.direction in (-1, 0, 1)


@dataclass(frozen=True, eq=False)
class OneHot(Term):
    kind = "one-hot"

    def blocks(self) -> list[Block]:
        return [(Code(Kind.CATEGORY, self.column.name, self.column.size),)]

    @property
    def detail(self) -> Message:
        if self.column.bits:
            return Message("detail_hashed")
        shown = ", ".join(map(self.column.spelling, range(min(self.width, _SHOWN_CATEGORIES))))
        return Message("named", name=shown if self.width <= _SHOWN_CATEGORIES else f"{shown}, ...")

    def is_sound(self) -> bool:
        return self._reads(CategoryColumn)


@kernel
def _weigh(grams: Array, starts: Array, text_of: Array, idf: Array, values: Array, indices: Array) -> None:
    count = 0
    for text in text_of:
        first = count
        squares = 0.0
        for p in range(starts[text], starts[text + 1]):
            value = idf[uintp(grams[p])]
            values[count] = value
            indices[count] = grams[p]
            count = count + 1
            squares += value * value
        length = np.sqrt(squares)
        for p in range(first, count):
            values[p] /= length


@dataclass(frozen=True, eq=False)
class Ngrams(Term):
    """Each n-gram that is present counts by its inverse document frequency, and the cell has length 1.

    With an encoder, the text's centred vector comes first, and the n-grams are shorter.
    """

    kind = "n-grams"

    def blocks(self) -> list[Block]:
        return []

    @cached_property
    def width(self) -> int:
        return self.unnamed + len(self.column.idf)

    @property
    def unnamed(self) -> int:
        return len(self.column.centre)

    def evidence(self, cell: str, features: Array, pulls: Array) -> str:
        named = features >= self.unnamed
        phrases = strongest_phrases(self.column, cell, features[named] - self.unnamed, pulls[named])
        return ", ".join(f'"{phrase}"' for phrase in phrases)

    def encode_text(self, bags: Bags) -> sparse.csr_array:
        indptr = np.r_[0, np.diff(bags.starts)[bags.text_of].cumsum()]
        values = np.empty(indptr[-1])
        indices = np.empty(indptr[-1], np.int32)
        _weigh(
            bags.grams, bags.starts, bags.text_of.astype(np.intp), read_only(self.column.idf), values, indices
        )
        indptr = indptr.astype(np.int32) if indptr[-1] < 2**31 else indptr
        grams = sparse.csr_array((values, indices, indptr), (len(bags.text_of), len(self.column.idf)))
        if bags.vectors is None:
            return grams
        vectors = sparse.csr_array(_VECTOR_SCALE * (bags.vectors[bags.text_of] - self.column.centre))
        return sparse.hstack([vectors, _GRAMS_BESIDE_VECTORS * grams], "csr")

    def feature_name(self, n: int) -> str:
        part = f"vector {n + 1}" if n < self.unnamed else self.column.spelling(n - self.unnamed)
        return f"{self.column.name}: {part}"

    @property
    def detail(self) -> Message:
        if self.column.encoder:
            return Message("detail_vectors", name=self.column.encoder.name)
        return Message("detail_hashed" if self.column.bits else "detail_grams")

    def is_sound(self) -> bool:
        return self._reads(TextColumn)


def linear_term(column: Column, standardised: bool) -> Term:
    if isinstance(column, NumberColumn):
        return Line((column,), standardised or isinstance(column, DateColumn))
    return Ngrams((column,)) if isinstance(column, TextColumn) else OneHot((column,))
