"""The ``Term`` base class, and the linear terms for numbers, categories and text.

A term turns the parsed values of one or two columns into features. A linear model's score is a sum of one
contribution from each term.
"""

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

_CALENDAR_NAMES = {
    Kind.MONTH: ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    Kind.WEEKDAY: ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    Kind.HOUR: [f"{hour:02}h" for hour in range(24)],
}
_SHOWN_CATEGORIES = 5  # in a term's short description


class Scale(NamedTuple):
    """How a column's number is standardised: its feature is (value - shift) / scale."""

    shift: float
    scale: float


@dataclass(frozen=True, eq=False)
class Term(Lazy, ABC):
    """A transform from the parsed values of one or two columns to a consecutive run of a model's features.

    If further training gives its columns new categories or gaps, the new features must come after the
    term's old ones, so that the old weights keep their meaning.
    """

    kind: ClassVar[str]  # names the subclass in a model file
    STORED: ClassVar[dict[str, Any]] = {}
    columns: tuple[Any, ...]

    @property
    def column(self) -> Any:
        """The term's first column, which is its only one unless the term is a pair."""
        return self.columns[0]

    @property
    def names(self) -> list[str]:
        """The names of the term's columns."""
        return [column.name for column in self.columns]

    @abstractmethod
    def blocks(self) -> list[Block]:
        """Return the blocks that tell ``Encoder`` how to make the term's features. A text term has none."""

    def add_to(self, structure: Structure, start: int) -> None:  # noqa: B027
        """Record in ``structure`` any constraint on the term's weights, such as smoothness or a fixed sign.

        ``start`` is the position of the term's first feature among the model's features.
        """

    def encode_text(self, bags: Bags) -> sparse.csr_array:
        """Return a text term's features for bags of n-grams, as an array of shape (rows, ``width``)."""
        raise NotImplementedError

    def evidence(self, cell: str, features: Array, pulls: Array) -> str:
        """Return the words of a text cell that best explain its contribution to a score, or "" for no text.

        ``features`` holds the positions within this term of the row's nonzero features. ``pulls`` holds how
        much each of them adds to the size of the contribution.
        """
        return ""

    @cached_property
    def width(self) -> int:
        """The number of features that the term makes."""
        return sum(map(size_of, self.blocks()))

    @property
    def gap_feature(self) -> int | None:
        """The position of the feature that is 1 where the term's only column has a gap, if there is one."""
        start = 0
        for block in self.blocks():
            if block[0].kind == Kind.GAP:
                return start
            if block[0].kind == Kind.CATEGORY and self.column.find("") >= 0:
                return start + self.column.find("")
            start += size_of(block)
        return None

    @property
    def unnamed(self) -> int:
        """The number of the term's first features that have no readable name: a text vector's entries."""
        return 0

    def feature_name(self, n: int) -> str:
        """Return a readable name, such as "plan = pro", for the term's feature at position ``n``."""
        for block in self.blocks():
            if n < size_of(block):
                positions = np.unravel_index(n, [code.size for code in block])
                names = [
                    _code_feature_name(column, code, int(position))
                    for column, code, position in zip(self.columns, block, positions)
                ]
                return " & ".join(names)
            n -= size_of(block)
        raise IndexError(n)

    @property
    @abstractmethod
    def detail(self) -> Message:
        """A short description of the term, for the table of columns that ``inspect`` prints."""

    @property
    def scale(self) -> Scale | None:
        """How the term's first feature is standardised, or None if that is not simply the column's number."""
        return None

    def _has_one_column_of(self, *column_classes: type[Column]) -> bool:
        return len(self.columns) == 1 and type(self.column) in column_classes

    @abstractmethod
    def is_sound(self) -> bool:
        """Return whether the term's fields are valid for its columns, as a check on a loaded model file."""


