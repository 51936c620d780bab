"""The logistic and the linear neuron on arrays."""

import numpy as np
import pytest
from samples import bits, noisy
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from rosenblatt import LinearNeuron, LogisticNeuron, load, save


def amounts(rows=300, width=12):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, width)) * np.logspace(-1, 2, width) + 5
    return X, X @ (rng.normal(size=width) / X.std(axis=0)) + rng.normal(size=rows) + 1e4


def excuses(estimator):
    if estimator.alpha != "auto":
        return {}
    reason = "the folds that choose alpha keep a weighted row whole, but part its repeats"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@parametrize_with_checks(
    [LogisticNeuron(), LinearNeuron(), LogisticNeuron(alpha=1), LinearNeuron(alpha=1)],
    expected_failed_checks=excuses,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("classes", "width"), [(2, 37), (3, 37), (7, 250), (11, 9), (18, 9)])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_it_is_logistic_regression(classes, width, store):
    X, y = noisy(300, width, classes)
    weights = np.random.default_rng(1).uniform(0, 2, 300)
    ours = LogisticNeuron(alpha=0.5).fit(store(X), y, weights)
    theirs = LogisticRegression(C=2, tol=1e-12, max_iter=9999).fit(X, y, weights)
    assert np.allclose(ours.coef_, theirs.coef_, 0, 1e-4) and ours.stop_reason_ == "solved"
    assert np.allclose(ours.predict_proba(X), theirs.predict_proba(X), 0, 1e-4)
    assert np.array_equal(ours.predict(X), ours.predict_proba(X).argmax(axis=1))


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_it_is_ridge(fit_intercept, store):
    X, y = amounts()
    ours = LinearNeuron(alpha=3, fit_intercept=fit_intercept).fit(store(X), y)
    theirs = Ridge(3, fit_intercept=fit_intercept).fit(X, y)
    assert np.allclose(ours.coef_, theirs.coef_, 1e-6, 1e-6) and np.isclose(
        ours.intercept_, theirs.intercept_
    )


def test_neither_the_seed_nor_the_threads_change_the_solution():
    X, y = noisy(20_000, 40, 3)
    assert bits(LogisticNeuron(alpha=1, n_jobs=1).fit(X, y)) == bits(
        LogisticNeuron(alpha=1, n_jobs=3, random_state=5).fit(X, y)
    )


def test_noise_gets_a_stronger_penalty_than_signal():
    X, y = noisy(300, 30)
    signal, noise = (LogisticNeuron().fit(X, labels).alpha_ for labels in (y, np.arange(300) // 150))
    assert noise > 10 * signal


def test_batches_of_amounts_give_nearly_the_whole_fit():
    X, y = amounts()
    model = LinearNeuron(alpha=1e-3)
    for start in range(0, 300, 30):
        model.partial_fit(X[start : start + 30], y[start : start + 30])
        save(model, "m")
        model = load("m")
    assert np.allclose(model.predict(X), Ridge(1e-3).fit(X, y).predict(X), 0, 0.1)


def test_a_later_batch_does_not_erase_the_earlier_rows():
    X, y = noisy(2_000, 10)
    model = LogisticNeuron(alpha=1).fit(X[:1900], y[:1900])
    before = model.predict_proba(X)
    model.partial_fit(X[1900:][y[1900:] == 0], y[1900:][y[1900:] == 0])
    assert 0 < np.abs(model.predict_proba(X) - before).mean() < 0.03
    model.partial_fit(X[:1], [2])
    assert np.abs(model.predict_proba(X)[:, :2] - before).mean() < 0.05


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_bad_row_is_named_and_changes_nothing(method):
    X, y = noisy()
    model = LogisticNeuron().fit(X, y)
    before = bits(model)
    X[7, 3] = np.nan
    with pytest.raises(ValueError, match="NaN in row 7"):
        getattr(model, method)(X, y)
    assert bits(model) == before


def test_too_few_steps_are_a_warning():
    with pytest.warns(ConvergenceWarning, match="best fit"):
        assert LogisticNeuron(max_iter=2).fit(*noisy()).stop_reason_ == "unsolved"


@pytest.mark.parametrize("seed", [3, 5, 9])
def test_many_classes_of_few_rows_are_fitted_under_a_tiny_penalty(seed):
    dice = np.random.default_rng(seed)
    y = np.arange(200) % 40
    rare = sparse.random_array((200, 2000), density=0.003, random_state=dice) / 10
    X = sparse.hstack([np.eye(40)[y] * 0.2 + dice.normal(size=(200, 40)) * 0.1, rare], "csr")
    assert LogisticNeuron(alpha=1e-7).fit(X, y).predict_proba(X)[np.arange(200), y].min() > 0.99


@pytest.mark.parametrize("size", [1e-6, 1e6])
def test_the_chosen_penalty_follows_the_size_of_the_weights(size):
    for neuron, (X, y) in ((LinearNeuron, amounts()), (LogisticNeuron, noisy())):
        plain = neuron().fit(X, y)
        weighted = neuron().fit(X, y, sample_weight=np.full(len(y), size))
        assert weighted.alpha_ == pytest.approx(size * plain.alpha_)
        assert weighted.coef_ == pytest.approx(plain.coef_, abs=1e-4)
