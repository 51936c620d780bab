"""Training from files: read, infer the columns, choose a learner and terms, encode, fit, score."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from rosenblatt import rule
from rosenblatt.engine.rows import Array
from rosenblatt.formats.data import check_exists
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Facts, Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.description import describe
from rosenblatt.model.model import Model
from rosenblatt.model.settings import Settings
from rosenblatt.model.training_score import TrainingScore
from rosenblatt.tables.schema import Typed
from rosenblatt.tasks.scoring import GuessedPositive
from rosenblatt.training.checkpoint import Checkpoint, fingerprint_of
from rosenblatt.training.choosing.columns import choose_columns
from rosenblatt.training.choosing.learner import choose_learner, first_possible_choice
from rosenblatt.training.choosing.terms import choose_terms
from rosenblatt.training.data.reading import read_examples
from rosenblatt.training.data.request import Request
from rosenblatt.training.distributed import cluster, mixing
from rosenblatt.training.encoding import encode
from rosenblatt.training.file_run import FileRun, Files
from rosenblatt.training.given_flags import given_flags
from rosenblatt.training.run import Watcher
from rosenblatt.training.scoring import leaks, suspects
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.training.scoring.run_score import folds_for, score_run
from rosenblatt.training.timing.finding import settle_time
from rosenblatt.training.timing.scoring import Dated
from rosenblatt.training.trial import Fitting, Trained
from rosenblatt.training.watchers import LearningCurve, ShowProgress

_OF_THE_FINAL_MODEL = ("cutoff", "sure_from")  # figures in which the trial fit that was scored may differ


class Outcome(NamedTuple):
    """A model trained from files, with all that its result and its report show."""

    model: Model
    facts: Facts  # what ``train --json`` prints
    evaluation: Evaluation
    curve: LearningCurve
    name: str  # of the training data
    sample: Typed | None  # some of a table's rows
    suspects: dict[str, pa.Array] | None  # the columns that ``--suspects`` writes
    dated: Dated  # the backtest and the history, if the rows have a time
    lines: Array | None  # of each row in its file, if they were asked for


def train(files: Files, request: Request, show_notes: Callable[[], None]) -> Outcome:
    """Learn a model from files and score it. ``show_notes`` is called just before the fit begins."""
    _check(files, request)
    checkpoint = Checkpoint.asked_for(request.resources)
    if checkpoint:
        request = checkpoint.resuming(request)
    with request.scratch:
        client = _connect(request)
        examples = read_examples(files.paths, files.options, request)
        layout = choose_columns(examples)
        settle_time(examples, layout)
        wanted = choose_learner(examples.request, type(examples.task), layout, examples.count)
        choice = choose_terms(examples, layout, wanted)
        data = encode(examples, choice.layout)
        run = FileRun(files, examples, wanted, choice, data)
        run.files = replace(files, folds=folds_for(run))
        trained, curve = _fit(run, client, checkpoint, show_notes)
        evaluation, figures = score_run(run, trained)
        ranked = None if files.suspects is None else suspects.ranked(examples, data, run.learner)
        lines = examples.lines() if files.keeps_lines else None
    model = _model_to_save(run, trained.model)
    model.training_score = TrainingScore.of(figures)
    facts = _facts(run, model, figures)
    _advise(run, trained, facts)
    return Outcome(model, facts, evaluation, curve, examples.name, data.sample, ranked, run.dated, lines)


def _check(files: Files, request: Request) -> None:
    """Refuse bad options and missing files, before any row is read."""
    request.check()
    first_possible_choice(request)  # refuses options that suit no task
    if files.folds is not None:
        rule.check_count("--cv", files.folds, 2)
    for flag, asked in (("--cv", files.folds), ("--suspects", files.suspects)):
        if asked and request.resources.dask:
            raise Refusal("not_together", flag=flag, other="--dask")
        if asked and request.base:
            raise Refusal("not_together", flag=flag, other="--from")
    rule.check_flag("force", files.force)
    if files.force and not request.base:
        raise Refusal("needs_flag", flag="--force", other="--from")
    names = [path for path in (*files.paths, *files.tests) if isinstance(path, str)]
    if names.count("-") > 1:
        raise Refusal("stdin_twice")
    for name in names:
        check_exists(name)


def _connect(request: Request) -> cluster.Client | None:
    """Return a client of the Dask cluster that was asked for, if any. It closes with ``request.scratch``."""
    resources = request.resources
    if not resources.dask:
        return None
    mixing.check_mixable(first_possible_choice(request).learner)
    return request.scratch.enter_context(cluster.connected(resources.dask, resources.shards or mixing.SHARDS))


def _fit(
    run: FileRun, client: cluster.Client | None, checkpoint: Checkpoint | None, show_notes: Callable[[], None]
) -> tuple[Trained, LearningCurve]:
    """Make the last checks on a run's rows, fit its model, and return the model and its learning curve."""
    files = run.files
    request = run.request
    data = run.data
    _check_memory(run)
    _place_rows(run, client)
    curve = LearningCurve(data.rows)
    watchers: list[Watcher] = []
    if files.full_curve or data.rows.in_memory:
        watchers.append(curve)
    if checkpoint:
        fingerprint = fingerprint_of(data, run.learner, request, files.base_path)
        checkpoint.verify(fingerprint, given_flags(request, files.options), request.notes)
        watchers.append(checkpoint)
    leaks.check(data, request.notes)
    show_notes()
    if run.guard:
        run.guard.check_batch()
    fitting = Fitting(
        data,
        run.learner,
        request,
        progress_watchers=[ShowProgress(request.progress)],
        watchers=watchers,
        holds_out=bool(request.settings.holdout),
        fold_scores=run.choice.fold_scores,
        dated=run.dated,
    )
    return fitting.run(), curve


