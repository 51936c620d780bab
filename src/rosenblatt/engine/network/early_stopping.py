"""Early stopping for an ensemble of networks.

The training rows are dealt into folds. Each network leaves out a fold of its own and is validated on it, so
the ensemble as a whole still learns from every row.
"""

from dataclasses import replace

import numpy as np

from rosenblatt.engine.loop import Source
from rosenblatt.engine.network.descent import AVERAGE
from rosenblatt.engine.network.state import Network, NetworkState
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.shuffle import GOLDEN, subseed, unsigned
from rosenblatt.engine.threads import side_by_side

_FOLD_PURPOSE = 9  # for ``subseed``


def folds_of(positions: Array, folds: int, seed: int) -> Array:
    """Return the validation fold, from 0 to ``folds - 1``, of the row at each of the ``positions``.

    Each run of ``folds`` neighbouring rows gives every fold one row, starting from a fold picked at random.
    """
    runs = np.asarray(positions // folds, np.uint64) + unsigned(subseed(seed, _FOLD_PURPOSE))
    random_starts = (runs * GOLDEN) >> np.uint64(40)
    return (positions + random_starts) % folds


def _validation_losses(batch: Batch, state: NetworkState, folds: int, threads: int) -> Array:
    """Return each network's summed loss on its own fold of the batch, under its averaged parameters."""
    assert state.inputs
    inputs = state.inputs
    fold_of = folds_of(batch.active, folds, state.seed)
    loss = batch.loss.of_outputs(state.output_scale)

    def loss_of(network: Network) -> float:
        held_out = batch.active[fold_of == network.number % folds]
        pieces = 1 + len(held_out) // state.rows_at_once(batch.rows)
        total = 0.0
        for positions in np.array_split(held_out, pieces):
            outputs = np.zeros((len(positions), state.outputs))
            targets, weights = state.scaled_targets_and_weights(batch, positions)
            state.add_outputs(network.working[AVERAGE], inputs.stage(batch.rows, positions), outputs)
            total += float((weights * loss.values(outputs, targets)).sum())
        return total

    return np.array(side_by_side(loss_of, state.networks, threads))


def validate(state: NetworkState, source: Source, folds: int, patience: int, threads: int) -> None:
    """Score each running network on its validation fold, and keep its parameters if they are its best.

    A network is stopped if it has not improved for ``patience`` steps.
    """
    running = replace(state, networks=state.running_networks, neuron=None)  # all that a cluster must be sent
    losses = source.total(_validation_losses, running, folds, threads)
    for network, loss in zip(running.networks, losses.tolist()):
        if network.least_loss is None or loss <= network.least_loss:
            network.kept = network.working[AVERAGE].copy()
            network.least_loss = loss
            network.best_at = network.fresh_steps
        network.judged_at = network.fresh_steps
        network.stopped = network.fresh_steps - network.best_at >= patience
