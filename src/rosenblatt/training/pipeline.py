"""Training from files: read, infer the columns, choose a learner and terms, encode, fit, score."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pyarrow as pa

from rosenblatt import rule
from rosenblatt.engine.learner import Learner
from rosenblatt.formats.data import check_exists, open_data
from rosenblatt.formats.table import Options, Table
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Facts, Message, Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.description import describe
from rosenblatt.model.model import Model
from rosenblatt.model.settings import Settings
from rosenblatt.tables.schema import Typed
from rosenblatt.tasks.calibration import FEW_ROWS
from rosenblatt.tasks.scoring import GuessedPositive
from rosenblatt.training.checkpoint import Checkpoint, fingerprint_of
from rosenblatt.training.choosing.learner import LearnerChoice, choose_learner, first_possible_choice
from rosenblatt.training.choosing.terms import choose_terms
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.reading import read_examples
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.distributed import cluster, mixing
from rosenblatt.training.encoding import encoded
from rosenblatt.training.run import Watcher
from rosenblatt.training.scoring import leaks, suspects
from rosenblatt.training.scoring.cross_validation import cross_validate
from rosenblatt.training.scoring.evaluation import Evaluation, evaluate_rows
from rosenblatt.training.scoring.file_scorer import FileScorer, score_file
from rosenblatt.training.scoring.guard import Guard
from rosenblatt.training.scoring.repeats import RepeatsInTest
from rosenblatt.training.scoring.versus import Versus
from rosenblatt.training.trial import Fitting, Trained
from rosenblatt.training.watchers import LearningCurve, ShowProgress

Path = str | os.PathLike
_OF_THE_FINAL_MODEL = ("cutoff", "sure_from")  # a trial fit's may differ


@dataclass
class Files:
    """What to read, and what else to score or write besides the model."""

    paths: Sequence[object]
    options: Options
    tests: Sequence[object] = ()
    folds: int | None = None
    suspects: Path | None = None
    base_path: Path | None = None
    full_curve: bool = False  # score each epoch on the held-out rows, even if that means reading them again
    force: bool = False  # go on from a model whatever the guard finds
    replaces_model: bool = False  # the result is to be saved over an existing file


class Outcome(NamedTuple):
    model: Model
    facts: Facts
    evaluation: Evaluation
    curve: LearningCurve
    name: str  # of the data
    sample: Typed | None  # some of a table's rows
    suspects: dict[str, pa.Array] | None


def train(files: Files, request: Request, show_notes: Callable[[], None]) -> Outcome:
    """Learn a model from files and score it. ``show_notes`` is called when the rows have been read."""
    _check(files, request)
    checkpoint = Checkpoint.asked_for(request.resources)
    with request.scratch:
        client = _connect(request)
        examples = read_examples(files.paths, files.options, request)
        request = examples.request
        layout = examples.infer_layout()
        wanted = choose_learner(request, type(examples.task))
        choice = choose_terms(examples, layout, wanted)
        data = encoded(examples, choice.layout)
        learner = choice.learner_for(examples.count, request.seed)
        _place_rows(data, learner, files, request, client)
        curve = LearningCurve(data.rows)
        watchers: list[Watcher] = [curve] if files.full_curve or data.rows.in_memory else []
        if checkpoint:
            checkpoint.verify(fingerprint_of(data, learner, request, files.base_path), request.notes)
            watchers.append(checkpoint)
        leaks.check(examples, data, bool(files.tests), bool(files.folds))
        show_notes()
        guard = (
            Guard(request.base, data, request.notes, files.force, files.replaces_model)
            if request.base
            else None
        )
        if guard:
            guard.check_batch()
        shown = [ShowProgress(request.progress)]
        holds_out = bool(request.settings.holdout)
        fitting = Fitting(data, learner, request, shown, watchers, holds_out=holds_out, unseen=choice.unseen)
        trained = fitting.run()
        evaluation, scores = _score(examples, data, wanted, trained, files, guard)
        ranked = None if files.suspects is None else suspects.ranked(examples, data, learner)
    model = replace(trained.model, preset=None, early=None)
    if layout.schema:
        model.settings = _saved_settings(model, request, wanted)
    facts = {**describe(model), "training_rows": examples.count, "terms_tried": list(choice.tried), **scores}
    facts |= {name: value for name, value in model.task.describe().items() if name in _OF_THE_FINAL_MODEL}
    _advise(facts, trained, request, wanted)
    return Outcome(model, facts, evaluation, curve, examples.name, data.sample, ranked)


def _saved_settings(model: Model, request: Request, wanted: LearnerChoice) -> Settings:
    """A model that goes on keeps its settings, but for the goal of its cutoff, which the next batch needs."""
    if not model.settings:
        return wanted.settings
    if request.goal:
        return replace(model.settings, cutoff=request.settings.cutoff)
    has_lost_cutoff = request.base and request.base.task.standing_goal and not model.task.standing_goal
    return replace(model.settings, cutoff=None) if has_lost_cutoff else model.settings


def _check(files: Files, request: Request) -> None:
    """Refuse, before any work, what could not be done."""
    request.check()
    first_possible_choice(request)
    rule.check_count("--cv", 2 if files.folds is None else files.folds, 2)
    for flag, asked in (("--cv", files.folds), ("--suspects", files.suspects)):
        if asked and (request.resources.dask or request.base):
            raise Refusal("not_together", flag=flag, other="--dask" if request.resources.dask else "--from")
    rule.check_flag("force", files.force)
    if files.force and not request.base:
        raise Refusal("needs_flag", flag="--force", other="--from")
    names = [path for path in (*files.paths, *files.tests) if isinstance(path, str)]
    if names.count("-") > 1:
        raise Refusal("stdin_twice")
    for name in names:
        check_exists(name)


def _connect(request: Request) -> cluster.Client | None:
    resources = request.resources
    if not resources.dask:
        return None
    mixing.check_mixable(first_possible_choice(request).learner)
    return request.scratch.enter_context(cluster.connected(resources.dask, resources.shards or mixing.SHARDS))


def _place_rows(
    data: Dataset, learner: Learner, files: Files, request: Request, client: cluster.Client | None
) -> None:
    """Hand the rows to the cluster, if there is one, and refuse work that needs them all in memory."""
    if files.folds or not learner.streams:
        data.require_in_memory("--cv" if files.folds else algorithms.of(learner).class_name)
    if files.suspects is not None:
        data.require_in_memory("--suspects")
        if spreadsheet.is_workbook(files.suspects):
            spreadsheet.check_rows(data.store.count)
    if client:
        mixing.check_mixable(learner)
        data.rows = mixing.OnCluster(data.rows, client, request.resources.shards or mixing.SHARDS)
    elif not data.rows.in_memory:
        request.notes.add("streamed", blocks=data.rows.size)


def _on_tests(
    examples: Examples, data: Dataset, model: Model, files: Files, guard: Guard | None
) -> Evaluation:
    request = examples.request
    repeats = RepeatsInTest(data)
    weight = None
    if isinstance(examples, TableExamples) and request.target.weight is not None:
        weight = examples.table.names[examples.table.column(request.target.weight)]
    scorer = FileScorer(model, onlookers=[repeats.see])
    versus = Versus(guard.base, scorer, files.options) if guard else None
    for path in files.tests:
        opened = open_data(path, model.layout.reading(files.options), request.notes)
        scorer.weight = weight if weight and isinstance(opened, Table) and opened.find(weight) >= 0 else None
        if weight and not scorer.weight:
            request.notes.warn("test_unweighted", opened.place, name=weight)
        score_file(opened, [scorer, versus] if versus else [scorer])
    evaluation = scorer.result()
    repeats.check(request.notes)
    if guard and versus:
        guard.check_result(model, evaluation.sample, versus.old.evaluation.sample)
    return evaluation


def _score(
    examples: Examples,
    data: Dataset,
    wanted: LearnerChoice,
    trained: Trained,
    files: Files,
    guard: Guard | None,
) -> tuple[Evaluation, Facts]:
    """Score on the best evidence there is: test files, folds, held-out rows, or else the training rows."""
    model = trained.model
    evaluation = trained.trial
    scored_on = "on_held_out"
    extra = {}
    if files.folds:
        evaluation, extra["cv"] = cross_validate(examples, data, wanted, model.task, files.folds)
        scored_on = "on_folds_rows"
    if files.tests:
        evaluation = _on_tests(examples, data, model, files, guard)
        scored_on = "on_test"
    elif evaluation is None:
        evaluation = evaluate_rows(model, data.rows, "all")
        scored_on = "on_training"
    elif guard:
        guard.check_result(model, evaluation.sample)
    for mistake in evaluation.mistakes:
        if mistake.cells is None and (found := examples.locate(mistake.row)):
            mistake.look_up(*found)
    scores = evaluation.summary()
    if scored_on != "on_test" and "coverage" in scores:  # the ranges were fitted to these very rows
        scores["coverage"] = None
    if scored_on == "on_training":  # any model beats guessing on the rows that it has learned
        scores["beats_guessing"] = None
    elif guard and evaluation.tally.rows < FEW_ROWS:  # a small batch cannot show that a model is no good
        scores["beats_guessing"] = scores["beats_guessing"] or None
    return evaluation, {
        **scores,
        "scored_on": Message(scored_on, rows=evaluation.tally.rows),
        "from_trial": scored_on == "on_held_out",
        **extra,
    }


def _advise(facts: Facts, trained: Trained, request: Request, wanted: LearnerChoice) -> None:
    if trained.advice and trained.advice.kind != "not_converged":  # which the result says anyway
        request.notes.add("advice", advice=trained.advice)
    has_numbers = any(column["kind"] in ("number", "date") for column in facts["columns"])
    is_straight = wanted.terms == "linear" and not request.base and trained.model.learner.form == "weights"
    facts["suggests_terms"] = has_numbers and is_straight and facts["scored_on"].kind != "on_training"
    settings = request.settings
    positive = None
    if settings.positive is None:
        positive = GuessedPositive(is_relied_on=settings.cutoff is not None or bool(settings.directions))
    trained.model.task.warn_of_scores(facts, request.notes, positive)
