import pickle

import numpy as np
import pytest
from samples import XOR, customers, noisy, read_csv, write_csv
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels

from rosenblatt import AveragedPerceptron, KernelPerceptron, load, plots, save
from rosenblatt.engine.learners import dual


def similarities(model, A, B):
    settings = {"gamma": model.gamma_, "degree": model.degree, "coef0": model.coef0}
    return pairwise_kernels(A, B, model.kernel, filter_params=True, **settings)


def naive_scores(model, X, y, classes):
    K = similarities(model, X, X)
    margin = np.diag(K).mean() if model.kernel == "poly" else 1
    alphas = np.zeros((1 if classes == 2 else classes, len(y)))
    bias = np.zeros(len(alphas))
    support = []
    seen = []
    for i in [*range(len(y))] * model.max_iter:
        scores = alphas @ K[i] + bias
        step = 0 * bias
        if classes == 2:
            step[0] = (2 * y[i] - 1) * ((2 * y[i] - 1) * scores[0] <= margin)
        else:
            rival = np.where(np.arange(classes) == y[i], -np.inf, scores).argmax()
            step[[y[i], rival]] = np.array([1, -1]) * (scores[y[i]] - scores[rival] <= margin)
        if step.any() and i not in support and len(support) < model.budget:
            support.append(i)
        if step.any():
            near = support[(K[i, support] ** 2 / K[support, support]).argmax()]
            alphas[:, near] += step * K[i, near] / K[near, near]
            bias = bias + step * (model.kernel == "linear")
        seen.append(np.c_[alphas, bias])
    return (np.c_[K, np.ones(len(y))] @ np.mean(seen, axis=0).T).squeeze()


@pytest.mark.filterwarnings("ignore:The budget")
@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
@pytest.mark.parametrize(("classes", "budget"), [(2, 1000), (3, 1000), (3, 70)])
def test_it_equals_a_naive_loop(kernel, classes, budget):
    X, y = noisy(300, 20, classes)
    model = KernelPerceptron(kernel, max_iter=3, budget=budget, shuffle=False).fit(X, y)
    assert model.decision_function(X) == pytest.approx(naive_scores(model, X, y, classes), abs=1e-9)
    by_hand = similarities(model, X, model.support_vectors_) @ model.dual_coef_.T + model.intercept_
    assert model.decision_function(X) == pytest.approx(by_hand.squeeze())
    assert model.gamma_ == pytest.approx(1 / (20 * X.var())) and len(model.support_vectors_) <= budget


@pytest.mark.filterwarnings("ignore:The budget")
@pytest.mark.parametrize("budget", [1000, 71])
def test_the_quick_sweep_decides_alike(monkeypatch, budget):
    monkeypatch.setattr(dual, "_MANY_VECTORS", 1)
    X, y = noisy(301, 20, 3)
    model = KernelPerceptron(max_iter=3, budget=budget, shuffle=False).fit(X + 1e3, y)
    assert model.decision_function(X + 1e3) == pytest.approx(naive_scores(model, X, y, 3), abs=1e-4)


def test_the_textbooks_xor():
    model = KernelPerceptron("poly", degree=2, gamma=1, min_margin=0, max_iter=8, shuffle=False).fit(*XOR)
    assert model.updates_ == [4, 4, 4, 4, 3, 1, 1, 0]


def test_a_linear_kernel_is_the_averaged_perceptron():
    X, y = noisy(classes=3)
    primal = AveragedPerceptron(min_margin=1, max_iter=5).fit(X, y)
    assert KernelPerceptron("linear").fit(X, y).decision_function(X) == pytest.approx(
        primal.decision_function(X)
    )


@pytest.mark.parametrize("width", [10, 1500])
def test_sparse_rows_batches_and_saving_agree(width):
    X, y = noisy(120, width, 3)
    settings = {"gamma": 1 / width, "shuffle": False}
    expected = KernelPerceptron(max_iter=2, **settings).fit(X, y).decision_function(X)
    rows = sparse.csr_array(X)
    streamed = KernelPerceptron(**settings)
    for start in range(0, 120, 7):
        streamed.partial_fit(rows[start : start + 7], y[start : start + 7], [0, 1, 2])
    save(streamed, "m")
    for model in (streamed, pickle.loads(pickle.dumps(streamed)), load("m")):
        assert model.partial_fit(X, y).decision_function(rows) == pytest.approx(expected)
        assert model.support_vectors_.shape[0] <= 120


def test_a_late_class_and_a_refused_batch():
    X, y = noisy(600, 5, 3)
    model = KernelPerceptron().fit(X[y > 0], y[y > 0]).partial_fit(X, y).partial_fit(X, y)
    assert model.score(X, y) > 0.65
    before = pickle.dumps(model)
    X[-1, 2] = np.inf
    with pytest.raises(ValueError, match="infinity in row 599"):
        model.partial_fit(X + 1, y)
    assert pickle.dumps(model) == before
    with pytest.raises(ValueError, match="another kernel"):
        model.set_params(kernel="poly").partial_fit(X[:5], y[:5])


def test_a_budget_that_binds_is_named():
    for method in ("fit", "partial_fit"):
        with pytest.warns(ConvergenceWarning, match="budget of 20 support vectors"):
            getattr(KernelPerceptron(budget=20), method)(*noisy())


def test_regions_ring_the_support_vectors():
    ax = plots.decision_regions(KernelPerceptron().fit(*XOR), *XOR)
    assert (
        len(ax.collections[-1].get_offsets()) == 4 and "support" in ax.get_legend().get_texts()[-1].get_text()
    )


def test_the_command(cli):
    write_csv("t", customers(300))
    assert cli.json("train t --algorithm kernel --report r.html --checkpoint c -o m")["accuracy"] > 0.75
    cli("train t --algorithm kernel --checkpoint c --resume -o again")
    assert cli("predict again t") == cli("predict m t") and "probability" in read_csv(cli.out)[0]
    assert "KernelPerceptron" in cli("inspect m")
    write_csv("more", [[*row[:3], row[3].replace("Jeju", "Mars"), *row[4:]] for row in customers(seed=1)])
    assert cli.json("train more --from m --test more")["accuracy"] > 0.8
    assert "no weights" in cli.refusal("predict m t --explain")
    assert "Dask" in cli.refusal("train t --algorithm kernel --dask local")
    with pytest.raises(AttributeError, match="no weights"):
        load("m").estimator_.coef_  # noqa: B018
