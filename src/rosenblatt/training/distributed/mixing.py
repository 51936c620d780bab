"""Epochs over shards of the rows on a Dask cluster.

Perceptrons use iterative parameter mixing (McDonald, Hall and Mann, 2010): in every epoch, each shard makes
one pass from the same weights, and the results are averaged. Networks travel from shard to shard instead, and
neurons add up the shards' gradients.

Shards are made by tasks and never scattered, so Dask can make them again if a worker dies.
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
from rosenblatt.engine.rows import Array, Batch, Rows
from rosenblatt.engine.shuffle import shuffled, subseed
from rosenblatt.engine.state import State
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.training.data.disk_rows import DiskRows
from rosenblatt.training.data.rows import Block, Counts, RowSet, Subset
from rosenblatt.training.distributed.cluster import Client

SHARDS = 8  # by default. It is a constant, so that the result does not depend on the workers


def check_mixable(learner: Learner) -> None:
    """Refuse a learner that cannot be trained on Dask."""
    if not learner.mixes:
        raise Refusal("does_not_mix", algorithm=algorithms.of(learner).class_name)
    if learner.stops_by_error:
        raise ValueError("Dask training has no early stopping. Set early_stopping=False.")


class _ShardPass(NamedTuple):
    """The result of a perceptron's pass over one shard."""

    steps: int
    updates: float
    last: LinearWeights  # after the last step
    totals: LinearWeights | None  # the sum of the weights over all steps, if the learner averages them


def _row_order(shard: Batch, seed: int | None, epoch: int) -> Array:
    return shard.active if seed is None else shuffled(shard.active, seed, epoch)


def _pass_over_shard(
    shard: Batch, start: LinearWeights, learner: Any, seed: int | None, epoch: int
) -> _ShardPass:
    """Make one perceptron pass over a shard from the weights ``start``. This runs on a worker."""
    outputs, width = start.weights.shape
    if shard.rows.width != width or shard.labels.max(initial=0) >= max(outputs, 2):
        raise ValueError("A shard's rows do not have the declared width, or its labels have changed.")
    state = learner.state_type.zeros(outputs, width, start.weights.dtype, shard.rows.weight_order)
    state.weights[:] = start.weights
    state.bias[:] = start.bias
    cursor = loop.Cursor()
    loop.run_block(state, learner, shard, _row_order(shard, seed, epoch), cursor)
    return _ShardPass(cursor.seen, cursor.loss, LinearWeights(state.weights, state.bias), state.totals())


def _train_member(
    so_far: tuple[State, float], shard: Batch, learner: Learner, seed: int | None
) -> tuple[State, float]:
    """Train one member of an ensemble, such as a network, on one shard. This runs on a worker.

    ``so_far`` holds the member and its loss in this epoch. The result holds a trained copy and the new loss.
    """
    earlier, loss = so_far
    member = earlier.copy()
    cursor = loop.Cursor(loss=loss)
    loop.run_block(member, learner, shard, _row_order(shard, seed, member.epoch), cursor)
    return member, cursor.loss


def _measure_shard(measure: Callable[..., loop.Sum], shard: Batch, arguments: tuple) -> loop.Sum:
    return measure(shard, *arguments)


