"""Each loss against finite differences, and losses from outside the package in neurons and networks."""

from dataclasses import dataclass
from math import exp, log, log1p, sqrt

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from rosenblatt.engine import loop
from rosenblatt.engine.losses import LogisticLoss, Loss, OutputScale, SoftmaxLoss, SquaredLoss
from rosenblatt.engine.network.descent import descend
from rosenblatt.engine.network.learner import MultilayerLearner
from rosenblatt.engine.neurons import gradient
from rosenblatt.engine.neurons.learners import NeuronLearner
from rosenblatt.engine.rows import Batch, Rows


@dataclass(frozen=True)
class PseudoHuber(Loss):
    """A loss with a parameter."""

    delta: float

    @property
    def parameters(self):
        return (self.delta,)

    @staticmethod
    def formula(row):
        delta = row.parameters[0]
        error = row.scores[0] - row.targets[0]
        root = sqrt(1 + (error / delta) ** 2)
        row.gradients[0] = row.weight * error / root
        row.curvatures[0] = row.weight / root**3
        return row.weight * delta**2 * (root - 1)

    def inverse_link(self, scores):
        return scores


class Poisson(Loss):
    """A loss with a log link: half the Poisson deviance."""

    @staticmethod
    def formula(row):
        count = row.targets[0]
        mean = exp(row.scores[0])
        row.gradients[0] = row.weight * (mean - count)
        row.curvatures[0] = row.weight * mean
        return row.weight * (mean - count + count * (log(max(count, 1e-300)) - row.scores[0]))

    def inverse_link(self, scores):
        return np.exp(scores)

    def starting_score(self, mean_target):
        return log(mean_target)

    def output_scale(self, mean_target, deviation):
        return OutputScale(shift=log(mean_target))

    def scaled_targets(self, targets, scale):
        return targets / exp(scale.shift)


class Sigmoids(Loss):
    """A loss with several targets for a row."""

    @staticmethod
    def formula(row):
        total = 0.0
        for k in range(row.outputs):
            score = row.scores[k]
            probability = 1 / (1 + exp(-score))
            row.gradients[k] = row.weight * (probability - row.targets[k])
            row.curvatures[k] = row.weight * probability * (1 - probability)
            total += log1p(exp(score)) - row.targets[k] * score
        return row.weight * total

    def inverse_link(self, scores):
        return expit(scores)


