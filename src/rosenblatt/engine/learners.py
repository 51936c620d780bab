"""The perceptrons as the epoch loop sees them: something that advances a state over a stretch of rows."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rosenblatt.engine import steps
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.scoring import BROKEN, error_weight
from rosenblatt.engine.state import State

POCKET_EXACT_ROWS = 2_000  # up to here the pocket scores every visited weight vector
POCKET_SCORINGS = 8  # and above, this many an epoch


class Learner(Protocol):
    def begin(self, state: State, batch: Batch, partial: bool) -> None:
        """Look at the rows before the first step."""

    def stretch(self, state: State, batch: Batch) -> int:
        """How many rows ``advance`` should get at a time."""

    def advance(self, state: State, batch: Batch, order: Array, loss: float) -> float:
        """Learn from the rows in ``order``, and return ``loss`` plus their updates or cost."""


@dataclass
class PerceptronLearner:
    eta: float = 1.0
    min_margin: float = 0.0
    on_error: bool = False
    tie_positive: bool = False
    intercept: bool = True
    joint: bool = True

    def rule(self, outputs: int) -> tuple[float, float, bool, bool, bool, bool]:
        tie_positive = self.tie_positive and outputs == 1
        return self.eta, self.min_margin, self.on_error, tie_positive, self.intercept, self.joint

    def begin(self, state: State, batch: Batch, partial: bool) -> None:
        pass

    def stretch(self, state: State, batch: Batch) -> int:
        return batch.rows.stretch(len(state.bias))

    def advance(self, state: State, batch: Batch, order: Array, loss: float) -> float:
        return loss + self._steps(state, batch, order, 2**62)[1]

    def _steps(self, state: State, batch: Batch, order: Array, budget: int) -> tuple[int, int]:
        outputs = len(state.bias)
        run = steps.binary_steps if outputs == 1 else steps.multiclass_steps
        rows, scores = batch.rows, np.empty_like(state.bias)
        done, updates = run(
            rows.data,
            batch.labels,
            batch.weights,
            order,
            state.model,
            state.steps,
            self.rule(outputs),
            budget,
            scores,
        )
        if updates == BROKEN:
            raise rows.fault(order[done])
        state.steps += done
        return done, updates


class PocketLearner(PerceptronLearner):
    """Keeps the visited weights that make the fewest training errors (Gallant, 1990)."""

    def begin(self, state: State, batch: Batch, partial: bool) -> None:
        if not state.pocket.size:
            state.pocket, state.pocket_bias = state.weights.copy("K"), state.bias.copy()
        self._least = error_weight(batch, state.pocket, state.pocket_bias, self.tie_positive)

    def stretch(self, state: State, batch: Batch) -> int:
        return -(-len(batch.active) // POCKET_SCORINGS)

    def advance(self, state: State, batch: Batch, order: Array, loss: float) -> float:
        exact = len(batch.active) <= POCKET_EXACT_ROWS
        size, unscored = super().stretch(state, batch), 0
        while len(order):
            done, updates = self._steps(state, batch, order[:size], 1 if exact else 2**62)
            order, loss, unscored = order[done:], loss + updates, unscored + updates
            if unscored and (exact or not len(order)):
                unscored = 0
                errors = error_weight(batch, state.weights, state.bias, self.tie_positive)
                # Of two faultless vectors the later is nearer to convergence.
                if errors < self._least or errors == 0:
                    self._least = errors
                    state.pocket, state.pocket_bias = state.weights.copy("K"), state.bias.copy()
        return loss
