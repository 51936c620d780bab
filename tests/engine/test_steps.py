"""The engine against a naive loop, and the promise of one result."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import bits, noisy
from scipy import sparse

from rosenblatt import Adaline, AveragedPerceptron, Perceptron, PocketPerceptron
from rosenblatt.engine import rows as engine_rows
from rosenblatt.engine import scoring
from rosenblatt.engine.learners import class_threads
from rosenblatt.engine.rows import Rows
from rosenblatt.engine.shuffle import hold_out, permutation

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def naive(X, y, weight, epochs, eta0, update, min_margin, tie, multi_class, fit_intercept, shuffle):
    """Every (w, b) after every step, as the documentation words the rule."""
    present = weight > 0
    X = np.c_[X, np.full(len(X), float(fit_intercept))][present]
    y = y[present]
    weight = weight[present]
    classes = sorted(set(y))
    W = np.zeros((len(classes) if len(classes) > 2 else 1, X.shape[1]))
    visited = []
    for epoch in range(epochs):
        for i in permutation(len(X), 0, epoch) if shuffle else range(len(X)):
            s = W @ X[i]
            true = classes.index(y[i])
            step = eta0 * weight[i] * X[i]
            if len(W) > 1 and multi_class == "joint":
                rival = max((k for k in range(len(W)) if k != true), key=lambda k: s[k])
                if s.argmax() != true if update == "error" else s[true] - s[rival] <= min_margin:
                    W[true] += step
                    W[rival] -= step
            else:
                for k in range(len(W)):
                    sign = 1 if true == (k if len(W) > 1 else 1) else -1
                    guess = 1 if s[k] > 0 or (s[k] == 0 and tie == "positive" and len(W) == 1) else -1
                    W[k] += step * (sign - guess if update == "error" else sign * (sign * s[k] <= min_margin))
            visited.append(W.copy())
    return np.array(visited)


@given(
    seed=st.integers(0, 999),
    classes=st.sampled_from([2, 2, 3, 5, 18]),
    width=st.sampled_from([1, 3, 16, 35]),
    rule=st.sampled_from([("margin", 0), ("margin", 2), ("error", 0)]),
    storage=st.sampled_from([np.asarray, sparse.csr_array]),
    settings=st.fixed_dictionaries(
        {
            "eta0": st.sampled_from([1, 0.5]),
            "tie": st.sampled_from(["negative", "positive"]),
            "multi_class": st.sampled_from(["joint", "ovr"]),
            "fit_intercept": st.booleans(),
            "shuffle": st.booleans(),
        }
    ),
)
def test_weights_and_their_mean_equal_a_naive_loop(seed, classes, width, rule, storage, settings):
    X, y = noisy(30, width, classes, seed)
    X = np.round(2 * X)
    weight = np.random.default_rng(seed).integers(0, 3, 30).astype(float)
    weight[:2] = 1
    settings = {**settings, "update": rule[0], "min_margin": rule[1]}
    visited = naive(X, y, weight, 4, **settings)
    for kind, expected in ((Perceptron, visited[-1]), (AveragedPerceptron, visited.mean(axis=0))):
        model = kind(max_iter=4, **settings).fit(storage(X), y, sample_weight=weight)
        assert np.array_equal(np.c_[model.coef_, model.intercept_], expected)


@given(seed=st.integers(0, 999), classes=st.sampled_from([2, 3]))
def test_the_pocket_holds_the_best_visited_weights(seed, classes):
    X, y = noisy(25, 3, classes, seed)
    X = np.round(2 * X)
    weight = np.random.default_rng(seed).integers(1, 4, 25).astype(float)
    visited = naive(X, y, weight, 3, 1, "margin", 0, "negative", "joint", True, True)
    scores = np.r_[visited[:1] * 0, visited] @ np.c_[X, np.ones(25)].T
    guesses = scores[:, 0] > 0 if classes == 2 else scores.argmax(axis=1)
    model = PocketPerceptron(max_iter=3).fit(X, y, sample_weight=weight)
    assert (model.predict(X) == y) @ weight == ((guesses == y) @ weight).max()


def wide_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def unsorted(X):
    flipped = sparse.csr_array(X[:, ::-1])
    return sparse.csr_array((flipped.data, X.shape[1] - 1 - flipped.indices, flipped.indptr), X.shape)


@pytest.mark.parametrize(
    ("model", "classes", "dtype"),
    [
        (AveragedPerceptron(), 2, np.float64),
        (AveragedPerceptron(), 2, np.float32),
        (AveragedPerceptron(), 19, np.float64),
        (Perceptron(max_iter=5, multi_class="ovr", init="normal"), 6, np.float64),
        (PocketPerceptron(max_iter=2), 2, np.float64),
        (Adaline(max_iter=3, batch_size=4), 3, np.float64),
        (Adaline(max_iter=3), 2, np.float64),
    ],
)
def test_one_result_whatever_the_storage_and_threads(model, classes, dtype, monkeypatch):
    X, y = noisy(classes=classes, dtype=dtype)
    expected = bits(model.fit(X, y)), model.decision_function(X).tobytes()
    assert model.coef_.dtype == dtype
    monkeypatch.setattr(engine_rows, "_CALL_WORK", 3000)
    for form in (np.asfortranarray, sparse.csr_matrix, sparse.coo_array, unsorted, wide_indices):
        model.set_params(n_jobs=2).fit(form(X), y)
        assert (bits(model), model.decision_function(form(X)).tobytes()) == expected
        assert model.decision_function(X).tobytes() == expected[1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("min_margin", [0, 0.3])
def test_one_result_where_rounding_decides_the_step(dtype, min_margin):
    # Sums of tenths often miss the threshold by a rounding error, whose sign depends on the order of adding.
    rng = np.random.default_rng(0)
    X = (rng.integers(-1, 2, (20_000, 40)) * 0.1).astype(dtype)
    y = rng.integers(0, 2, 20_000)
    model = Perceptron(max_iter=2, tol=None, min_margin=min_margin, fit_intercept=False)
    assert bits(model.fit(X, y)) == bits(model.fit(sparse.csr_array(X), y))


def test_one_result_on_two_threads_with_many_rows():
    X, y = noisy(60_000, 5, 6)
    for mode in ("joint", "ovr"):
        one, two = (AveragedPerceptron(max_iter=3, multi_class=mode, n_jobs=n).fit(X, y) for n in (1, 2))
        assert (bits(one), one.updates_) == (bits(two), two.updates_)


def test_one_result_without_vector_instructions():
    np.savez("rows.npz", *noisy(classes=5))
    program = """if True:
        import numpy as np, scipy.sparse, rosenblatt
        X, y = np.load("rows.npz").values()
        unsorted = scipy.sparse.csr_array(X)[:, np.arange(X.shape[1])[::-1]]
        for rows, labels in (X, y), (X.astype("f4"), y > 2), (unsorted, y > 2):
            model = rosenblatt.AveragedPerceptron().fit(rows, labels)
            print(model.coef_.tobytes().hex(), model.decision_function(rows).tobytes().hex())
    """
    native, generic = (
        subprocess.check_output([sys.executable, "-c", program], env={**os.environ, **cpu})
        for cpu in ({}, {"NUMBA_CPU_NAME": "generic"})
    )
    assert native == generic and len(native.splitlines()) == 3


def test_the_shuffle_is_pinned():
    assert permutation(10, 0, 0).tolist() == [1, 4, 5, 0, 7, 6, 9, 8, 2, 3]
    assert permutation(10, 7, 3).tolist() == [7, 9, 3, 4, 2, 1, 5, 6, 8, 0]


def test_the_hold_out_is_stratified_and_the_same_in_pieces():
    labels = np.random.default_rng(0).choice(3, 1000, p=[0.7, 0.299, 0.001])
    whole = hold_out(labels, np.zeros(3, np.int64), 0.2, 1)
    seen = np.zeros(3, np.int64)
    assert np.array_equal(whole, np.concatenate([hold_out(p, seen, 0.2, 1) for p in np.split(labels, 8)]))
    assert np.abs(np.bincount(labels, whole) - np.bincount(labels) * 0.2).max() <= 1


@pytest.mark.parametrize("indices", [sparse.csr_array, wide_indices])
def test_repeated_indices_are_summed_in_a_copy(indices):
    rng = np.random.default_rng(0)
    X = sparse.csr_array((rng.integers(1, 9, 3000) * 1.0, rng.integers(0, 90, 3000), np.r_[0:2400:10, 3000]))
    X = indices(X)
    before = X.indices.copy()
    assert np.array_equal(engine_rows.Rows(X).matrix().toarray(), X.toarray()) and np.array_equal(
        X.indices, before
    )


@pytest.mark.parametrize("kind", [Perceptron, AveragedPerceptron])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.filterwarnings("ignore")
def test_classes_on_threads_give_one_result(kind, storage, monkeypatch):
    rng = np.random.default_rng(0)
    calls = []
    advance = class_threads.advance
    monkeypatch.setattr(class_threads, "advance", lambda *given: calls.append(1) or advance(*given))
    X = rng.standard_normal((8000, 40))
    y = rng.integers(7, size=8000)
    one, three = (kind(multi_class="ovr", max_iter=2, n_jobs=jobs).fit(storage(X), y) for jobs in (1, 3))
    assert calls and one.updates_ == three.updates_
    assert np.array_equal(one.coef_, three.coef_) and np.array_equal(one.intercept_, three.intercept_)
    X[77, 3] = np.nan
    with pytest.raises(ValueError, match="NaN in row 77"):
        three.fit(storage(X), y)


def test_a_slice_of_the_weights_is_refused():
    with pytest.raises(Exception, match="contiguous"):
        scoring.score(Rows(np.ones((1, 5))), np.ones((4, 5), order="F")[:2], np.zeros(2), False)


@pytest.mark.parametrize("kind", [Perceptron, AveragedPerceptron])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.filterwarnings("ignore")
def test_unsorted_rows_give_one_result_and_stay_as_they_are(kind, dtype):
    rng = np.random.default_rng(0)
    # Tenths, so that many scores are 0 but for rounding.
    X = rng.integers(-1, 2, (400, 50)).astype(dtype) / 10
    y = rng.integers(2, size=400)
    mixed = rng.permutation(50)
    unsorted = sparse.csr_array(X[:, mixed])
    unsorted.indices = mixed[unsorted.indices].astype(np.int32)
    before = unsorted.indices.copy()
    dense, ours = (kind(max_iter=20, fit_intercept=False).fit(rows, y) for rows in (X, unsorted))
    assert np.array_equal(unsorted.indices, before)
    assert dense.updates_ == ours.updates_ and np.array_equal(dense.coef_, ours.coef_)
