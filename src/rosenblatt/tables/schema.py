"""A table model's columns and terms, which together turn a table's cells into the model's features."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from rosenblatt.engine.structure import Structure
from rosenblatt.formats import stored
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import Array, CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.curves import Curve, Pair
from rosenblatt.tables.encoding import Encoder
from rosenblatt.tables.exposure import Exposure
from rosenblatt.tables.header import Header
from rosenblatt.tables.splines import Spline, Surface
from rosenblatt.tables.terms import Line, Ngrams, OneHot, Term
from rosenblatt.tables.text import Bags, TextColumn
from rosenblatt.tables.timeline import SeriesTimeline, Timeline, TimeTerm

# The classes of columns and terms, by their names in a model file.
_COLUMN_CLASSES = {cls.kind: cls for cls in (NumberColumn, DateColumn, CategoryColumn, TextColumn)}
_TERM_CLASSES = {
    cls.kind: cls
    for cls in (Line, OneHot, Exposure, Ngrams, Curve, Spline, Pair, Surface, Timeline, SeriesTimeline)
}
_STORED = {
    "header": dict,
    "missing": list | None,
    "columns": list,
    "terms": list,
    "left_out": list,
    "optional": list,
}


class Typed(NamedTuple):
    """Rows after parsing and before encoding: a number for each cell, and a bag of n-grams for each text."""

    values: Array  # shape (columns other than text, rows), with NaN for a gap or an unseen category
    texts: list[Bags]  # one for each text column

    def take(self, rows: Array | slice) -> "Typed":
        """Return the parsed rows that ``rows`` selects."""
        return Typed(self.values[:, rows], [bags.take(rows) for bags in self.texts])

    @classmethod
    def joined(cls, parts: list["Typed"]) -> "Typed":
        """Return the rows of all ``parts`` concatenated. The parts must have the same columns."""
        if len(parts) == 1:
            return parts[0]
        values = np.hstack([part.values for part in parts])
        bags_by_column = zip(*(part.texts for part in parts))
        return cls(values, [Bags.joined(bags) for bags in bags_by_column])


@dataclass(frozen=True, eq=False)
class Schema(stored.Lazy):
    """A model's description of its input table: the columns that parse cells, and the terms that encode them.

    A term is one summand of the model's score, such as a line, a curve or an interaction, and owns a run of
    features. Each column has one term of its own, in the same order, and may also be in pair terms. Text
    columns and their terms come last.
    """

    header: Header
    columns: list[Column]
    terms: list[Term]
    left_out: dict[str, str] = field(default_factory=dict)  # each unused column, with the reason
    missing: list[str] | None = None  # the cells that stand for a gap, if the user named them
    optional: list[str] = field(default_factory=list)  # columns that some training rows lacked

    @classmethod
    def plain(cls, width: int, names: Sequence[str] | None) -> Self:
        """Return the schema of an estimator fitted on an array: ``width`` numeric columns, used unscaled."""
        if names is None:
            header = Header([f"column {n + 1}" for n in range(width)], named=False, label=None)
        else:
            header = Header(list(names), named=True, label=None)
        columns: list[Column] = [NumberColumn(name, required=True) for name in header.names]
        terms: list[Term] = [Line((column,), standardised=False) for column in columns]
        return cls(header, columns, terms)

    @cached_property
    def names(self) -> list[str]:
        """The names of the columns that the model reads."""
        return [column.name for column in self.columns]

    @cached_property
    def text_columns(self) -> list[TextColumn]:
        return [column for column in self.columns if isinstance(column, TextColumn)]

    @property
    def has_only_text(self) -> bool:
        return 0 < len(self.text_columns) == len(self.columns)

    @property
    def has_vectors(self) -> bool:
        """Whether a pretrained encoder gives vectors for the text columns."""
        return any(column.encoder for column in self.text_columns)

    @cached_property
    def _non_text_names(self) -> list[str]:
        return [column.name for column in self.columns if not isinstance(column, TextColumn)]

    @property
    def _first_text_term(self) -> int:
        """The position in ``terms`` at which the text terms begin."""
        return len(self.terms) - len(self.text_columns)

    @cached_property
    def starts(self) -> Array:
        """The position of each term's first feature, followed by the total number of features."""
        return np.cumsum([0, *(term.width for term in self.terms)])

    @cached_property
    def spans(self) -> list[slice]:
        """For each term, the slice of the model's features that belongs to it."""
        return [slice(start, stop) for start, stop in pairwise(self.starts.tolist())]

    @property
    def width(self) -> int:
        """The total number of features."""
        return int(self.starts[-1])

    @cached_property
    def structure(self) -> Structure:
        """What a learner should know of the features: which form curves or grids, and which are monotone."""
        structure = Structure()
        for term, start in zip(self.terms, self.starts.tolist()):
            term.add_to(structure, start)
        return structure

    @cached_property
    def form(self) -> str:
        """The richest kind of term in the schema, as ``--terms`` names it: "linear", "curves" or "pairs"."""
        term_classes = set(map(type, self.terms))
        if term_classes & {Pair, Surface}:
            return "pairs"
        if term_classes & {Curve, Spline}:
            return "curves"
        return "linear"

    @cached_property
    def timeline(self) -> Timeline | None:
        """The term that holds the trend, seasons and holidays of the time column, if there is one."""
        return next((term for term in self.terms if isinstance(term, Timeline)), None)

    @property
    def exposure(self) -> str | None:
        """The name of the column to which the amount is proportional, if there is one."""
        return next((term.column.name for term in self.terms if isinstance(term, Exposure)), None)

    @property
    def trend_features(self) -> Array:
        """A mask of the features that make up a trend: the common one, or that of a series."""
        is_trend = np.zeros(self.width, bool)
        for term, start in zip(self.terms, self.starts):
            if isinstance(term, TimeTerm):
                is_trend[start : start + term.trend_width] = True
        return is_trend

    def on_trend_knots(self, values: Array) -> Array:
        """Return a weight vector that is 0 except on the trend's features, where it holds ``values``.

        Its product with a row's features interpolates ``values``, one for each knot, at that row's time.
        """
        assert self.timeline
        start = self.starts[self.terms.index(self.timeline)]
        weights = np.zeros(self.width)
        weights[start : start + len(values)] = values
        return weights

    def with_columns(self, columns: list[Column]) -> Self:
        """Return a copy of the schema in which ``columns`` replace the columns of the same names.

        Any other column is dropped, along with the terms that use it.
        """
        by_name = {column.name: column for column in columns}
        terms = []
        for term in self.terms:
            names = term.names
            if all(name in by_name for name in names):
                terms.append(replace(term, columns=tuple(by_name[name] for name in names)))
        return replace(self, columns=columns, terms=terms)

    def with_pairs(self, pairs: Sequence[Term]) -> Self:
        """Return a copy of the schema with the terms ``pairs`` inserted before the text terms."""
        position = self._first_text_term
        return replace(self, terms=[*self.terms[:position], *pairs, *self.terms[position:]])

    def places_of(self, older: "Schema") -> Array:
        """Return the position in this schema of each feature of ``older``, the schema that it grew from.

        Further training can add features to the end of a term, which shifts those of the later terms.
        """
        positions = [start + np.arange(term.width) for start, term in zip(self.starts, older.terms)]
        return np.concatenate(positions)

    def rows_with_unseen(self, typed: Typed) -> Array:
        """Return the positions of the parsed rows that have a category which training did not see."""
        category_columns = [n for n, column in enumerate(self.columns) if isinstance(column, CategoryColumn)]
        is_unseen = np.isnan(typed.values[category_columns])
        return np.flatnonzero(is_unseen.any(axis=0))

    def places(self, table: Table) -> list[int]:
        """Return the position in ``table`` of each of the model's columns, or -1 for one that may be absent.

        A column may be absent if it is ``optional``, or under ``--allow-missing`` if the table has at least
        one of the model's columns. A table that lacks any other column is refused.
        """
        allows_missing = table.options.allow_missing and table.named
        if not allows_missing or max(self.header.locate(table, self.names)) < 0:
            return self.header.require(table, self.names, self.optional)
        positions = self.header.require(table, self.names, optional=self.names)
        absent = tuple(name for name, position in zip(self.names, positions) if position < 0)
        if absent:
            table.notes.warn("absent_columns", table.place, names=absent)
        return positions

    def cells(self, chunk: Chunk) -> list[Cells]:
        """Return the cells of a cleaned chunk for each of the model's columns, in the schema's order."""
        positions = self.places(chunk.table)
        return [
            column.view(chunk, position, self.header) for column, position in zip(self.columns, positions)
        ]

    def survey(self, chunk: Chunk) -> None:
        """Record how a cleaned chunk writes its numbers and dates, which ``read`` needs to know."""
        for column, cells in zip(self.columns, self.cells(chunk)):
            column.survey(cells)

    def read(self, chunk: Chunk) -> Typed:
        """Return the parsed rows of a chunk that has been cleaned and passed to ``survey``."""
        values = np.empty((len(self._non_text_names), len(chunk)))
        texts = []
        for n, (column, cells) in enumerate(zip(self.columns, self.cells(chunk))):
            if isinstance(column, TextColumn):
                texts.append(column.read(cells))
            else:
                values[n] = column.read(cells)
        return Typed(values, texts)

    @cached_property
    def encoder(self) -> Encoder:
        """The compiled encoder that makes the features of all terms other than text."""
        blocks = [block for term in self.terms for block in term.blocks()]
        return Encoder(blocks, self._non_text_names)

    def encode(self, typed: Typed) -> sparse.csr_array:
        """Return the features of parsed rows, as a sparse array of shape (rows, features)."""
        text_terms = self.terms[self._first_text_term :]
        parts = [term.encode_text(bags) for term, bags in zip(text_terms, typed.texts)]
        if self.encoder.width:
            parts.insert(0, self.encoder.encode(typed.values))
        if len(parts) == 1:
            return parts[0]
        return sparse.hstack(parts, "csr")

    def pack(self) -> dict:
        """Return the schema as plain values and arrays, for a model file. ``unpack`` is the inverse."""
        column_positions = {name: n for n, name in enumerate(self.names)}
        return {
            "header": stored.pack(self.header),
            "columns": [{"kind": column.kind, **stored.pack(column)} for column in self.columns],
            "terms": [_pack_term(term, column_positions) for term in self.terms],
            "left_out": list(self.left_out.items()),
            "missing": self.missing,
            "optional": self.optional,
        }

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        """Rebuild a schema from the result of ``pack``, and refuse a malformed one."""
        fields = stored.take(saved, _STORED, "schema")
        columns = [_unpack_column(column) for column in fields["columns"]]
        schema = cls(
            header=stored.unpack(Header, fields["header"], "header"),
            columns=columns,
            terms=[_unpack_term(term, columns) for term in fields["terms"]],
            left_out=dict(fields["left_out"]),
            missing=fields["missing"],
            optional=fields["optional"],
        )
        stored.require(schema._is_sound(), "schema")
        return schema

    def _is_sound(self) -> bool:
        """Return whether the columns, terms and header agree, as a check on a loaded model file."""
        text_terms = [term for term in self.terms if not term.blocks()]
        text_comes_last = (
            self.columns[len(self._non_text_names) :] == self.text_columns
            and self.terms[self._first_text_term :] == text_terms
            and [term.column for term in text_terms] == self.text_columns
        )
        one_term_each = [term.column for term in self.terms if len(term.columns) == 1] == self.columns
        names_in_header = set(self.names) & set(self.header.names)
        names_are_valid = len(self.names) > 0 and len(names_in_header) == len(self.names)
        strings = [*self.left_out, *self.left_out.values(), *(self.missing or ()), *self.optional]
        strings_are_valid = all(type(string) is str for string in strings)
        return text_comes_last and one_term_each and names_are_valid and strings_are_valid


def _unpack_column(saved: dict) -> Column:
    """Rebuild a column from its record in a model file, and refuse a malformed one."""
    column_class, fields = stored.kind_named(_COLUMN_CLASSES, saved, "column")
    return stored.unpack(column_class, fields, "column")


def _pack_term(term: Term, column_positions: dict[str, int]) -> dict:
    """Return a term's record for a model file, which refers to each column by its position in the schema."""
    columns = [column_positions[name] for name in term.names]
    return {"kind": term.kind, "columns": columns, **stored.pack(term)}


def _unpack_term(saved: dict, columns: list[Column]) -> Term:
    """Rebuild a term from its record in a model file, given the schema's columns. Refuse a malformed one."""
    term_class, fields = stored.kind_named(_TERM_CLASSES, saved, "term")
    fields = stored.take(fields, {"columns": list, **term_class.STORED}, "term")
    positions = fields.pop("columns")
    if any(position < 0 for position in positions):  # Python would count from the end
        raise IndexError(positions)
    term = term_class(columns=tuple(columns[position] for position in positions), **fields)
    stored.require(term.is_sound(), "term")
    return term
