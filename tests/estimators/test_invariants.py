"""What holds for every estimator."""

import _thread
import pickle
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import WORKSHEET, bits, noisy
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from rosenblatt import Adaline, AveragedPerceptron, Perceptron
from rosenblatt.model.algorithms import ALGORITHMS

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
KINDS = [
    algorithm.estimator_type("classifier")
    for algorithm in ALGORITHMS
    if algorithm.learner_type.recipe == "perceptron"
]
every_kind = pytest.mark.parametrize("kind", KINDS)
online = pytest.mark.parametrize(
    "model",
    [
        Perceptron(shuffle=False),
        AveragedPerceptron(shuffle=False),
        Adaline(eta0=0.01, batch_size=1, shuffle=False),
    ],
)
EXCUSED = {
    f"check_sample_weight_equivalence_on_{storage}_data": "one step of weight 2 is not two steps"
    for storage in ("dense", "sparse")
}


@parametrize_with_checks([kind() for kind in KINDS], expected_failed_checks=lambda _: EXCUSED)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_kind
def test_works_inside_scikit_learn_and_with_frames(kind):
    X, y = noisy(300, 5)
    y = np.array(["아니오", "예"])[y]
    frame = pd.DataFrame(X, columns=list("abcde"))
    search = GridSearchCV(
        make_pipeline(StandardScaler(), kind()), {f"{kind.__name__.lower()}__max_iter": [5, 20]}
    )
    assert search.fit(frame, y).score(frame, y) > 0.7
    assert CalibratedClassifierCV(kind(max_iter=5)).fit(X, y).predict_proba(X).shape == (300, 2)
    polars = kind(max_iter=5).fit(pl.DataFrame(frame.to_dict("list")), pl.Series(y))
    assert bits(pickle.loads(pickle.dumps(polars))) == bits(kind(max_iter=5).fit(frame, pd.Series(y)))
    with pytest.raises(ValueError, match="feature names"):
        polars.predict(frame[list("edcba")])


@online
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("size", [1, 7])
def test_batches_equal_fit(model, classes, size):
    X, y = noisy(classes=classes)
    streamed = clone(model)
    for start in [*range(0, 200, size)] * 2:
        streamed.partial_fit(X[start : start + size], y[start : start + size], classes=np.arange(classes))
        streamed.predict(X[:1])
    assert bits(streamed) == bits(clone(model).set_params(max_iter=2).fit(X, y))
    assert bits(streamed) == bits(clone(model).set_params(max_iter=1).fit(X, y).partial_fit(X, y))
    assert [streamed.predict(row[None])[0] for row in X] == streamed.predict(X).tolist()


@every_kind
def test_warm_start_goes_on_exactly(kind):
    X, y = noisy()
    assert bits(kind(max_iter=3, warm_start=True).fit(X, y).fit(X, y)) == bits(kind(max_iter=6).fit(X, y))


def test_late_classes_keep_what_was_learned():
    X, y = noisy()
    labels = np.array(["b", "d"])[y]
    model = AveragedPerceptron().partial_fit(X[y == 1], labels[y == 1])
    assert set(model.predict(X)) == {"d"}
    before = model.partial_fit(X, labels).predict(X)
    model.partial_fit(X[:1], ["b"], classes=["b", "c", "d"], sample_weight=[0])
    assert model.classes_.tolist() == ["b", "c", "d"] and not model.coef_[1].any()
    assert np.array_equal(model.predict(X), before)


def broken_csr(**parts):
    X = sparse.csr_array(np.eye(2))
    for name, values in parts.items():
        setattr(X, name, np.array(values, np.int32))
    return X


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("kind", [AveragedPerceptron, Adaline])
@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (np.array([[1, -9], [np.nan, 1]]), [1, 7], "NaN in row 1"),
        (np.array([[np.inf, 1]] * 2), [1, -1], "infinity in row"),
        (sparse.csr_array([[1, -9], [np.nan, 0]]), [1, -1], "NaN in row 1"),
        (np.array([[1e308, -1e308]] * 4), [1, -1] * 2, "overflow"),
        (np.zeros((0, 2)), [], "0 sample"),
        (np.eye(2), [0.5, 1], "continuous"),
        (np.eye(2), [1, None], "missing"),
        (np.eye(2), [1, 1, -1], "2 rows but 3 labels"),
        (broken_csr(indices=[0, 2]), [1, -1], "entry in column 2"),
        (broken_csr(indices=[-1, 0]), [1, -1], "entry in column -1"),
        (broken_csr(indptr=[0, 5, 2]), [1, -1], "indptr"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(kind, method, X, y, cause):
    model = kind().fit(*WORKSHEET)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=cause):
        getattr(model, method)(X, y)
    assert pickle.dumps(model) == before


