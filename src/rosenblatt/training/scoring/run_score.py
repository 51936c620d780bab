"""The score that ``train`` reports, taken from the best evidence that the run has."""

import numpy as np

from rosenblatt.formats.data import open_data
from rosenblatt.formats.table import Table
from rosenblatt.messages import Facts, Message
from rosenblatt.model.model import Model
from rosenblatt.model.settings import Settings
from rosenblatt.tasks.calibration import FEW_ROWS
from rosenblatt.training.data.dataset import Examples
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.file_run import FileRun
from rosenblatt.training.scoring.cross_validation import cross_validate
from rosenblatt.training.scoring.evaluation import Evaluation, evaluate_rows
from rosenblatt.training.scoring.file_scorer import FileScorer, Scorer, score_file
from rosenblatt.training.scoring.repeats import RepeatsInTest
from rosenblatt.training.scoring.versus import Versus
from rosenblatt.training.trial import FEWEST_TRIAL_ROWS, Trained

_FEWEST_HELD_GROUPS = 3  # a score on fewer says little about other groups
_MOST_FOLDS = 10
_FOLDS_FOR_A_CLASS = 5


def folds_for(run: FileRun) -> int | None:
    """Return the number of cross-validation folds by which to score a run, or None to use no folds.

    It is the number that the user asked for. Folds are also used unasked where the default held-out rows
    would give a poor score: if they are only a group or two, or lack one of two classes.
    """
    request = run.request
    data = run.data
    is_left_open = request.settings.holdout == Settings().holdout and not run.files.tests
    can_fold = data.rows.in_memory and not request.base and not request.resources.dask
    if run.files.folds or not is_left_open or not can_fold or data.splitter.times is not None:
        return run.files.folds
    block = data.rows.load(0)
    if block.held is None or not block.held.any() or len(block.held) < FEWEST_TRIAL_ROWS:
        return None
    groups = np.arange(len(block.held)) if data.splitter.groups is None else data.splitter.groups
    if data.splitter.groups is not None:
        held_groups = len(np.unique(groups[block.held]))
        all_groups = len(np.unique(groups))
        if held_groups < _FEWEST_HELD_GROUPS:
            folds = min(all_groups, _MOST_FOLDS)
            request.notes.add("folds_for_groups", held=held_groups, groups=all_groups, folds=folds)
            return folds
    held_counts = data.rows.counts.held
    if len(held_counts) == 2 and not held_counts.all():
        missed = int(held_counts.argmin())
        if len(np.unique(groups[block.labels == missed])) > 1:  # or else no fold could both learn and test it
            request.notes.add("folds_for_class", name=data.task.spellings[missed], folds=_FOLDS_FOR_A_CLASS)
            return _FOLDS_FOR_A_CLASS
    return None


def score_run(run: FileRun, trained: Trained) -> tuple[Evaluation, Facts]:
    """Evaluate a run's model, and return the evaluation and its figures.

    The rows are the first of these that the run has: test files, folds, held-out rows, training rows.
    """
    files = run.files
    model = trained.model
    evaluation = trained.trial
    backtest = run.dated.backtest
    scored_on = "on_held_out"
    if backtest:
        scored_on = "on_later_rows" if backtest.is_in_order else "on_later_groups"
    fold_figures = None
    if files.folds:
        evaluation, fold_figures = cross_validate(run.examples, run.data, run.wanted, model.task, files.folds)
        scored_on = "on_folds_rows"
    if files.tests:
        evaluation = _evaluate_on_tests(run, model)
        scored_on = "on_test"
    elif evaluation is None:
        evaluation = evaluate_rows(model, run.data.rows, "all")
        scored_on = "on_training"
    elif run.guard:
        run.guard.check_result(model, evaluation.sample)
    if run.guard and not files.tests:
        run.guard.check_final(model)
    groups = run.data.splitter.groups
    if groups is not None and scored_on != "on_test":
        evaluation.allow_for_groups(groups)
    _look_up_mistakes(evaluation, run.examples)
    figures = _figures(evaluation, scored_on, continues_model=run.guard is not None)
    if isinstance(run.examples, TableExamples) and run.examples.is_counted and not files.tests:
        figures["weighted"] = True
        figures["counted"] = True  # so the numbers of rows are weighted too
    if backtest and scored_on in ("on_later_rows", "on_later_groups"):
        figures["origins"] = len(backtest.origins)
    if fold_figures:
        figures["cv"] = fold_figures
    return evaluation, figures


def _weight_column(examples: Examples) -> str | None:
    """Return the name of the column that weighted the training rows, if one did."""
    given = examples.request.target.weight
    if given is None or not isinstance(examples, TableExamples):
        return None
    return examples.table.names[examples.table.column(given)]


def _evaluate_on_tests(run: FileRun, model: Model) -> Evaluation:
    """Return the model's evaluation on the run's test files. A base model is scored too, for the guard."""
    notes = run.request.notes
    options = run.files.options
    weight = _weight_column(run.examples)
    repeats = RepeatsInTest(run.data)
    scorer = FileScorer(model, onlookers=[repeats.see])
    versus = Versus(run.guard.base, scorer, options) if run.guard else None
    scorers: list[Scorer] = [scorer, versus] if versus else [scorer]
    for path in run.files.tests:
        opened = open_data(path, model.layout.reading(options), notes)
        scorer.weight = None
        if weight and isinstance(opened, Table) and opened.find(weight) >= 0:
            scorer.weight = weight
        elif weight:
            notes.warn("test_unweighted", opened.place, name=weight)
        score_file(opened, scorers)
    evaluation = scorer.result()
    repeats.check(notes)
    if run.guard and versus:
        run.guard.check_result(model, evaluation.sample, versus.old.evaluation.sample)
    return evaluation


def _look_up_mistakes(evaluation: Evaluation, examples: Examples) -> None:
    """Give each mistake that lacks them the place and the cells of its row in the training files."""
    for mistake in evaluation.mistakes:
        if mistake.cells is not None:
            continue
        located = examples.locate(mistake.row)
        if located:
            chunk, position = located
            mistake.look_up(chunk, position)


def _figures(evaluation: Evaluation, scored_on: str, continues_model: bool) -> Facts:
    """Return an evaluation's figures, with None for any that would mislead on the rows ``scored_on``."""
    figures = evaluation.summary()
    rows = evaluation.tally.rows
    if scored_on != "on_test" and "coverage" in figures:  # the ranges were fitted to these very rows
        figures["coverage"] = None
    if scored_on == "on_training":  # any model beats guessing on the rows that it has learned
        figures["beats_guessing"] = None
    elif continues_model and rows < FEW_ROWS and not figures["beats_guessing"]:
        figures["beats_guessing"] = None  # a small batch cannot show that a model is no good
    figures["scored_on"] = Message(scored_on, rows=rows)
    figures["from_trial"] = scored_on == "on_held_out"
    return figures
