"""Is a perceptron enough here? Our learners beside scikit-learn's, on the same folds."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from rosenblatt.estimators.adaline import Adaline
from rosenblatt.estimators.base import LinearClassifier
from rosenblatt.estimators.inputs import outputs_for
from rosenblatt.estimators.perceptron import Perceptron, PocketPerceptron
from rosenblatt.tables.folds import Fold

_WORK = 3e10  # multiplications in one fold: of the order of ten seconds
_DENSE_CELLS = 20_000_000


@dataclass
class Contender:
    name: str
    estimator: Any
    work: float
    training: str
    loss: str
    output: str
    not_separable: str
    linear: bool = True
    accuracies: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        ran = bool(self.accuracies)
        return {
            "name": self.name,
            "accuracy": float(np.mean(self.accuracies)) if ran else None,
            "spread": float(np.std(self.accuracies)) if ran else None,
            "fit_seconds": float(np.median(self.seconds)) if ran else None,
            "skipped": not ran,
            **{key: getattr(self, key) for key in ("linear", "training", "loss", "output", "not_separable")},
        }


def _contenders(averaged: LinearClassifier, fold: Fold, seed: int) -> list[Contender]:
    (rows, width), classes = fold.X.shape, len(np.unique(fold.y))
    sweep, mistakes, score = fold.X.nnz * outputs_for(classes), "row by row, on mistakes", "score"
    solver: dict = (
        {"solver": "lbfgs"}
        if rows < 1000
        else {"early_stopping": np.bincount(fold.y).min() > 1, "max_iter": 100}
    )
    # fmt: off
    return [
        Contender("perceptron", Perceptron(random_state=seed), 0,
                  mistakes, "max(0, -y·s)", score, "never settles"),
        Contender("averaged perceptron", averaged, 0,
                  mistakes, "max(0, m - y·s)", score, "its mean settles"),
        Contender("pocket perceptron", PocketPerceptron(random_state=seed), 900 * sweep,
                  mistakes, "error count", score, "keeps the best seen"),
        Contender("Adaline", Adaline(), 130 * sweep,
                  "gradient descent", "squared error", score, "converges"),
        Contender("least squares", RidgeClassifier(alpha=1e-3), 200 * sweep,
                  "solves equations", "squared error", score, "one best fit"),
        Contender("logistic regression", OneVsRestClassifier(LogisticRegression(max_iter=200)), 400 * sweep,
                  "L-BFGS, class by class", "log loss", "probability", "converges"),
        Contender("softmax regression", LogisticRegression(max_iter=200), 400 * sweep,
                  "L-BFGS, classes jointly", "cross-entropy", "probability", "converges"),
        Contender("linear SVM", LinearSVC(random_state=seed), 400 * sweep,
                  "widest soft margin", "squared hinge", score, "allows violations"),
        Contender("k-nearest neighbours", KNeighborsClassifier(5 if rows >= 20 else 1),
                  len(fold.y_test) * fold.X.nnz,
                  "stores the rows", "none", "vote", "bends the boundary", linear=False),
        Contender("MLP", MLPClassifier(random_state=seed, **solver), 5_000 * (fold.X.nnz + width * rows / 20),
                  "backpropagation", "cross-entropy", "probability", "bends the boundary", linear=False),
    ]
    # fmt: on


def compare(
    averaged: LinearClassifier, folds: Iterable[Fold], seed: int, show: Callable[[float, str], None]
) -> list[dict]:
    contenders: list[Contender] = []
    for n, fold in enumerate(folds):
        if len(np.unique(fold.y)) < 2:
            raise ValueError("A fold has only one class to learn from. Each class needs at least two rows.")
        contenders = contenders or _contenders(averaged, fold, seed)
        dense = fold.X.shape[0] * fold.X.shape[1] <= min(_DENSE_CELLS, 10 * fold.X.nnz)
        for contender in (c for c in contenders if c.work <= _WORK):
            show(n, f"fold {n + 1}, {contender.name}")
            ours = isinstance(contender.estimator, LinearClassifier)
            X, X_test = (part.toarray() if dense and not ours else part for part in (fold.X, fold.X_test))
            with warnings.catch_warnings(action="ignore"):
                if ours and n == 0:  # so that loading the kernels is not timed
                    few = np.unique(fold.y, return_index=True)[1]
                    contender.estimator.fit(X[few], fold.y[few])
                started = perf_counter()
                contender.estimator.fit(X, fold.y)
                contender.seconds.append(perf_counter() - started)
                contender.accuracies.append(
                    float((contender.estimator.predict(X_test) == fold.y_test).mean())
                )
    return [contender.summary() for contender in contenders]
