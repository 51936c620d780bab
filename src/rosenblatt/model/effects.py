"""A table model's score as a base plus one effect for each column and pair, each 0 on the average row.

Raw weights mean little: a column's categories share the bias, and a pair holds some of what either of its
columns does alone. So those parts are moved where they belong (Lengerich and others, 2020).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.linear import LinearWeights
from rosenblatt.model.layout import Encoded
from rosenblatt.model.profile import Profile
from rosenblatt.tables.columns import CategoryColumn
from rosenblatt.tables.encoding import Block, Code, Encoder, Kind, size_of
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.terms import Term
from rosenblatt.tables.timeline import SeriesTimeline

Array = np.ndarray
_RIDGE = 1e-6  # makes the split of a pair unique: of two columns that say the same, each gets half
_OTHER_CATEGORY = -1  # a value that falls into a pair's group of "all other categories"


class Piece(NamedTuple):
    """The weights of one block of a term's features, such as a number's curve or a date's months."""

    block: Block  # empty for text
    weights: Array  # (outputs, the block's features)
    means: Array  # of those features, over the training rows
    partner: str | None = None  # if the weights were moved here from a pair, the pair's other column

    @property
    def centre(self) -> Array:
        """The mean over the training rows of what the piece adds to each output's score."""
        return self.weights @ self.means

    @property
    def is_numeric(self) -> bool:
        """Whether the piece is a line or a curve of a number, and not a lookup of categories or gaps."""
        return self.block[0].kind in (Kind.SCALED, Kind.KNOTS, Kind.LOGARITHM)


def values_of(pieces: list[Piece], names: list[str], values: Array) -> Array:
    """Return what the pieces together add to the scores, as (rows, outputs).

    ``values`` holds parsed cells as (columns, rows), for the columns that ``names`` lists.
    """
    X = Encoder([piece.block for piece in pieces], names).encode(values)
    weights = np.hstack([piece.weights for piece in pieces])
    return X @ weights.T


def knots_of(codes: Iterable[Code]) -> Array:
    """Return the sorted, distinct values at which a number's piecewise linear encodings bend or clip."""
    knots = [knot for code in codes for knot in (*code.table, code.low, code.high)]
    return np.unique([knot for knot in knots if np.isfinite(knot)])


def all_combinations(axes: Sequence[Array]) -> Array:
    """Return every combination of one value from each axis, as (axes, combinations) in row-major order."""
    return np.array([grid.ravel() for grid in np.meshgrid(*axes, indexing="ij")])


