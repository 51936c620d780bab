"""A learner from outside the engine needs a learner, a shell and a line in the table."""

from dataclasses import dataclass

import numpy as np
import pytest
from samples import bits, noisy, write_libsvm
from scipy import sparse

import rosenblatt
from rosenblatt.engine.learner import LinearLearner
from rosenblatt.estimators.linear import OnlineClassifier
from rosenblatt.model import algorithms

X, y = noisy(400, 6)


@dataclass(frozen=True, kw_only=True)
class Hebb(LinearLearner):
    """Adds every row, right or wrong."""

    gain: float = 1.0

    def advance(self, state, batch, order, loss):
        signs = self.gain * (2.0 * batch.labels[order] - 1)
        state.weights[0] += signs @ sparse.csr_array(batch.rows.matrix())[order]
        state.steps += len(order)
        return loss + len(order)

    def single_step(self, state, like):
        def step(row, label):
            state.weights += self.gain * (2 * label - 1) * row
            state.steps += 1
            SINGLE_STEPS.append(label)
            return 1

        return step


SINGLE_STEPS = []


@dataclass(eq=False, repr=False, kw_only=True)
class HebbClassifier(OnlineClassifier):
    _learner_type = Hebb
    gain: float = 1.0
    init: str = "zeros"


@pytest.fixture(autouse=True)
def _listed(monkeypatch):
    line = algorithms.Algorithm(
        "hebb",
        f"{__name__}:Hebb",
        {"classifier": f"{__name__}:HebbClassifier"},
        "adaline",
        "no_loss",
        "converges",
    )
    monkeypatch.setattr(algorithms, "ALGORITHMS", [*algorithms.ALGORITHMS, line])


def test_it_fits_and_saves():
    model = HebbClassifier(max_iter=2, gain=0.5).fit(X, y)
    assert model.coef_[0] == pytest.approx((2 * y - 1) @ X)
    rosenblatt.save(model, "m")
    assert bits(rosenblatt.load("m")) == bits(model) and rosenblatt.load("m").gain == 0.5


def test_it_takes_single_rows_by_its_own_step():
    model = HebbClassifier().partial_fit(X[:2], y[:2])
    for n in range(2, len(X)):
        model.partial_fit(X[n : n + 1], y[n : n + 1])
    assert model.coef_[0] == pytest.approx((2 * y - 1) @ X) and y[2:].tolist() == SINGLE_STEPS


def test_it_streams_and_checkpoints_from_the_command(cli):
    write_libsvm("t", X, y)
    cli("train t --algorithm hebb --epochs 3 --memory 10KB --checkpoint c -o m")
    assert "blocks" in cli.err and np.allclose(rosenblatt.load("m").coef_, 3 * (2 * y - 1) @ X)
    cli("train t --algorithm hebb --epochs 3 --memory 10KB --checkpoint c --resume")
    assert "plain and the averaged" in cli.refusal("train t --algorithm hebb --dask local")
