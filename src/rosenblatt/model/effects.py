"""A table model's score as a base plus one effect for each column and pair, each 0 on the average row.

Raw weights mean little: a column's categories share the bias, and a pair holds some of what either of its
columns does alone. So those parts are moved where they belong (Lengerich and others, 2020).
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.linear import Plane
from rosenblatt.model.profile import Profile
from rosenblatt.tables.columns import CategoryColumn
from rosenblatt.tables.encoding import Block, Encoder, Kind, size_of
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tables.terms import Ngrams, Term

Array = np.ndarray
_RIDGE = 1e-6  # of two columns that say the same, each gets half


class Piece(NamedTuple):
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
    """(rows, outputs), for the typed ``values`` of the columns with these names."""
    X = Encoder([piece.block for piece in pieces], names).encode(values)
    return X @ np.hstack([piece.weights for piece in pieces]).T


@dataclass
class Effect:
    term: Term
    positions: list[int]  # of its columns
    pieces: list[Piece] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.term.columns]

    @cached_property
    def centre(self) -> Array:
        return np.sum([piece.centre for piece in self.pieces], axis=0)

    def unseen(self, values: Array) -> Array:
        """The rows in which one of its columns has a category that training did not see."""
        categories = [isinstance(column, CategoryColumn) for column in self.term.columns]
        return np.isnan(values[categories]).any(axis=0)

    def at(self, values: Array) -> Array:
        """(rows, outputs), for values of its own columns."""
        found = values_of(self.pieces, self.names, values) - self.centre
        found[self.unseen(values)] = 0
        return found

    def curve(self, xs: Array) -> Array:
        """A number's or date's effect, without what its gaps and its calendar add."""
        numeric = [piece for piece in self.pieces if piece.is_numeric]
        return values_of(numeric, self.names, xs[None]) - sum(piece.centre for piece in numeric)

    @property
    def knots(self) -> Array:
        """Where the curve bends."""
        codes = [piece.block[0] for piece in self.pieces if piece.is_numeric]
        bends = [x for code in codes for x in (*code.table, code.low, code.high)]
        return np.unique([x for x in bends if np.isfinite(x)])


def _purified(piece: Piece) -> tuple[Piece, Piece, Piece]:
    """The sum of two one-column parts that fits a pair's grid best where the rows are; and what is left."""
    first, second = piece.block
    grid, mass = (
        piece.weights.reshape(-1, first.size, second.size),
        piece.means.reshape(first.size, second.size),
    )
    across, down = mass.sum(axis=1), mass.sum(axis=0)
    normal = np.block([[np.diag(across), mass], [mass.T, np.diag(down)]])
    normal += np.diag(_RIDGE * (np.r_[across, down] + _RIDGE))
    weighted = grid * mass
    parts = np.linalg.solve(normal, np.hstack([weighted.sum(axis=2), weighted.sum(axis=1)]).T).T
    own, other = parts[:, : first.size], parts[:, first.size :]
    rest = (grid - own[:, :, None] - other[:, None, :]).reshape(len(grid), -1)
    return (
        Piece((first,), own, across, second.column),
        Piece((second,), other, down, first.column),
        piece._replace(weights=rest),
    )


def _assumed_means(schema: Schema) -> Array:
    """For a model that kept no profile: a number's mean is known, and categories count as equally common."""
    means, start = np.zeros(schema.width), 0
    for (code,) in (block for term in schema.terms for block in term.blocks()):
        if code.kind == Kind.SCALED:
            means[start] = (code.fill - code.shift) / code.scale
        elif code.kind in (Kind.CATEGORY, Kind.MONTH, Kind.WEEKDAY):
            means[start : start + code.size] = 1 / code.size
        start += code.size
    return means


