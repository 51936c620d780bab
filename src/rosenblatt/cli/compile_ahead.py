"""Compiling on a second core, during a first ``train``, the kernels that it will need last.

Numba compiles on one thread at a time, so this takes a second process. The two share nothing but the disk
cache, and neither waits for the other: a kernel that is not there in time is compiled as usual.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numba.core import event
from scipy.sparse import csr_array

from rosenblatt.engine import scoring
from rosenblatt.engine.loop import FitContext, InMemory
from rosenblatt.engine.losses import LogisticLoss
from rosenblatt.engine.network.learner import MultilayerLearner
from rosenblatt.engine.neurons.search import Measured, Search, dot
from rosenblatt.engine.rows import Batch, Rows
from rosenblatt.engine.threads import usable_cores
from rosenblatt.tables import pairing
from rosenblatt.tables.encoding import encode_rows

_WITH_NETWORKS = ("auto", "multilayer")


def _compile_networks() -> None:
    """Have Numba compile the networks' kernels, by training and scoring on two made-up sparse rows."""
    rows = Rows(csr_array(np.eye(2)))
    batch = Batch.of(rows, np.arange(2), LogisticLoss())
    learner = MultilayerLearner(max_iter=1)
    untrained = learner.start(outputs=1, width=2, dtype=float, order="F")
    state = learner.fit(untrained, FitContext(InMemory(batch, seed=None), learner.plan()))
    state.score(rows, tie_positive=False)


def _compile_neurons_last_steps() -> None:
    """Have Numba compile the kernels that a neuron's training needs last, by calling them on tiny arrays.

    They are those of the solver's search direction, of scoring, and of ranking pairs of columns.
    """
    ones = np.ones(2)
    Search.at(ones, Measured(1.0, ones, ones), is_quadratic=False).direction(pinned=np.zeros(0, int))
    dot(ones, ones)
    scoring.score(Rows(csr_array(np.eye(2))), np.ones((1, 2)), np.ones(1), tie_positive=False)
    pairing.gains(np.eye(2, dtype=np.int32), np.arange(2), np.eye(2), np.eye(2))


class _Starter(event.Listener):
    """A listener to Numba's compile events, which starts the second process if this is a first run.

    A run counts as the first if Numba has to compile before any table was encoded. Nothing is started on a
    single core, or if there is no disk cache through which to share the kernels.
    """

    def __init__(self, algorithm: str | None) -> None:
        self._algorithm = algorithm
        self.process: subprocess.Popen | None = None

    def on_start(self, started: Any) -> None:
        if self.process or encode_rows.signatures:
            return
        if usable_cores() == 1 or encode_rows.stats.cache_path is None:
            return
        # With -P, no file in the user's folder can stand in for a module.
        command = [sys.executable, "-P", "-m", __name__, str(self._algorithm)]
        nothing = subprocess.DEVNULL
        with suppress(OSError):  # it only saves time
            self.process = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing)

    def on_end(self, ended: Any) -> None:
        pass


@contextmanager
def compiling_ahead(algorithm: str | None) -> Iterator[None]:
    """While the ``with`` block trains, let a second process compile the kernels that it will need later.

    The process starts only if Numba's cache is cold, and is killed when the block ends. ``algorithm`` decides
    which kernels it compiles.
    """
    starter = _Starter(algorithm)
    try:
        with event.install_listener("numba:compile", starter):
            yield
    finally:
        if starter.process:
            starter.process.kill()
            starter.process.wait()


if __name__ == "__main__":
    if sys.argv[1] in _WITH_NETWORKS:
        _compile_networks()
    else:
        _compile_neurons_last_steps()
