"""Adaline: the delta rule of Widrow and Hoff (1960), its safe rate, and a test of convergence."""

from dataclasses import dataclass
from math import isfinite
from typing import Literal, NamedTuple

import numpy as np
from numba import uintp

from rosenblatt import rule as conventions
from rosenblatt.engine import row_ops
from rosenblatt.engine.jit import kernel
from rosenblatt.engine.learner import LinearLearner
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.row_ops import KernelWeights, add_row, fetch_ahead, score_all
from rosenblatt.engine.rows import Array, Batch, RowData, overflow
from rosenblatt.engine.scoring import all_finite
from rosenblatt.engine.shuffle import permutation
from rosenblatt.messages import Message

_POWER_ITERATIONS = 15
_DAMPING = 10  # single rows step by a tenth of what would fit them exactly, or the weights chase noise
_DIVERGED = 2  # a fit has diverged if its cost is so many times that of the first epoch
# A fit is unfinished if one weight alone could still save this share of the cost, and this much a row.
_UNFINISHED_SHARE = 0.1
_UNFINISHED_COST = 0.005


class _Rule(NamedTuple):
    eta: float
    intercept: bool
    label_size: float  # labels are plus or minus this


class _Moments(NamedTuple):
    longest: float  # of the rows' weighted ‖(x, 1)‖²
    sums: Array
    squares: Array


@kernel
def _delta_steps(
    X: RowData,
    labels: Array,
    row_weights: Array,
    order: Array,
    source: KernelWeights,
    target: KernelWeights,
    rule: _Rule,
    errors: Array,
    cost: float,
) -> tuple[int, float]:
    """In batches of len(errors) rows, take e = y - s under ``source``, and add η·e·(x, 1) to ``target``."""
    outputs = errors.shape[1]
    for start in range(0, len(order), len(errors)):
        stop = min(start + len(errors), len(order))
        for n in range(start, stop):
            fetch_ahead(X, labels, order, n)
            score_all(X, uintp(order[n]), source.weights, source.bias, errors[n - start])
            if not all_finite(errors[n - start]):
                return n, cost
        for n in range(start, stop):
            i = uintp(order[n])
            weight = row_weights[i] if row_weights.size else 1.0
            for k in range(outputs):
                positive = labels[i] == (1 if outputs == 1 else k)
                error = (rule.label_size if positive else -rule.label_size) - errors[n - start, k]
                cost += 0.5 * weight * error * error
                add_row(X, i, target, k, rule.eta * weight * error, 0.0, rule.intercept)
    return len(order), cost


@kernel
def _moments(
    X: RowData, row_weights: Array, order: Array, bias: float, sums: Array, squares: Array
) -> tuple[int, float]:
    """Add up each column's values and squares, and return the longest row's weighted ‖(x, 1)‖²."""
    longest = 0.0
    for n in range(len(order)):
        i = uintp(order[n])
        weight = row_weights[i] if row_weights.size else 1.0
        length = weight * (row_ops.squared_length(X, i) + bias)
        if not isfinite(length):
            return n, longest
        longest = max(longest, length)
        if not sums.size:
            continue
        start, stop = row_ops.span(X, i)
        for p in range(start, stop):
            x = np.float64(row_ops.value(X, i, p))
            j = row_ops.column(X, p)
            sums[j] += weight * x
            squares[j] += weight * x * x
    return len(order), longest


def _take_steps(
    source: LinearState, target: LinearState, batch: Batch, order: Array, rule: _Rule, size: int, cost: float
) -> float:
    """Run the delta rule in batches of ``size`` rows, and return ``cost`` plus the cost of those rows."""
    X = batch.rows.data
    errors = np.empty((size, len(source.bias)), source.bias.dtype)
    weights = source.kernel_weights, target.kernel_weights
    done, cost = _delta_steps(X, batch.labels, batch.weights, order, *weights, rule, errors, float(cost))
    if done < len(order):
        raise batch.rows.fault(order[done])
    if not isfinite(cost):
        raise overflow()
    return cost


@dataclass(eq=False, kw_only=True)
class AdalineState(LinearState):
    STORED = LinearState.STORED | {"rate": int | float}
    rate: float = 0.0