@dataclass
class Effect:
    """The function by which one column, or a pair, moves the score: its shape in an additive model.

    It is centred, so that it averages 0 over the training rows. Methods take ``values`` as the parsed cells
    of the term's own columns, with shape (columns, rows).
    """

    term: Term
    positions: list[int]  # of its columns in the schema
    features: slice  # the term's place among the model's features
    unseen_is_average: bool  # if False, as in a model without a profile, an unseen category scores 0
    pieces: list[Piece] = field(default_factory=list)

    @cached_property
    def centre(self) -> Array:
        """The mean over the training rows of what the term's pieces add to each output's score."""
        return np.sum([piece.centre for piece in self.pieces], axis=0)

    def unseen(self, values: Array) -> Array:
        """Return a mask of the rows in which one of the term's columns has a category unseen in training."""
        is_category = [isinstance(column, CategoryColumn) for column in self.term.columns]
        return np.isnan(values[is_category]).any(axis=0)

    def at(self, values: Array) -> Array:
        """Return what the term adds to the average row's score, as (rows, outputs).

        ``values`` holds the parsed cells of the term's columns, as (columns, rows).
        """
        effects = values_of(self.pieces, self.term.names, values) - self.centre
        if self.unseen_is_average:
            effects[self.unseen(values)] = 0
        return effects

    def contribution(self, encoded: Encoded) -> Array:
        """Return the term's effect on the scores of a batch of encoded rows, as (rows, outputs)."""
        assert encoded.typed
        return self.at(encoded.typed.values[self.positions])

    def curve(self, xs: Array) -> Array:
        """Return what a number or date adds to the score at each of the values ``xs``, as (values, outputs).

        This is the smooth part alone, without what a missing value or a date's month, weekday and hour add.
        """
        numeric = [piece for piece in self.pieces if piece.is_numeric]
        centre = sum(piece.centre for piece in numeric)
        return values_of(numeric, self.term.names, xs[None]) - centre

    @property
    def knots(self) -> Array:
        """The values of a number or date at which the curve of its effect bends, in ascending order."""
        return knots_of(piece.block[0] for piece in self.pieces if piece.is_numeric)

    def size(self, profile: Profile) -> float:
        """Return the term's importance: its mean absolute effect over the training rows and the outputs."""
        if isinstance(self.term, SeriesTimeline):  # its trend and seasons are taken to vary independently
            sizes = [np.abs(piece.weights - piece.centre[:, None]) @ piece.means for piece in self.pieces]
            return float(np.linalg.norm(np.mean(sizes, axis=1)))
        if len(self.positions) == 2:
            return self._mean_size(*self.pair_cells())
        if isinstance(self.term.column, CategoryColumn):
            return self._size_of_category()
        return self._size_of_number(profile.quantiles[self.positions[0]])

    def _mean_size(self, values: Array, shares: Array) -> float:
        """Return the mean absolute effect at ``values``, each weighted by its share of the training rows."""
        return float(np.abs(self.at(values)).mean(axis=1) @ shares)

    def pair_cells(self) -> tuple[Array, Array]:
        """Return the cells of a pair's finest grid as (2, cells), and their shares of the training rows."""
        is_series = isinstance(self.term, SeriesTimeline)  # whose later grids are seasons
        finest = self.pieces[0 if is_series else -1]
        # Only a code of categories has one more feature than its table has entries.
        axes = [np.r_[code.table, _OTHER_CATEGORY][: code.size] for code in finest.block]
        return all_combinations(axes), finest.means

    def _size_of_category(self) -> float:
        """Return a category column's mean absolute effect, weighting each category by its frequency."""
        shares = self.pieces[0].means
        seen = np.flatnonzero(shares)
        return self._mean_size(seen[None].astype(float), shares[seen])

    def _size_of_number(self, quantiles: Array) -> float:
        """Return a number's or date's mean absolute effect, given the quantiles of its training values."""
        size = np.abs(self.curve(quantiles)).mean()
        for piece in self.pieces:
            if piece.is_numeric:
                continue
            # The piece is a gap, month, weekday or hour. A row has at most one of its features.
            of_rows_with_feature = np.abs(piece.weights - piece.centre[:, None]) @ piece.means
            of_rows_without = abs(1 - piece.means.sum()) * np.abs(piece.centre)
            piece_size = (of_rows_with_feature + of_rows_without).mean()
            size = np.hypot(size, piece_size)  # taken to vary independently of the value
        return float(size)


class TextEffect(Effect):
    """The effect of a text column. It is computed from the row's features, since a text has no one value."""

    def contribution(self, encoded: Encoded) -> Array:
        return encoded.X[:, self.features] @ self.pieces[0].weights.T - self.centre

    def size(self, profile: Profile) -> float:
        # Text columns come after all others in a schema.
        text_number = self.positions[0] - len(profile.quantiles)
        return float(profile.text_effects[text_number])


def _purified(piece: Piece) -> tuple[Piece, Piece, Piece]:
    """Split a pair's grid of weights into its two columns' main effects, and the remaining interaction.

    The main effects are the least-squares fit to the grid, with each cell weighted by its share of the
    training rows. The three pieces that are returned add up to ``piece``.
    """
    first, second = piece.block
    grid = piece.weights.reshape(-1, first.size, second.size)  # the first axis is the outputs
    shares = piece.means.reshape(first.size, second.size)
    first_shares = shares.sum(axis=1)
    second_shares = shares.sum(axis=0)

    # The normal equations have one unknown for each feature of either column.
    diagonal = np.concatenate([first_shares, second_shares])
    normal_matrix = np.diag(diagonal + _RIDGE * (diagonal + _RIDGE))
    normal_matrix[: first.size, first.size :] = shares
    normal_matrix[first.size :, : first.size] = shares.T
    weighted_grid = grid * shares
    right_sides = np.hstack([weighted_grid.sum(axis=2), weighted_grid.sum(axis=1)])
    main_effects = np.linalg.solve(normal_matrix, right_sides.T).T

    first_effect = main_effects[:, : first.size]
    second_effect = main_effects[:, first.size :]
    interaction = grid - first_effect[:, :, None] - second_effect[:, None, :]
    return (
        Piece((first,), first_effect, first_shares, partner=second.column),
        Piece((second,), second_effect, second_shares, partner=first.column),
        piece._replace(weights=interaction.reshape(len(grid), -1)),
    )


