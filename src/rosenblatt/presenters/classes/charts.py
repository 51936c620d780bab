"""A report's figures for a classifier: precision against recall, and calibration."""

from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from rosenblatt.display import style
from rosenblatt.engine.rows import Array
from rosenblatt.reports.charts import NEUTRAL
from rosenblatt.tasks.classes.task import Classes
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.wording.words import Words

CURVE_CLASSES = 6  # the most classes whose precision and recall are drawn
_CURVE_POINTS = 300
# The calibration curve has a point for each group of rows with about the same probability.
_MOST_GROUPS = 10
_FEWEST_ROWS_IN_GROUP = 25


def _set_percent_axes(ax: Any) -> None:
    """Make both axes run from 0 to 100%."""
    ax.set(xlim=(0, 1.02), ylim=(0, 1.02))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))


def _task_and_known_rows(evaluation: Evaluation) -> tuple[Classes, ScoreSample]:
    """Return an evaluation's task, and the sampled rows whose true class is one that the model knows."""
    task = evaluation.task
    sample = evaluation.sample
    assert isinstance(task, Classes)
    return task, sample.only(sample.truth < task.strata)


def _thinned(recall: Array, precision: Array) -> tuple[Array, Array]:
    """Return a precision-recall curve with few enough points to draw, starting at a recall of 0."""
    even_in_rank = np.linspace(0, len(recall) - 1, _CURVE_POINTS).astype(int)
    even_in_recall = np.searchsorted(recall, np.linspace(0, 1, _CURVE_POINTS))
    kept = np.union1d(even_in_rank, even_in_recall)
    return np.r_[0, recall[kept]], precision[np.r_[0, kept]]


def precision_recall(evaluation: Evaluation, shown: dict[int, dict], colours: list[int], say: Words) -> str:
    """Return an SVG with a precision-recall curve for some classes, and a dot where the model now operates.

    ``shown`` maps the number of each class to draw to its entry in ``facts["classes"]``.
    """
    task, sample = _task_and_known_rows(evaluation)
    ax = style.page_panel(height=3.1 + 0.2 * (len(shown) - 1))
    legend = {}
    for class_number, entry in shown.items():
        ranking = task.ranking(sample, class_number)
        if not ranking.hits[-1]:  # the sample has no row of this class
            continue
        output = class_number if task.positive is None else 0
        look = style.class_look(colours[output])
        recall, precision = _thinned(ranking.recall, ranking.precision)
        (curve,) = ax.step(recall, precision, where="pre", **look)
        legend[style.wrapped(task.spellings[class_number])] = curve
        if entry["precision"] is not None:
            ax.plot(entry["recall"], entry["precision"], "o", color=look["color"], ms=7, clip_on=False)
    if task.positive is not None:
        positive_share = np.average(sample.truth == task.positive, weights=sample.weights)
        legend[say("guessing")] = ax.axhline(positive_share, color="grey", ls=":")
    _set_percent_axes(ax)
    return style.svg(style.finish(ax, say("recall"), say("precision"), legend=legend, below=True))


def calibration(evaluation: Evaluation, say: Words) -> str:
    """Return an SVG of how often a stated probability came true.

    The probability is that of the positive class, or with many classes that of each row's likeliest.
    """
    task, sample = _task_and_known_rows(evaluation)
    assert task.calibration
    rows = len(sample.truth)
    probabilities = task.calibration.probabilities(sample.scores)
    if task.positive is None:
        stated_class = probabilities.argmax(axis=1)
        colour = NEUTRAL
    else:
        stated_class = np.full(rows, task.positive)
        colour = style.colour(0)
    stated = probabilities[np.arange(rows), stated_class]
    came_true = sample.truth == stated_class
    groups = np.array_split(np.argsort(stated), np.clip(rows // _FEWEST_ROWS_IN_GROUP, 1, _MOST_GROUPS))
    mean_stated = [np.average(stated[group], weights=sample.weights[group]) for group in groups]
    share_true = [np.average(came_true[group], weights=sample.weights[group]) for group in groups]

    ax = style.page_panel()
    ax.plot([0, 1], [0, 1], color="grey", ls=":")
    ax.plot(mean_stated, share_true, "o-", color=colour, ms=4)
    _set_percent_axes(ax)
    return style.svg(style.finish(ax, say("stated_probability"), say("came_true")))
