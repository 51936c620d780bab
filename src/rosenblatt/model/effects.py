"""A table model's score as a base plus one effect for each column and pair, each 0 on the average row.

Raw weights mean little: a column's categories share the bias, and a pair holds some of what either of its
columns does alone. So those parts are moved where they belong (Lengerich and others, 2020).
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.linear import LinearWeights
from rosenblatt.model.layout import Encoded
from rosenblatt.model.profile import Profile
from rosenblatt.tables.columns import CategoryColumn
from rosenblatt.tables.encoding import Block, Encoder, Kind, size_of
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.terms import Term

Array = np.ndarray
_RIDGE = 1e-6  # of two columns that say the same, each gets half


class Piece(NamedTuple):
    """The weights of one block of features."""

    block: Block  # empty for text
    weights: Array  # (outputs, the block's features)
    means: Array  # of those features
    partner: str | None = None  # the other column of the pair that it was moved from

    @property
    def centre(self) -> Array:
        return self.weights @ self.means

    @property
    def is_numeric(self) -> bool:
        return self.block[0].kind in (Kind.SCALED, Kind.KNOTS)


def values_of(pieces: list[Piece], names: list[str], values: Array) -> Array:
    """Return what the pieces add to the scores, as (rows, outputs), for typed values of the named columns."""
    X = Encoder([piece.block for piece in pieces], names).encode(values)
    return X @ np.hstack([piece.weights for piece in pieces]).T


@dataclass
class Effect:
    """What one term adds to the score, measured from the average row."""

    term: Term
    positions: list[int]  # of its columns in the schema
    features: slice
    unseen_is_average: bool  # older models score an unseen category as 0 instead
    pieces: list[Piece] = field(default_factory=list)

    @cached_property
    def centre(self) -> Array:
        return np.sum([piece.centre for piece in self.pieces], axis=0)

    def unseen(self, values: Array) -> Array:
        """Return a mask of the rows in which one of its columns has a category that training did not see."""
        categories = [isinstance(column, CategoryColumn) for column in self.term.columns]
        return np.isnan(values[categories]).any(axis=0)

    def at(self, values: Array) -> Array:
        """Return the effect, as (rows, outputs), for typed values of its columns."""
        found = values_of(self.pieces, self.term.names, values) - self.centre
        if self.unseen_is_average:
            found[self.unseen(values)] = 0
        return found

    def contribution(self, encoded: Encoded) -> Array:
        assert encoded.typed
        return self.at(encoded.typed.values[self.positions])

    def curve(self, xs: Array) -> Array:
        """Return a number's or date's effect, without what its gaps and its calendar add."""
        numeric = [piece for piece in self.pieces if piece.is_numeric]
        return values_of(numeric, self.term.names, xs[None]) - sum(piece.centre for piece in numeric)

    @property
    def knots(self) -> Array:
        """The values at which the curve bends."""
        codes = [piece.block[0] for piece in self.pieces if piece.is_numeric]
        bends = [x for code in codes for x in (*code.table, code.low, code.high)]
        return np.unique([x for x in bends if np.isfinite(x)])

    def size(self, profile: Profile) -> float:
        """Return the mean absolute effect over the training rows, and over the outputs."""
        if len(self.positions) == 2:
            finest = self.pieces[-1]
            axes = [np.r_[code.table, -1][: code.size] for code in finest.block]  # -1 is any other category
            grid = np.array([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")])
            return float(np.abs(self.at(grid)).mean(axis=1) @ finest.means)
        if isinstance(self.term.column, CategoryColumn):
            shares = self.pieces[0].means
            seen = np.flatnonzero(shares)
            return float(np.abs(self.at(seen[None].astype(float))).mean(axis=1) @ shares[seen])
        size = np.abs(self.curve(profile.quantiles[self.positions[0]])).mean()
        for piece in (piece for piece in self.pieces if not piece.is_numeric):
            of_rows_without = abs(1 - piece.means.sum()) * np.abs(piece.centre)
            part = np.abs(piece.weights - piece.centre[:, None]) @ piece.means + of_rows_without
            size = np.hypot(size, part.mean())  # gaps and the calendar vary apart from the value
        return float(size)


class TextEffect(Effect):
    """A text has no typed value, so its effect comes from its features."""

    def contribution(self, encoded: Encoded) -> Array:
        return encoded.X[:, self.features] @ self.pieces[0].weights.T - self.centre

    def size(self, profile: Profile) -> float:
        return float(profile.text_effects[self.positions[0] - len(profile.quantiles)])


def _purified(piece: Piece) -> tuple[Piece, Piece, Piece]:
    """Split a pair's grid into the part that each column explains alone, where the rows are, and the rest."""
    first, second = piece.block
    grid = piece.weights.reshape(-1, first.size, second.size)
    mass = piece.means.reshape(first.size, second.size)
    across = mass.sum(axis=1)
    down = mass.sum(axis=0)
    normal = np.block([[np.diag(across), mass], [mass.T, np.diag(down)]])
    normal += np.diag(_RIDGE * (np.r_[across, down] + _RIDGE))
    weighted = grid * mass
    parts = np.linalg.solve(normal, np.hstack([weighted.sum(axis=2), weighted.sum(axis=1)]).T).T
    of_first = parts[:, : first.size]
    of_second = parts[:, first.size :]
    rest = (grid - of_first[:, :, None] - of_second[:, None, :]).reshape(len(grid), -1)
    return (
        Piece((first,), of_first, across, second.column),
        Piece((second,), of_second, down, first.column),
        piece._replace(weights=rest),
    )