rng = np.random.default_rng(0)
X = rng.normal(size=(600, 3))
WEIGHTS = rng.uniform(0.5, 2, len(X))
MEANS = np.exp(3 + X @ [0.5, -0.3, 0])
COUNTS = rng.poisson(MEANS).astype(float)
PROBABILITIES = expit(3 * X)
LABELS = (rng.random(X.shape) < PROBABILITIES).astype(int)
each_loss = pytest.mark.parametrize(
    ("loss", "outputs", "targets"),
    [
        (SquaredLoss(), 1, COUNTS / 20),
        (LogisticLoss(), 1, LABELS[:, 0]),
        (SoftmaxLoss(), 3, X.argmax(axis=1)),
        (PseudoHuber(0.5), 1, COUNTS / 20),
        (Poisson(), 1, COUNTS // 10),
        (Sigmoids(), 3, LABELS),
    ],
    ids=["squared", "logistic", "softmax", "huber", "poisson", "sigmoids"],
)


def fitted(learner, loss, targets, outputs=1, weights=None):
    source = loop.InMemory(Batch.of(Rows(X), targets, loss, weights), 0)
    state = learner.start(outputs, X.shape[1], float, "C")
    return learner.fit(state, loop.FitContext(source, learner.plan_for(len(X))))


def predictions(state, loss):
    return loss.inverse_link(state.score(Rows(X), False).scores)


@each_loss
def test_derivatives_are_those_of_finite_differences(loss, outputs, targets):
    scores = 2 * X[:, ::-1][:, :outputs]
    values, gradients, curvatures = loss.evaluate(scores, targets)
    assert (values >= 0).all()
    for k, step in enumerate(1e-4 * np.eye(outputs)):
        above = loss.values(scores + step, targets)
        below = loss.values(scores - step, targets)
        assert gradients[:, k] == pytest.approx((above - below) / 2e-4, rel=1e-6, abs=1e-6)
        assert curvatures[:, k] == pytest.approx((above - 2 * values + below) / 1e-8, rel=1e-4, abs=1e-4)
    assert loss.values(scores, targets) == pytest.approx(values)
    assert loss.gradients(scores, targets) == pytest.approx(gradients)
    assert loss.curvatures(scores, targets) == pytest.approx(curvatures)
    assert loss.is_quadratic == (np.ptp(curvatures) == 0)


@each_loss
def test_a_pass_adds_up_the_weighted_rows(loss, outputs, targets):
    weights = np.zeros((4, gradient.padded(outputs)))
    weights[:, :outputs] = np.random.default_rng(1).normal(size=(4, outputs))
    with_bias = np.c_[X, np.ones(len(X))]
    values, gradients, curvatures = loss.evaluate(with_bias @ weights[:, :outputs], targets)
    total = gradient.gradient_pass(Batch.of(Rows(X), targets, loss, WEIGHTS), weights, outputs, 1)
    assert total.loss == pytest.approx(WEIGHTS @ values)
    assert total.gradient[:, :outputs] == pytest.approx((with_bias.T * WEIGHTS) @ gradients)
    assert total.curvature[:outputs] == pytest.approx(WEIGHTS @ curvatures)
    assert not total.gradient[:, outputs:].any()


def test_the_inverse_links_give_amounts_and_probabilities():
    assert SquaredLoss().inverse_link(X) is X
    assert LogisticLoss().inverse_link(X[:, :1]) == pytest.approx(expit(X[:, :1]))
    classes = X.argmin(axis=1)
    errors = SoftmaxLoss().inverse_link(X) - np.eye(3)[classes]
    assert errors == pytest.approx(SoftmaxLoss().gradients(X, classes))


def test_arrays_that_a_kernel_would_misread_are_refused():
    with pytest.raises(ValueError, match="use LogisticLoss"):
        SoftmaxLoss().evaluate(X[:, :1], np.zeros(len(X)))
    with pytest.raises(ValueError, match="600 rows of scores, but 5 of targets"):
        SquaredLoss().evaluate(X[:, :1], np.zeros(5))


def test_a_neuron_with_a_log_link_is_poisson_regression():
    state = fitted(NeuronLearner(alpha=50.0), Poisson(), COUNTS, weights=WEIGHTS)
    peer = PoissonRegressor(alpha=50 / WEIGHTS.sum(), tol=1e-10).fit(X, COUNTS, WEIGHTS)
    assert np.r_[state.weights[0], state.bias] == pytest.approx(np.r_[peer.coef_, peer.intercept_], abs=1e-5)
    assert state.mass == pytest.approx(WEIGHTS @ COUNTS, 1e-5)  # the summed curvature, which is the mean


def test_a_neuron_with_several_targets_is_a_logistic_regression_for_each():
    state = fitted(NeuronLearner(alpha=1.0), Sigmoids(), LABELS, outputs=3)
    for weights, labels in zip(state.weights, LABELS.T):
        assert weights == pytest.approx(LogisticRegression(tol=1e-10).fit(X, labels).coef_[0], abs=1e-4)


def test_a_parameter_reaches_the_formula_while_the_penalty_is_chosen():
    amounts = 2 * X[:, 0] + 30 * (np.arange(len(X)) % 10 == 0)
    robust = fitted(NeuronLearner(), PseudoHuber(0.1), amounts)
    nearly_squared = fitted(NeuronLearner(), PseudoHuber(1000.0), amounts)
    assert robust.bias[0] == pytest.approx(0, abs=0.05)
    assert nearly_squared.bias[0] == pytest.approx(3, abs=0.1)


def test_a_network_learns_with_outside_losses():
    learner = MultilayerLearner(hidden_layer_sizes=(16,), n_networks=2, dropout=0.0, learning_rate_init=0.01)
    means = predictions(fitted(learner, Poisson(), COUNTS), Poisson())
    assert np.abs(means[:, 0] / MEANS - 1).mean() < 0.08
    probabilities = predictions(fitted(learner, Sigmoids(), LABELS, outputs=3), Sigmoids())
    assert np.abs(probabilities - PROBABILITIES).mean() < 0.06


def test_a_new_loss_compiles_no_training_kernel_again():
    kernels = (gradient._one_output, descend)
    learner = MultilayerLearner(hidden_layer_sizes=(4,), n_networks=1, max_iter=1, neuron_share=0.5)
    fitted(learner, SquaredLoss(), COUNTS)
    before = [len(kernel.signatures) for kernel in kernels]
    fitted(learner, PseudoHuber(2.0), COUNTS)
    fitted(learner, LogisticLoss(), LABELS[:, 0])
    assert [len(kernel.signatures) for kernel in kernels] == before