def _code_feature_name(column: Any, code: Code, n: int) -> str:
    """Return a readable name for feature ``n`` among those that ``code`` makes of ``column``."""
    if code.kind == Kind.SCALED:
        return column.name
    if code.kind == Kind.LOGARITHM:
        return f"log({column.name} / {code.scale:.6g})"
    if code.kind == Kind.KNOTS:
        return f"{column.name} near {code.table[n]:g} (knot {n + 1} of {code.size})"
    if code.kind == Kind.CYCLE:
        return f"{column.name}: day {code.table[n]:.4g} of {code.scale:.4g}"
    if code.kind == Kind.DAYS:
        return f"{column.name}: holiday {n + 1}"
    if code.kind == Kind.CATEGORY:
        return f"{column.name} = {column.spelling(n)}"
    if code.kind == Kind.GROUPED:
        category = column.spelling(int(code.table[n])) if n < len(code.table) else "(other)"
        return f"{column.name} = {category}"
    if code.kind == Kind.GAP:
        return f"{column.name}: (missing)"
    return f"{column.name}: {_CALENDAR_NAMES[code.kind][n]}"


def calendar_blocks(name: str) -> list[Block]:
    """Return the blocks that one-hot encode the month, weekday and hour of the date column ``name``."""
    return [(Code(kind, name, len(feature_names)),) for kind, feature_names in _CALENDAR_NAMES.items()]


def gap_block(name: str) -> Block:
    """Return the block whose one feature is 1 where the column ``name`` has no value."""
    return (Code(Kind.GAP, name),)


@dataclass(frozen=True, eq=False)
class Line(Term):
    """A linear term for a number or a date: one feature, which is the value, standardised by default.

    A gap counts as the mean, and sets a flag feature if training had gaps. A date also gets features for
    its month, weekday and hour, unless it has a ``direction``.
    """

    kind = "line"
    STORED = {"standardised": bool, "direction": int}
    standardised: bool = True
    direction: int = 0  # 1 if the score may only rise with the value, -1 if it may only fall, and else 0

    def add_to(self, structure: Structure, start: int) -> None:
        if self.direction:
            structure.directions[start] = self.direction

    @property
    def scale(self) -> Scale:
        if not self.standardised:
            return Scale(0.0, 1.0)
        return Scale(self.column.mean, self.column.spread or 1.0)

    def blocks(self) -> list[Block]:
        """Return the blocks for the scaled value, then for any gap flag, then for a date's calendar."""
        column = self.column
        shift, scale = self.scale
        value_code = Code(Kind.SCALED, column.name, fill=column.mean, shift=shift, scale=scale)
        blocks: list[Block] = [(value_code,)]
        if column.had_gaps:
            blocks.append(gap_block(column.name))
        if isinstance(column, DateColumn) and not self.direction:
            blocks += calendar_blocks(column.name)
        return blocks

    @property
    def detail(self) -> Message:
        if isinstance(self.column, DateColumn):
            return Message("detail_trend") if self.direction else Message("detail_date")
        if self.standardised:
            return Message("detail_scaled", mean=self.column.mean, spread=self.column.spread)
        return Message("detail_unscaled")

    def is_sound(self) -> bool:
        return self._has_one_column_of(NumberColumn, DateColumn) and self.direction in (-1, 0, 1)


@dataclass(frozen=True, eq=False)
class OneHot(Term):
    """The term for a column of categories: a feature for each category, which is 1 where a row has it."""

    kind = "one-hot"

    def blocks(self) -> list[Block]:
        return [(Code(Kind.CATEGORY, self.column.name, self.column.size),)]

    @property
    def detail(self) -> Message:
        if self.column.bits:
            return Message("detail_hashed")
        shown = [self.column.spelling(n) for n in range(min(self.width, _SHOWN_CATEGORIES))]
        if self.width > _SHOWN_CATEGORIES:
            shown.append("...")
        return Message("named", name=", ".join(shown))

    def is_sound(self) -> bool:
        return self._has_one_column_of(CategoryColumn)