@dataclass(frozen=True, kw_only=True)
class AdalineLearner(LinearLearner):
    state_types = (AdalineState,)
    streams = False
    counts_updates = False
    max_iter: int = 50
    eta0: float | Literal["auto"] = "auto"  # as high as is safe
    batch_size: int | None = None  # None: the whole batch

    def check(self) -> None:
        super().check()
        if self.eta0 != "auto":
            conventions.check_number("eta0", self.eta0)
        if self.batch_size is not None:
            conventions.check_count("batch_size", self.batch_size)

    @property
    def shuffles(self) -> bool:
        return bool(self.shuffle) and self.batch_size is not None

    def begin(self, state: AdalineState, batch: Batch, partial: bool) -> None:
        if self.eta0 != "auto":
            state.rate = float(self.eta0)
            return
        # A step lowers the cost while η < 2/λ, where λ is the largest eigenvalue of XᵀX. We aim at 1/λ.
        longest = self._measure(batch, 0).longest
        if self.batch_size is None:
            bound = max(self._curvature(state, batch), _DAMPING * longest if partial else longest)
        else:
            bound = max(min(int(self.batch_size), len(batch.active)), _DAMPING) * longest
        if bound > 0:
            state.rate = min(1 / bound, state.rate) if partial and state.rate else 1 / bound

    def stretch(self, state: AdalineState, batch: Batch) -> int:
        size = int(self.batch_size or len(batch.active))
        return size * max(1, batch.rows.stretch(len(state.bias)) // size)

    def advance(self, state: AdalineState, batch: Batch, order: Array, loss: float) -> float:
        if self.batch_size is None:
            step, loss = self._descent(state, batch, 1.0)
            columns = batch.rows.columns()
            with np.errstate(over="ignore", invalid="ignore"):
                state.weights[:, columns] += state.rate * step.weights[:, columns]
                state.bias += state.rate * step.bias
        else:
            rule = _Rule(float(state.rate), bool(self.fit_intercept), 1.0)
            loss = _take_steps(state, state, batch, order, rule, min(int(self.batch_size), len(order)), loss)
        state.steps += len(order)
        return loss

    def advice(self, state: AdalineState, batch: Batch | None) -> Message | None:
        if self.eta0 != "auto":
            diverged = state.history[-1] > _DIVERGED * state.history[0]
            return Message("adaline_diverged", cost=state.history[-1]) if diverged else None
        if batch and state.stop_reason == "max_iter" and self._unfinished(state, batch):
            return Message("adaline_unfinished")
        return None

    def _unfinished(self, state: AdalineState, batch: Batch) -> bool:
        """True if moving a single weight, together with the bias, would still cut the cost by much."""
        step, cost = self._descent(state, batch, 1.0)
        _, sums, squares = self._measure(batch, batch.rows.width)
        total = batch.weights[batch.active].sum() if batch.weights.size else len(batch.active)
        means = sums / total if self.fit_intercept else np.zeros_like(sums)
        spread = squares - means * sums
        varied = spread > 1e-9 * squares
        slopes = (step.weights - np.outer(step.bias, means))[:, varied]
        gain = (slopes**2 / spread[varied]).max(axis=1, initial=0).sum() / 2
        return bool(gain > _UNFINISHED_SHARE * cost and gain > _UNFINISHED_COST * total)

    def _descent(self, state: LinearState, batch: Batch, label_size: float) -> tuple[LinearState, float]:
        """Return Xᵀe and the cost. They are summed in float64, so that a million small terms are not lost."""
        outputs = len(state.bias)
        step = LinearState.zeros(outputs, batch.rows.width, np.float64, batch.rows.weight_order)
        rule = _Rule(eta=1.0, intercept=bool(self.fit_intercept), label_size=label_size)
        cost = 0.0
        size = batch.rows.stretch(outputs)
        for start in range(0, len(batch.active), size):
            cost = _take_steps(state, step, batch, batch.active[start : start + size], rule, 1, cost)
        return step, cost

    def _curvature(self, state: LinearState, batch: Batch) -> float:
        """Estimate the largest eigenvalue of XᵀX by power iteration. With labels of 0, Xᵀe is -XᵀX·w."""
        width = batch.rows.width
        start = (permutation(width + 1, 0, 0) + 1.0) / (width + 1)
        probe = LinearState.zeros(1, width, state.weights.dtype)
        probe.weights[0] = start[1:]
        if self.fit_intercept:
            probe.bias[0] = start[0]
        length = 0.0
        for _ in range(_POWER_ITERATIONS):
            step, _ = self._descent(probe, batch, 0.0)
            both = np.append(step.weights, step.bias)
            scale = np.abs(both).max()
            if scale == 0:
                break
            length = float(scale * np.sqrt(((both / scale) ** 2).sum()))
            probe.weights[:] = step.weights / length
            probe.bias[:] = step.bias / length
        return length

    def _measure(self, batch: Batch, width: int) -> _Moments:
        sums = np.zeros(width)
        squares = np.zeros(width)
        done, longest = _moments(
            batch.rows.data, batch.weights, batch.active, float(self.fit_intercept), sums, squares
        )
        if done < len(batch.active):
            raise batch.rows.fault(batch.active[done])
        return _Moments(longest, sums, squares)
