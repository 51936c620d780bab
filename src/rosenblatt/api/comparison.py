"""Our learners beside scikit-learn's, on the same folds."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from rosenblatt.engine.classes import outputs_for
from rosenblatt.engine.learner import Learner
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Refusal, Show
from rosenblatt.model import algorithms
from rosenblatt.tables.columns import CategoryColumn
from rosenblatt.tasks.class_tally import log_losses
from rosenblatt.tasks.cutoff import Ranking
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.splits import Split, Splitter
from rosenblatt.training.folds import fit_and_score
from rosenblatt.training.scoring.cross_validation import Fold, GivenScores, prepare_fold

Array = np.ndarray
_WORK = 3e10  # multiplications in one fold: of the order of ten seconds
_MANY_ROWS = 1000
_DENSE_CELLS = 20_000_000
_TREE_CATEGORIES = 255
_CALIBRATING_SHARE = 0.2
_RANKED_CLASSES = 100


class Answers(NamedTuple):
    predicted: Array
    scores: Array  # a column for each class
    probabilities: Array | None
    seconds: float


class LearnerTraits(NamedTuple):
    """How a learner works, as names of sentences."""

    training: str
    loss: str
    output: str
    not_separable: str


_TRAITS = {
    "least_squares": LearnerTraits("solves_equations", "squared_error", "gives_score", "one_best_fit"),
    "logistic": LearnerTraits("lbfgs_by_class", "log_loss", "gives_probability", "converges"),
    "softmax": LearnerTraits("lbfgs_jointly", "cross_entropy", "gives_probability", "converges"),
    "linear_svm": LearnerTraits("soft_margin", "squared_hinge", "gives_score", "allows_violations"),
    "neighbours": LearnerTraits("stores_rows", "no_loss", "gives_vote", "bends"),
    "mlp": LearnerTraits("backpropagation", "cross_entropy", "gives_probability", "bends"),
    "boosting": LearnerTraits("adds_trees", "log_loss", "gives_probability", "bends"),
}


def _auc(scores: Array, truth: Array) -> float | None:
    """With many classes, the mean of each against the rest."""
    classes = [1] if scores.shape[1] == 2 else np.unique(truth)[:_RANKED_CLASSES]
    rankings = [entry for k in classes if (entry := Ranking.of(scores[:, k], truth == k)).has_both]
    return float(np.mean([ranking.auc for ranking in rankings])) if rankings else None


def _mean(values: list) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


@dataclass
class Contender:
    name: Message
    answer: Callable[[Fold], Answers]
    work: float
    traits: LearnerTraits
    linear: bool = True
    ours: bool = False
    folds: list[dict[str, Any]] = field(default_factory=list)

    def run(self, fold: Fold) -> None:
        with warnings.catch_warnings(action="ignore"):
            answers, truth = self.answer(fold), fold.rows.block.labels[fold.split.tested]
        right, chances = answers.predicted == truth, answers.probabilities
        self.folds.append(
            {
                "accuracy": float(right.mean()),
                "balanced_accuracy": float(np.mean([right[truth == k].mean() for k in np.unique(truth)])),
                "auc": _auc(answers.scores, truth),
                "log_loss": None if chances is None else float(log_losses(chances, truth).mean()),
                "seconds": answers.seconds,
            }
        )

    def summary(self) -> dict[str, Any]:
        def each(name: str) -> list:
            return [fold[name] for fold in self.folds]

        traits = {name: Message(kind) for name, kind in self.traits._asdict().items()}
        return {
            "name": self.name,
            **{name: _mean(each(name)) for name in ("accuracy", "balanced_accuracy", "auc", "log_loss")},
            "spread": float(np.std(each("accuracy"))) if self.folds else None,
            "fit_seconds": float(np.median(each("seconds"))) if self.folds else None,
            "skipped": not self.folds,
            "linear": self.linear,
            "ours": self.ours,
            **traits,
        }


def _both_sides(scores: Array) -> Array:
    scores = scores.reshape(len(scores), -1)
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def _our_answers(data: Dataset, fold: Fold, spent: float = 0.0) -> Answers:
    """Answer as ``train`` does: probabilities come from a trial fit, which is not timed."""
    rows, learner, split = fold
    targets, held, task = rows.block.labels, np.zeros(len(split.trained), bool), rows.task
    held[split.trained] = Splitter(data.splitter.seed).held(targets[split.trained], _CALIBRATING_SHARE)
    if held.any():  # this also loads the kernels
        trial = fit_and_score(replace(rows, typed=None), learner, Split(split.trained & ~held, held))
        sample = ScoreSample.of(trial.scored.scores, targets[held], np.flatnonzero(held))
        task = task.calibrated(GivenScores(sample), None, Notes())
    started = perf_counter()
    scores, predicted, probabilities, _ = task.decide(fit_and_score(*fold).scored)
    ranked = probabilities if probabilities is not None and scores.shape[1] > 1 else _both_sides(scores)
    return Answers(predicted, ranked, probabilities, spent + perf_counter() - started)


def _ours(examples: Examples, data: Dataset, fold: Fold, sweep: int) -> Iterator[Contender]:
    straight, default = data.layout.describe()["terms"] == "linear", algorithms.of(fold.learner)
    for algorithm in (known for known in algorithms.ALGORITHMS if data.task.name in known.estimators):
        learner = None if algorithm == default else algorithm.learner_type(random_state=data.splitter.seed)

        def answer(fold: Fold, learner: Learner | None = learner) -> Answers:
            return _our_answers(data, fold._replace(learner=learner or fold.learner))

        traits = LearnerTraits(algorithm.training, algorithm.loss, "gives_score", algorithm.not_separable)
        work = algorithm.work(sweep, int(fold.split.trained.sum()), fold.rows.layout.width)
        yield Contender(
            Message(algorithm.title), answer, work, traits, algorithm.linear and straight, ours=True
        )

    def automatic(fold: Fold) -> Answers:
        started = perf_counter()
        return _our_answers(data, prepare_fold(examples, data, fold.split, "auto"), perf_counter() - started)

    if data.layout.schema:
        traits = LearnerTraits(default.training, default.loss, "gives_score", "curves_and_pairs")
        yield Contender(Message("auto_perceptron"), automatic, 0, traits, linear=False, ours=True)


def _their_answers(estimator: Any, X: Any, X_test: Any, labels: Array, classes: int) -> Answers:
    started = perf_counter()
    fitted = clone(estimator).fit(X, labels)
    seconds, has_probabilities = perf_counter() - started, hasattr(fitted, "predict_proba")
    found = (
        fitted.predict_proba(X_test) if has_probabilities else _both_sides(fitted.decision_function(X_test))
    )
    scores = np.full(
        (len(found), classes), 0 if has_probabilities else found.min()
    )  # a fold may lack a class
    scores = scores.astype(float)
    scores[:, fitted.classes_] = found
    return Answers(fitted.predict(X_test), scores, scores if has_probabilities else None, seconds)


def _theirs(data: Dataset, fold: Fold, sweep: int) -> list[Contender]:
    X, seed, classes = fold.train.X, data.splitter.seed % 2**32, data.task.strata
    (rows, width), solver = X.shape, dict[str, Any](solver="lbfgs")
    stops_early = bool(np.bincount(fold.targets).min() > 1)
    if rows >= _MANY_ROWS:
        solver = {"early_stopping": stops_early, "max_iter": 100}
    dense, straight = (
        rows * width <= min(_DENSE_CELLS, 10 * X.nnz),
        data.layout.describe()["terms"] == "linear",
    )

    def on_features(estimator: Any) -> Callable[[Fold], Answers]:
        def answer(fold: Fold) -> Answers:
            sides = (side.X.toarray() if dense else side.X for side in (fold.train, fold.test))
            return _their_answers(estimator, next(sides), next(sides), fold.targets, classes)

        return answer

    def boosted(fold: Fold) -> Answers:
        trees = HistGradientBoostingClassifier(
            random_state=seed, early_stopping="auto" if stops_early else False
        )
        train, test = fold.train, fold.test
        if not (train.typed and test.typed) or train.typed.texts:
            return _their_answers(trees, train.X.toarray(), test.X.toarray(), fold.targets, classes)
        columns = fold.rows.layout.schema.columns  # type: ignore[union-attr]
        trees.set_params(
            categorical_features=[
                isinstance(entry, CategoryColumn) and entry.size <= _TREE_CATEGORIES for entry in columns
            ]
        )
        return _their_answers(trees, train.typed.values.T, test.typed.values.T, fold.targets, classes)

    typed = fold.train.typed
    cells = typed.values.size if typed and not typed.texts else rows * width
    tree_work = 1_000 * (cells + 1_000 * cells / rows) * outputs_for(classes)
    linear = [
        ("least_squares", RidgeClassifier(alpha=1e-3), 200),
        ("logistic", OneVsRestClassifier(LogisticRegression(max_iter=200)), 400),
        ("softmax", LogisticRegression(max_iter=200), 400),
        ("linear_svm", LinearSVC(random_state=seed), 400),
    ]
    neighbours, network = (
        KNeighborsClassifier(5 if rows >= 20 else 1),
        MLPClassifier(random_state=seed, **solver),
    )
    bending = [
        ("neighbours", on_features(neighbours), int(fold.split.tested.sum()) * X.nnz),
        ("mlp", on_features(network), 5_000 * (X.nnz + width * rows / 20)),
        ("boosting", boosted, tree_work),
    ]
    return [
        *(
            Contender(Message(name), on_features(peer), passes * sweep, _TRAITS[name], straight)
            for name, peer, passes in linear
        ),
        *(Contender(Message(name), answer, work, _TRAITS[name], False) for name, answer, work in bending),
    ]


def compare(examples: Examples, data: Dataset, splits: list[Split], show: Show) -> list[dict]:
    contenders: list[Contender] = []
    for n, split in enumerate(splits):
        fold = prepare_fold(examples, data, split)
        if len(np.unique(fold.targets)) < 2:
            raise Refusal("fold_of_one_class")
        sweep = fold.train.X.nnz * data.task.outputs
        contenders = contenders or [*_ours(examples, data, fold, sweep), *_theirs(data, fold, sweep)]
        for contender in (entry for entry in contenders if entry.work <= _WORK):
            show(n, Message("fold_of", fold=n + 1, learner=contender.name))
            contender.run(fold)
    return [contender.summary() for contender in contenders]
