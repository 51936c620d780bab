"""The network's kernels, against finite differences, a plain loop, and the lessons' exact rule."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp

from rosenblatt.course.rules import backprop as lesson
from rosenblatt.engine.loop import InMemory
from rosenblatt.engine.losses import SquaredLoss, log_loss, target_matrix
from rosenblatt.engine.network import passes
from rosenblatt.engine.network.descent import AVERAGE, CURRENT, DescentSettings, descend
from rosenblatt.engine.network.inputs import Inputs
from rosenblatt.engine.network.shape import NetworkShape, scaling_of
from rosenblatt.engine.network.sparse_layer import write_plain_weights
from rosenblatt.engine.network.state import working_zeros
from rosenblatt.engine.rows import Batch, Rows
from rosenblatt.engine.structure import CurveFeatures, Structure

ROWS = 7


class Case:
    """A small network with odd sizes. Sparse rows have a curve, and wide ones rare features too."""

    def __init__(self, storage, outputs, squared=False):
        rng = np.random.default_rng(0)
        structure = Structure()
        X = rng.normal(3, 2, (300, 5))
        if storage != "dense":
            place = rng.uniform(0, 3, 300)
            X = np.c_[X * (X > 3), np.maximum(0, 1 - np.abs(place[:, None] - np.arange(4)))]
            structure.curves.append(CurveFeatures(5, np.array([0.0, 1, 3, 9]), np.eye(4)))
            if storage == "wide":
                X = np.c_[X, rng.random((300, 2100)) < 0.002]
        self.X = X[:ROWS]
        self.outputs = outputs
        self.squared = squared
        self.targets = rng.normal(size=ROWS) if squared else rng.integers(max(outputs, 2), size=ROWS) * 1.0
        self.kernel_loss = (SquaredLoss() if squared else log_loss(outputs)).compiled(
            outputs, outputs, np.float32
        )
        self.weights = rng.uniform(0.5, 2, ROWS)
        self.rows = np.arange(ROWS, dtype=np.uint32)
        rows = Rows(X if storage == "dense" else sparse.csr_array(X))
        self.inputs = Inputs.of(
            InMemory(Batch.of(rows, np.zeros(300, int), log_loss(1)), None), structure, rows.is_sparse, True
        )
        self.staged, self.shape = (
            self.inputs.stage(rows, self.rows),
            NetworkShape((len(self.inputs), 19, 5, outputs)),
        )
        self.parameters = np.zeros(self.shape.parameters, np.float32)
        for layer in self.shape.layers(self.parameters):
            for array in layer:
                array[:] = rng.normal(0, 0.5, array.shape)

    def loss(self, parameters):
        first, *later = self.shape.layers(parameters)
        weights, bias = self.inputs.plain_weights(*first)
        scores = self.X @ weights + bias
        for weights, bias in later:
            scores = np.maximum(scores, 0) @ weights + bias
        if self.squared:
            return self.weights @ (scores[:, 0] - self.targets) ** 2 / 2
        scores = np.c_[np.zeros(ROWS), scores] if self.outputs == 1 else scores
        return self.weights @ (logsumexp(scores, axis=1) - scores[self.rows, self.targets.astype(int)])

    def differences(self, parameters):
        """The gradient by finite differences, for the parameters that these rows reach."""
        gradient = np.zeros(len(parameters))
        parameters = parameters.astype(float)
        first, *later = self.shape.layers(np.arange(len(parameters)))
        reached = np.union1d(np.arange(self.inputs.steady), self.staged.inputs[: self.staged.starts[-1]])
        for n in np.concatenate([a.ravel() for a in (first.weights[reached], first.biases, *sum(later, ()))]):
            step = np.zeros(len(parameters))
            step[n] = 1e-6
            gradient[n] = (self.loss(parameters + step) - self.loss(parameters - step)) / 2e-6
        return gradient

    def compiled(self):
        buffers = self.shape.buffers(self.inputs, self.staged, ROWS, 0.0)
        layers = self.shape.records(ROWS)
        given = layers, self.parameters, scaling_of(self.inputs)
        if not self.staged.dense.size:
            write_plain_weights(*given, buffers)
        slots = passes.forward(*given, self.staged, self.rows, buffers, np.uint64(0))
        loss = passes.output_errors(
            layers, self.kernel_loss, target_matrix(self.targets), self.weights, self.rows, 1.0, buffers
        )
        passes.backward(*given, self.staged, self.rows, slots, 1.0, buffers)
        return loss, buffers.gradient


@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize(("outputs", "squared"), [(1, False), (1, True), (3, False)])
def test_the_gradient_is_that_of_finite_differences(storage, outputs, squared):
    case = Case(storage, outputs, squared)
    loss, gradient = case.compiled()
    assert loss == pytest.approx(case.loss(case.parameters.astype(float)), 1e-5)
    assert np.allclose(gradient, case.differences(case.parameters), 1e-4, 1e-4) and gradient.any()


@pytest.mark.parametrize("storage", ["dense", "wide"])
def test_a_step_is_that_of_a_plain_adamw_loop(storage):
    case = Case(storage, 3)
    rate = 0.01
    decay = 0.5
    assert (case.inputs.steady < len(case.inputs)) == (storage == "wide")
    working = working_zeros(case.shape.parameters)
    weights = case.parameters.astype(float)
    working[CURRENT] = weights
    (momentum, variance, average) = np.zeros((3, len(weights)))
    buffers = case.shape.buffers(case.inputs, case.staged, ROWS, 0.0)
    layers = case.shape.records(ROWS)
    for step in (1, 2):
        settings = DescentSettings(ROWS, rate, decay, 0.0, 1, np.uint64(0), step - 1, step - 1)
        descend(
            layers,
            working,
            scaling_of(case.inputs),
            case.staged,
            target_matrix(case.targets),
            case.weights,
            case.rows,
            case.kernel_loss,
            settings,
            buffers,
        )
        gradient = case.differences(weights) / ROWS
        momentum = 0.9 * momentum + 0.1 * gradient
        variance = 0.99 * variance + 0.01 * gradient**2
        weights[layers[-1]["weights"] :] *= 1 - rate * decay
        weights -= rate * momentum / (1 - 0.9**step) / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8)
        average += (1 - (1 - 1 / step) ** 4) * (weights - average)
        moved = (np.abs(gradient) > 1e-4) & (variance > 1e-8)
        assert np.allclose(
            working[[CURRENT, AVERAGE]][:, moved],
            np.array([weights, average])[:, moved],
            0,
            2e-3 * rate + 1e-4,
        )
        weights = working[CURRENT].astype(float)
    assert moved.sum() > 100


@pytest.mark.parametrize(
    ("squared", "last", "loss"), [(False, "sigmoid", "log"), (True, "linear", "squared")]
)
def test_the_lessons_rule_gives_the_same_gradient(squared, last, loss):
    case = Case("dense", 1, squared)
    layers = [
        lesson.Layer(tuple(map(tuple, w.T.tolist())), tuple(b.tolist()))
        for w, b in case.shape.layers(case.parameters)
    ]
    by_row = [
        lesson.loss_and_gradients(layers, x, [t], ["relu", "relu", last], loss)[1]
        for x, t in zip(case.staged.dense.tolist(), case.targets.tolist())
    ]
    for n, (weights, biases) in enumerate(case.shape.layers(case.compiled()[1])):
        assert np.allclose(
            weights.T,
            np.tensordot(case.weights, np.array([row[n].weights for row in by_row], float), 1),
            1e-4,
            1e-4,
        )
        assert np.allclose(
            biases, case.weights @ np.array([row[n].biases for row in by_row], float), 1e-4, 1e-4
        )