def test_other_refusals():
    model = Perceptron().fit(*WORKSHEET)
    for call, cause in [
        (lambda: model.predict(np.ones((1, 3))), "3 features"),
        (lambda: model.predict(np.array([[np.nan, 1]])), "NaN"),
        (lambda: model.partial_fit(np.array([[np.nan, 1]]), [1]), "NaN"),
        (lambda: model.fit(np.eye(2), [1, 1]), "one class"),
        (lambda: model.fit(sparse.csr_array((2, 2**40)), [0, 1]), "limit"),
        (lambda: model.fit(sparse.csr_array((500, 2**26)), range(500)), "features x classes"),
        (lambda: Perceptron(update="error", min_margin=1).fit(*WORKSHEET), "min_margin"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    assert model.score(*WORKSHEET) == 1


@pytest.mark.parametrize("form", ["array", "memory map", "csr"])
def test_input_is_not_copied(form):
    X, y = noisy(4000, 500)
    if form == "memory map":
        np.save("X.npy", X)
    X = {"array": lambda: X, "memory map": lambda: np.load("X.npy", "r"), "csr": lambda: sparse.csr_array(X)}[
        form
    ]()
    AveragedPerceptron().fit(X, y)
    tracemalloc.start()
    AveragedPerceptron().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def test_ctrl_c_ends_an_endless_fit_and_keeps_the_model():
    X, y = noisy(20_000, 20)
    model = AveragedPerceptron().fit(X, y)
    before = bits(model)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with it ignored
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        model.set_params(max_iter=10**9, warm_start=True).fit(X, y)
    assert bits(model) == before


def test_threads_predict_alike():
    X, y = noisy(300, 4000, 3)
    X = sparse.csr_array(X * (np.abs(X) > 2.5))
    model = AveragedPerceptron().partial_fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        scores = list(pool.map(lambda i: model.decision_function(X[[i]]), range(300)))
    assert np.array_equal(np.vstack(scores), model.decision_function(X))


def test_stop_reasons_and_progress(capsys):
    X, y = noisy(30_000, 5)
    assert Perceptron().fit(X, y).stop_reason_ == "stalled"
    assert Perceptron(tol=None, max_iter=30).fit(X, y).stop_reason_ == "max_iter"
    model = AveragedPerceptron(early_stopping=True, max_iter=200, verbose=1).fit(X, y)
    assert model.stop_reason_ == "early_stopping" and "epoch" in capsys.readouterr().err


def test_balanced_weights_lift_the_rare_class():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.05
    X = rng.standard_normal((3000, 2)) + y[:, None]
    plain, lifted = (
        AveragedPerceptron(class_weight=w).fit(X, y).predict(X[y]).mean() for w in (None, "balanced")
    )
    assert plain < 0.3 and lifted > 0.6


@pytest.mark.parametrize("batch_size", [None, 1, 16])
def test_adaline_finds_a_safe_rate(batch_size):
    X, y = noisy(width=4)
    best = np.linalg.lstsq(np.c_[X, np.ones(200)], 2 * y - 1, rcond=None)[0]
    assert Adaline(batch_size=batch_size).fit(X, y).coef_[0] == pytest.approx(best[:4], abs=0.05)
    with pytest.warns(ConvergenceWarning, match="Scale"):
        model = Adaline(batch_size=batch_size).fit(X + [1e4, 0, 0, 0], y)
    for scale in (1, 1e3, 1e6):
        model.partial_fit(X * scale, y)
    assert np.abs(model.coef_).max() < 10
    with pytest.raises(ValueError, match="Scale the features.*smaller"):
        Adaline(eta0=1, batch_size=batch_size).fit(X * 1e6, y)