def interaction_size(pair: Block, weights: Array, means: Array) -> float:
    """Return the size of a pair's pure interaction, as an approximate standard deviation of the score.

    What either column does alone is taken out first, and of several outputs the largest counts. ``weights``
    are the pair's, as (outputs, features), and ``means`` are those of its features over the rows.
    """
    *_, interaction = _purified(Piece(pair, weights, means))
    return float(np.sqrt(interaction.weights**2 @ means).max())


def _assumed_means(schema: Schema) -> Array:
    """Guess each feature's training mean, for a model that has no profile of its training rows.

    A number is taken to be at the value that fills its gaps, and categories to be equally common.
    """
    means = np.zeros(schema.width)
    blocks = [block for term in schema.terms for block in term.blocks()]
    start = 0
    for (code,) in blocks:  # a model without a profile has no pairs
        if code.kind == Kind.SCALED:
            means[start] = (code.fill - code.shift) / code.scale
        elif code.kind in (Kind.CATEGORY, Kind.MONTH, Kind.WEEKDAY):
            means[start : start + code.size] = 1 / code.size
        start += code.size
    return means


class Effects:
    """A linear table model rewritten as a base score plus a centred function of each column or pair.

    ``base`` is the average training row's score. ``effects`` has those functions in the order of the schema's
    terms, and ``of_column`` has the ones of single columns by name. All are in the learner's raw score, whose
    sign may be the opposite of the one that users see.
    """

    def __init__(self, schema: Schema, linear: LinearWeights, profile: Profile | None) -> None:
        self.schema = schema
        self._weights = linear.weights.astype(float)
        means = profile.means if profile else _assumed_means(schema)
        self.base = linear.bias + self._weights @ means

        position_of = {name: n for n, name in enumerate(schema.names)}
        self.effects: list[Effect] = []
        self.of_column: dict[str, Effect] = {}
        for term, features in zip(schema.terms, schema.spans):
            effect_type = Effect if term.blocks() else TextEffect
            positions = [position_of[name] for name in term.names]
            effect = effect_type(term, positions, features, unseen_is_average=profile is not None)
            self.effects.append(effect)
            if len(positions) == 1:
                self.of_column[term.names[0]] = effect
        for effect in self.effects:
            self._add_pieces(effect, means)

    def _add_pieces(self, effect: Effect, means: Array) -> None:
        """Give an effect a piece for each block of its term. A pair passes main effects to its columns."""
        blocks = effect.term.blocks()
        if not blocks:  # a text
            effect.pieces.append(Piece((), self._weights[:, effect.features], means[effect.features]))
            return
        start = effect.features.start
        for block in blocks:
            span = slice(start, start + size_of(block))
            start = span.stop
            piece = Piece(block, self._weights[:, span], means[span])
            if len(block) == 2:
                *main_effects, piece = _purified(piece)
                for code, main_effect in zip(block, main_effects):
                    self.of_column[code.column].pieces.append(main_effect)
            effect.pieces.append(piece)

    def _shift_for_unseen(self, effect: Effect, values: Array) -> Array:
        """Return what to add to one term's raw score, so that its unseen categories count as average.

        ``values`` holds the term's parsed cells as (columns, rows). The result is (rows, outputs).
        """
        shift = np.outer(effect.unseen(values), effect.centre)
        # A pair has no feature where one column is unseen. That also loses the main effect which it passed
        # to its other column, so that is put back. The loop does not run for a single column.
        for known, unseen in permutations(range(len(effect.term.names)), 2):
            name = effect.term.names[known]
            partner = effect.term.names[unseen]
            rows = self.of_column[partner].unseen(values[[unseen]])
            if rows.any():
                main_effects = [piece for piece in self.of_column[name].pieces if piece.partner == partner]
                shift[rows] += values_of(main_effects, [name], values[[known]][:, rows])
        return shift

    def for_unseen(self, values: Array) -> Array:
        """Return what to add to the scores, as (rows, outputs), so that unseen categories count as average.

        ``values`` holds the parsed cells of all columns but the texts, as (columns, rows).
        """
        shifts = [
            self._shift_for_unseen(effect, values[effect.positions])
            for effect in self.effects
            if not isinstance(effect, TextEffect)
        ]
        return np.sum(shifts, axis=0)

    def raw(self, effect: Effect, values: Array) -> Array:
        """Return what a term adds to the bias, as (rows, outputs), for its parsed cells as (columns, rows).

        Unlike ``Effect.at``, this does not centre the weights, so whole numbers and ties stay exact.
        """
        X = Encoder(effect.term.blocks(), effect.term.names).encode(values)
        scores = X @ self._weights[:, effect.features].T
        if effect.unseen_is_average:
            return scores + self._shift_for_unseen(effect, values)
        return scores