def _assumed_means(schema: Schema) -> Array:
    """Return the features' means for a model that kept no profile. Categories count as equally common."""
    means = np.zeros(schema.width)
    start = 0
    for (code,) in (block for term in schema.terms for block in term.blocks()):
        if code.kind == Kind.SCALED:
            means[start] = (code.fill - code.shift) / code.scale
        elif code.kind in (Kind.CATEGORY, Kind.MONTH, Kind.WEEKDAY):
            means[start : start + code.size] = 1 / code.size
        start += code.size
    return means


class Effects:
    """The effects of all terms. Their outputs are the learner's, before the task's sign."""

    def __init__(self, schema: Schema, plane: LinearWeights, profile: Profile | None) -> None:
        self.schema = schema
        self._weights = plane.weights.astype(float)
        means = profile.means if profile else _assumed_means(schema)
        self.base = plane.bias + self._weights @ means
        position = {name: n for n, name in enumerate(schema.names)}
        self.effects = [
            (Effect if term.blocks() else TextEffect)(
                term, [position[name] for name in term.names], features, profile is not None
            )
            for term, features in zip(schema.terms, schema.spans)
        ]
        self.of_column = {
            effect.term.names[0]: effect for effect in self.effects if len(effect.positions) == 1
        }
        for effect in self.effects:
            start = effect.features.start
            for block in effect.term.blocks() or [()]:
                span = slice(start, start + (size_of(block) if block else effect.term.width))
                piece = Piece(block, self._weights[:, span], means[span])
                start = span.stop
                if len(block) == 2:
                    *moved, piece = _purified(piece)
                    for part in moved:
                        self.of_column[part.block[0].column].pieces.append(part)
                effect.pieces.append(piece)

    def _shift_for_unseen(self, effect: Effect, values: Array) -> Array:
        """Return what a term's features lack in rows with an unseen category, for values of its columns."""
        shift = np.outer(effect.unseen(values), effect.centre)
        for kept, lost in permutations(range(len(effect.term.names)), 2):
            name = effect.term.names[kept]
            partner = effect.term.names[lost]
            rows = self.of_column[partner].unseen(values[[lost]])
            if rows.any():  # the pair has no feature there, but had lent a part to its other column
                moved = [piece for piece in self.of_column[name].pieces if piece.partner == partner]
                shift[rows] += values_of(moved, [name], values[[kept]][:, rows])
        return shift

    def for_unseen(self, values: Array) -> Array:
        """Return what to add to the scores so that an unseen category counts as the average one."""
        typed = (effect for effect in self.effects if effect.term.blocks())
        return np.sum([self._shift_for_unseen(effect, values[effect.positions]) for effect in typed], axis=0)

    def raw(self, effect: Effect, values: Array) -> Array:
        """Return what a term adds to the bias, as (rows, outputs), for values of its columns.

        It comes straight from the weights, so that whole numbers stay whole and a tie stays a tie.
        """
        found = (
            Encoder(effect.term.blocks(), effect.term.names).encode(values)
            @ self._weights[:, effect.features].T
        )
        return found + self._shift_for_unseen(effect, values) if effect.unseen_is_average else found