def _check_memory(run: FileRun) -> None:
    """Refuse a run whose rows are too many: for work that needs them in memory, or for an Excel file."""
    files = run.files
    if files.folds:
        run.data.require_in_memory("--cv")
    if not run.learner.streams:
        run.data.require_in_memory(algorithms.of(run.learner).class_name)
    if files.suspects is not None:
        run.data.require_in_memory("--suspects")
        if spreadsheet.is_workbook(files.suspects):
            spreadsheet.check_rows(run.data.store.count)


def _place_rows(run: FileRun, client: cluster.Client | None) -> None:
    """Hand a run's rows to the cluster if there is one, or else note if they are read from disk."""
    data = run.data
    if client:
        mixing.check_mixable(run.learner)
        data.rows = mixing.OnCluster(data.rows, client, run.request.resources.shards or mixing.SHARDS)
    elif not data.rows.in_memory:
        run.request.notes.add("streamed", blocks=data.rows.size)


def _model_to_save(run: FileRun, fitted: Model) -> Model:
    """Return a copy of the fitted model to save: with its settings, and with no preset or early rows."""
    model = replace(fitted, preset=None, early=None)
    if run.data.layout.schema:
        model.settings = _saved_settings(run, model)
    return model


def _saved_settings(run: FileRun, model: Model) -> Settings:
    """Return the settings that a table's model is saved with.

    A continued model keeps its earlier settings, but for the goal of its cutoff, which the next batch needs.
    """
    request = run.request
    if not model.settings:
        return run.wanted.settings
    if request.goal:
        return replace(model.settings, cutoff=request.settings.cutoff)
    if request.base and request.base.task.standing_goal and not model.task.standing_goal:
        return replace(model.settings, cutoff=None)  # the cutoff was dropped
    return model.settings


def _facts(run: FileRun, model: Model, figures: Facts) -> Facts:
    """Return what ``train --json`` prints: a description of the model, and the ``figures`` of its score."""
    facts = {
        **describe(model),
        "training_rows": run.examples.count,
        "terms_tried": list(run.choice.tried),
        **figures,
    }
    for name, value in model.task.describe().items():
        if name in _OF_THE_FINAL_MODEL:
            facts[name] = value
    has_numbers = any(column["kind"] in ("number", "date") for column in facts["columns"])
    is_new_and_linear = (
        run.wanted.terms == "linear" and not run.request.base and model.learner.form == "weights"
    )
    has_fair_score = facts["scored_on"].kind != "on_training"
    facts["suggests_terms"] = has_numbers and is_new_and_linear and has_fair_score
    return facts


def _advise(run: FileRun, trained: Trained, facts: Facts) -> None:
    """Add to a run's notes the learner's advice, and the task's warnings about the scores in ``facts``."""
    notes = run.request.notes
    settings = run.request.settings
    if trained.advice and trained.advice.kind != "not_converged":  # which the result says anyway
        notes.add("advice", advice=trained.advice)
    positive = None
    if settings.positive is None:
        positive = GuessedPositive(is_relied_on=settings.cutoff is not None or bool(settings.directions))
    trained.model.task.warn_of_scores(facts, notes, positive)
