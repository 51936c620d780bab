"""The pocket perceptron (Gallant, 1990), which keeps the visited weights that make the fewest errors."""

from dataclasses import dataclass
from math import ceil
from typing import Self

from rosenblatt.engine import scoring
from rosenblatt.engine.learners.perceptron import MistakeDriven
from rosenblatt.engine.learners.steps import NO_BUDGET
from rosenblatt.engine.linear import LinearState, LinearWeights
from rosenblatt.engine.rows import Array, Batch

EXACT_ROWS = 2_000  # up to this many rows, the weights are scored after every update
SCORINGS = 8  # with more rows, they are scored this many times in an epoch


@dataclass(eq=False, kw_only=True)
class PocketState(LinearState):
    """A perceptron's weights, with a "pocket" that holds the best ones so far, which are used to predict."""

    ARRAYS = (*LinearState.ARRAYS, "pocket", "pocket_bias")
    STORED = LinearState.STORED | {"pocket": Array, "pocket_bias": Array}
    pocket: Array
    pocket_bias: Array
    errors: float = 0.0  # the weight of the present training rows that the pocket gets wrong

    @classmethod
    def starting_at(cls, start: LinearWeights) -> Self:
        weights, bias = start
        return cls(weights=weights, bias=bias, pocket=weights.copy("K"), pocket_bias=bias.copy())

    def prediction_weights(self) -> LinearWeights:
        if not self.steps:
            return super().prediction_weights()
        return LinearWeights(self.pocket, self.pocket_bias)

    def pocket_weights(self) -> None:
        """Copy the present weights and bias into the pocket."""
        self.pocket = self.weights.copy("K")
        self.pocket_bias = self.bias.copy()


@dataclass(frozen=True, kw_only=True)
class PocketLearner(MistakeDriven):
    """The pocket perceptron, which needs all rows in memory to count the errors of its weights."""

    state_types = (PocketState,)
    streams = False
    max_iter: int = 100

    def begin(self, state: PocketState, batch: Batch, partial: bool) -> None:
        if not state.steps:
            state.pocket_weights()
        state.errors = state.error_weight(batch, self.tie_positive)

    def rows_per_call(self, state: PocketState, batch: Batch) -> int:
        return ceil(len(batch.active) / SCORINGS)

    def advance(self, state: PocketState, batch: Batch, order: Array, epoch_loss: float) -> float:
        """Train as a perceptron, and test the weights for the pocket: after each update, or at the end."""
        tests_each_update = len(batch.active) <= EXACT_ROWS
        budget = 1 if tests_each_update else NO_BUDGET
        size = super().rows_per_call(state, batch)
        has_untested_weights = False
        while len(order):
            visited, updates = self.visit(state, batch, order[:size], budget=budget)
            order = order[visited:]
            epoch_loss += updates
            if updates:
                has_untested_weights = True
            if has_untested_weights and (tests_each_update or not len(order)):
                self._pocket_if_better(state, batch)
                has_untested_weights = False
        return epoch_loss

    def _pocket_if_better(self, state: PocketState, batch: Batch) -> None:
        """Put the present weights into the pocket, if they make fewer errors than the pocket's."""
        last = scoring.score(batch.rows, state.weights, state.bias, self.tie_positive, batch.active)
        errors = batch.error_weight(last.predicted)
        # Of two sets of weights without errors, the later is nearer to convergence.
        if errors < state.errors or errors == 0:
            state.errors = errors
            state.pocket_weights()
