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

BUDGET = 20_000
_BLOCKS_A_STRETCH = 8
_MANY_VECTORS = 512  # from here on, speed is worth the rounding of float32


@part
def _decide(scores: Array, label: int, rule: PerceptronRule, steps: Array) -> None:
    if len(scores) == 1:
        steps[0] = signed_step(2.0 * label - 1.0, scores[0], rule)
    elif rule.joint:
        rival = best_class(scores, label)
        if is_beaten(label, rival, scores, rule):
            steps[label] = 1.0
            steps[rival] = -1.0
    else:
        for k in range(len(scores)):
            steps[k] = signed_step(1.0 if k == label else -1.0, scores[k], rule)


@kernel
def _step_through(
    scores: Array, effects: Array, labels: Array, rates: Array, rule: PerceptronRule, steps: Array
) -> None:
    """Decide each row's update, into ``steps``. A step of 1 on row i adds ``effects[i, j]`` to score j."""
    for i in range(len(labels)):
        _decide(scores[:, i], np.intp(labels[i]), rule, steps[:, i])
        for k in range(len(scores)):
            if steps[k, i] != 0:
                step = steps[k, i] = steps[k, i] * rates[i]
                for j in range(i + 1, len(labels)):
                    scores[k, j] += step * (effects[i, j] + rule.intercept)


class _Outlook(NamedTuple):
    """What the steps through a block of rows need to know in advance.

    Once the budget is used up, an update of row i goes to the support vector ``slots[i]``, times
    ``shares[i]``.
    """

    scores: Array
    effects: Array
    slots: Array = np.zeros(0, np.intp)
    shares: Array = np.zeros(0)


def _exact_outlook(state: SupportState, block: Points, full: bool) -> _Outlook:
    if not full:
        return _Outlook(state.scores_of(block, state.alphas, state.bias), state.kernel.between(block, block))
    diagonal = state.kernel.diagonal(state.support)
    inverse = np.divide(1, diagonal, out=np.zeros_like(diagonal), where=diagonal > 0)
    best = np.full(len(block), -1.0)
    slots = np.zeros(len(block), np.intp)
    shares = np.zeros(len(block))
    scores = np.repeat(state.bias[:, None], len(block), axis=1)
    for tile, similar in state.kernel.tiles(state.support, block):
        scores += state.alphas[tile].T @ similar
        fit = similar * similar * inverse[tile, None]  # the squared length of the projection
        better = np.flatnonzero(fit.max(axis=0) > best)
        top = fit[:, better].argmax(axis=0)
        best[better] = fit[top, better]
        slots[better] = tile.start + top
        shares[better] = similar[top, better] * inverse[tile.start + top]
    return _Outlook(
        scores, shares[:, None] * state.kernel.between(state.support, block, slots), slots, shares
    )


def _quick_outlook(state: SupportState, block: Points, full: bool, pool: Executor) -> _Outlook:
    support = state.scaled_vectors
    rows = state.scaled(block.matrix)
    swept = gaussian.sweep(support, state.alphas, rows, full, pool)
    scores = swept.scores + state.bias[:, None]
    if not full:
        return _Outlook(scores, gaussian.between(rows, rows))
    effects = swept.closeness[:, None] * gaussian.between(support[swept.slots], rows)
    return _Outlook(scores, effects, swept.slots, swept.closeness)


@dataclass(frozen=True, kw_only=True)
class KernelLearner(PerceptronSettings):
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
        """True if the model has a bias. Kernels other than the linear one can shift a score without it."""
        return self.kernel == "linear" if self.fit_intercept == "auto" else self.fit_intercept

    def rule(self, state: SupportState) -> PerceptronRule:
        margin = float(self.min_margin) * state.unit
        return super().rule(state)._replace(min_margin=margin, intercept=bool(self.has_bias))

    def check(self) -> None:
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
        gamma = state.gamma if isinstance(self.gamma, str) or not state.gamma else self.gamma
        if (self.kernel, gamma, self.degree, self.coef0) != state.kernel:
            raise ValueError(
                "The model cannot go on with another kernel, gamma, degree or coef0. Fit it anew."
            )
        return state

    def _blocks(self, state: SupportState, batch: Batch) -> Iterator[Points]:
        for start in range(0, len(batch.active), BLOCK):
            yield state.block(batch.rows, batch.active[start : start + BLOCK])

    def _gamma(self, state: SupportState, batch: Batch) -> float:
        if self.gamma != "scale":
            return 1 / state.width if self.gamma == "auto" else float(self.gamma)
        totals = [(block.matrix.sum(), block.squares.sum()) for block in self._blocks(state, batch)]
        mean, square = np.sum(totals, axis=0) / (len(batch.active) * state.width)
        if not isfinite(square):
            raise overflow()
        variance = square - mean * mean
        return float(1 / (state.width * variance)) if variance > 1e-12 * square else 1.0

    def _settle(self, state: SupportState, batch: Batch) -> None:
        """Choose the storage, gamma and the margin's unit from the first rows that the model sees."""
        state.choose_storage(batch.rows)
        state.gamma = self._gamma(state, batch)
        if self.kernel == "poly":
            total = sum(state.kernel.diagonal(block).sum() for block in self._blocks(state, batch))
            state.unit = abs(float(total)) / len(batch.active)

    def stretch(self, state: SupportState, batch: Batch) -> int:
        return BLOCK * _BLOCKS_A_STRETCH

    def is_full(self, state: SupportState) -> bool:
        return state.size >= (self.budget or inf)

    def _learn(self, state: SupportState, batch: Batch, chosen: Array, pool: Executor) -> Array:
        """Learn from these rows, or up to the one that uses up the budget, and return the steps taken.

        Once the budget is used up, a row's update is projected onto the nearest support vector.
        """
        block = state.block(batch.rows, chosen)
        full = self.is_full(state)
        if self.kernel == "rbf" and state.vectors.ndim == 2 and state.size >= _MANY_VECTORS:
            scores, effects, slots, shares = _quick_outlook(state, block, full, pool)
        else:
            scores, effects, slots, shares = _exact_outlook(state, block, full)
        rule = self.rule(state)
        rates = rule.eta * (batch.weights[chosen] if batch.weights.size else np.ones(len(chosen)))
        steps = np.zeros_like(scores)
        _step_through(scores, effects, batch.labels[chosen], rates, rule, steps)
        if not finite(scores):
            raise overflow()
        updated = np.flatnonzero(steps.any(axis=0))
        if full:
            slots = slots[updated]
            shares = shares[updated]
        else:
            slots = state.admit(block.matrix[updated], self.budget or inf)
            shares = np.ones(1)
            if self.is_full(state):
                updated = updated[: len(slots)]
                steps = steps[:, : updated[-1] + 1]
        made = steps[:, updated]
        state.add(slots, made * shares, made * rule.intercept, float(state.steps) + updated)
        state.steps += steps.shape[1]
        return steps

    def advance(self, state: SupportState, batch: Batch, order: Array, loss: float) -> float:
        with np.errstate(all="ignore"), ThreadPoolExecutor(threads_for(self.n_jobs, SPARE_THREADS)) as pool:
            if not state.gamma:
                self._settle(state, batch)
            while len(order):
                steps = self._learn(state, batch, order[:BLOCK], pool)
                order = order[steps.shape[1] :]
                loss += int(np.count_nonzero(steps.any(axis=0) if self.multi_class == "joint" else steps))
        return loss

    def advice(self, state: SupportState, batch: Batch | None) -> Message | None:
        return Message("budget_reached", budget=self.budget) if self.is_full(state) else None
