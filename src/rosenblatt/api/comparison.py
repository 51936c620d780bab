"""Our learners beside scikit-learn's, on the same folds."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from rosenblatt.engine.classes import outputs_for
from rosenblatt.engine.learner import Learner
from rosenblatt.messages import Message, Refusal, Show
from rosenblatt.model import algorithms
from rosenblatt.training.dataset import Dataset, Fold
from rosenblatt.views.words import Words

_WORK = 3e10  # multiplications in one fold: of the order of ten seconds
_MANY_ROWS = 1000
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
    ours: bool = False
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


def _ours(default: Learner, seed: int, sweep: int) -> Iterator[Contender]:
    say = Words("en")
    for algorithm in algorithms.ALGORITHMS:
        is_default = algorithm == algorithms.of(default)
        estimator = algorithm.estimator_type(**(default.settings() if is_default else {"random_state": seed}))
        ways = say(algorithm.training), algorithm.loss, "score", say(algorithm.not_separable)
        yield Contender(algorithm.title, estimator, algorithm.sweeps * sweep, *ways, ours=True)


def _contenders(dataset: Dataset, fold: Fold) -> list[Contender]:
    X, seed, score = fold.train.X, dataset.loading.seed, "score"
    (rows, width), sweep = X.shape, X.nnz * outputs_for(len(np.unique(fold.labels)))
    solver: dict = {"solver": "lbfgs"}
    if rows >= _MANY_ROWS:
        solver = {"early_stopping": np.bincount(fold.labels).min() > 1, "max_iter": 100}
    # fmt: off
    return [
        *_ours(dataset.learner(), seed, sweep),
        Contender("least squares", RidgeClassifier(alpha=1e-3), 200 * sweep,
                  "solves equations", "squared error", score, "one best fit"),
        Contender("logistic regression", OneVsRestClassifier(LogisticRegression(max_iter=200)), 400 * sweep,
                  "L-BFGS, class by class", "log loss", "probability", "converges"),
        Contender("softmax regression", LogisticRegression(max_iter=200), 400 * sweep,
                  "L-BFGS, classes jointly", "cross-entropy", "probability", "converges"),
        Contender("linear SVM", LinearSVC(random_state=seed), 400 * sweep,
                  "widest soft margin", "squared hinge", score, "allows violations"),
        Contender("k-nearest neighbours", KNeighborsClassifier(5 if rows >= 20 else 1),
                  len(fold.tested) * X.nnz,
                  "stores the rows", "none", "vote", "bends the boundary", linear=False),
        Contender("MLP", MLPClassifier(random_state=seed, **solver), 5_000 * (X.nnz + width * rows / 20),
                  "backpropagation", "cross-entropy", "probability", "bends the boundary", linear=False),
    ]
    # fmt: on


def compare(dataset: Dataset, folds: Iterable[Fold], show: Show) -> list[dict]:
    contenders: list[Contender] = []
    for n, fold in enumerate(folds):
        if len(np.unique(fold.labels)) < 2:
            raise Refusal("fold_of_one_class")
        contenders = contenders or _contenders(dataset, fold)
        parts = fold.train.X, fold.test.X
        dense = np.prod(fold.train.X.shape) <= min(_DENSE_CELLS, 10 * fold.train.X.nnz)
        for contender in (c for c in contenders if c.work <= _WORK):
            show(n, Message("fold_of", fold=n + 1, learner=contender.name))
            X, X_test = (part.toarray() if dense and not contender.ours else part for part in parts)
            with warnings.catch_warnings(action="ignore"):
                if contender.ours and n == 0:  # so that loading the kernels is not timed
                    few = np.unique(fold.labels, return_index=True)[1]
                    contender.estimator.fit(X[few], fold.labels[few])
                started = perf_counter()
                contender.estimator.fit(X, fold.labels)
                contender.seconds.append(perf_counter() - started)
                contender.accuracies.append(
                    float((contender.estimator.predict(X_test) == fold.test_labels).mean())
                )
    return [contender.summary() for contender in contenders]
