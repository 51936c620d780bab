"""The kernel perceptron (Aizerman, Braverman and Rozonoer, 1964), averaged and with a margin.

A block of rows is scored against the support vectors by matrix products. The steps then go through the
block in order, and each update corrects the scores of the rows after it.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from math import inf, isfinite
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from rosenblatt import limits
from rosenblatt import rule as conventions
from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.learner import SPARE_THREADS, threads_for
from rosenblatt.engine.learners import gaussian
from rosenblatt.engine.learners.perceptron import PerceptronRule, PerceptronSettings, is_beaten, signed_step
from rosenblatt.engine.learners.similarity import Points
from rosenblatt.engine.learners.support import BLOCK, SupportState
from rosenblatt.engine.rows import Array, Batch, overflow
from rosenblatt.engine.scoring import best_class
from rosenblatt.engine.state import Order, check_size, finite
from rosenblatt.messages import Message

BUDGET = 20_000  # the default limit on support vectors
_BLOCKS_PER_CALL = 8
_MANY_VECTORS = 512  # from here on, speed is worth the rounding of float32


@part
def _decide_steps(scores: Array, label: int, rule: PerceptronRule, steps: Array) -> None:
    """Write the perceptron's step for each output of one row into ``steps``, which starts as zeros."""
    if len(scores) == 1:
        steps[0] = signed_step(2.0 * label - 1.0, scores[0], rule)
    elif rule.joint:
        rival = best_class(scores, label)
        if is_beaten(label, rival, scores, rule):
            steps[label] = 1.0
            steps[rival] = -1.0
    else:
        for k in range(len(scores)):
            y = 1.0 if k == label else -1.0
            steps[k] = signed_step(y, scores[k], rule)


@kernel
def _step_through(
    scores: Array, effects: Array, labels: Array, rates: Array, rule: PerceptronRule, steps: Array
) -> None:
    """Decide the update of each row of a block in turn, and correct the later rows' scores for it.

    ``scores`` and the result ``steps`` are (outputs, rows). A step of 1 on row i adds ``effects[i, j]`` to
    the score of row j, and ``rates`` holds each row's learning rate.
    """
    for i in range(len(labels)):
        _decide_steps(scores[:, i], np.intp(labels[i]), rule, steps[:, i])
        for k in range(len(scores)):
            if steps[k, i] != 0:
                step = steps[k, i] * rates[i]
                steps[k, i] = step
                for j in range(i + 1, len(labels)):
                    scores[k, j] += step * (effects[i, j] + rule.intercept)


class _BlockScores(NamedTuple):
    """The scores of a block of rows, and how an update on one row changes the scores of the others.

    Once the budget of support vectors is used up, row i cannot become one. Its update then goes to the
    support vector at ``slots[i]``, multiplied by ``shares[i]``.
    """

    scores: Array  # (outputs, rows), before any of the block's updates
    effects: Array  # (rows, rows): what a step of 1 on row i adds to the score of row j
    slots: Array = np.zeros(0, np.intp)
    shares: Array = np.zeros(0)


def _exact_block_scores(state: SupportState, block: Points, is_full: bool) -> _BlockScores:
    """Score a block in float64. If the budget ``is_full``, project each row onto a support vector."""
    if not is_full:
        scores = state.scores_of(block, state.alphas, state.bias)
        return _BlockScores(scores, state.kernel.between(block, block))
    diagonal = state.kernel.diagonal(state.support)
    inverse_diagonal = np.divide(1, diagonal, out=np.zeros_like(diagonal), where=diagonal > 0)
    longest_projections = np.full(len(block), -1.0)
    slots = np.zeros(len(block), np.intp)
    shares = np.zeros(len(block))
    scores = np.repeat(state.bias[:, None], len(block), axis=1)
    for tile, similarities in state.kernel.tiles(state.support, block):
        scores += state.alphas[tile].T @ similarities
        projections = (
            similarities * similarities * inverse_diagonal[tile, None]
        )  # the squared length of the projection
        better = np.flatnonzero(projections.max(axis=0) > longest_projections)
        top = projections[:, better].argmax(axis=0)
        longest_projections[better] = projections[top, better]
        slots[better] = tile.start + top
        shares[better] = similarities[top, better] * inverse_diagonal[tile.start + top]
    effects = shares[:, None] * state.kernel.between(state.support, block, slots)
    return _BlockScores(scores, effects, slots, shares)


