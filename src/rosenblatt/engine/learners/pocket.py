"""The pocket perceptron (Gallant, 1990), which keeps the visited weights that make the fewest errors."""

from dataclasses import dataclass
from math import ceil
from typing import Self

from rosenblatt.engine import scoring
from rosenblatt.engine.learners.perceptron import MistakeDriven
from rosenblatt.engine.learners.steps import NO_BUDGET
from rosenblatt.engine.linear import LinearState, LinearWeights
from rosenblatt.engine.rows import Array, Batch

EXACT_ROWS = 2_000  # with at most so many rows, the weights are scored after every update
SCORINGS = 8  # with more rows, they are scored so many times in an epoch


@dataclass(eq=False, kw_only=True)
class PocketState(LinearState):
    ARRAYS = (*LinearState.ARRAYS, "pocket", "pocket_bias")
    STORED = LinearState.STORED | {"pocket": Array, "pocket_bias": Array}
    pocket: Array
    pocket_bias: Array
    errors: float = 0.0  # that the pocket's weights make on the present training rows

    @classmethod
    def starting_at(cls, plane: LinearWeights) -> Self:
        weights, bias = plane
        return cls(weights=weights, bias=bias, pocket=weights.copy("K"), pocket_bias=bias.copy())

    def prediction_weights(self) -> LinearWeights:
        return LinearWeights(self.pocket, self.pocket_bias) if self.steps else super().prediction_weights()

    def keep_last(self) -> None:
        self.pocket, self.pocket_bias = self.weights.copy("K"), self.bias.copy()


@dataclass(frozen=True, kw_only=True)
class PocketLearner(MistakeDriven):
    state_types = (PocketState,)
    streams = False
    max_iter: int = 100

    def begin(self, state: PocketState, batch: Batch, partial: bool) -> None:
        if not state.steps:
            state.keep_last()
        state.errors = state.error_weight(batch, self.tie_positive)

    def stretch(self, state: PocketState, batch: Batch) -> int:
        return ceil(len(batch.active) / SCORINGS)

    def advance(self, state: PocketState, batch: Batch, order: Array, loss: float) -> float:
        exact = len(batch.active) <= EXACT_ROWS
        size = super().stretch(state, batch)
        unscored = 0.0
        while len(order):
            visited, updates = self.visit(state, batch, order[:size], budget=1 if exact else NO_BUDGET)
            order = order[visited:]
            loss = loss + updates
            unscored = unscored + updates
            if unscored and (exact or not len(order)):
                unscored = 0
                self._try_last(state, batch)
        return loss

    def _try_last(self, state: PocketState, batch: Batch) -> None:
        last = scoring.score(batch.rows, state.weights, state.bias, self.tie_positive, batch.active)
        errors = batch.error_weight(last.predicted)
        # Of two faultless vectors the later is nearer to convergence.
        if errors < state.errors or errors == 0:
            state.errors = errors
            state.keep_last()
