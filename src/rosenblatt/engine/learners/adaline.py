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

_POWER_ITERATIONS = 15  # for the largest eigenvalue, from which the automatic rate follows
_DAMPING = 10  # single rows step by a tenth of what would fit them exactly, or the weights chase noise
_DIVERGED = 2  # a fit has diverged if its cost is this many times that of the first epoch
# A fit is unfinished if one weight alone could still save this share of the cost, and this much per row.
_UNFINISHED_SHARE = 0.1
_UNFINISHED_COST = 0.005


class _DeltaRule(NamedTuple):
    """The settings of the delta rule, as its kernel takes them."""

    eta: float  # the learning rate
    intercept: bool
    label_size: float  # the targets are plus or minus this


class _RowStatistics(NamedTuple):
    """Weighted statistics of the training rows, for Adaline's rate and its test of convergence."""

    longest: float  # the largest of the rows' weighted ‖(x, 1)‖²
    sums: Array  # of each column's values
    squares: Array  # the sum of each column's squared values


@kernel
def _delta_steps(
    X: RowData,
    labels: Array,
    row_weights: Array,
    order: Array,
    source: KernelWeights,
    target: KernelWeights,
    rule: _DeltaRule,
    scores: Array,
    cost: float,
) -> tuple[int, float]:
    """Run the delta rule on the rows in ``order``, in minibatches of ``len(scores)`` rows.

    Each row is scored under the weights ``source``, and η·(y - score)·(x, 1) is added to the weights
    ``target``. Return the number of rows done, which falls short at a score that is not finite, and ``cost``
    plus half their squared errors.
    """
    outputs = scores.shape[1]
    for start in range(0, len(order), len(scores)):
        stop = min(start + len(scores), len(order))
        for n in range(start, stop):
            fetch_ahead(X, labels, order, n)
            score_all(X, uintp(order[n]), source.weights, source.bias, scores[n - start])
            if not all_finite(scores[n - start]):
                return n, cost
        for n in range(start, stop):
            i = uintp(order[n])
            weight = row_weights[i] if row_weights.size else 1.0
            for k in range(outputs):
                positive_class = 1 if outputs == 1 else k
                y = rule.label_size if labels[i] == positive_class else -rule.label_size
                error = y - scores[n - start, k]
                cost += 0.5 * weight * error * error
                add_row(X, i, target, k, rule.eta * weight * error, 0.0, rule.intercept)
    return len(order), cost


@kernel
def _add_up_rows(
    X: RowData, row_weights: Array, order: Array, bias_square: float, sums: Array, squares: Array
) -> tuple[int, float]:
    """Add each column's weighted values to ``sums``, and its squares to ``squares``, unless they are empty.

    Return the number of rows done, which falls short at a row that is not finite, and the largest weighted
    x·x + ``bias_square``.
    """
    longest = 0.0
    for n in range(len(order)):
        i = uintp(order[n])
        weight = row_weights[i] if row_weights.size else 1.0
        square = weight * (row_ops.squared_length(X, i) + bias_square)
        if not isfinite(square):
            return n, longest
        longest = max(longest, square)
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
    source: LinearState,
    target: LinearState,
    batch: Batch,
    order: Array,
    rule: _DeltaRule,
    batch_size: int,
    cost: float,
) -> float:
    """Run the delta rule in minibatches, and return ``cost`` plus the cost of the rows in ``order``.

    Rows are scored under ``source``, and the updates are added to ``target``, which may be the same state.
    """
    X = batch.rows.data
    scores = np.empty((batch_size, len(source.bias)), source.bias.dtype)
    done, cost = _delta_steps(
        X,
        batch.labels,
        batch.weights,
        order,
        source.kernel_weights,
        target.kernel_weights,
        rule,
        scores,
        float(cost),
    )
    if done < len(order):
        raise batch.rows.fault(order[done])
    if not isfinite(cost):
        raise overflow()
    return cost


@dataclass(eq=False, kw_only=True)
class AdalineState(LinearState):
    """Adaline's weights and bias, with the learning rate that was given or chosen."""

    STORED = LinearState.STORED | {"rate": int | float}
    rate: float = 0.0  # the learning rate in use