@kernel
def _weigh_grams(
    grams: Array, starts: Array, text_of: Array, idf: Array, values: Array, indices: Array
) -> None:
    """Fill the CSR arrays ``values`` and ``indices`` with the IDF of each row's n-grams, at unit L2 norm.

    ``grams``, ``starts`` and ``text_of`` are the fields of a ``Bags``.
    """
    count = 0
    for text in text_of:
        row_start = count
        squares = 0.0
        for position in range(starts[text], starts[text + 1]):
            value = idf[uintp(grams[position])]
            values[count] = value
            indices[count] = grams[position]
            count += 1
            squares += value * value
        norm = np.sqrt(squares)
        for entry in range(row_start, count):
            values[entry] /= norm


@dataclass(frozen=True, eq=False)
class Ngrams(Term):
    """The term for a text column: binary TF-IDF features of its n-grams, at unit L2 norm in each row.

    If the column has a pretrained encoder, the text's vector, less the training mean, comes first. One
    of the two parts is scaled down, so that the vector counts ``vector_weight`` times the n-grams.
    """

    kind = "n-grams"
    STORED = {"vector_weight": float}
    vector_weight: float = 2.0

    def blocks(self) -> list[Block]:
        return []

    @cached_property
    def width(self) -> int:
        return self.unnamed + len(self.column.idf)

    @property
    def unnamed(self) -> int:
        return len(self.column.centre)

    def evidence(self, cell: str, features: Array, pulls: Array) -> str:
        is_gram = features >= self.unnamed
        grams = features[is_gram] - self.unnamed
        phrases = strongest_phrases(self.column, cell, grams, pulls[is_gram])
        return ", ".join(f'"{phrase}"' for phrase in phrases)

    def _gram_features(self, bags: Bags) -> sparse.csr_array:
        """Return the TF-IDF features of the bags' rows, as a sparse array of shape (rows, n-grams)."""
        grams_per_row = np.diff(bags.starts)[bags.text_of]
        indptr = np.r_[0, grams_per_row.cumsum()]
        entries = indptr[-1]
        values = np.empty(entries)
        indices = np.empty(entries, np.int32)
        idf = read_only(self.column.idf)
        _weigh_grams(bags.grams, bags.starts, bags.text_of.astype(np.intp), idf, values, indices)
        if entries < 2**31:
            indptr = indptr.astype(np.int32)
        return sparse.csr_array((values, indices, indptr), (len(bags.text_of), len(idf)))

    def encode_text(self, bags: Bags) -> sparse.csr_array:
        grams = self._gram_features(bags)
        if bags.vectors is None:
            return grams
        vector_scale = min(1, self.vector_weight)
        gram_scale = min(1, 1 / self.vector_weight)
        vectors = sparse.csr_array(vector_scale * (bags.vectors[bags.text_of] - self.column.centre))
        return sparse.hstack([vectors, gram_scale * grams], "csr")

    def feature_name(self, n: int) -> str:
        if n < self.unnamed:
            return f"{self.column.name}: vector {n + 1}"
        return f"{self.column.name}: {self.column.spelling(n - self.unnamed)}"

    @property
    def detail(self) -> Message:
        if self.column.encoder:
            return Message("detail_vectors", name=self.column.encoder.name)
        return Message("detail_hashed") if self.column.bits else Message("detail_grams")

    def is_sound(self) -> bool:
        return self._has_one_column_of(TextColumn) and self.vector_weight > 0


def linear_term(column: Column, standardised: bool) -> Term:
    """Return the simplest term for a column. ``standardised`` applies to numbers, since dates always are."""
    if isinstance(column, DateColumn):
        return Line((column,), standardised=True)
    if isinstance(column, NumberColumn):
        return Line((column,), standardised)
    if isinstance(column, TextColumn):
        return Ngrams((column,))
    return OneHot((column,))
