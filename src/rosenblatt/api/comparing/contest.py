"""Running all contenders on the folds, and telling which differences are more than chance."""

import numpy as np
from threadpoolctl import threadpool_limits

from rosenblatt.api.comparing import ours, peers
from rosenblatt.api.comparing.contender import Contender
from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts, Message, Refusal, Show
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.splits import Split
from rosenblatt.training.scoring.cross_validation import prepare_fold

_MOST_WORK = 3e10  # multiplications in one fit, or about ten seconds. A slower learner is skipped
_ENTRIES_FOR_THREADS = 500_000  # nonzero features in a fold's rows, from which threads pay
_TIED_WITHIN = 2.0  # a learner that lags the best by fewer standard errors is tied with it
_BEATS_FROM = 3.0  # standard errors over guessing. It is high, since the best of a dozen learners is lucky


def _lead(worse: Array, better: Array) -> float:
    """Return the paired t-statistic of two learners' errors on the same rows.

    It is the number of standard errors by which the mean of ``better`` lies below that of ``worse``.
    """
    gains = worse - better
    if not gains.std():
        return np.inf if gains.mean() > 0 else 0.0
    return float(gains.mean() / gains.std() * np.sqrt(len(gains)))


def _ranks_better_than_chance(auc: float | None, class_sizes: Array) -> bool:
    """Return True if an AUC is clearly above 0.5, given the number of rows in each class.

    This finds a learner that ranks a rare class well, though it never predicts that class.
    """
    sizes = class_sizes[class_sizes > 0]
    if auc is None or len(sizes) < 2:
        return False
    rows = sizes.sum()
    # The standard error of each class's AUC under random scores, as in the Mann-Whitney test.
    standard_errors = np.sqrt((rows + 1) / (12 * sizes * (rows - sizes)))
    return bool(auc - 0.5 > _BEATS_FROM * standard_errors.mean())


def _run_folds(
    examples: Examples, data: Dataset, wanted: LearnerChoice, splits: list[Split], show: Show
) -> list[Contender]:
    """Return all contenders, after running those that are quick enough on every split.

    A contender whose estimated cost exceeds ``_MOST_WORK`` is returned with no results.
    """
    contenders: list[Contender] = []
    for number, split in enumerate(splits):
        fold = prepare_fold(examples, data, wanted, split)
        if len(np.unique(fold.targets)) < 2:
            raise Refusal("fold_of_one_class")
        if not contenders:  # their work is estimated from the first fold
            pass_work = fold.train.X.nnz * data.task.outputs
            contenders += ours.contenders(examples, data, wanted, fold, pass_work)
            contenders += peers.contenders(data, fold, pass_work)
        # On few rows a library's threads mostly wait for each other, and on a busy machine for minutes.
        with threadpool_limits(1 if fold.train.X.nnz < _ENTRIES_FOR_THREADS else None):
            for contender in contenders:
                if contender.work <= _MOST_WORK:
                    show(number, Message("fold_of", fold=number + 1, learner=contender.name))
                    contender.run(fold)
    return contenders


def run(examples: Examples, data: Dataset, wanted: LearnerChoice, splits: list[Split], show: Show) -> Facts:
    """Cross-validate every learner on the splits, and return their scores beside that of a constant guess.

    Each entry under "learners" also says whether it is the best, is tied with the best, and beats the guess.
    """
    contenders = _run_folds(examples, data, wanted, splits, show)
    contest = data.task.contest()
    targets = data.rows.load(0).labels
    tested_targets = np.concatenate([targets[split.tested] for split in splits])
    baseline, baseline_errors = contest.baseline(targets, tested_targets)

    finished = [contender for contender in contenders if contender.errors]
    best = min(finished, key=lambda contender: np.concatenate(contender.errors).mean())
    best_errors = np.concatenate(best.errors)
    learners = []
    for contender in contenders:
        entry = contender.summary(contest.measures)
        entry.update(best=contender is best, tied_with_best=False, beats_baseline=False)
        if contender.errors:
            errors = np.concatenate(contender.errors)
            errs_less = _lead(baseline_errors, errors) > _BEATS_FROM
            ranks_well = _ranks_better_than_chance(entry.get("auc"), data.rows.counts.kept)
            entry["tied_with_best"] = _lead(errors, best_errors) < _TIED_WITHIN
            entry["beats_baseline"] = errs_less or ranks_well
        learners.append(entry)
    return {"task": data.task.name, **baseline, "learners": learners}
