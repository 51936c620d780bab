"""Rosenblatt's own learners as contenders in ``compare``."""

from dataclasses import replace
from functools import partial
from time import perf_counter

import numpy as np

from rosenblatt.api.comparing.contender import Contender, LearnerTraits, scores_by_class
from rosenblatt.engine.learner import Learner
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message
from rosenblatt.model import algorithms
from rosenblatt.model.algorithms import Algorithm
from rosenblatt.tasks.comparison import FoldAnswers
from rosenblatt.tasks.decision import GivenScores
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.splits import Split, Splitter
from rosenblatt.training.folds import fit_and_score
from rosenblatt.training.scoring.cross_validation import Fold, prepare_fold

_CALIBRATING_SHARE = 0.2  # of a fold's training rows, as ``train`` holds out by default


def _calibrated_task(fold: Fold, seed: int) -> Task:
    """Return the fold's task, which turns scores into predictions, made able to give probabilities.

    A perceptron's scores are no probabilities. So, as in ``train``, it is fitted once on most of the fold's
    training rows, and its scores on the rest are used for calibration. A task that needs no calibration is
    returned without one.
    """
    rows, learner, split = fold
    task = rows.task.learned_by(learner)
    targets = rows.block.labels
    held = np.zeros(len(split.trained), bool)
    held[split.trained] = Splitter(seed).held(targets[split.trained], _CALIBRATING_SHARE)
    if not (held.any() and task.has_classes and task.needs_trial(None)):
        return task
    trial = fit_and_score(replace(rows, typed=None), learner, Split(split.trained & ~held, held))
    sample = ScoreSample.of(trial.scored.scores, targets[held], np.flatnonzero(held))
    return task.calibrated(GivenScores(sample), None, Notes())


def _answers(fold: Fold, seed: int, seconds_so_far: float = 0.0) -> FoldAnswers:
    """Fit the fold's learner as ``train`` would, and return its answers for the fold's tested rows."""
    task = _calibrated_task(fold, seed)  # this is not timed, and it also loads the kernels
    started = perf_counter()
    verdicts = task.decide(fit_and_score(*fold).scored)
    if verdicts.probabilities is not None and verdicts.scores.shape[1] > 1:
        ranking_scores = verdicts.probabilities
    else:
        ranking_scores = scores_by_class(verdicts.scores)
    seconds = seconds_so_far + perf_counter() - started
    return FoldAnswers(verdicts.predicted, ranking_scores, verdicts.probabilities, seconds)


def _answers_on_folds_terms(learner: Learner | None, seed: int, fold: Fold) -> FoldAnswers:
    """Fit a learner on the fold's existing features, and return its answers for the tested rows.

    If ``learner`` is None, the fold's own learner is fitted.
    """
    return _answers(fold._replace(learner=learner or fold.learner), seed)


def _answers_on_own_terms(
    examples: Examples, data: Dataset, wanted: LearnerChoice, fold: Fold
) -> FoldAnswers:
    """Fit the ``wanted`` learner on features chosen for it, and return its answers for the tested rows.

    The choice of features (linear, curves or pairs of columns) is made anew, and counts in the fit's time.
    """
    started = perf_counter()
    own_fold = prepare_fold(examples, data, wanted, fold.split)
    return _answers(own_fold, data.splitter.seed, perf_counter() - started)


def _traits(algorithm: Algorithm, task: Task) -> LearnerTraits:
    """Return the algorithm's row in the table of how each learner works."""
    if not task.has_classes:
        output = "gives_amount"
    elif algorithm.learner_type.gives_log_odds:
        output = "gives_probability"
    else:
        output = "gives_score"
    return LearnerTraits(algorithm.training, algorithm.loss, output, algorithm.not_separable)


def _flags(algorithm: Algorithm, terms: str, task: Task) -> Message:
    """Return the flags with which ``train`` fits this algorithm on these terms."""
    if algorithm.learner_type.recipe == "network":  # a network takes no --terms
        return Message("algorithm_flag", name=algorithm.name)
    if terms == "linear" and task.default_terms == "linear":
        return Message("algorithm_flag", name=algorithm.name, terms=terms)
    return Message("algorithm_flags", name=algorithm.name, terms=terms)


def contenders(
    examples: Examples, data: Dataset, wanted: LearnerChoice, fold: Fold, pass_work: int
) -> list[Contender]:
    """Return a contender for each of rosenblatt's algorithms that can learn the task, the simplest first.

    For a table, the default algorithm and the neuron each take part a second time, with ``--terms auto``.
    ``pass_work`` is the number of multiplications in one pass over the fold's training rows.
    """
    task = data.task
    seed = data.splitter.seed
    default = algorithms.of(fold.learner)
    training_rows = int(fold.split.trained.sum())
    terms_are_linear = data.layout.describe()["terms"] == "linear"
    simple = []
    flexible = []  # networks, and learners with curves and pairs
    for algorithm in algorithms.ALGORITHMS:
        if not algorithm.can_learn(task):
            continue
        recipe = algorithm.learner_type.recipe
        learner = None if algorithm == default else algorithm.learner_type(random_state=seed)
        choice = replace(wanted, learner=learner or wanted.learner)
        if recipe == default.learner_type.recipe:
            answer = partial(_answers_on_folds_terms, learner, seed)
        else:
            answer = partial(_answers_on_own_terms, examples, data, choice)
        contender = Contender(
            Message(algorithm.title),
            answer,
            algorithm.work(pass_work, training_rows, fold.rows.layout.width),
            _traits(algorithm, task),
            linear=algorithm.linear and terms_are_linear,
            flags=_flags(algorithm, wanted.terms, task),
        )
        if recipe == "network":
            flexible.append(contender)
            continue
        simple.append(contender)
        if data.layout.schema and (algorithm == default or recipe == "neuron"):
            with_auto_terms = Contender(
                Message(f"auto_{algorithm.title}"),
                partial(_answers_on_own_terms, examples, data, replace(choice, terms="auto")),
                contender.work,
                contender.traits._replace(not_separable="curves_and_pairs"),
                linear=False,
                flags=_flags(algorithm, "auto", task),
            )
            flexible.append(with_auto_terms)
    return simple + flexible