def _quick_block_scores(state: SupportState, block: Points, is_full: bool, pool: Executor) -> _BlockScores:
    """Score a dense block under the RBF kernel, in float32 on threads.

    If the budget ``is_full``, also project each row onto its nearest support vector.
    """
    support = state.scaled_vectors
    rows = state.scaled(block.matrix)
    swept = gaussian.sweep(support, state.alphas, rows, is_full, pool)
    scores = swept.scores + state.bias[:, None]
    if not is_full:
        return _BlockScores(scores, gaussian.between(rows, rows))
    effects = swept.closeness[:, None] * gaussian.between(support[swept.slots], rows)
    return _BlockScores(scores, effects, swept.slots, swept.closeness)


@dataclass(frozen=True, kw_only=True)
class KernelLearner(PerceptronSettings):
    """The averaged kernel perceptron, which keeps at most ``budget`` support vectors."""

    state_types = (SupportState,)
    kernel: conventions.KernelName = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1
    min_margin: float = 1
    max_iter: int = 5
    budget: int | None = BUDGET
    fit_intercept: Any = "auto"

    @property
    def has_bias(self) -> bool:
        """Whether the model has a bias. By default only a linear kernel does, since the others need none."""
        if self.fit_intercept == "auto":
            return self.kernel == "linear"
        return self.fit_intercept

    def rule(self, state: SupportState) -> PerceptronRule:
        margin = float(self.min_margin) * state.unit
        return super().rule(state)._replace(min_margin=margin, intercept=bool(self.has_bias))

    def check(self) -> None:
        """Raise a ValueError if a setting of the perceptron or of its kernel is invalid."""
        PerceptronSettings.check(replace(self, fit_intercept=self.has_bias))
        conventions.check_choice("kernel", self.kernel, conventions.KernelName)
        if isinstance(self.gamma, str):
            conventions.check_choice("gamma", self.gamma, ("scale", "auto"))
        else:
            conventions.check_number("gamma", self.gamma)
        conventions.check_count("degree", self.degree)
        if self.degree > limits.DEGREE:
            raise ValueError(f"degree is {self.degree}, but the limit is {limits.DEGREE}.")
        if not (isinstance(self.coef0, Real) and isfinite(self.coef0)):
            raise ValueError(f"coef0 must be a finite number, not {self.coef0!r}.")
        if self.budget is not None:
            conventions.check_count("budget", self.budget)

    def start(self, outputs: int, width: int, dtype: DTypeLike, order: Order) -> SupportState:
        """Return a state with no support vectors yet."""
        check_size(outputs, 1)
        return SupportState(
            width=width,
            function=self.kernel,
            degree=int(self.degree),
            coef0=float(self.coef0),
            vectors=np.zeros((0, width)),
            alphas=np.zeros((0, outputs)),
            sums=np.zeros((0, outputs)),
            bias=np.zeros(outputs),
            bias_sums=np.zeros(outputs),
        )

    def continued(self, state: Any) -> SupportState:
        """Return the state unchanged, but refuse it if it was trained with another kernel function."""
        gamma = self.gamma
        if isinstance(gamma, str) or not state.gamma:  # then there are no two numbers to compare
            gamma = state.gamma
        if (self.kernel, gamma, self.degree, self.coef0) != state.kernel:
            raise ValueError(
                "The model cannot go on with another kernel, gamma, degree or coef0. Fit it anew."
            )
        return state

    def _blocks(self, state: SupportState, batch: Batch) -> Iterator[Points]:
        """Yield the batch's active rows in blocks, stored as the support vectors are."""
        for start in range(0, len(batch.active), BLOCK):
            yield state.block(batch.rows, batch.active[start : start + BLOCK])

    def _gamma(self, state: SupportState, batch: Batch) -> float:
        """Return gamma as a number: "auto" is 1 / features, and "scale" is 1 / (features · variance of X)."""
        if self.gamma == "auto":
            return 1 / state.width
        if self.gamma != "scale":
            return float(self.gamma)
        totals = [(block.matrix.sum(), block.squares.sum()) for block in self._blocks(state, batch)]
        mean, mean_square = np.sum(totals, axis=0) / (len(batch.active) * state.width)
        if not isfinite(mean_square):
            raise overflow()
        variance = mean_square - mean * mean
        if variance > 1e-12 * mean_square:  # more than rounding error
            return float(1 / (state.width * variance))
        return 1.0

    def _set_up(self, state: SupportState, batch: Batch) -> None:
        """Choose the storage, gamma and the margin's unit from the first rows that the model sees."""
        state.choose_storage(batch.rows)
        state.gamma = self._gamma(state, batch)
        if self.kernel == "poly":
            total = sum(state.kernel.diagonal(block).sum() for block in self._blocks(state, batch))
            state.unit = abs(float(total)) / len(batch.active)

    def rows_per_call(self, state: SupportState, batch: Batch) -> int:
        return BLOCK * _BLOCKS_PER_CALL

    def is_full(self, state: SupportState) -> bool:
        """Return whether the state has as many support vectors as the budget allows."""
        return state.size >= (self.budget or inf)

    def _learn_block(self, state: SupportState, batch: Batch, positions: Array, pool: Executor) -> Array:
        """Learn from the rows at ``positions``, and return the steps taken, as (outputs, rows done).

        It stops after a row that uses up the budget of support vectors. From then on, a row's update is
        projected onto the nearest support vector.
        """
        block = state.block(batch.rows, positions)
        is_full = self.is_full(state)
        if self.kernel == "rbf" and state.is_dense and state.size >= _MANY_VECTORS:
            scores, effects, slots, shares = _quick_block_scores(state, block, is_full, pool)
        else:
            scores, effects, slots, shares = _exact_block_scores(state, block, is_full)
        rule = self.rule(state)
        rates = rule.eta * batch.weights_of(positions)
        steps = np.zeros_like(scores)
        _step_through(scores, effects, batch.labels[positions], rates, rule, steps)
        if not finite(scores):
            raise overflow()
        updated = np.flatnonzero(steps.any(axis=0))
        if is_full:
            slots = slots[updated]
            shares = shares[updated]
        else:
            slots = state.admit(block.matrix[updated], self.budget or inf)
            shares = np.ones(1)
            if self.is_full(state):  # the later rows must be redone, now with projections
                updated = updated[: len(slots)]
                steps = steps[:, : updated[-1] + 1]
        taken_steps = steps[:, updated]
        state.add(slots, taken_steps * shares, taken_steps * rule.intercept, float(state.steps) + updated)
        state.steps += steps.shape[1]
        return steps

    def advance(self, state: SupportState, batch: Batch, order: Array, epoch_loss: float) -> float:
        """Learn from the rows in ``order``, block by block. Return ``epoch_loss`` plus their updates."""
        threads = threads_for(self.n_jobs, SPARE_THREADS)
        with np.errstate(all="ignore"), ThreadPoolExecutor(threads) as pool:
            if not state.gamma:
                self._set_up(state, batch)
            while len(order):
                steps = self._learn_block(state, batch, order[:BLOCK], pool)
                order = order[steps.shape[1] :]
                if self.multi_class == "joint":  # a row's two steps count as one update
                    epoch_loss += int(np.count_nonzero(steps.any(axis=0)))
                else:
                    epoch_loss += int(np.count_nonzero(steps))
        return epoch_loss

    def advice(self, state: SupportState, batch: Batch | None) -> Message | None:
        if self.is_full(state):
            return Message("budget_reached", budget=self.budget)
        return None
