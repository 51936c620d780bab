"""A model's labels for rows of the training file: to pick rows to label, and to fill in the rest."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.api.train import train_in_full
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.lists import joined
from rosenblatt.formats.table import Options, as_text
from rosenblatt.model.model import Model
from rosenblatt.options.commands import TrainOptions
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.web.app.models import model_of
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.wording.words import Words


class Guesses(NamedTuple):
    """The labels that a model predicts for some rows, and its confidence in each row's prediction."""

    names: list[list[str]]  # each row's class, or its several labels
    sureness: np.ndarray | None  # the probability of that class, or of the least sure yes or no among labels


def _fitted(plan: TrainingPlan, rows: np.ndarray, **settings: Any) -> Model:
    """Return a model of the rows at the positions ``rows``. ``settings`` are keywords of ``train``."""
    sheet = plan.sheet.take(rows).with_column(plan.label, pa.array(plan.labels[rows]))
    keywords = {**plan.chosen.reading.of_cells, **plan.roles, "label": plan.label, "task": plan.task}
    options = TrainOptions(pa.table(sheet.columns), **settings, **keywords)
    _, outcome = train_in_full(options, Reporter("en", verbose=False))
    return outcome.model


def quick_model(plan: TrainingPlan, rows: np.ndarray) -> Model:
    """Return a logistic regression fitted on the sheet's ``rows``, quick enough to refit after every label.

    It is linear in each numeric column, and holds out no rows to test on.
    """
    return _fitted(plan, rows, algorithm="logistic", holdout=0)


def guesses_for(model: Model, plan: TrainingPlan, rows: np.ndarray) -> Guesses:
    """Return a model's labels for the sheet's rows at the positions ``rows``, of which there must be some."""
    columns = plan.sheet.take(rows).columns
    columns.pop(plan.label, None)
    options = model.layout.reading(Options(**plan.chosen.reading.of_cells, every_row=True))
    table = open_data(pa.table(columns), options, Notes())
    verdicts = Verdicts.joined([model.judge(encoded) for _, encoded in model.encoded(table.chunks)])
    class_names = np.array([plan.class_named(name) for name in model.task.spellings], object)
    names = [np.atleast_1d(class_names[predicted]).tolist() for predicted in verdicts.predicted]
    chances = verdicts.probabilities
    if chances is None:
        return Guesses(names, None)
    if verdicts.gives_several:
        return Guesses(names, np.where(verdicts.predicted, chances, 1 - chances).min(axis=1))
    return Guesses(names, verdicts.confidences)


def _guesses_to_fill_in(plan: TrainingPlan, rows: np.ndarray) -> Guesses:
    """Return predicted labels, with probabilities, for the unlabelled rows at the positions ``rows``.

    They come from the project's model or, if that is missing or outdated, from a new default one. Only if
    that model has no probabilities is ``quick_model`` used, since it is overconfident on few rows.
    """
    trained = plan.project.record.trained
    labelled = np.flatnonzero(plan.labels != "")
    if trained and plan.would_repeat(trained):
        model = model_of(plan.project, trained)
    else:
        model = _fitted(plan, labelled)
    guesses = guesses_for(model, plan, rows)
    if guesses.sureness is None:
        return guesses_for(quick_model(plan, labelled), plan, rows)
    return guesses


def write_filled(plan: TrainingPlan, folder: Path, say: Words) -> Path:
    """Write a copy of the user's table in which a model fills in the missing labels, and return its path.

    Two added columns say where each label came from (the file, the user or the model), and the model's
    confidence in percent.
    """
    sheet = plan.labelled_sheet
    cells = as_text(sheet.columns[plan.label]).to_numpy(zero_copy_only=False).copy()
    sources = np.full(len(sheet), "", object)
    sources[plan.labels != ""] = say("by_you")
    sources[plan.labels_in_file != ""] = say("by_file")
    percents = np.full(len(sheet), None, object)
    rows = np.flatnonzero(plan.labels == "")
    if len(rows) and len(plan.class_sizes) > 1:
        guesses = _guesses_to_fill_in(plan, rows)
        assert guesses.sureness is not None
        cells[rows] = list(map(joined, guesses.names))
        sources[rows] = say("by_model")
        percents[rows] = np.clip(np.round(100 * guesses.sureness), 1, 99).astype(int)  # no model is certain
    sheet = sheet.with_column(plan.label, pa.array(cells, pa.string()))
    sheet = sheet.with_column(sheet.unused_name(say("head_labelled_by")), pa.array(sources, pa.string()))
    sheet = sheet.with_column(sheet.unused_name(say("head_sureness")), pa.array(percents, pa.int64()))
    path = folder / f"{plan.stem}-filled{sheet.suffix}"
    sheet.write(path, for_excel=True)
    return path
