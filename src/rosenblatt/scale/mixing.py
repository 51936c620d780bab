"""Iterative parameter mixing (McDonald, Hall and Mann, 2010).

Every epoch, each shard makes one pass from the same weights, and the results are averaged. Shards are made
by tasks and never scattered, so Dask can make them again if a worker dies.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.engine import loop
from rosenblatt.engine.learners import Learner
from rosenblatt.engine.rows import Array, Batch, Rows
from rosenblatt.engine.shuffle import shuffled, subseed
from rosenblatt.engine.state import State
from rosenblatt.estimators.base import LinearClassifier
from rosenblatt.estimators.perceptron import AveragedPerceptron, Perceptron
from rosenblatt.tables.rowset import Part

SHARDS = 8  # a constant, so that the default result does not depend on the workers


def check_mixable(estimator: Any) -> None:
    if not isinstance(estimator, Perceptron | AveragedPerceptron):
        raise ValueError(
            f"Dask trains the plain and the averaged perceptron, not {type(estimator).__name__}."
        )
    if estimator.early_stopping:
        raise ValueError("Dask training has no early stopping. Set early_stopping=False.")


def _pass(
    batch: Batch, start: tuple[Array, Array], learner: Learner, averaged: bool, seed: int | None, epoch: int
) -> tuple:
    """A shard's steps and updates, its last weights and bias, and their sums over all its steps."""
    weights, bias = start
    if batch.rows.width != weights.shape[1] or batch.labels.max(initial=0) >= max(len(bias), 2):
        raise ValueError("A shard's rows do not have the declared width, or its labels have changed.")
    outputs, width = weights.shape
    state, at = State.zeros(outputs, width, weights.dtype, averaged, batch.rows.weight_order), loop.Cursor()
    state.weights[:], state.bias[:] = weights, bias
    loop.run_block(
        state, learner, batch, batch.active if seed is None else shuffled(batch.active, seed, epoch), at
    )
    return at.seen, at.loss, _last(state), _totals(state) if averaged else ()


def _last(state: State) -> tuple[Array, Array]:
    return state.weights, state.bias


def _totals(state: State) -> list[Array]:
    return [state.steps * last.astype(float) - sums for last, sums in zip(state.model[:2], state.model[2:])]


def mix(
    client: Any,
    shards: list,
    rows: int,
    estimator: LinearClassifier,
    state: State,
    at: loop.Cursor,
    watch: loop.Watch | None = None,
) -> None:
    """Train the estimator on futures of batches, which together hold ``rows`` rows."""
    learner, plan, averaged = estimator._learner(), estimator._plan(), bool(state.sums.size)
    seed = estimator._seed() if estimator._shuffles() else None
    while not at.finished:
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Sending large graph"
            )  # scattered weights would die with a worker
            start = client.submit(tuple, [array.copy() for array in _last(state)], pure=False)
        seeds = [None if seed is None else subseed(seed, n) for n in range(len(shards))]
        passes = [
            client.submit(_pass, shard, start, learner, averaged, own, state.epoch, pure=False)
            for shard, own in zip(shards, seeds)
        ]
        changes, totals = (
            [np.zeros(array.shape) for array in _last(state)],
            _totals(state) if averaged else [],
        )
        while passes:  # in the shards' order, whichever ends first
            steps, updates, ends, sums = passes.pop(0).result()
            at.loss += updates
            for change, end, before in zip(changes, ends, _last(state)):
                change += steps / rows * (end.astype(float) - before)
            for total, own_sum in zip(totals, sums):
                total += own_sum
        state.steps += rows
        for array, change in zip(state.model, changes):
            array += change
        for last, sums, total in zip(state.model[:2], state.model[2:], totals):
            sums[:] = state.steps * last.astype(float) - total
        at.seen = rows
        shown = replace(at)
        loop.close_epoch(state, plan, at, rows)
        if watch:
            watch(state, shown)
    state.check_finite()
    estimator._adopt(state)


def compile_here(estimator: LinearClassifier, outputs: int, like: Any) -> None:
    """Fill Numba's cache for rows like these, since workers that all wrote to it would race."""
    rows = Rows(like)
    start = np.zeros((outputs, rows.width), rows.dtype), np.zeros(outputs, rows.dtype)
    _pass(Batch.of(rows, np.zeros(rows.count)), start, estimator._learner(), False, 0, 0)


def _read_shard(part: Part, number: int) -> Batch:
    try:
        return part.batch(number)
    except FileNotFoundError as error:
        raise ValueError(
            f"A worker cannot read {error.filename}. "
            "Give --temp a folder that all workers share under that name."
        ) from None


def mix_stored(
    client: Any,
    count: int,
    estimator: LinearClassifier,
    state: State,
    part: Part,
    at: loop.Cursor,
    watch: loop.Watch | None,
) -> None:
    """Each worker reads its shards from the row store."""
    part = replace(part, rows=replace(part.rows, size=count))  # type: ignore[type-var]
    compile_here(estimator, len(state.bias), sparse.eye_array(2, format="csr"))
    shards = [client.submit(_read_shard, part, number, pure=False) for number in range(count)]
    mix(client, shards, part.count, estimator, state, at, watch)