def _send(client: Client, values: tuple) -> Any:
    """Return a Dask future of the values. A task makes it, since scattered values would die with a worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(pickle.loads, pickle.dumps(values), pure=False)


@dataclass
class ShardedEpochs(loop.Source):
    """The engine's source of epochs for rows that are held in shards by the workers of a Dask cluster."""

    client: Client
    shards: list  # of futures, each of a ``Batch``
    count: int  # of the rows in all shards
    seed: int | None  # None keeps the rows of each shard in order
    tiny_matrix: Any  # stored as the shards' rows are, to compile the kernels with
    _compiled: set[Callable] = field(default_factory=set)  # the functions that a worker has already run

    def _seed_of_shard(self, shard: int) -> int | None:
        return None if self.seed is None else subseed(self.seed, shard)

    def _compile_here(self, state: LinearState, learner: Learner) -> None:
        """Compile a perceptron's kernel in this process. Workers that all wrote Numba's cache would race."""
        rows = Rows(self.tiny_matrix)
        outputs = len(state.bias)
        start = LinearWeights(np.zeros((outputs, rows.width), state.bias.dtype), np.zeros_like(state.bias))
        batch = Batch.of(rows, np.zeros(rows.count, int), log_loss(outputs))
        _pass_over_shard(batch, start, learner, seed=0, epoch=0)

    def _wait_if_first(self, function: Callable, future: Any) -> None:
        """Wait for the first task that runs ``function``, so that only one worker writes Numba's cache."""
        if function not in self._compiled:
            future.result()
            self._compiled.add(function)

    def run_epoch(self, state: Any, learner: Learner, cursor: loop.Cursor, watch: loop.Watch | None) -> None:
        """Train ``state`` for one epoch on all shards, which the cursor counts as a single block."""
        if cursor.block:  # the run was resumed at the end of this epoch
            return
        members = learner.members(state)
        if members:
            self._train_members(state, learner, members, cursor)
        else:
            self._mix(state, learner, cursor)
        cursor.block = 1
        cursor.seen = self.count
        if watch:
            watch(state, cursor)

    def _train_members(
        self, state: State, learner: Learner, members: list[State], cursor: loop.Cursor
    ) -> None:
        """Send each member of an ensemble through all shards in turn, and put the results into ``state``.

        The members begin at different shards, so that the workers share the work.
        """
        shard_count = len(self.shards)
        futures = []
        for n, member in enumerate(members):
            future = _send(self.client, (member, 0.0))
            first_shard = n * shard_count // len(members)
            for step in range(shard_count):
                shard = (first_shard + step) % shard_count
                seed = self._seed_of_shard(shard)
                future = self.client.submit(
                    _train_member, future, self.shards[shard], learner, seed, pure=False
                )
                self._wait_if_first(_train_member, future)
            futures.append(future)
        results = [future.result() for future in futures]
        learner.rejoin(state, [member for member, _ in results])
        cursor.loss = float(np.mean([loss for _, loss in results]))

    def _submit_passes(self, state: LinearState, learner: Learner) -> list:
        """Start a pass over each shard from the state's weights, and return the futures of the results."""
        self._compile_here(state, learner)
        start = _send(self.client, LinearWeights(state.weights, state.bias))
        futures = []
        for n, shard in enumerate(self.shards):
            seed = self._seed_of_shard(n)
            futures.append(
                self.client.submit(_pass_over_shard, shard, start, learner, seed, state.epoch, pure=False)
            )
        return futures

    def _mix(self, state: Any, learner: Learner, cursor: loop.Cursor) -> None:
        """Run one epoch of parameter mixing: set the weights to the shards' mean, weighted by their rows."""
        futures = self._submit_passes(state, learner)
        totals = state.totals()
        weight_change = np.zeros(state.weights.shape)
        bias_change = np.zeros(state.bias.shape)
        # The sums run in the shards' order, whichever ends first. A popped future frees its worker's memory.
        while futures:
            result = futures.pop(0).result()
            cursor.loss += result.updates
            share = result.steps / self.count
            weight_change += share * (result.last.weights.astype(float) - state.weights)
            bias_change += share * (result.last.bias.astype(float) - state.bias)
            if totals and result.totals:
                for total, of_shard in zip(totals, result.totals):
                    total += of_shard
        state.steps += self.count
        state.weights += weight_change
        state.bias += bias_change
        if totals:
            state.set_totals(totals)

    def total(self, measure: Callable[..., loop.Sum], *arguments: object) -> loop.Sum:
        """Return the sum of ``measure(shard, *arguments)`` over all shards, added up in the shards' order."""
        sent = _send(self.client, arguments)
        futures = []
        for shard in self.shards:
            futures.append(self.client.submit(_measure_shard, measure, shard, sent, pure=False))
            self._wait_if_first(measure, futures[-1])
        return reduce(add, (futures.pop(0).result() for _ in self.shards))

    def first_batch(self) -> Batch:
        return self.shards[0].result()


def _read_shard(rows: DiskRows, subset: Subset, number: int) -> Batch:
    """Read one shard from the run's temporary file. This runs on a worker, which may not see that file."""
    try:
        return subset.batch(rows.load(number))
    except FileNotFoundError as error:
        raise Refusal("unshared_store", file=error.filename) from None


class OnCluster(RowSet):
    """Rows in a shared temporary file, from which the workers of a Dask cluster read ``shards`` shards."""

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

    def epochs(self, learner: Learner, subset: Subset, seed: int | None) -> ShardedEpochs:
        """Have the workers read the shards, and return the source of epochs over them."""
        rows = replace(self._rows, size=self._shards)
        shards = [self._client.submit(_read_shard, rows, subset, n, pure=False) for n in range(self._shards)]
        tiny_matrix = sparse.eye_array(2, format="csr")
        return ShardedEpochs(self._client, shards, subset.count(self.counts), seed, tiny_matrix)
