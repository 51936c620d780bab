"""The averaged perceptron (Freund and Schapire, 1999): the mean of the weights after every step."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from rosenblatt import rule as conventions
from rosenblatt.engine.derived import DerivedState
from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.learner import EpochPlan
from rosenblatt.engine.learners.perceptron import MistakeDriven, PerceptronRule
from rosenblatt.engine.learners.steps import RESCALE, Example, StepRule, take_step
from rosenblatt.engine.linear import LinearState, LinearWeights, aligned_zeros
from rosenblatt.engine.row_ops import KernelWeights
from rosenblatt.engine.rows import Array, Columns, RowData
from rosenblatt.engine.state import MOST_STEPS

# Under a half-life the clock grows exponentially. When it passes the first number, it and the sums are
# multiplied by the second. Both are powers of two, so that this rounds nothing.
_LATEST_TIME = 2.0**400
_RESCALING = 2.0**-300


@kernel
def _write_mean(weights: Array, sums: Array, steps: float, mean: Array) -> None:
    """Fill the flat array ``mean`` with the averaged weights: (steps·weights - sums) / steps."""
    for j in range(len(mean)):
        # Written as w - sums/T, the mean of whole numbers can miss an exact tie.
        mean[j] = (steps * weights[j] - sums[j]) / steps


def _mean(weights: Array, sums: Array, steps: float) -> Array:
    """Return the mean of the weights over ``steps`` steps, given the present weights and their ``sums``."""
    mean = np.empty_like(weights)
    _write_mean(weights.ravel("K"), sums.ravel("K"), float(steps), mean.ravel("K"))
    return mean


@dataclass(eq=False, kw_only=True)
class AveragedState(DerivedState):
    """Weights that predict by their mean over all training steps.

    ``sums`` adds up each change of a weight times the number of steps before it. After T steps the mean is
    (T·weights - sums) / T (Daumé, 2006), so a step without an update costs nothing.
    """

    ARRAYS = (*LinearState.ARRAYS, "sums", "bias_sums")
    STORED = LinearState.STORED | {"sums": Array, "bias_sums": Array}
    sums: Array
    bias_sums: Array

    @classmethod
    def starting_at(cls, start: LinearWeights) -> Self:
        weights, bias = start
        layout = "C" if weights.flags.c_contiguous else "F"
        sums = aligned_zeros(weights.shape, float, layout)
        return cls(weights=weights, bias=bias, sums=sums, bias_sums=np.zeros(len(bias)))

    @property
    def kernel_weights(self) -> KernelWeights:
        return KernelWeights(self.weights, self.bias, self.sums, self.bias_sums)

    @property
    def time(self) -> float:
        """The total weight of the steps in the mean, which is their number if all count equally."""
        return self.steps

    @property
    def predicts_with_trained_weights(self) -> bool:
        return not self.time

    def _derive_weights(self, columns: Columns) -> LinearWeights:
        weights = self.weights
        sums = self.sums
        if not isinstance(columns, slice):
            weights = weights[:, columns].copy()
            sums = sums[:, columns].copy()
        return LinearWeights(_mean(weights, sums, self.time), _mean(self.bias, self.bias_sums, self.time))

    def totals(self) -> LinearWeights:
        weights = self.steps * self.weights.astype(float) - self.sums
        return LinearWeights(weights, self.steps * self.bias.astype(float) - self.bias_sums)

    def set_totals(self, totals: LinearWeights) -> None:
        """Set the sums so that ``totals`` returns the given values, as after mixing a cluster's shards."""
        self.sums[:] = self.steps * self.weights.astype(float) - totals.weights
        self.bias_sums[:] = self.steps * self.bias.astype(float) - totals.bias

    def skip_epochs(self, epochs: int, rows: int) -> None:
        """Count the steps of epochs that are not run. Each such step adds the present weights to the mean."""
        self.steps = min(self.steps + epochs * rows, MOST_STEPS)
        self.epoch = min(self.epoch + epochs, MOST_STEPS)


@dataclass(eq=False, kw_only=True)
class ClockedState(AveragedState):
    """An averaged state in which steps count unequally. ``clock`` holds the total weight of the steps."""

    SCALARS = ("clock",)
    STORED = AveragedState.STORED | {"clock": Array}
    clock: Array = field(default_factory=lambda: np.zeros(1))

    @property
    def time(self) -> float:
        return float(self.clock[0])

    def rescale(self) -> None:
        for name in ("clock", "sums", "bias_sums"):
            setattr(self, name, getattr(self, name) * _RESCALING)


@part
def _forgetting_step(
    X: RowData, example: Example, model: KernelWeights, rule: "ForgettingRule", scores: Any
) -> int:
    """Take a perceptron step at the clock's time, and advance the clock. Return the number of updates."""
    time = rule.clock[0]
    if time > _LATEST_TIME:
        return RESCALE
    timed = Example(example.row, example.label, example.weight, time)
    updates = take_step(X, timed, model, rule.plain, scores)
    if updates >= 0:
        rule.clock[0] = rule.growth * time + 1
    return updates


class ForgettingRule(NamedTuple):
    """The perceptron rule with a fading mean: each step counts ``growth`` times as much as the one before."""

    plain: PerceptronRule
    eta: float  # the learning rate
    growth: float
    clock: Array  # that of the ``ClockedState``

    @staticmethod
    def binary_step(
        X: RowData, example: Example, model: KernelWeights, rule: "ForgettingRule", scores: None
    ) -> int:
        return _forgetting_step(X, example, model, rule, scores)

    @staticmethod
    def multiclass_step(
        X: RowData, example: Example, model: KernelWeights, rule: StepRule, scores: Array
    ) -> int:
        return _forgetting_step(X, example, model, rule, scores)

    @staticmethod
    def labels_step(X: RowData, example: Example, model: KernelWeights, rule: StepRule, scores: Array) -> int:
        return _forgetting_step(X, example, model, rule, scores)


@dataclass(frozen=True, kw_only=True)
class AveragedLearner(MistakeDriven):
    """The averaged perceptron, whose mean may favour recent steps by a ``half_life``."""

    state_types = (AveragedState, ClockedState)
    half_life: float | None = None  # the rows after which a step counts half as much in the mean

    def check(self) -> None:
        super().check()
        if self.half_life is not None:
            conventions.check_number("half_life", self.half_life)
            if self.half_life < 1:
                raise ValueError(f"half_life is a number of rows, at least 1, not {self.half_life!r}.")

    @property
    def state_type(self) -> type[AveragedState]:
        return AveragedState if self.half_life is None else ClockedState

    @property
    def mixes(self) -> bool:
        return self.half_life is None

    def plan(self) -> EpochPlan:
        return replace(super().plan(), run_out=self.half_life is not None)

    def rule(self, state: Any) -> StepRule:
        plain = super().rule(state)
        if self.half_life is None:
            return plain
        growth = 2 ** (1 / float(self.half_life))
        return ForgettingRule(plain, plain.eta, growth, state.clock)