class Effects:
    """Outputs are as the learner has them: for two classes, one that speaks for the later."""

    def __init__(self, schema: Schema, plane: Plane, profile: Profile | None) -> None:
        self.schema, self.profile = schema, profile
        self._weights, means = (
            plane.weights.astype(float),
            profile.means if profile else _assumed_means(schema),
        )
        self.base = plane.bias + self._weights @ means
        position = {name: n for n, name in enumerate(schema.names)}
        self.effects = [
            Effect(term, [position[column.name] for column in term.columns]) for term in schema.terms
        ]
        self.of_column = {own.names[0]: own for own in self.effects if len(own.positions) == 1}
        for effect, start in zip(self.effects, schema.starts.tolist()):
            for block in effect.term.blocks() or [()]:
                span = slice(start, start + (size_of(block) if block else effect.term.width))
                piece, start = Piece(block, self._weights[:, span], means[span]), span.stop
                if len(block) == 2:
                    *moved, piece = _purified(piece)
                    for part in moved:
                        self.of_column[part.block[0].column].pieces.append(part)
                effect.pieces.append(piece)

    def span(self, n: int) -> slice:
        return slice(*self.schema.starts[n : n + 2])

    def contributions(self, X: Any, typed: Typed) -> Iterator[Array]:
        """For each effect, (rows, outputs). A model without a profile scores an unseen category as 0."""
        for n, effect in enumerate(self.effects):
            if isinstance(effect.term, Ngrams):
                yield X[:, self.span(n)] @ effect.pieces[0].weights.T - effect.centre
            elif self.profile:
                yield effect.at(typed.values[effect.positions])
            else:
                yield values_of(effect.pieces, effect.names, typed.values[effect.positions]) - effect.centre

    def for_unseen(self, values: Array) -> Array:
        """What scores lack where a category is unseen and so has no feature: its average."""
        lacking = np.zeros((values.shape[1], len(self.base)))
        for effect in (own for own in self.effects if not isinstance(own.term, Ngrams)):
            own = values[effect.positions]
            lacking[effect.unseen(own)] += effect.centre
            for piece in (piece for piece in effect.pieces if piece.partner):
                partner = self.of_column[piece.partner or ""]
                rows = partner.unseen(values[partner.positions])
                if rows.any():
                    lacking[rows] += values_of([piece], effect.names, own[:, rows])
        return lacking

    def raw(self, n: int, values: Array) -> Array:
        """What term n adds to the bias, (rows, outputs), for values of its own columns.

        It comes straight from the weights, so that whole numbers stay whole and a tie stays a tie.
        """
        effect = self.effects[n]
        found = Encoder(effect.term.blocks(), effect.names).encode(values) @ self._weights[:, self.span(n)].T
        if not self.profile:
            return found
        found[effect.unseen(values)] = effect.centre
        for own, other in permutations(range(len(effect.names)), 2):
            rows = self.of_column[effect.names[other]].unseen(values[[other]])
            moved = [
                piece
                for piece in self.of_column[effect.names[own]].pieces
                if piece.partner == effect.names[other]
            ]
            if rows.any():
                found[rows] += values_of(moved, [effect.names[own]], values[[own]][:, rows])
        return found

    def size(self, effect: Effect) -> float:
        """Its mean absolute value over the training rows, and over the classes."""
        assert self.profile
        if isinstance(effect.term, Ngrams):
            return float(self.profile.text_effects[effect.positions[0] - len(self.profile.quantiles)])
        if len(effect.positions) == 2:
            finest = effect.pieces[-1]
            axes = [np.r_[code.table, -1][: code.size] for code in finest.block]  # -1 is any other category
            grid = np.array([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")])
            return float(np.abs(effect.at(grid)).mean(axis=1) @ finest.means)
        if isinstance(effect.term.column, CategoryColumn):
            shares = effect.pieces[0].means
            seen = np.flatnonzero(shares)
            return float(np.abs(effect.at(seen[None].astype(float))).mean(axis=1) @ shares[seen])
        size = np.abs(effect.curve(self.profile.quantiles[effect.positions[0]])).mean()
        for piece in (piece for piece in effect.pieces if not piece.is_numeric):
            without = abs(1 - piece.means.sum()) * np.abs(piece.centre)
            own = np.abs(piece.weights - piece.centre[:, None]) @ piece.means + without
            size = np.hypot(size, own.mean())  # gaps and the calendar vary apart from the value
        return float(size)

    def ranked(self) -> list[tuple[Effect, float]]:
        """The largest first. A model without a profile cannot tell."""
        sizes = [(effect, self.size(effect)) for effect in self.effects] if self.profile else []
        return sorted(sizes, key=lambda pair: -pair[1])
