"""scikit-learn's learners as contenders in ``compare``."""

from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from rosenblatt.api.comparing.contender import Contender, LearnerTraits, scores_by_class
from rosenblatt.engine.rows import strata_of
from rosenblatt.messages import Message
from rosenblatt.tables.columns import CategoryColumn
from rosenblatt.tasks.comparison import FoldAnswers
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.scoring.cross_validation import Fold

_MANY_ROWS = 1000  # on fewer, scikit-learn's network does better with L-BFGS than with Adam
_NEIGHBOURS = 5
_FEWEST_ROWS_FOR_NEIGHBOURS = 20  # on fewer, only the nearest neighbour votes
_MOST_DENSE_CELLS = 20_000_000  # a larger matrix stays sparse
_MOST_CELLS_PER_ENTRY = 10  # a matrix with more cells for each non-zero one stays sparse
_MOST_TREE_CATEGORIES = 255  # the most that scikit-learn's boosting takes in a categorical column
_NOT_LINEAR = ("neighbours", "mlp", "boosting")

_TRAITS = {
    "least_squares": LearnerTraits("solves_equations", "squared_error", "gives_score", "one_best_fit"),
    "logistic": LearnerTraits("lbfgs_by_class", "log_loss", "gives_probability", "converges"),
    "softmax": LearnerTraits("lbfgs_jointly", "cross_entropy", "gives_probability", "converges"),
    "linear_svm": LearnerTraits("soft_margin", "squared_hinge", "gives_score", "allows_violations"),
    "neighbours": LearnerTraits("stores_rows", "no_loss", "gives_vote", "bends"),
    "mlp": LearnerTraits("backpropagation", "cross_entropy", "gives_probability", "bends"),
    "boosting": LearnerTraits("adds_trees", "log_loss", "gives_probability", "bends"),
}


def _answers(estimator: Any, X_train: Any, X_test: Any, fold: Fold) -> FoldAnswers:
    """Fit a copy of a scikit-learn estimator to the fold's targets, and return its answers for ``X_test``."""
    targets = fold.targets
    started = perf_counter()
    fitted = clone(estimator).fit(X_train, targets)
    seconds = perf_counter() - started
    predicted = fitted.predict(X_test)
    if not is_classifier(fitted):
        return FoldAnswers(predicted, predicted[:, None], None, seconds)

    # The training rows may lack a class, whose column then keeps the lowest value.
    shape = (len(predicted), fold.rows.task.strata)
    if hasattr(fitted, "predict_proba"):
        probabilities = np.zeros(shape)
        probabilities[:, fitted.classes_] = fitted.predict_proba(X_test)
        return FoldAnswers(predicted, probabilities, probabilities, seconds)
    known_scores = scores_by_class(fitted.decision_function(X_test))
    scores = np.full(shape, known_scores.min())
    scores[:, fitted.classes_] = known_scores
    return FoldAnswers(predicted, scores, None, seconds)


def _answers_on_features(estimator: Any, as_dense: bool, fold: Fold) -> FoldAnswers:
    """Return a scikit-learn estimator's answers, given the same features as rosenblatt's learners."""
    X_train = fold.train.X
    X_test = fold.test.X
    if as_dense:
        return _answers(estimator, X_train.toarray(), X_test.toarray(), fold)
    return _answers(estimator, X_train, X_test, fold)


def _answers_on_columns(trees: Any, fold: Fold) -> FoldAnswers:
    """Return the answers of boosted trees, given the table's columns, since trees split categories natively.

    Text and LIBSVM files have no such columns, so for them the trees get the features.
    """
    train = fold.train
    test = fold.test
    schema = fold.rows.layout.schema
    if not (train.typed and test.typed and schema) or train.typed.texts:
        return _answers(trees, train.X.toarray(), test.X.toarray(), fold)
    are_categories = [
        isinstance(column, CategoryColumn) and column.size <= _MOST_TREE_CATEGORIES
        for column in schema.columns
    ]
    trees.set_params(categorical_features=are_categories)
    return _answers(trees, train.typed.values.T, test.typed.values.T, fold)


