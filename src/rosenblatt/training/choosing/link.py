"""Choosing an amount's link: whether the columns add to the amount, or multiply it."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from rosenblatt.engine.neurons.learners import LinearNeuronLearner
from rosenblatt.engine.rows import Array
from rosenblatt.model.layout import FileLayout
from rosenblatt.tasks.sample import ScoreSample, is_clear_gain
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.auto import sampled_features
from rosenblatt.training.choosing.chooser import Chooser
from rosenblatt.training.choosing.neuron import NeuronChooser
from rosenblatt.training.data.dataset import Examples
from rosenblatt.training.folds import out_of_fold

AnyChooser = TypeVar("AnyChooser", bound=Chooser)


def linked_tasks(examples: Examples, task: Task | None = None) -> list[Task]:
    """Return the examples' task, or another ``task``, under each possible link, the plainest first."""
    task = task or examples.task
    request = examples.request
    earlier = request.base.task if request.base else None
    has_exposure = request.settings.exposure is not None
    return task.under_links(request.settings.link, earlier, request.is_stream, has_exposure)


def _absolute_errors(task: Task, sample: ScoreSample) -> Array:
    return np.abs(task.predicted(sample.scores, tie_positive=False) - sample.truth)


def note_log_link(examples: Examples, of_log: float, of_identity: float) -> None:
    """Add the note that the log link was chosen, with the mean error of each link."""
    examples.request.notes.add("log_link_chosen", None, None, log=float(of_log), identity=float(of_identity))


def _better_link(examples: Examples, tasks: list[Task], samples: list[ScoreSample]) -> int:
    """Return 1 if the log link is clearly closer on the validation folds, and note that. Otherwise return 0.

    The absolute error judges, since each link would win by its own loss.
    """
    of_identity, of_log = map(_absolute_errors, tasks, samples)
    if not is_clear_gain(of_identity, of_log):
        return 0
    note_log_link(examples, of_log.mean(), of_identity.mean())
    return 1


def choose_table_link(chooser: AnyChooser) -> AnyChooser:
    """Choose a regression's link function, identity or log, and store it in ``chooser.examples.task``.

    A linear model is fitted under each link, also if a network is wanted. Return the chooser to continue
    with: if possible the one that fitted the winning link, so that its fits are reused.
    """
    examples = chooser.examples
    tasks = linked_tasks(examples)
    examples.task = tasks[0]
    if len(tasks) == 1:
        return chooser
    if isinstance(chooser, NeuronChooser):
        judge: NeuronChooser = chooser
    else:
        neuron = LinearNeuronLearner(random_state=examples.request.seed, n_jobs=chooser.wanted.learner.n_jobs)
        wanted = replace(chooser.wanted, learner=neuron, terms="auto")
        judge = NeuronChooser(examples, chooser.linear, wanted, chooser.usable, chooser.alive)
    if not judge.has_folds:
        return chooser
    rivals = [judge.for_task(task) for task in tasks]
    better = _better_link(examples, tasks, [rival.fold_scores() for rival in rivals])
    examples.task = tasks[better]
    winner = rivals[better]
    return winner if isinstance(winner, type(chooser)) else chooser


def choose_link(examples: Examples, layout: FileLayout) -> None:
    """Choose the link function, identity or log, by validation, and store it in ``examples.task``.

    This serves runs that choose no terms: those on LIBSVM files, and those that continue a model.
    """
    tasks = linked_tasks(examples)
    examples.task = tasks[0]
    if len(tasks) == 1:
        return
    neuron = LinearNeuronLearner(random_state=examples.request.seed)
    rows, folds = sampled_features(examples.encode(layout), neuron)
    if folds:
        samples = [out_of_fold(replace(rows, task=task), neuron, folds) for task in tasks]
        examples.task = tasks[_better_link(examples, tasks, samples)]
