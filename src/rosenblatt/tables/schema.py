"""A table model's columns and terms: reading a table as typed columns, and making features of those."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, starmap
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
from rosenblatt.tables.header import Header
from rosenblatt.tables.splines import Spline, Surface
from rosenblatt.tables.terms import Line, Ngrams, OneHot, Term
from rosenblatt.tables.text import Bags, TextColumn

_COLUMNS = {kind.kind: kind for kind in (NumberColumn, DateColumn, CategoryColumn, TextColumn)}
_TERMS = {kind.kind: kind for kind in (Line, OneHot, Ngrams, Curve, Spline, Pair, Surface)}


class Typed(NamedTuple):
    """Rows after parsing: a number for each cell, except that a text is a bag of n-grams."""

    values: Array  # (columns but for text, rows)
    texts: list[Bags]

    def take(self, rows: Array | slice) -> "Typed":
        return Typed(self.values[:, rows], [bags.take(rows) for bags in self.texts])

    @classmethod
    def joined(cls, parts: list["Typed"]) -> "Typed":
        if len(parts) == 1:
            return parts[0]
        texts = zip(*(part.texts for part in parts))
        return cls(np.hstack([part.values for part in parts]), list(map(Bags.joined, texts)))


@dataclass(frozen=True, eq=False)
class Schema(stored.Lazy):
    header: Header
    columns: list[Column]  # text last
    terms: list[Term]  # likewise
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    missing: list[str] | None = None  # the cells that stand for a gap, if the user named them
    optional: list[str] = field(default_factory=list)  # columns that some training rows lacked

    @classmethod
    def plain(cls, width: int, names: Sequence[str] | None) -> Self:
        """Return the schema of an estimator that was fitted on bare numbers."""
        source = [f"column {n + 1}" for n in range(width)] if names is None else list(names)
        columns: list[Column] = [NumberColumn(name, required=True) for name in source]
        terms: list[Term] = [Line((column,), standardised=False) for column in columns]
        return cls(Header(source, names is not None, None), columns, terms)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def starts(self) -> Array:
        """Each term's first feature, and last the number of features."""
        return np.cumsum([0, *(term.width for term in self.terms)])

    @cached_property
    def spans(self) -> list[slice]:
        """The features of each term."""
        return list(starmap(slice, pairwise(self.starts.tolist())))

    @property
    def width(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def structure(self) -> Structure:
        structure = Structure()
        for term, start in zip(self.terms, self.starts.tolist()):
            term.add_to(structure, start)
        return structure

    def with_columns(self, columns: list[Column]) -> Self:
        """Return the schema with only these columns, each in place of the one that has its name."""
        named = {column.name: column for column in columns}
        terms = [
            replace(term, columns=tuple(named[column.name] for column in term.columns))
            for term in self.terms
            if all(column.name in named for column in term.columns)
        ]
        return replace(self, columns=columns, terms=terms)

    def with_pairs(self, pairs: Sequence[Term]) -> Self:
        """Return the schema with these terms added, before the text terms."""
        typed = len(self.terms) - len(self.text_columns)
        return replace(self, terms=[*self.terms[:typed], *pairs, *self.terms[typed:]])

    def places_of(self, older: "Schema") -> Array:
        """Return where the features of an older schema, from which this one grew, now stand."""
        return np.concatenate(
            [start + np.arange(term.width) for start, term in zip(self.starts, older.terms)]
        )

    @cached_property
    def form(self) -> str:
        kinds = set(map(type, self.terms))
        if kinds & {Pair, Surface}:
            return "pairs"
        return "curves" if kinds & {Curve, Spline} else "linear"

    @cached_property
    def text_columns(self) -> list[TextColumn]:
        return [column for column in self.columns if isinstance(column, TextColumn)]

    def rows_with_unseen(self, typed: Typed) -> Array:
        """Return the positions of the rows that have a category which training did not see."""
        categories = [n for n, column in enumerate(self.columns) if isinstance(column, CategoryColumn)]
        return np.flatnonzero(np.isnan(typed.values[categories]).any(axis=0))

    def places(self, table: Table) -> list[int]:
        """Return each column's position in a table, or -1 for an optional one that the table lacks."""
        if table.options.allow_missing and table.named and max(self.header.locate(table, self.names)) >= 0:
            places = self.header.require(table, self.names, self.names)
            if absent := tuple(name for name, place in zip(self.names, places) if place < 0):
                table.notes.warn("absent_columns", table.place, names=absent)
            return places
        return self.header.require(table, self.names, self.optional)

    def cells(self, chunk: Chunk) -> list[Cells]:
        return [Cells(chunk, place, name) for name, place in zip(self.names, self.places(chunk.table))]

    def survey(self, chunk: Chunk) -> None:
        for column, cells in zip(self.columns, self.cells(chunk)):
            column.survey(cells)

    def read(self, chunk: Chunk) -> Typed:
        """Parse a chunk that has been cleaned and surveyed."""
        typed = Typed(np.empty((len(self._plain_names), len(chunk))), [])
        for n, (column, cells) in enumerate(zip(self.columns, self.cells(chunk))):
            if isinstance(column, TextColumn):
                typed.texts.append(column.read(cells))
            else:
                typed.values[n] = column.read(cells)
        return typed

    @cached_property
    def _plain_names(self) -> list[str]:
        return [column.name for column in self.columns if not isinstance(column, TextColumn)]

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder([block for term in self.terms for block in term.blocks()], self._plain_names)

    def encode(self, typed: Typed) -> sparse.csr_array:
        """Return the features. The terms with blocks are encoded together, and then each text term."""
        text_terms = self.terms[len(self.terms) - len(typed.texts) :]
        parts = [term.encode_text(bags) for term, bags in zip(text_terms, typed.texts)]
        if self.encoder.width:
            parts.insert(0, self.encoder.encode(typed.values))
        return parts[0] if len(parts) == 1 else sparse.hstack(parts, "csr")

    def pack(self) -> dict:
        position = {name: n for n, name in enumerate(self.names)}
        return {
            "header": stored.pack(self.header),
            "columns": [{"kind": column.kind, **stored.pack(column)} for column in self.columns],
            "terms": [
                {"kind": term.kind, "columns": [position[c.name] for c in term.columns], **stored.pack(term)}
                for term in self.terms
            ],
            "left_out": list(self.left_out.items()),
            "missing": self.missing,
            "optional": self.optional,
        }

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        lists = dict.fromkeys(("columns", "terms", "left_out", "optional"), list)
        fields = stored.take(saved, {"header": dict, "missing": list | None, **lists}, "schema")
        columns: list[Column] = [
            stored.unpack(*stored.kind_named(_COLUMNS, column, "column"), "column")
            for column in fields["columns"]
        ]
        schema = cls(
            stored.unpack(Header, fields["header"], "header"),
            columns,
            [_unpack_term(term, columns) for term in fields["terms"]],
            dict(fields["left_out"]),
            fields["missing"],
            fields["optional"],
        )
        stored.require(schema._is_sound(), "schema")
        return schema

    def _is_sound(self) -> bool:
        texts = self.text_columns
        text_terms = [term for term in self.terms if not term.blocks()]
        text_last = (
            self.columns[len(self._plain_names) :] == texts == [term.column for term in text_terms]
            and self.terms[len(self.terms) - len(texts) :] == text_terms
        )
        one_term_each = [term.column for term in self.terms if len(term.columns) == 1] == self.columns
        distinct = 0 < len(self.names) == len(set(self.names) & set(self.header.names))
        words = *self.left_out, *self.left_out.values(), *(self.missing or ()), *self.optional
        return text_last and one_term_each and distinct and all(type(word) is str for word in words)


def _unpack_term(saved: dict, columns: list[Column]) -> Term:
    kind, rest = stored.kind_named(_TERMS, saved, "term")
    fields = stored.take(rest, {"columns": list, **kind.STORED}, "term")
    term = kind(
        **{**fields, "columns": tuple(columns[n if n >= 0 else len(columns)] for n in fields["columns"])}
    )
    stored.require(term.is_sound(), "term")
    return term