def _estimators(kind: str, rows: int, seed: int, stops_early: bool) -> dict[str, Any]:
    """Return scikit-learn's estimators of a kind by name, with settings that suit the number of rows."""
    network: dict[str, Any] = {"random_state": seed}
    if rows >= _MANY_ROWS:
        network.update(early_stopping=stops_early, max_iter=100)
    else:
        network.update(solver="lbfgs")
    neighbours = _NEIGHBOURS if rows >= _FEWEST_ROWS_FOR_NEIGHBOURS else 1
    trees: dict[str, Any] = {"random_state": seed, "early_stopping": "auto"}
    if not stops_early:
        trees.update(early_stopping=False)
    if kind == "regressor":
        return {
            "least_squares": Ridge(alpha=1e-3),
            "neighbours": KNeighborsRegressor(neighbours),
            "mlp": TransformedTargetRegressor(MLPRegressor(**network), transformer=StandardScaler()),
            "boosting": HistGradientBoostingRegressor(**trees),
        }
    return {
        "least_squares": RidgeClassifier(alpha=1e-3),
        "logistic": OneVsRestClassifier(LogisticRegression(max_iter=200)),
        "softmax": LogisticRegression(max_iter=200),
        "linear_svm": LinearSVC(random_state=seed),
        "neighbours": KNeighborsClassifier(neighbours),
        "mlp": MLPClassifier(**network),
        "boosting": HistGradientBoostingClassifier(**trees),
    }


def _traits(name: str, estimator: Any) -> LearnerTraits:
    """Return the named estimator's row in the table of how each learner works."""
    if is_classifier(estimator):
        return _TRAITS[name]
    loss = "no_loss" if name == "neighbours" else "squared_error"
    return _TRAITS[name]._replace(output="gives_amount", loss=loss)


def _work_by_name(fold: Fold, pass_work: int) -> dict[str, float]:
    """Return a rough count of the multiplications in each estimator's fit, to tell which are too slow."""
    X, typed = fold.train
    rows, width = X.shape
    tree_cells = typed.values.size if typed and not typed.texts else rows * width
    return {
        # Each factor is a rough allowance for the iterations or trees of one fit.
        "least_squares": 200 * pass_work,
        "logistic": 400 * pass_work,
        "softmax": 400 * pass_work,
        "linear_svm": 400 * pass_work,
        "neighbours": int(fold.split.tested.sum()) * X.nnz,
        "mlp": 5_000 * (X.nnz + width * rows / 20),
        "boosting": 1_000 * (tree_cells + 1_000 * tree_cells / rows) * fold.rows.task.outputs,
    }


def contenders(data: Dataset, fold: Fold, pass_work: int) -> list[Contender]:
    """Return a contender for each of scikit-learn's learners that suits the task.

    ``pass_work`` is the number of multiplications in one pass over the fold's training rows.
    """
    X = fold.train.X
    rows, width = X.shape
    as_dense = rows * width <= min(_MOST_DENSE_CELLS, _MOST_CELLS_PER_ENTRY * X.nnz)
    terms_are_linear = data.layout.describe()["terms"] == "linear"
    # scikit-learn's early stopping makes a stratified split, which needs two rows of every class.
    stops_early = bool(np.bincount(strata_of(fold.targets)).min() > 1)
    estimators = _estimators(data.task.estimator_kind, rows, data.splitter.seed % 2**32, stops_early)
    work = _work_by_name(fold, pass_work)
    peers = []
    for name, estimator in estimators.items():
        if name == "boosting":
            answer = partial(_answers_on_columns, estimator)
        else:
            answer = partial(_answers_on_features, estimator, as_dense)
        is_linear = terms_are_linear and name not in _NOT_LINEAR
        peers.append(Contender(Message(name), answer, work[name], _traits(name, estimator), is_linear))
    return peers
