"""Adaline: the delta rule of Widrow and Hoff (1960), its safe rate, and a test of convergence."""

from dataclasses import dataclass, replace
from math import isfinite
from typing import Any

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.row_ops import add_row, column, fetch_ahead, score_all, span, squared_length, value
from rosenblatt.engine.rows import Array, Batch, overflow
from rosenblatt.engine.scoring import all_finite
from rosenblatt.engine.shuffle import permutation
from rosenblatt.engine.state import State

_POWER_ITERATIONS = 15
_CALM = 10  # single rows step by a tenth of what would fit them exactly, or the weights chase noise


@kernel
def _delta_steps(
    X: Any,
    labels: Array,
    row_weights: Array,
    order: Array,
    source: Any,
    target: Any,
    rule: Any,
    errors: Array,
    cost: float,
) -> tuple[int, float]:
    """For each len(errors) rows: take e = y - s under ``source``, then add η·e·(x, 1) to ``target``."""
    eta, intercept, label_size = rule
    outputs = errors.shape[1]
    for start in range(0, len(order), len(errors)):
        stop = min(start + len(errors), len(order))
        for n in range(start, stop):
            fetch_ahead(X, labels, order, n)
            score_all(X, uintp(order[n]), source[0], source[1], errors[n - start])
            if not all_finite(errors[n - start]):
                return n, cost
        for n in range(start, stop):
            i = uintp(order[n])
            weight = row_weights[i] if row_weights.size else 1.0
            for k in range(outputs):
                positive = labels[i] == (1 if outputs == 1 else k)
                error = (label_size if positive else -label_size) - errors[n - start, k]
                cost += 0.5 * weight * error * error
                add_row(X, i, target, k, eta * weight * error, 0, intercept)
    return len(order), cost


@kernel
def _moments(
    X: Any, row_weights: Array, order: Array, bias: float, sums: Array, squares: Array
) -> tuple[int, float]:
    """Add up each column's values and squares, and return the longest row's weighted ‖(x, 1)‖²."""
    longest = 0.0
    for n in range(len(order)):
        i = uintp(order[n])
        weight = row_weights[i] if row_weights.size else 1.0
        length = weight * (squared_length(X, i) + bias)
        if not isfinite(length):
            return n, longest
        longest = max(longest, length)
        start, stop = span(X, i)
        for p in range(start, stop if sums.size else start):
            x = np.float64(value(X, i, p))
            sums[column(X, p)] += weight * x
            squares[column(X, p)] += weight * x * x
    return len(order), longest


@dataclass
class AdalineLearner:
    eta: float | None  # None: as high as is safe
    batch_size: int | None  # None: the whole batch
    intercept: bool

    def begin(self, state: State, batch: Batch, partial: bool) -> None:
        if self.eta is not None:
            state.rate = self.eta
            return
        # A step cannot raise the cost while η <= 1/λ, λ being the largest eigenvalue of its rows' XᵀX.
        longest = self._measure(batch, 0)[0]
        if self.batch_size is None:
            bound = max(self._curvature(state, batch), _CALM * longest if partial else longest)
        else:
            bound = max(min(self.batch_size, len(batch.active)), _CALM) * longest
        if bound > 0:
            state.rate = min(1 / bound, state.rate) if partial and state.rate else 1 / bound

    def stretch(self, state: State, batch: Batch) -> int:
        size = self.batch_size or len(batch.active)
        return size * max(1, batch.rows.stretch(len(state.bias)) // size)

    def advance(self, state: State, batch: Batch, order: Array, loss: float) -> float:
        if self.batch_size is None:
            step, loss = self._descent(state, batch, 1.0)
            columns = batch.rows.columns()
            with np.errstate(over="ignore", invalid="ignore"):
                state.weights[:, columns] += state.rate * step.weights[:, columns]
                state.bias += state.rate * step.bias
        else:
            size = min(self.batch_size, len(order))
            loss = self._run(state, state, batch, order, (state.rate, self.intercept, 1.0), size, loss)
        state.steps += len(order)
        return loss

    def unfinished(self, state: State, batch: Batch) -> bool:
        """Whether moving one weight alone, with the bias, would still cut the cost by much."""
        step, cost = self._descent(state, batch, 1.0)
        _, sums, squares = self._measure(batch, batch.rows.width)
        total = batch.weights[batch.active].sum() if batch.weights.size else len(batch.active)
        means = sums / total * self.intercept
        spread = squares - means * sums
        varied = spread > 1e-9 * squares
        slopes = (step.weights - np.outer(step.bias, means))[:, varied]
        gain = (slopes**2 / spread[varied]).max(axis=1, initial=0).sum() / 2
        return bool(gain > 0.1 * cost and gain > 0.005 * total)

    def _run(
        self, source: State, target: State, batch: Batch, order: Array, rule: Any, size: int, cost: float
    ) -> float:
        errors = np.empty((size, len(source.bias)), source.bias.dtype)
        done, cost = _delta_steps(
            batch.rows.data,
            batch.labels,
            batch.weights,
            order,
            source.model,
            target.model,
            rule,
            errors,
            float(cost),
        )
        if done < len(order):
            raise batch.rows.fault(order[done])
        if not isfinite(cost):
            raise overflow()
        return cost

    def _descent(self, state: State, batch: Batch, label_size: float) -> tuple[State, float]:
        """Xᵀe and the cost, summed in float64 so that a million small terms are not lost."""
        outputs = len(state.bias)
        step = State.zeros(outputs, batch.rows.width, np.float64, False, batch.rows.weight_order)
        cost, size = 0.0, batch.rows.stretch(outputs)
        for start in range(0, len(batch.active), size):
            order = batch.active[start : start + size]
            cost = self._run(state, step, batch, order, (1.0, self.intercept, label_size), 1, cost)
        return step, cost

    def _curvature(self, state: State, batch: Batch) -> float:
        """λ by power iteration: with labels of 0, Xᵀe is -XᵀX·w. Descent is stable with half of it."""
        width = batch.rows.width
        start = (permutation(width + 1, 0, 0) + 1.0) / (width + 1)
        probe = State.zeros(1, width, state.weights.dtype, False)
        probe.weights[0], probe.bias[0] = start[1:], start[0] * self.intercept
        length = 0.0
        for _ in range(_POWER_ITERATIONS):
            step = self._descent(probe, batch, 0.0)[0]
            both = np.append(step.weights, step.bias)
            scale = np.abs(both).max()
            if scale == 0:
                break
            length = float(scale * np.sqrt(((both / scale) ** 2).sum()))
            dtype = probe.weights.dtype
            probe = replace(
                probe, weights=(step.weights / length).astype(dtype), bias=(step.bias / length).astype(dtype)
            )
        return length

    def _measure(self, batch: Batch, width: int) -> tuple[float, Array, Array]:
        sums, squares = np.zeros(width), np.zeros(width)
        done, longest = _moments(
            batch.rows.data, batch.weights, batch.active, float(self.intercept), sums, squares
        )
        if done < len(batch.active):
            raise batch.rows.fault(batch.active[done])
        return longest, sums, squares
