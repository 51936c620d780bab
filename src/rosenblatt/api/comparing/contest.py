"""Running all contenders on the folds, and telling which differences are more than chance."""

import numpy as np

from rosenblatt.api.comparing import ours, peers
from rosenblatt.api.comparing.contender import Contender
from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts, Message, Refusal, Show
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.splits import Split
from rosenblatt.training.scoring.cross_validation import prepare_fold

_WORK = 3e10  # multiplications in one fold: of the order of ten seconds
_TIED = 2.0  # standard errors
_BEATS = 3.0  # more, since the best of a dozen learners is lucky


def _lead(worse: Array, better: Array) -> float:
    """Return by how many standard errors the same rows' mean error is lower."""
    gains = worse - better
    if not gains.std():
        return np.inf if gains.mean() > 0 else 0.0
    return float(gains.mean() / gains.std() * np.sqrt(len(gains)))


def _ranks_better_than_chance(auc: float | None, counts: Array) -> bool:
    """A rare class can be ranked well though no row is predicted to have it."""
    counts = counts[counts > 0]
    rows = counts.sum()
    doubt = np.sqrt((rows + 1) / (12 * counts * (rows - counts))).mean() if len(counts) > 1 else np.inf
    return auc is not None and bool(auc - 0.5 > _BEATS * doubt)


def run(examples: Examples, data: Dataset, wanted: LearnerChoice, splits: list[Split], show: Show) -> Facts:
    contenders: list[Contender] = []
    for n, split in enumerate(splits):
        fold = prepare_fold(examples, data, wanted, split)
        if len(np.unique(fold.targets)) < 2:
            raise Refusal("fold_of_one_class")
        sweep = fold.train.X.nnz * data.task.outputs
        contenders = contenders or [
            *ours.contenders(examples, data, wanted, fold, sweep),
            *peers.contenders(data, fold, sweep),
        ]
        for contender in (entry for entry in contenders if entry.work <= _WORK):
            show(n, Message("fold_of", fold=n + 1, learner=contender.name))
            contender.run(fold)
    contest = data.task.contest()
    learners = [contender.summary(contest.measures) for contender in contenders]
    errors = {
        n: np.concatenate(contender.errors) for n, contender in enumerate(contenders) if contender.errors
    }
    targets = data.rows.load(0).labels
    baseline, guessed = contest.baseline(targets, np.concatenate([targets[split.tested] for split in splits]))
    best = min(errors, key=lambda n: errors[n].mean())
    for n, learner in enumerate(learners):
        learner["best"] = n == best
        learner["tied_with_best"] = n in errors and _lead(errors[n], errors[best]) < _TIED
        learner["beats_baseline"] = n in errors and (
            _lead(guessed, errors[n]) > _BEATS
            or _ranks_better_than_chance(learner.get("auc"), data.rows.counts.kept)
        )
    return {"task": data.task.name, **baseline, "learners": learners}
