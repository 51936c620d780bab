import numpy as np
import pytest
from samples import AND, WORKSHEET, XOR, iris2, noisy, sonar
from scipy import sparse
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

from rosenblatt import AveragedPerceptron, Perceptron, textbook


def ending(model):
    return model.coef_[0].tolist(), model.intercept_[0]


def test_worksheet():
    X, y = WORKSHEET
    model = Perceptron(shuffle=False).fit(X, y)
    assert (model.updates_, ending(model), model.stop_reason_) == ([3, 1, 0], ([0, 5], 0), "converged")
    assert model.margins(X, y).tolist() == [10, 5, 5, 10]
    assert model.margins(X, y, geometric=True).tolist() == [2, 1, 1, 2]
    model.fit(X[::-1], y[::-1])
    assert (model.updates_, ending(model)) == ([1, 0], ([1, 2], -1))
    model.set_params(update="error", eta0=0.5, tie="positive").fit(X, y)
    assert (model.updates_, ending(model)) == ([2, 2, 1, 0], ([0, 5], -1))


@pytest.mark.parametrize(
    ("epochs", "mean"), [(3, ([1 / 2, 13 / 3], 1 / 3)), (10, ([3 / 20, 24 / 5], 1 / 10))]
)
def test_worksheet_average(epochs, mean):
    assert ending(AveragedPerceptron(shuffle=False, max_iter=epochs).fit(*WORKSHEET)) == mean


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, [-0.2, -0.3, -0.1]), ({"update": "error", "tie": "positive"}, [-0.4, -0.6, -0.2])],
)
def test_one_step_at_a_tenth(settings, expected):
    model = Perceptron(eta0=0.1, **settings).partial_fit([[2, 3]], [-1])
    assert [*model.coef_[0], *model.intercept_] == pytest.approx(expected)


def test_given_weights():
    model = Perceptron().fit(np.eye(3), [-1, 1, 1])
    model.coef_ = [[2, -1, 3]]
    model.intercept_ = [-4]
    assert model.decision_function([[1, 2, 1], [2, 0, 1]]).tolist() == [-1, 3]
    assert model.predict([[1, 2, 1], [2, 0, 1]]).tolist() == [-1, 1]
    with pytest.raises(ValueError, match=r"\(2,\).*3 features"):
        model.fit(np.eye(3), [-1, 1, 1], coef_init=[1, 2])


@pytest.mark.parametrize("index", [None, np.int32, np.int64])
def test_and(index):
    X = np.array(AND[0], float)
    y = AND[1]
    if index:
        X = sparse.csr_array(X)
        X.indices, X.indptr = X.indices.astype(index), X.indptr.astype(index)
    model = Perceptron(shuffle=False).fit(X, y)
    online = Perceptron()
    assert (model.updates_, ending(model)) == ([2, 3, 3, 2, 2, 3, 2, 1, 0], ([3, 2], -4))
    endings = [ending(online.partial_fit(X, y)) for _ in range(9)]
    assert (endings[1], endings[8], online.updates_) == (([2, 1], -1), ([3, 2], -4), model.updates_)
    assert ending(AveragedPerceptron(shuffle=False, max_iter=2).fit(X, y)) == ([3 / 4, 3 / 8], -9 / 8)


def test_xor_comes_back_to_zero_and_warns():
    with pytest.warns(ConvergenceWarning, match="AveragedPerceptron"):
        model = Perceptron(shuffle=False, max_iter=1).fit(*XOR)
    assert (model.updates_, ending(model), model.stop_reason_) == ([4], ([0, 0], 0), "max_iter")


def test_a_narrow_gap_far_from_the_origin():
    model = Perceptron(shuffle=False).fit([[10], [11]], [-1, 1])
    assert (model.n_iter_, sum(model.updates_), ending(model)) == (234, 445, ([2], -21))
    assert sum(model.fit([[0], [1]], [-1, 1]).updates_) == 5


def test_sonar_converges(data):
    model = Perceptron(shuffle=False, tol=None, max_iter=300_000).fit(*sonar(data))
    assert (model.n_iter_, sum(model.updates_), model.stop_reason_) == (275_227, 2_729_231, "converged")


@pytest.mark.parametrize("classes", [2, 4])
def test_agrees_with_scikit_learn(classes):
    X, y = noisy(classes=classes)
    theirs = linear_model.SGDClassifier(
        "perceptron",
        penalty=None,
        learning_rate="constant",
        eta0=1,
        average=True,
        tol=None,
        shuffle=False,
        max_iter=10,
    ).fit(X, y)
    ours = AveragedPerceptron(shuffle=False, multi_class="ovr").fit(X, y)
    assert np.allclose(ours.coef_, theirs.coef_) and np.allclose(ours.intercept_, theirs.intercept_)


@pytest.mark.filterwarnings("error")
def test_textbook_on_iris():
    X, y = iris2()
    model = textbook.Perceptron(eta=0.01, n_iter=10).fit(X, y)
    assert model.errors_ == [1, 3, 3, 2, 1, 0, 0, 0, 0, 0]
    assert model.w_ == pytest.approx([-0.02375655, -0.07011756, 0.17671828], abs=1e-8)
    assert (model.predict(X[0]), model.predict(X).tolist()) == (-1, y.tolist())
    cost = textbook.AdalineGD(eta=0.01, n_iter=10).fit(X, y).cost_
    assert (cost[0], cost[-1]) == pytest.approx((51.08, 1.125e29), rel=1e-3)
    assert textbook.AdalineGD(eta=0.0001, n_iter=10).fit(X, y).cost_[-1] == pytest.approx(40.61, abs=0.005)
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    assert textbook.AdalineGD(n_iter=15).fit(standard, y).cost_[-1] == pytest.approx(2.5749, abs=5e-5)
    assert textbook.AdalineSGD(n_iter=15).fit(standard, y).cost_[-1] == pytest.approx(0.025, abs=0.003)


def test_textbook_ties_and_a_lone_class():
    model = textbook.Perceptron().fit(*WORKSHEET)
    model.w_ = [0, 1, -1]
    assert (model.net_input([1, 1]), model.predict([1, 1])) == (0, 1)
    assert textbook.averaged_perceptron([[1]], [1], [[2], [-1], [-3]]) == [1, -1, -1]
    assert textbook.averaged_perceptron([[1]], [-1], [[2]]) == [-1]
