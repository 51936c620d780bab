"""A table model's score as a bias, straight lines and lookup tables, which any language can work out."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.formats.table import Options
from rosenblatt.messages import Message
from rosenblatt.model.effects import Effects, Piece, values_of
from rosenblatt.model.model import Model
from rosenblatt.tables.columns import CategoryColumn
from rosenblatt.tables.encoding import Code, Kind, size_of
from rosenblatt.tables.terms import Line, Term

Array = np.ndarray
_OTHER_GAPS = ("NaN", "NaT")
_FLAGS = {"true": ("true", "True", "TRUE", "1", "1.0"), "false": ("false", "False", "FALSE", "0", "0.0")}


class Straight(NamedTuple):
    """weights · (value - shift) / scale."""

    code: Code
    weights: Array  # one for each output


class Axis(NamedTuple):
    """A table interpolates along KNOTS, and is level beyond them. Along any other kind it is looked up."""

    kind: Kind
    column: str
    size: int
    knots: Any = None
    places: Any = None  # of each category. The last place is for one that training did not see


class Lookup(NamedTuple):
    axes: list[Axis]
    values: Array  # (*the axes' sizes, outputs)


def _axis(column: Any, codes: list[Code]) -> tuple[Axis, Array]:
    """The column's axis, and a typed value for each place on it."""
    if not isinstance(column, CategoryColumn):
        bends = np.unique([x for code in codes for x in (*code.table, code.low, code.high) if np.isfinite(x)])
        return Axis(Kind.KNOTS, column.name, len(bends), knots=bends), bends
    listed = np.arange(column.size)
    if codes[0].kind == Kind.GROUPED:
        listed = np.unique([number for code in codes for number in code.table]).astype(int)
    others = np.setdiff1d(np.arange(column.size), listed)
    places = np.full(column.size, len(listed))
    places[listed] = np.arange(len(listed))
    samples = np.r_[listed, others[:1], np.nan]
    return Axis(Kind.CATEGORY, column.name, len(samples), places=places), samples


def _of_number(term: Term, weights: Array) -> Iterator[Straight | Lookup]:
    curve = []
    start = 0
    for block in term.blocks():
        (code,) = block
        part = weights[:, start : start + size_of(block)]
        start += size_of(block)
        if isinstance(term, Line) and code.kind == Kind.SCALED:
            yield Straight(code, part[:, 0])
        elif code.kind in (Kind.SCALED, Kind.KNOTS):
            curve.append(Piece(block, part, np.zeros(0)))
        else:  # a gap or a part of the calendar. The last place is for rows that have none
            yield Lookup(
                [Axis(code.kind, code.column, code.size + 1)], np.vstack([part.T, np.zeros(len(part))])
            )
    if curve:
        axis, samples = _axis(term.column, [piece.block[0] for piece in curve])
        yield Lookup([axis], values_of(curve, [term.column.name], samples[None]))


def _mesh(term: Term) -> list[tuple[Axis, Array]]:
    return [_axis(column, [block[n] for block in term.blocks()]) for n, column in enumerate(term.columns)]


@dataclass
class Formula:
    header: list[str]  # all columns of the training table
    columns: list[Any]
    bias: Array
    parts: list[Straight | Lookup]
    gaps: list[str]  # in lower case
    gap_numbers: list[float]

    @classmethod
    def of(cls, model: Model, plane: LinearWeights) -> Self:
        """Return what any weights on the model's features add up to. Pairs with no weight are left out."""
        schema = model.layout.shown().schema
        parts = list[Straight | Lookup]()
        assert schema
        limits.check(
            int(np.count_nonzero(plane.weights)), limits.EXPORTED_NUMBERS, Message("many_exported_numbers")
        )
        effects = Effects(schema, plane, model.profile)
        for term, effect in zip(schema.terms, effects.effects):
            if len(term.columns) == 2 and not plane.weights[:, effect.features].any():
                continue
            if len(term.columns) == 1 and not isinstance(term.column, CategoryColumn):
                parts += _of_number(term, plane.weights[:, effect.features].astype(float))
                continue
            axes, samples = zip(*_mesh(term))
            sizes = [axis.size for axis in axes]
            mesh = np.array(np.meshgrid(*samples, indexing="ij")).reshape(len(axes), prod(sizes))
            parts.append(Lookup(list(axes), effects.raw(effect, mesh).reshape(*sizes, -1)))
        options = Options(missing=schema.missing)
        return cls(
            schema.header.names,
            schema.columns,
            plane.bias.astype(float),
            parts,
            sorted(options.gaps),
            options.gap_numbers,
        )

    def spellings(self, column: CategoryColumn) -> dict[str, int]:
        """Each category's number. A database may show a whole number as 1.0, and true as 1."""
        numbers = {value: n for n, value in enumerate(column.values)}
        others: dict[str, int] = {}
        are_flags = set(map(str.lower, numbers)) <= {"", *_FLAGS, "0", "1"}
        for value, n in numbers.items():
            if not value:
                cased = (case(gap) for gap in self.gaps for case in (str.lower, str.upper, str.title))
                others |= dict.fromkeys(
                    [*cased, *(gap for gap in _OTHER_GAPS if gap.lower() in self.gaps)], n
                )
            elif are_flags:
                others |= dict.fromkeys(_FLAGS["true" if value.lower() in ("true", "1") else "false"], n)
            elif value.lstrip("-").isdecimal():
                others[f"{value}.0"] = n
        return others | numbers
