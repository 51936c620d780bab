"""The multilayer perceptron, on arrays and on tables, and ``--algorithm auto``."""

import _thread
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from samples import houses, noisy, parity, read_csv, write_libsvm
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import rosenblatt
from rosenblatt import MultilayerPerceptron, MultilayerRegressor, TableClassifier, TableRegressor, load, save
from rosenblatt.training.choosing import network

SMALL = {"hidden_layer_sizes": (32, 16), "n_networks": 2, "max_iter": 40, "learning_rate_init": 0.02}
EXCUSED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "batches differ" for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [MultilayerPerceptron(**SMALL), MultilayerRegressor(**SMALL)], expected_failed_checks=lambda _: EXCUSED
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_it_learns_what_no_pair_can_from_unprepared_columns(store):
    (X, y) = parity(1500)
    (X_new, y_new) = parity(500, 1)
    X, X_new = (frame.values * [1e-4, 1, 1e4, 1] + [0, 2000, 0, 0] for frame in (X, X_new))
    model = MultilayerPerceptron(**SMALL).fit(store(X), y)
    assert model.score(X_new, y_new) > 0.88
    assert np.allclose(
        model.decision_function(X_new), model.decision_function(sparse.csr_array(X_new)), 0, 0.02
    )


def test_the_threads_change_no_bit_and_the_seed_does():
    X, y = noisy(400, 9, 3)
    one, many, other = (
        MultilayerPerceptron(**SMALL, n_jobs=jobs, random_state=seed).fit(X, y).decision_function(X)
        for jobs, seed in ((1, 0), (3, 0), (1, 1))
    )
    assert np.array_equal(one, many) and not np.allclose(one, other)


def test_early_stopping_keeps_it_from_learning_noise():
    X = noisy(300, 20)[0]
    y = np.arange(300) // 150
    settings = SMALL | {"max_iter": 150}
    stopped, unstopped = (
        MultilayerPerceptron(**settings, early_stopping=stops).fit(X, y) for stops in (True, False)
    )
    assert stopped.stop_reason_ == "early_stopping" and stopped.n_iter_ < 150 == unstopped.n_iter_
    assert stopped.score(X, y) < 0.9 < unstopped.score(X, y)


def test_row_weights_count():
    X = np.zeros((200, 1))
    y = np.arange(200) % 2
    model = MultilayerPerceptron(**SMALL, early_stopping=False).fit(X, y, 1000 * (1 + 2 * y))
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("share", [0, 0.4])
def test_a_saved_stream_goes_on_to_the_same_bits_and_gains_a_class(share):
    X, y = noisy(300, 6, 3)
    model = MultilayerPerceptron(**SMALL, neuron_share=share).partial_fit(X[y < 2], y[y < 2])
    save(model, "m")
    models = model, load("m")
    for each in models * 30:
        each.partial_fit(X, y)
    assert np.array_equal(*(each.decision_function(X) for each in models)) and model.score(X, y) > 0.8
    assert models[1].get_params() == model.get_params()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"learning_rate_init": 1e9}, "diverged"),
        ({"hidden_layer_sizes": (50_000, 50_000)}, "fill the memory"),
        ({"hidden_layer_sizes": ()}, "hidden_layer_sizes"),
        ({"dropout": 1}, "dropout"),
    ],
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_refusal_changes_nothing(change, cause, method):
    X, y = noisy(3000, 5)
    model = MultilayerRegressor(**SMALL | {"max_iter": 1}).fit(X, y)
    before = model.predict(X)
    with pytest.raises(ValueError, match=f"{cause}|keeps its shape"):
        getattr(model.set_params(**change), method)(X, y)
    assert np.array_equal(model.predict(X), before)


def test_ctrl_c_keeps_the_old_model():
    X, y = noisy(2000, 5)
    model = MultilayerPerceptron(**SMALL | {"max_iter": 1}, early_stopping=False).fit(X, y)
    before = model.decision_function(X)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(max_iter=10**9).fit(X, y)
    assert np.array_equal(model.decision_function(X), before)


@pytest.mark.filterwarnings("ignore:.*categor")
@pytest.mark.parametrize("share", [0, 0.4])
def test_reasons_add_up_and_noise_is_seldom_first(share):
    X, prices = houses()
    model = TableRegressor(MultilayerRegressor(**SMALL, neuron_share=share), holdout=0, link="identity").fit(
        X, prices
    )
    X.loc[:9, "district"] = "unseen"
    X.loc[5:14, "age"] = np.nan
    reasons = model.explain(X, top=None)
    assert np.allclose(
        [sum(size for _, size in row) + model.base_score_ for row in reasons], model.predict(X), 0, 1e-2
    )
    assert np.mean([row[0][0].startswith("luck") for row in reasons]) < 0.02
    assert [entry["columns"] for entry in rosenblatt.inspect(model).scores["effects"]][::3] == [
        ["area"],
        ["luck"],
    ]


def test_reasons_of_bare_features_add_up(cli):
    write_libsvm("t", *noisy(200, 3))
    cli("train t --hidden 16 --epochs 5 --eta 0.01 -o m")
    base = load("m").decision_function(np.zeros((1, 3)))[0]
    assert load("m").hidden_layer_sizes == (16,) and load("m").learning_rate_init == 0.01
    cli("predict m t --explain -o out.xlsx")
    rows = pd.read_excel("out.xlsx", engine="calamine")
    assert np.allclose(rows.filter(like=": size").sum(axis=1) + base, rows["Score"], 0, 1e-4)
    assert "units in each" in cli.refusal("train t --hidden 0") and "keeps its shape" in cli.refusal(
        "train t --from m --hidden 8"
    )
    assert "does not apply" in cli.refusal("train t --algorithm logistic --hidden 8")


def test_auto_takes_a_network_only_where_it_is_clearly_better(cli):
    X, y = parity(1600)
    X.assign(y=y).to_csv("t.csv", index=False)
    result = cli.json("train t.csv --algorithm auto -o m --report r.html")
    assert result["algorithm"] == "MultilayerPerceptron" and result["accuracy"] > 0.85
    assert "while the readable neuron" in cli.err and "--algorithm logistic --terms auto" in cli.err
    assert load("m").estimator == "auto" and read_csv(cli("predict m t.csv --explain"))[0]["explanation"]
    assert cli.json("train t.csv --from m --algorithm auto")["accuracy"] > 0.85
    labels = np.random.default_rng(1).random(1600) < 1 / (1 + np.exp(-2 * X.a.values))
    model = TableClassifier("auto").fit(X, labels)
    assert type(model.estimator_).__name__ == "LogisticNeuron" and any(
        "Chose the readable" in note for note in model.notes_
    )
    assert type(clone(model).set_params(increasing=["a"]).fit(X, y).estimator_).__name__ == "LogisticNeuron"


def test_auto_on_bare_features(cli):
    X, y = parity(1600)
    write_libsvm("t", X.values, (y == "odd") * 1)
    assert cli.json("train t --algorithm auto")["accuracy"] > 0.85


def test_very_many_features_get_one_small_network(cli, monkeypatch):
    monkeypatch.setattr(network, "_WIDE", 30)
    write_libsvm("t", *noisy())
    settings = cli.json("train t --algorithm multilayer --epochs 2")["settings"]
    assert (settings["hidden_layer_sizes"], settings["n_networks"]) == (
        [32],
        1,
    ) and "to save memory" in cli.err
