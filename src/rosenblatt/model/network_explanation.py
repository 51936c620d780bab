"""Explaining a multilayer perceptron's scores by its terms.

A row's contributions follow DeepLIFT's rescale rule (Shrikumar, Greenside and Kundaje, 2017): each ReLU
counts with its mean slope between the average row and this one. So they add up to the score less the base.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.network.state import NetworkState, Unfolded
from rosenblatt.engine.rows import Array
from rosenblatt.model.effects import Effects
from rosenblatt.model.explanation import Explanation, Importance, ranked_terms
from rosenblatt.model.layout import Encoded
from rosenblatt.tables.encoding import size_of

_ROWS_AT_ONCE = 2_000  # bounds the memory of the layers' activations
_MEASURED_ROWS = 300  # on which the terms' importances are measured
_AVERAGED_ROWS = 100  # over which a partial dependence is averaged
_AVERAGED_FEATURES = 300  # the most features of one block that get a partial dependence: the commonest
_SMALLEST_CHANGE = 1e-12  # across a smaller change of input, a ReLU's mean slope is just its slope


def _mean_relu_slopes(inputs: Array, base_inputs: Array) -> Array:
    """Return the mean slope of each ReLU between its input for the average row and that for each row."""
    change = inputs - base_inputs
    rise = np.maximum(inputs, 0) - np.maximum(base_inputs, 0)
    local_slopes = (inputs > 0).astype(float)
    return np.divide(rise, change, out=local_slopes, where=np.abs(change) > _SMALLEST_CHANGE)


class ByLayers(Explanation):
    """The explanation of a multilayer perceptron, which may be an ensemble of several networks.

    The "first sums" are all networks' first-layer pre-activations side by side, followed by a linear part
    of the scores. They are linear in the features, so each term's effect on them is exact. Those effects
    are then carried through the later layers to the score.
    """

    _state: NetworkState

    @cached_property
    def _unfolded(self) -> Unfolded:
        return self._state.unfolded()

    @cached_property
    def _first_layer_effects(self) -> Effects | None:
        """Each term's effect on the first layer's pre-activations, or None if the model has no table."""
        schema = self._layout.schema
        return Effects(schema, self._unfolded.front, self._profile) if schema else None

    @property
    def _base_sums(self) -> Array:
        """The first layer's pre-activations for the average row, as (1, units).

        A model without a table takes the row whose features are all 0.
        """
        effects = self._first_layer_effects
        sums = effects.base if effects else self._unfolded.front.bias
        return sums[None]

    def _first_sums(self, encoded: Encoded) -> Array:
        """Return the first layer's pre-activations as (rows, units). Unseen categories count as average."""
        weights, bias = self._unfolded.front
        sums = encoded.X @ weights.T + bias
        effects = self._first_layer_effects
        if effects and self._profile and encoded.typed:
            rows = effects.schema.rows_with_unseen(encoded.typed)
            if len(rows):
                sums[rows] += effects.for_unseen(encoded.typed.values[:, rows])
        return sums

    def _layer_sums(self, first_sums: Array) -> Iterator[list[Array]]:
        """Run each network forward from the first layer's pre-activations, and yield those of every layer.

        The last array of each list is that network's part of the scores.
        """
        units = self._state.hidden[0]
        for n, later_layers in enumerate(self._unfolded.towers):
            sums = [first_sums[:, n * units : (n + 1) * units]]
            for weights, biases in later_layers:
                activations = np.maximum(sums[-1], 0)
                sums.append(activations @ weights + biases)
            yield sums

    def _scores(self, first_sums: Array) -> Array:
        """Return the model's scores as (rows, outputs), given the first layer's pre-activations."""
        scores = first_sums[:, -self._state.outputs :]  # the linear part
        for sums in self._layer_sums(first_sums):
            scores = scores + sums[-1]
        return scores

    def _multipliers(self, encoded: Encoded, outputs: Array) -> Array:
        """Return how much each row's score changes per unit of each first-layer pre-activation.

        These are DeepLIFT's multipliers, as (rows, units). ``outputs`` picks one score for each row.
        """
        chosen_output = np.eye(self._state.outputs)[outputs]
        networks = zip(
            self._unfolded.towers,
            self._layer_sums(self._first_sums(encoded)),
            self._layer_sums(self._base_sums),
        )
        by_network = []
        for later_layers, row_sums, base_sums in networks:
            multipliers = chosen_output
            for n in reversed(range(len(later_layers))):
                slopes = _mean_relu_slopes(row_sums[n], base_sums[n])
                multipliers = (multipliers @ later_layers[n].weights.T) * slopes
            by_network.append(multipliers)
        return np.hstack([*by_network, chosen_output])  # the linear part reaches the score unchanged

    def _batches(self, encoded: Encoded, outputs: Array) -> Iterator[tuple[Encoded, Array]]:
        """Yield the rows in batches of bounded size, each with its DeepLIFT multipliers as (rows, units)."""
        for start in range(0, len(outputs), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            batch = encoded.take(rows)
            yield batch, self._multipliers(batch, outputs[rows])

    @property
    def base(self) -> Array:
        return self._scores(self._base_sums)[0]

    def contributions(self, encoded: Encoded, outputs: Array) -> Array:
        assert self._first_layer_effects
        effects = self._first_layer_effects.effects
        by_batch = []
        for batch, multipliers in self._batches(encoded, outputs):
            # For each term and row r, a dot product over the first layer's units u.
            by_term = [np.einsum("ru,ru->r", effect.contribution(batch), multipliers) for effect in effects]
            by_batch.append(by_term)
        return np.hstack(by_batch).T

    def feature_weights(self, encoded: Encoded, outputs: Array) -> Array:
        """Return each nonzero feature's DeepLIFT multiplier, which acts as its weight in that one row."""
        first_weights = np.ascontiguousarray(self._unfolded.front.weights.T)  # (features, units)
        by_row = []
        for batch, multipliers in self._batches(encoded, outputs):
            features_by_row = np.split(batch.X.indices, batch.X.indptr[1:-1])
            for features, row_multipliers in zip(features_by_row, multipliers):
                by_row.append(first_weights[features] @ row_multipliers)
        return np.concatenate(by_row)

    def measure(self, sample: Callable[[int], Encoded]) -> None:
        """Measure each term's mean absolute contribution on a sample of rows, and store it in the profile.

        With many classes, a row's contributions are those to its predicted class.
        """
        assert self._profile
        encoded = sample(_MEASURED_ROWS)
        outputs = self._scores(self._first_sums(encoded)).argmax(axis=1)
        self._profile.term_sizes = np.abs(self.contributions(encoded, outputs)).mean(axis=0)

    def importances(self) -> list[Importance]:
        if not self._profile:
            return []
        return ranked_terms(self._profile.term_sizes.tolist())

    def shift_for_unseen(self, encoded: Encoded, rows: Array) -> Array:
        shifts = []
        for batch_rows in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE):
            batch = encoded.take(batch_rows)
            corrected = self._scores(self._first_sums(batch))
            uncorrected = self._scores(self._first_sums(Encoded(batch.X)))  # no cells, so nothing is unseen
            shifts.append(corrected - uncorrected)
        return np.concatenate(shifts)

    def average_effects(self, sample: Encoded, terms: list[int]) -> Effects:
        """Return the partial dependence (Friedman, 2001) of the score on each of the single-column ``terms``.

        That is the mean score of the ``sample`` if all its rows had the same value in the column. ``terms``
        are positions in the schema. Other terms have an effect of 0 in the result.
        """
        assert self._first_layer_effects and self._profile
        schema = self._first_layer_effects.schema
        first_weights = self._unfolded.front.weights
        stride = 1 + sample.X.shape[0] // _AVERAGED_ROWS
        sample = sample.take(slice(None, None, stride))
        first_sums = self._first_sums(sample)
        mean_changes = np.zeros(self._state.shape)  # of the score, when a feature is set to 1
        for n in terms:
            start = schema.spans[n].start
            for block in schema.terms[n].blocks():
                span = slice(start, start + size_of(block))
                start = span.stop
                sums_without = first_sums - sample.X[:, span] @ first_weights[:, span].T
                score_without = self._scores(sums_without).mean(axis=0)
                commonest = np.argsort(-self._profile.means[span])[:_AVERAGED_FEATURES]
                for feature in span.start + commonest:
                    score_with = self._scores(sums_without + first_weights[:, feature]).mean(axis=0)
                    mean_changes[:, feature] = score_with - score_without
        return Effects(schema, LinearWeights(mean_changes, self.base), self._profile)
