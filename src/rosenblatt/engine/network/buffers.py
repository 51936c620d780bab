"""The arrays that a network's kernels take: the layout of its layers, its inputs' scaling, and its buffers.

A network's parameters lie in one flat array, and a ``LAYER`` record for each layer says where. Units are
padded with zeros to a multiple of sixteen, and a padded unit stays at zero.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.engine.jit import part
from rosenblatt.engine.lanes import LANES, load, multiply_add, splat, store
from rosenblatt.engine.rows import Array

LAYER = np.dtype(
    [
        ("inputs", np.intp),  # how many it has
        ("units", np.intp),  # how many it has, with padding
        ("weights", np.intp),  # where they start among the parameters
        ("biases", np.intp),  # likewise
        ("values", np.intp),  # where its units' values start in the buffers
        ("stride", np.intp),  # the distance from one row's values to the next row's
    ]
)


class InputScaling(NamedTuple):
    """How a network centres and scales its inputs: the fields of ``Inputs`` that the kernels read."""

    centre: Array
    scale: Array
    line: Array
    role: Array
    steady: int


class Buffers(NamedTuple):
    """The arrays that a network's kernels work in, for one minibatch at a time.

    With sparse rows, each input that the minibatch uses gets a *slot*, which is a row of ``plain_weights``
    and of ``slot_gradient``.
    """

    batch: Array  # the minibatch's rows, if they are dense
    values: Array  # of each layer's units
    errors: Array  # the loss's derivative by each unit's sum
    panel: Array  # for ``multiply``
    gradient: Array  # laid out as the parameters are
    plain_weights: Array  # the first layer's weights as they act on unscaled sparse features, biases last
    slot_gradient: Array  # the gradient by the plain weights
    slot_of: Array  # for each input, its slot or -1. A steady input's slot is its own number
    input_in: Array  # for each slot in use, its input
    keep: Array  # random factors for dropout. Each row reads a run of them, from a random place


@part
def add_multiple(
    target: Array, target_start: int, factor: float, source: Array, source_start: int, units: int
) -> None:
    """Add ``factor`` times ``units`` floats of ``source`` to ``target``. ``units`` is a multiple of 16."""
    for j in range(0, units, LANES):
        lanes = load(source, source_start + j, LANES)
        added = multiply_add(lanes, splat(np.float32(factor)), load(target, target_start + j, LANES))
        store(target, target_start + j, LANES, added)
