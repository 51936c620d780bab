"""Why a network answers as it does.

A row's reasons follow DeepLIFT's rescale rule (Shrikumar, Greenside and Kundaje, 2017): each ReLU counts with
its mean slope on the way from the average row to this one. So they add up to the score less the base.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.network.state import NetworkState, Unfolded
from rosenblatt.engine.rows import Array
from rosenblatt.model.effects import Effects
from rosenblatt.model.explanation import Explanation, Importance
from rosenblatt.model.layout import Encoded
from rosenblatt.tables.encoding import size_of

_ROWS_AT_ONCE = 2_000
_MEASURED_ROWS = 300
_AVERAGED_ROWS = 100
_AVERAGED_FEATURES = 300  # of one column: the commonest categories
_SMALLEST_CHANGE = 1e-12


def _part(encoded: Encoded, rows: Array | slice) -> Encoded:
    return Encoded(encoded.X[rows], encoded.typed and encoded.typed.take(rows))


class ByLayers(Explanation):
    """The first layer's sums are a sum over the terms, as a linear model's scores are."""

    _state: NetworkState

    @cached_property
    def _unfolded(self) -> Unfolded:
        return self._state.unfolded()

    @cached_property
    def _front(self) -> Effects | None:
        schema = self._layout.schema
        return Effects(schema, self._unfolded.front, self._profile) if schema else None

    @property
    def _base_sums(self) -> Array:
        """For bare features, the base is the row that has none."""
        return (self._front.base if self._front else self._unfolded.front.bias)[None]

    def _sums(self, encoded: Encoded) -> Array:
        weights, bias = self._unfolded.front
        sums = encoded.X @ weights.T + bias
        if (
            self._front
            and self._profile
            and encoded.typed
            and len(rows := self._front.schema.rows_with_unseen(encoded.typed))
        ):
            sums[rows] += self._front.for_unseen(encoded.typed.values[:, rows])
        return sums

    def _layer_sums(self, sums: Array) -> Iterator[list[Array]]:
        """Yield, for each network, the sums of all its layers. The last are its part of the scores."""
        units = self._state.hidden[0]
        for n, tower in enumerate(self._unfolded.towers):
            found = [sums[:, n * units : (n + 1) * units]]
            for weights, biases in tower:
                found.append(np.maximum(found[-1], 0) @ weights + biases)
            yield found

    def _scores(self, sums: Array) -> Array:
        return sum((found[-1] for found in self._layer_sums(sums)), sums[:, -self._state.outputs :])

    def _slopes(self, encoded: Encoded, outputs: Array) -> Array:
        """Return how much of each first sum's change reaches each row's output."""
        wanted = np.eye(self._state.outputs)[outputs]
        slopes = []
        layers = zip(self._layer_sums(self._sums(encoded)), self._layer_sums(self._base_sums))
        for tower, (of_rows, of_base) in zip(self._unfolded.towers, layers):
            slope = wanted
            for (weights, _), row, base in reversed(list(zip(tower, of_rows, of_base))):
                change = row - base
                is_on = (row > 0).astype(float)
                rise = np.maximum(row, 0) - np.maximum(base, 0)
                slope = (
                    slope
                    @ weights.T
                    * np.divide(rise, change, out=is_on, where=np.abs(change) > _SMALLEST_CHANGE)
                )
            slopes.append(slope)
        return np.hstack([*slopes, wanted])

    def _pieces(self, encoded: Encoded, outputs: Array) -> Iterator[tuple[Encoded, Array]]:
        for start in range(0, len(outputs), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            yield (piece := _part(encoded, rows)), self._slopes(piece, outputs[rows])

    @property
    def base(self) -> Array:
        return self._scores(self._base_sums)[0]

    def contributions(self, encoded: Encoded, outputs: Array) -> Array:
        assert self._front
        return np.hstack(
            [
                [np.einsum("ru,ru->r", effect.contribution(piece), slopes) for effect in self._front.effects]
                for piece, slopes in self._pieces(encoded, outputs)
            ]
        ).T

    def feature_weights(self, encoded: Encoded, outputs: Array) -> Array:
        weights = np.ascontiguousarray(self._unfolded.front.weights.T)
        return np.concatenate(
            [
                weights[features] @ slope
                for piece, slopes in self._pieces(encoded, outputs)
                for features, slope in zip(np.split(piece.X.indices, piece.X.indptr[1:-1]), slopes)
            ]
        )

    def measure(self, sample: Callable[[int], Encoded]) -> None:
        """With many classes, a row's reasons are those for its predicted class."""
        assert self._profile
        encoded = sample(_MEASURED_ROWS)
        outputs = self._scores(self._sums(encoded)).argmax(axis=1)
        self._profile.term_sizes = np.abs(self.contributions(encoded, outputs)).mean(axis=0)

    def importances(self) -> list[Importance]:
        sizes = self._profile.term_sizes.tolist() if self._profile else []
        return sorted(
            (Importance(n, size) for n, size in enumerate(sizes)), key=lambda importance: -importance.size
        )

    def shift_for_unseen(self, encoded: Encoded, rows: Array) -> Array:
        shifts = []
        for some in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE):
            piece = _part(encoded, some)
            shifts.append(self._scores(self._sums(piece)) - self._scores(self._sums(Encoded(piece.X))))
        return np.concatenate(shifts)

    def average_effects(self, sample: Encoded, terms: list[int]) -> Effects:
        """Return, for these single columns, the rows' mean score if all of them had each value.

        These are partial dependences (Friedman, 2001). Other terms have no effect in the result.
        """
        assert self._front and self._profile and sample.typed
        schema = self._front.schema
        weights = np.zeros(self._state.shape)
        sample = _part(sample, slice(None, None, 1 + sample.X.shape[0] // _AVERAGED_ROWS))
        sums = self._sums(sample)
        front = self._unfolded.front.weights
        for n in terms:
            start = schema.spans[n].start
            for block in schema.terms[n].blocks():
                span = slice(start, start := start + size_of(block))
                without = sums - sample.X[:, span] @ front[:, span].T
                level = self._scores(without).mean(axis=0)
                for feature in span.start + np.argsort(-self._profile.means[span])[:_AVERAGED_FEATURES]:
                    weights[:, feature] = self._scores(without + front[:, feature]).mean(axis=0) - level
        return Effects(schema, LinearWeights(weights, self.base), self._profile)
