"""Our own learners as contenders, the simplest first."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from time import perf_counter

import numpy as np

from rosenblatt.api.comparing.contender import Contender, LearnerTraits, both_sides
from rosenblatt.engine.learner import Learner
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message
from rosenblatt.model import algorithms
from rosenblatt.tasks.comparison import FoldAnswers
from rosenblatt.tasks.decision import GivenScores
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.splits import Split, Splitter
from rosenblatt.training.folds import fit_and_score
from rosenblatt.training.scoring.cross_validation import Fold, prepare_fold

_CALIBRATING_SHARE = 0.2


def _answers(data: Dataset, fold: Fold, spent: float = 0.0) -> FoldAnswers:
    """Answer as ``train`` does. A perceptron's probabilities come from a trial fit, which is not timed."""
    rows, learner, split = fold
    targets = rows.block.labels
    held = np.zeros(len(split.trained), bool)
    task = rows.task.learned_by(learner)
    held[split.trained] = Splitter(data.splitter.seed).held(targets[split.trained], _CALIBRATING_SHARE)
    if held.any() and task.has_classes and task.needs_trial(None):  # this also loads the kernels
        trial = fit_and_score(replace(rows, typed=None), learner, Split(split.trained & ~held, held))
        sample = ScoreSample.of(trial.scored.scores, targets[held], np.flatnonzero(held))
        task = task.calibrated(GivenScores(sample), None, Notes())
    started = perf_counter()
    verdicts = task.decide(fit_and_score(*fold).scored)
    scores = verdicts.scores
    probabilities = verdicts.probabilities
    ranked = probabilities if probabilities is not None and scores.shape[1] > 1 else both_sides(scores)
    return FoldAnswers(verdicts.predicted, ranked, probabilities, spent + perf_counter() - started)


def contenders(
    examples: Examples, data: Dataset, wanted: LearnerChoice, fold: Fold, sweep: int
) -> Iterator[Contender]:
    """``sweep`` is the number of multiplications in one pass over the fold's training rows."""
    default = algorithms.of(fold.learner)
    task = data.task
    terms = wanted.terms
    rows = int(fold.split.trained.sum())

    def on_shared_terms(learner: Learner | None) -> Callable[[Fold], FoldAnswers]:
        return lambda fold: _answers(data, fold._replace(learner=learner or fold.learner))

    def on_its_terms(learner: Learner | None, terms: str) -> Callable[[Fold], FoldAnswers]:
        def answer(fold: Fold) -> FoldAnswers:
            started = perf_counter()
            own = replace(wanted, learner=learner or wanted.learner, terms=terms)
            prepared = prepare_fold(examples, data, own, fold.split)
            return _answers(data, prepared, perf_counter() - started)

        return answer

    def flags(name: str, terms: str) -> Message:
        return Message(
            "algorithm_flag" if terms == task.default_terms == "linear" else "algorithm_flags",
            name=name,
            terms=terms,
        )

    bending = []
    for algorithm in (known for known in algorithms.ALGORITHMS if known.can_learn(task)):
        learner = None if algorithm == default else algorithm.learner_type(random_state=data.splitter.seed)
        recipe = algorithm.learner_type.recipe
        work = algorithm.work(sweep, rows, fold.rows.layout.width)
        output = "gives_probability" if algorithm.learner_type.gives_log_odds else "gives_score"
        traits = LearnerTraits(
            algorithm.training,
            algorithm.loss,
            output if task.has_classes else "gives_amount",
            algorithm.not_separable,
        )
        answer = (
            on_shared_terms(learner)
            if recipe == default.learner_type.recipe
            else on_its_terms(learner, terms)
        )
        shown = (
            Message("algorithm_flag", name=algorithm.name)
            if recipe == "network"
            else flags(algorithm.name, terms)
        )
        contender = Contender(
            Message(algorithm.title),
            answer,
            work,
            traits,
            algorithm.linear and data.layout.describe()["terms"] == "linear",
            shown,
        )
        if recipe == "network":
            bending.append(contender)
            continue
        yield contender
        if data.layout.schema and (algorithm == default or recipe == "neuron"):
            name = Message(f"auto_{algorithm.title}")
            traits = traits._replace(not_separable="curves_and_pairs")
            bending.append(
                Contender(
                    name, on_its_terms(learner, "auto"), work, traits, False, flags(algorithm.name, "auto")
                )
            )
    yield from bending