@dataclass(frozen=True, kw_only=True)
class AdalineLearner(LinearLearner):
    """Adaline: gradient descent on the squared error between the score and a label of ±1."""

    state_types = (AdalineState,)
    streams = False
    counts_updates = False
    max_iter: int = 50
    eta0: float | Literal["auto"] = "auto"  # "auto" is as high as is safe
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
        """Set the learning rate: ``eta0``, or for "auto" the highest that is safe for the batch."""
        if self.eta0 != "auto":
            state.rate = float(self.eta0)
            return
        # A step lowers the cost while η < 2/λ, where λ is the largest eigenvalue of XᵀX. We aim at 1/λ.
        longest = self._statistics(batch, 0).longest
        if self.batch_size is None:
            least_bound = _DAMPING * longest if partial else longest
            bound = max(self._largest_eigenvalue(state, batch), least_bound)
        else:
            batch_size = min(int(self.batch_size), len(batch.active))
            bound = max(batch_size, _DAMPING) * longest
        if bound > 0:
            rate = 1 / bound
            if partial and state.rate:  # a stream's rate must stay safe for its earlier batches too
                rate = min(rate, state.rate)
            state.rate = rate

    def rows_per_call(self, state: AdalineState, batch: Batch) -> int:
        size = int(self.batch_size or len(batch.active))
        return size * max(1, batch.rows.rows_per_call(len(state.bias)) // size)

    def advance(self, state: AdalineState, batch: Batch, order: Array, epoch_loss: float) -> float:
        """Run the delta rule, in minibatches or as one step over all rows. Return the epoch's cost so far."""
        if self.batch_size is None:
            step, epoch_loss = self._full_batch_step(state, batch, 1.0)
            columns = batch.rows.columns()
            with np.errstate(over="ignore", invalid="ignore"):
                state.weights[:, columns] += state.rate * step.weights[:, columns]
                state.bias += state.rate * step.bias
        else:
            rule = _DeltaRule(float(state.rate), bool(self.fit_intercept), 1.0)
            batch_size = min(int(self.batch_size), len(order))
            epoch_loss = _take_steps(state, state, batch, order, rule, batch_size, epoch_loss)
        state.steps += len(order)
        return epoch_loss

    def advice(self, state: AdalineState, batch: Batch | None) -> Message | None:
        if self.eta0 != "auto":
            if state.history[-1] > _DIVERGED * state.history[0]:
                return Message("adaline_diverged", cost=state.history[-1])
        elif batch and state.stop_reason == "max_iter" and self._is_unfinished(state, batch):
            return Message("adaline_unfinished")
        return None

    def _is_unfinished(self, state: AdalineState, batch: Batch) -> bool:
        """Return whether moving a single weight, together with the bias, would still cut the cost by much."""
        step, cost = self._full_batch_step(state, batch, 1.0)
        _, sums, squares = self._statistics(batch, batch.rows.width)
        total_weight = batch.weights_of(batch.active).sum()
        means = sums / total_weight if self.fit_intercept else np.zeros_like(sums)
        spread = squares - means * sums
        is_varied = spread > 1e-9 * squares
        slopes = (step.weights - np.outer(step.bias, means))[:, is_varied]
        # Along one centred feature, the cost is a parabola whose least value is slope² / (2·spread) lower.
        gain = (slopes**2 / spread[is_varied]).max(axis=1, initial=0).sum() / 2
        return bool(gain > _UNFINISHED_SHARE * cost and gain > _UNFINISHED_COST * total_weight)

    def _full_batch_step(
        self, state: LinearState, batch: Batch, label_size: float
    ) -> tuple[LinearState, float]:
        """Return the delta rule's step over all rows at a rate of 1, and the present cost.

        The step is Xᵀe, for the errors e from targets of ±``label_size``. It is summed in float64, so that a
        million small terms are not lost.
        """
        outputs = len(state.bias)
        step = LinearState.zeros(outputs, batch.rows.width, np.float64, batch.rows.weight_order)
        rule = _DeltaRule(eta=1.0, intercept=bool(self.fit_intercept), label_size=label_size)
        cost = 0.0
        size = batch.rows.rows_per_call(outputs)
        for start in range(0, len(batch.active), size):
            cost = _take_steps(state, step, batch, batch.active[start : start + size], rule, 1, cost)
        return step, cost

    def _largest_eigenvalue(self, state: LinearState, batch: Batch) -> float:
        """Estimate the largest eigenvalue of XᵀX by power iteration.

        With targets of 0, the delta rule's step from weights w is -XᵀX·w, so its kernel gives the products.
        """
        width = batch.rows.width
        start = (permutation(width + 1, 0, 0) + 1.0) / (width + 1)
        probe = LinearState.zeros(1, width, state.weights.dtype)
        probe.weights[0] = start[1:]
        if self.fit_intercept:
            probe.bias[0] = start[0]
        length = 0.0
        for _ in range(_POWER_ITERATIONS):
            step, _ = self._full_batch_step(probe, batch, 0.0)
            product = np.append(step.weights, step.bias)
            scale = np.abs(product).max()  # divided out, so that the squares cannot overflow
            if scale == 0:
                break
            length = float(scale * np.sqrt(((product / scale) ** 2).sum()))
            probe.weights[:] = step.weights / length
            probe.bias[:] = step.bias / length
        return length

    def _statistics(self, batch: Batch, width: int) -> _RowStatistics:
        """Return the statistics of the active rows. With a ``width`` of 0, the columns' sums are left out."""
        sums = np.zeros(width)
        squares = np.zeros(width)
        done, longest = _add_up_rows(
            batch.rows.data, batch.weights, batch.active, float(self.fit_intercept), sums, squares
        )
        if done < len(batch.active):
            raise batch.rows.fault(batch.active[done])
        return _RowStatistics(longest, sums, squares)
