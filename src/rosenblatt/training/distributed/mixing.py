"""Iterative parameter mixing (McDonald, Hall and Mann, 2010).

Every epoch, each shard makes one pass from the same weights, and the results are averaged. Shards are made
by tasks and never scattered, so Dask can make them again if a worker dies.
"""

import pickle
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine import loop
from rosenblatt.engine.learner import Learner
from rosenblatt.engine.linear import LinearState, LinearWeights
from rosenblatt.engine.losses import log_loss
from rosenblatt.engine.rows import Batch, Rows
from rosenblatt.engine.shuffle import shuffled, subseed
from rosenblatt.engine.state import State
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.training.data.disk_rows import DiskRows
from rosenblatt.training.data.rows import Block, Counts, RowSet, Subset
from rosenblatt.training.distributed.cluster import Client

SHARDS = 8  # a constant, so that the default result does not depend on the workers


def check_mixable(learner: Learner) -> None:
    if not learner.mixes:
        raise Refusal("does_not_mix", algorithm=algorithms.of(learner).class_name)
    if learner.stops_by_error:
        raise ValueError("Dask training has no early stopping. Set early_stopping=False.")


class _Pass(NamedTuple):
    steps: int
    updates: float
    last: LinearWeights
    totals: LinearWeights | None


def _pass(batch: Batch, start: LinearWeights, learner: Any, seed: int | None, epoch: int) -> _Pass:
    outputs, width = start.weights.shape
    if batch.rows.width != width or batch.labels.max(initial=0) >= max(outputs, 2):
        raise ValueError("A shard's rows do not have the declared width, or its labels have changed.")
    state = learner.state_type.zeros(outputs, width, start.weights.dtype, batch.rows.weight_order)
    state.weights[:], state.bias[:] = start
    at = loop.Cursor()
    order = batch.active if seed is None else shuffled(batch.active, seed, epoch)
    loop.run_block(state, learner, batch, order, at)
    return _Pass(at.seen, at.loss, LinearWeights(state.weights, state.bias), state.totals())


def _leg(
    runner: tuple[State, float], batch: Batch, learner: Learner, seed: int | None
) -> tuple[State, float]:
    """Train a copy of one member on one shard, and add to its loss."""
    member = runner[0].copy()
    at = loop.Cursor(loss=runner[1])
    order = batch.active if seed is None else shuffled(batch.active, seed, member.epoch)
    loop.run_block(member, learner, batch, order, at)
    return member, at.loss


def _sent(client: Client, values: tuple) -> Any:
    """Return a future of the values. It comes from a task, since scattered values would die with a worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(pickle.loads, pickle.dumps(values), pure=False)


def _measured(measure: Callable[..., loop.Sum], batch: Batch, arguments: tuple) -> loop.Sum:
    return measure(batch, *arguments)


@dataclass
class Mixed(loop.Source):
    """Futures of batches, which together hold ``count`` rows."""

    client: Client
    shards: list
    count: int
    seed: int | None
    like: Any  # a few rows that are stored as the shards' are
    _compiled: set[Callable] = field(default_factory=set)

    def _compile_here(self, state: LinearState, learner: Learner) -> None:
        """Fill Numba's cache, since workers that all wrote to it would race."""
        rows = Rows(self.like)
        outputs = len(state.bias)
        start = LinearWeights(np.zeros((outputs, rows.width), state.bias.dtype), np.zeros_like(state.bias))
        _pass(Batch.of(rows, np.zeros(rows.count, int), log_loss(outputs)), start, learner, 0, 0)

    def _submit(self, state: LinearState, learner: Learner) -> list:
        self._compile_here(state, learner)
        start = _sent(self.client, LinearWeights(state.weights, state.bias))
        seeds = [None if self.seed is None else subseed(self.seed, n) for n in range(len(self.shards))]
        return [
            self.client.submit(_pass, shard, start, learner, seed, state.epoch, pure=False)
            for shard, seed in zip(self.shards, seeds)
        ]

    def run_epoch(self, state: Any, learner: Learner, at: loop.Cursor, watch: loop.Watch | None) -> None:
        if at.block:
            return
        if members := learner.members(state):
            self._relay(state, learner, members, at)
        else:
            self._mix(state, learner, at)
        at.block = 1
        at.seen = self.count
        if watch:
            watch(state, at)

    def _relay(self, state: State, learner: Learner, members: list[State], at: loop.Cursor) -> None:
        """Each member visits every shard.

        They begin at different ones, so that the workers share the work.
        """
        runners = []
        for n, member in enumerate(members):
            runner = _sent(self.client, (member, 0.0))
            first = n * len(self.shards) // len(members)
            for k in np.roll(np.arange(len(self.shards)), -first).tolist():
                seed = None if self.seed is None else subseed(self.seed, k)
                runner = self.client.submit(_leg, runner, self.shards[k], learner, seed, pure=False)
                if _leg not in self._compiled:  # one worker fills Numba's cache, or they would race
                    runner.result()
                    self._compiled.add(_leg)
            runners.append(runner)
        trained, losses = zip(*(runner.result() for runner in runners))
        learner.rejoin(state, list(trained))
        at.loss = float(np.mean(losses))

    def _mix(self, state: Any, learner: Learner, at: loop.Cursor) -> None:
        passes = self._submit(state, learner)
        before = LinearWeights(state.weights, state.bias)
        totals = state.totals()
        changes = LinearWeights(*(np.zeros(array.shape) for array in before))
        while passes:  # in the shards' order, whichever ends first
            done = passes.pop(0).result()
            at.loss += done.updates
            for change, last, first in zip(changes, done.last, before):
                change += done.steps / self.count * (last.astype(float) - first)
            for total, of_shard in zip(totals or (), done.totals or ()):
                total += of_shard
        state.steps += self.count
        state.weights += changes.weights
        state.bias += changes.bias
        if totals:
            state.set_totals(totals)

    def total(self, measure: Callable[..., loop.Sum], *arguments: object) -> loop.Sum:
        sent = _sent(self.client, arguments)
        futures = []
        for shard in self.shards:
            futures.append(self.client.submit(_measured, measure, shard, sent, pure=False))
            if measure not in self._compiled:  # one worker fills Numba's cache, or they would race
                futures[0].result()
                self._compiled.add(measure)
        return reduce(add, (futures.pop(0).result() for _ in self.shards))

    def first_batch(self) -> Batch:
        return self.shards[0].result()


def _read_shard(rows: DiskRows, subset: Subset, number: int) -> Batch:
    try:
        return subset.batch(rows.load(number))
    except FileNotFoundError as error:
        raise Refusal("unshared_store", file=error.filename) from None


class OnCluster(RowSet):
    """A row store from which each worker reads its own shards."""

    def __init__(self, rows: RowSet, client: Client, shards: int) -> None:
        assert isinstance(rows, DiskRows)
        self._rows = rows
        self._client = client
        self._shards = shards
        self.size = rows.size

    @property
    def counts(self) -> Counts:
        return self._rows.counts

    @property
    def totals(self) -> Counts:
        return self._rows.totals

    def load(self, block: int) -> Block:
        return self._rows.load(block)

    def epochs(self, learner: Learner, subset: Subset, seed: int | None) -> Mixed:
        rows = replace(self._rows, size=self._shards)
        shards = [self._client.submit(_read_shard, rows, subset, n, pure=False) for n in range(self._shards)]
        return Mixed(self._client, shards, subset.count(self.counts), seed, sparse.eye_array(2, format="csr"))
