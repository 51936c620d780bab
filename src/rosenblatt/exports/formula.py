"""A table model's score as a bias, straight lines and lookup tables, which any language can work out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.formats.table import Options
from rosenblatt.messages import Message
from rosenblatt.model.effects import Effect, Effects, Piece, all_combinations, knots_of, values_of
from rosenblatt.model.model import Model
from rosenblatt.tables.columns import CategoryColumn
from rosenblatt.tables.encoding import Code, Kind, size_of
from rosenblatt.tables.terms import Line, Term
from rosenblatt.tables.timeline import SeriesTimeline

Array = np.ndarray


class Straight(NamedTuple):
    """A part of the score that is linear in one column's value: weights · (value - shift) / scale.

    For a code of the kind LOGARITHM it is weights · log(value / scale).
    """

    code: Code  # has the column's name, the shift and the scale
    weights: Array  # one for each output


class Axis(NamedTuple):
    """One dimension of a lookup table, which says how a column's value selects a position in the table.

    For the kind KNOTS, the table is interpolated between the knots, and is level beyond them. CYCLE does the
    same with the value modulo ``period``. A missing value takes its last knot, which lies past the period.

    For any other kind, the value selects one position. The last position is the fallback: for an unseen
    category, or for a row that has no missing value, month, weekday, hour or holiday.
    """

    kind: Kind
    column: str
    size: int  # the number of positions
    knots: Any = None  # for KNOTS, the column's value at each position
    places: Any = None  # for CATEGORY, the position of each category that training saw
    days: Any = None  # for DAYS, the days since 1970 whose positions ``places`` has
    period: float = 0.0


class Lookup(NamedTuple):
    """A part of the score that is read from a table, by the values of one or two columns."""

    axes: list[Axis]
    values: Array  # (*the axes' sizes, outputs)


def _axis(column: Any, codes: list[Code]) -> tuple[Axis, Array]:
    """Return the lookup axis for a column that ``codes`` encode, and a sample value for each position.

    The model's scores for those sample values fill the lookup table.
    """
    if not isinstance(column, CategoryColumn):
        knots = knots_of(codes)
        return Axis(Kind.KNOTS, column.name, len(knots), knots=knots), knots
    listed = np.arange(column.size)
    if codes[0].kind == Kind.GROUPED:  # a pair lists some categories, and the others share one position
        listed = np.unique([category for code in codes for category in code.table]).astype(int)
    others = np.setdiff1d(np.arange(column.size), listed)
    places = np.full(column.size, len(listed))
    places[listed] = np.arange(len(listed))
    samples = np.r_[listed, others[:1], np.nan]  # NaN is an unseen category
    return Axis(Kind.CATEGORY, column.name, len(samples), places=places), samples


def _block_lookup(code: Code, values: Array, outer_axes: Sequence[Axis] = ()) -> Lookup:
    """Return the weights of the features that ``code`` makes from a number or date, as a lookup table.

    ``values`` has the shape (*the sizes of ``outer_axes``, features, outputs).
    """
    if code.kind == Kind.KNOTS:
        return Lookup([*outer_axes, Axis(code.kind, code.column, code.size, np.array(code.table))], values)
    axis = Axis(code.kind, code.column, code.size + 1)
    if code.kind == Kind.CYCLE:
        axis = axis._replace(knots=np.r_[code.table, code.scale + 1], period=code.scale)
    elif code.kind == Kind.DAYS:
        days, places = np.array(code.table, np.int64).reshape(2, -1)
        axis = axis._replace(days=days, places=places)
    # One more position, worth 0, is for the rows that have none of the features.
    zeros = np.zeros_like(values[..., :1, :])
    return Lookup([*outer_axes, axis], np.concatenate([values, zeros], axis=-2))


def _parts_of_series(effects: Effects, effect: Effect, weights: Array) -> Iterator[Lookup]:
    """Yield lookup tables for how each series, such as each shop, departs from the trend and the seasons.

    ``effect`` holds a ``SeriesTimeline`` term, and ``weights`` that term's weights as (outputs, features).
    Each table has an axis of series and an axis of time. An unseen series scores as the average one.
    """
    column, time = effect.term.columns
    passed_on = [piece for piece in effects.of_column[time.name].pieces if piece.partner == column.name]
    start = 0
    for block, of_average_series in zip(effect.term.blocks(), passed_on):
        series_code, time_code = block
        values = weights[:, start : start + size_of(block)].T.reshape(series_code.size, time_code.size, -1)
        axis, _ = _axis(column, [series_code])
        if axis.kind == Kind.CATEGORY:
            of_unseen = of_average_series.weights.T + (0 if start else effect.centre)
            values = np.concatenate([values[: axis.size - 1], of_unseen[None]])
        yield _block_lookup(time_code, values, [axis])
        start += size_of(block)


def _parts_of_number(term: Term, weights: Array) -> Iterator[Straight | Lookup]:
    """Yield the formula's parts for a number or date column, given its weights as (outputs, features)."""
    curve_pieces = []
    start = 0
    for block in term.blocks():
        (code,) = block
        block_weights = weights[:, start : start + size_of(block)]
        start += size_of(block)
        if code.kind == Kind.LOGARITHM or (isinstance(term, Line) and code.kind == Kind.SCALED):
            yield Straight(code, block_weights[:, 0])
        elif code.kind in (Kind.SCALED, Kind.KNOTS):
            curve_pieces.append(Piece(block, block_weights, means=np.zeros(0)))
        else:  # a gap, a season or the holidays
            yield _block_lookup(code, block_weights.T)
    if curve_pieces:
        axis, knots = _axis(term.column, [piece.block[0] for piece in curve_pieces])
        yield Lookup([axis], values_of(curve_pieces, [term.column.name], knots[None]))


