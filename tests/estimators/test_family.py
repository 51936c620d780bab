"""Passive-aggressive steps, penalties and forgetting, each beside a naive loop or scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from samples import WORKSHEET, bits, noisy, write_libsvm
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone

from rosenblatt import (
    AveragedPerceptron,
    PassiveAggressiveClassifier,
    Perceptron,
    TableClassifier,
    load,
    save,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
IN_ORDER = {"shuffle": False, "tol": None}
MODELS = [
    PassiveAggressiveClassifier(max_iter=3),
    PassiveAggressiveClassifier(max_iter=3, loss="squared_hinge", average=50),
    Perceptron(max_iter=3, penalty="l2", alpha=0.3),
    Perceptron(max_iter=3, penalty="l1", alpha=0.01),
    Perceptron(max_iter=3, penalty="elasticnet", alpha=0.1, multi_class="ovr"),
    AveragedPerceptron(max_iter=3, half_life=1),
]


def plane(model):
    return np.c_[model.coef_, model.intercept_]


def signs(y, classes):
    return np.where(y[:, None] == (np.arange(classes) if classes > 2 else 1), 1, -1)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (PassiveAggressiveClassifier(max_iter=1, fit_intercept=False), [0.1, 0.7, 0]),
        (PassiveAggressiveClassifier(max_iter=1), [0.092, 0.764, 0.084]),
        (Perceptron(penalty="l2", alpha=0.1, max_iter=2), [-0.4331151, 2.8885248, 0]),
        (Perceptron(penalty="l1", alpha=0.1, max_iter=2), [-0.2, 2.2, 0]),
    ],
)
def test_known_answers(model, expected):
    assert plane(model.set_params(**IN_ORDER).fit(*WORKSHEET))[0] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("loss", "average"), [("hinge", False), ("squared_hinge", True), ("hinge", 70)])
def test_passive_aggressive_equals_a_naive_loop(classes, loss, average):
    X, y = noisy(classes=classes)
    weights = np.linspace(0.5, 1.5, len(y))
    W = 0 * signs(y, classes)[:1].T * np.zeros(38)
    seen = []
    for x, own, weight in list(zip(np.c_[X, np.ones(len(y))], signs(y, classes), weights)) * 2:
        losses = np.maximum(0, 1 - own * (W @ x))
        square = x @ x - 1
        lengths = np.minimum(0.1, losses / square) if loss == "hinge" else losses / (square + 5)
        seen.append(W := W + np.outer(weight * own * lengths, x))
    model = PassiveAggressiveClassifier(C=0.1, loss=loss, average=average, max_iter=2, **IN_ORDER)
    expected = np.mean(seen[average - 1 :], axis=0) if average else W
    assert plane(model.fit(X, y, sample_weight=weights)) == pytest.approx(expected)


def test_passive_aggressive_stops_where_scikit_learn_does():
    X, y = noisy()
    theirs = linear_model.SGDClassifier(penalty=None, learning_rate="pa1", eta0=0.01, shuffle=False).fit(X, y)
    ours = PassiveAggressiveClassifier(C=0.01, shuffle=False).fit(X, y)
    assert ours.n_iter_ == theirs.n_iter_ > 6 and plane(ours) == pytest.approx(plane(theirs))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("penalty", "share"), [("l2", 0), ("l1", 1), ("elasticnet", 0.15)])
def test_penalties_equal_a_naive_loop_and_scikit_learn(classes, penalty, share):
    X, y = noisy(classes=classes)
    W, paid = np.zeros((2, signs(y, classes).shape[1], 37))
    b = np.zeros(len(W))
    owed = 0
    for x, own in list(zip(X, signs(y, classes))) * 3:
        steps = 0.5 * own * (own * (W @ x + b) <= 0)
        W = W * (1 - (1 - share) * 0.07) + np.outer(steps, x)
        b = b + steps
        owed = owed + share * 0.07
        clipped = np.sign(W) * np.maximum(0, abs(W) - (owed + np.sign(W) * paid))
        paid = paid + (clipped - W) * (x != 0)
        W = np.where(x != 0, clipped, W)
    settings = {"penalty": penalty, "alpha": 0.14, "eta0": 0.5, "max_iter": 3, **IN_ORDER}
    ours = Perceptron(multi_class="ovr", **settings)
    assert plane(ours.fit(X, y)) == pytest.approx(np.c_[W, b])
    theirs = linear_model.Perceptron(**settings).fit(X + 0.1, y)  # which also clips where a row has 0
    assert plane(ours.fit(X + 0.1, y)) == pytest.approx(plane(theirs))


@pytest.mark.parametrize("classes", [2, 4])
def test_a_penalty_of_zero_changes_nothing(classes):
    X, y = noisy(classes=classes)
    assert bits(Perceptron(max_iter=3, penalty="elasticnet", alpha=0).fit(X, y)) == bits(
        Perceptron(max_iter=3).fit(X, y)
    )


@pytest.mark.parametrize("half_life", [1, 40.5])
def test_forgetting_equals_a_weighted_mean_of_the_plain_run(half_life):
    X, y = noisy(900, 5, 3)
    plain = Perceptron()
    seen = [plane(plain.partial_fit(X[[n]], y[[n]], [0, 1, 2])) for n in range(len(y))]
    expected = np.average(seen, axis=0, weights=2 ** ((np.arange(len(y)) - len(y)) / half_life))
    assert plane(AveragedPerceptron(half_life=half_life).partial_fit(X, y)) == pytest.approx(expected)


def test_a_table_forgets_too():
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((4000, 2)), columns=["a", "b"])
    y = (X.a > 0).to_numpy()
    never, soon = (
        TableClassifier(AveragedPerceptron(half_life=own)).partial_fit(X, y).partial_fit(X[:1000], ~y[:1000])
        for own in (None, 100)
    )
    assert never.score(X, ~y) < 0.2 and soon.score(X, ~y) > 0.95


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("classes", "dtype"), [(2, np.float64), (3, np.float32)])
def test_one_result(model, classes, dtype):
    X, y = noisy(classes=classes, dtype=dtype)
    model = clone(model).set_params(shuffle=False)
    whole = clone(model).fit(X, y)
    assert bits(clone(model).fit(sparse.csr_array(X), y)) == bits(whole) and whole.coef_.dtype == dtype
    save(model.set_params(max_iter=1).fit(X, y), "m")
    streamed = load("m").partial_fit(X, y)
    for n in range(len(y)):
        streamed.partial_fit(X[n : n + 1], y[n : n + 1]).predict(X[:1])
    assert bits(streamed) == bits(whole)


@pytest.mark.parametrize("model", MODELS)
def test_a_refused_batch_is_undone_even_across_a_rescaling(model):
    X, y = noisy(600)
    model = clone(model).fit(X, y)
    before = pickle.dumps(model)
    X[-1, 0] = np.nan
    with pytest.raises(ValueError, match="NaN in row 599"):
        model.partial_fit(X, y)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (Perceptron(max_iter=2), {"penalty": "l1"}),
        (AveragedPerceptron(), {"half_life": 9}),
        (MODELS[1], {"average": 0}),
    ],
)
def test_a_setting_may_change_between_batches(model, change):
    X, y = noisy()
    before = bits(model := clone(model).fit(X, y))
    save(model.set_params(**change), "m")
    assert bits(load("m")) == before
    going_on = model.partial_fit(X[:1], y[:1]).partial_fit(X, y)
    assert bits(load("m").partial_fit(X[:1], y[:1]).partial_fit(X, y)) == bits(going_on) != before


@pytest.mark.parametrize(
    ("flags", "setting", "value"),
    [
        ("--penalty l1 --alpha 0.01", "alpha", 0.01),
        ("--half-life 50", "half_life", 50),
        ("--algorithm passive-aggressive", "C", 1),
    ],
)
def test_the_command_streams_and_resumes(cli, flags, setting, value):
    write_libsvm("t", *noisy())
    line = f"train t {flags} --epochs 3 --no-shuffle"
    assert cli.json(f"{line} -o whole")["settings"][setting] == value
    for more in ("", "--resume"):
        cli(f"{line} --memory 20KB --checkpoint c {more} -o m")
        assert bits(load("m")) == bits(load("whole"))


def test_refusals(cli):
    assert "--penalty" in cli.refusal("train iris --algorithm perceptron --alpha 1")
    assert "does not apply" in cli.refusal("train iris --algorithm pocket --half-life 5")
    assert "Dask" in cli.refusal("train iris --penalty l2 --dask local")
    for model in (
        Perceptron(penalty="L3"),
        Perceptron(l1_ratio=2),
        AveragedPerceptron(half_life=0.5),
        PassiveAggressiveClassifier(C=0),
    ):
        with pytest.raises(ValueError, match="penalty|l1_ratio|half_life|C must"):
            model.fit(*WORKSHEET)
