"""scikit-learn's learners as contenders."""

from collections.abc import Callable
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

from rosenblatt.api.comparing.contender import Contender, LearnerTraits, both_sides
from rosenblatt.engine.rows import Array, strata_of
from rosenblatt.messages import Message
from rosenblatt.tables.columns import CategoryColumn
from rosenblatt.tasks.comparison import FoldAnswers
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.scoring.cross_validation import Fold

_MANY_ROWS = 1000
_DENSE_CELLS = 20_000_000
_TREE_CATEGORIES = 255
_BENDING = ("neighbours", "mlp", "boosting")

_TRAITS = {
    "least_squares": LearnerTraits("solves_equations", "squared_error", "gives_score", "one_best_fit"),
    "logistic": LearnerTraits("lbfgs_by_class", "log_loss", "gives_probability", "converges"),
    "softmax": LearnerTraits("lbfgs_jointly", "cross_entropy", "gives_probability", "converges"),
    "linear_svm": LearnerTraits("soft_margin", "squared_hinge", "gives_score", "allows_violations"),
    "neighbours": LearnerTraits("stores_rows", "no_loss", "gives_vote", "bends"),
    "mlp": LearnerTraits("backpropagation", "cross_entropy", "gives_probability", "bends"),
    "boosting": LearnerTraits("adds_trees", "log_loss", "gives_probability", "bends"),
}


def _answers(estimator: Any, X: Any, X_test: Any, labels: Array, classes: int) -> FoldAnswers:
    started = perf_counter()
    fitted = clone(estimator).fit(X, labels)
    seconds = perf_counter() - started
    has_probabilities = hasattr(fitted, "predict_proba")
    predicted = fitted.predict(X_test)
    if not is_classifier(fitted):
        return FoldAnswers(predicted, predicted[:, None], None, seconds)
    found = (
        fitted.predict_proba(X_test) if has_probabilities else both_sides(fitted.decision_function(X_test))
    )
    # A fold may lack a class.
    scores = np.full((len(found), classes), 0.0 if has_probabilities else found.min())
    scores[:, fitted.classes_] = found
    return FoldAnswers(predicted, scores, scores if has_probabilities else None, seconds)


def _estimators(kind: str, rows: int, seed: int, stops_early: bool) -> dict[str, Any]:
    network: dict[str, Any] = (
        {"early_stopping": stops_early, "max_iter": 100} if rows >= _MANY_ROWS else {"solver": "lbfgs"}
    )
    neighbours = 5 if rows >= 20 else 1
    trees = {"random_state": seed, "early_stopping": stops_early and "auto"}
    if kind == "regressor":
        return {
            "least_squares": Ridge(alpha=1e-3),
            "neighbours": KNeighborsRegressor(neighbours),
            "mlp": TransformedTargetRegressor(
                MLPRegressor(random_state=seed, **network), transformer=StandardScaler()
            ),
            "boosting": HistGradientBoostingRegressor(**trees),
        }
    return {
        "least_squares": RidgeClassifier(alpha=1e-3),
        "logistic": OneVsRestClassifier(LogisticRegression(max_iter=200)),
        "softmax": LogisticRegression(max_iter=200),
        "linear_svm": LinearSVC(random_state=seed),
        "neighbours": KNeighborsClassifier(neighbours),
        "mlp": MLPClassifier(random_state=seed, **network),
        "boosting": HistGradientBoostingClassifier(**trees),
    }


def contenders(data: Dataset, fold: Fold, sweep: int) -> list[Contender]:
    X = fold.train.X
    typed = fold.train.typed
    task = data.task
    (rows, width) = X.shape
    straight = data.layout.describe()["terms"] == "linear"
    dense = rows * width <= min(_DENSE_CELLS, 10 * X.nnz)
    stops_early = bool(np.bincount(strata_of(fold.targets)).min() > 1)

    def on_features(estimator: Any) -> Callable[[Fold], FoldAnswers]:
        def answer(fold: Fold) -> FoldAnswers:
            sides = (side.X.toarray() if dense else side.X for side in (fold.train, fold.test))
            return _answers(estimator, next(sides), next(sides), fold.targets, task.strata)

        return answer

    def on_columns(trees: Any) -> Callable[[Fold], FoldAnswers]:
        def answer(fold: Fold) -> FoldAnswers:
            train = fold.train
            test = fold.test
            schema = fold.rows.layout.schema
            if not (train.typed and test.typed and schema) or train.typed.texts:
                return _answers(trees, train.X.toarray(), test.X.toarray(), fold.targets, task.strata)
            are_categories = [
                isinstance(column, CategoryColumn) and column.size <= _TREE_CATEGORIES
                for column in schema.columns
            ]
            trees.set_params(categorical_features=are_categories)
            return _answers(trees, train.typed.values.T, test.typed.values.T, fold.targets, task.strata)

        return answer

    cells = typed.values.size if typed and not typed.texts else rows * width
    work = {
        "least_squares": 200 * sweep,
        "neighbours": int(fold.split.tested.sum()) * X.nnz,
        "mlp": 5_000 * (X.nnz + width * rows / 20),
        "boosting": 1_000 * (cells + 1_000 * cells / rows) * task.outputs,
    }
    found = []
    for name, estimator in _estimators(
        task.estimator_kind, rows, data.splitter.seed % 2**32, stops_early
    ).items():
        traits = (
            _TRAITS[name]
            if is_classifier(estimator)
            else _TRAITS[name]._replace(
                output="gives_amount", loss="no_loss" if name == "neighbours" else "squared_error"
            )
        )
        answer = (on_columns if name == "boosting" else on_features)(estimator)
        found.append(
            Contender(
                Message(name), answer, work.get(name, 400 * sweep), traits, straight and name not in _BENDING
            )
        )
    return found