def _lookup_of(effects: Effects, effect: Effect) -> Lookup:
    """Return the lookup table for a category column or a pair, by scoring each combination of its values."""
    term = effect.term
    axes = []
    samples = []
    for n, column in enumerate(term.columns):
        axis, axis_samples = _axis(column, [block[n] for block in term.blocks()])
        axes.append(axis)
        samples.append(axis_samples)
    scores = effects.raw(effect, all_combinations(samples))
    sizes = [axis.size for axis in axes]
    return Lookup(axes, scores.reshape(*sizes, -1))


@dataclass
class Formula:
    """A linear table model's score as a bias plus straight lines and lookup tables of the columns' values."""

    header: list[str]  # the names of all columns of the training table
    columns: list[Any]  # the columns that the model uses
    bias: Array  # one for each output
    parts: list[Straight | Lookup]
    gaps: list[str]  # the texts that mean a missing value, in lower case
    gap_numbers: list[float]  # the numbers that mean a missing value, such as 999

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each column's position in ``columns``, by its name."""
        return {column.name: n for n, column in enumerate(self.columns)}

    @classmethod
    def of(cls, model: Model, linear: LinearWeights) -> Self:
        """Return the formula for the ``linear`` weights on a model's features.

        They may be the model's own weights, those of its ranges, or a network's first layer. Pairs whose
        weights are all 0 are left out.
        """
        schema = model.layout.shown().schema
        assert schema
        nonzero_weights = int(np.count_nonzero(linear.weights))
        limits.check(nonzero_weights, limits.EXPORTED_NUMBERS, Message("many_exported_numbers"))
        effects = Effects(schema, linear, model.profile)
        parts: list[Straight | Lookup] = []
        for effect in effects.effects:
            term = effect.term
            weights = linear.weights[:, effect.features]
            if isinstance(term, SeriesTimeline):
                parts.extend(_parts_of_series(effects, effect, weights.astype(float)))
            elif len(term.columns) == 2:
                if weights.any():
                    parts.append(_lookup_of(effects, effect))
            elif isinstance(term.column, CategoryColumn):
                parts.append(_lookup_of(effects, effect))
            else:
                parts.extend(_parts_of_number(term, weights.astype(float)))
        options = Options(missing=schema.missing)
        return cls(
            header=schema.header.names,
            columns=schema.columns,
            bias=linear.bias.astype(float),
            parts=parts,
            gaps=sorted(options.gaps),
            gap_numbers=options.gap_numbers,
        )
