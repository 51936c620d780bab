"""A report's figures for classes: precision against recall, and calibration."""

from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from rosenblatt.display import style
from rosenblatt.reports.charts import NEUTRAL
from rosenblatt.tasks.classes.task import Classes
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.wording.words import Words

CURVE_CLASSES = 6
_POINTS = 300
_GROUPS = 10
_GROUP_ROWS = 25


def _in_percent(ax: Any) -> None:
    ax.set(xlim=(0, 1.02), ylim=(0, 1.02))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))


def _known_rows(evaluation: Evaluation) -> tuple[Classes, ScoreSample]:
    task = evaluation.task
    sample = evaluation.sample
    assert isinstance(task, Classes)
    return task, sample.only(sample.truth < task.strata)


def precision_recall(evaluation: Evaluation, shown: dict[int, dict], colours: list[int], say: Words) -> str:
    """``shown`` has the scores of each class to draw, by its number. A dot marks them."""
    task, sample = _known_rows(evaluation)
    ax = style.page_panel(height=3.1 + 0.2 * (len(shown) - 1))
    legend = {}
    for k, scores in shown.items():
        ranking = task.ranking(sample, k)
        look = style.class_look(colours[k if task.positive is None else 0])
        if not ranking.hits[-1]:
            continue
        thin = np.unique(np.linspace(0, len(ranking.hits) - 1, _POINTS).astype(int))
        thin = np.union1d(thin, np.searchsorted(ranking.recall, np.linspace(0, 1, _POINTS)))
        recall = np.r_[0, ranking.recall[thin]]
        precision = ranking.precision[np.r_[0, thin]]
        (legend[style.wrapped(task.spellings[k])],) = ax.step(recall, precision, where="pre", **look)
        if scores["precision"] is not None:
            ax.plot(scores["recall"], scores["precision"], "o", color=look["color"], ms=7, clip_on=False)
    if task.positive is not None:
        share = np.average(sample.truth == task.positive, weights=sample.weights)
        legend[say("guessing")] = ax.axhline(share, color="grey", ls=":")
    _in_percent(ax)
    return style.svg(style.finish(ax, say("recall"), say("precision"), "", legend, below=True))


def calibration(evaluation: Evaluation, say: Words) -> str:
    task, sample = _known_rows(evaluation)
    assert task.calibration
    ax = style.page_panel()
    truth = sample.truth
    positive = task.positive
    probabilities = task.calibration.probabilities(sample.scores)
    about = probabilities.argmax(axis=1) if positive is None else np.full(len(truth), positive)
    stated = probabilities[np.arange(len(truth)), about]
    came_true = truth == about
    groups = np.array_split(np.argsort(stated), np.clip(len(truth) // _GROUP_ROWS, 1, _GROUPS))
    means = [[np.average(part[g], weights=sample.weights[g]) for g in groups] for part in (stated, came_true)]
    ax.plot([0, 1], [0, 1], color="grey", ls=":")
    ax.plot(*means, "o-", color=NEUTRAL if positive is None else style.colour(0), ms=4)
    _in_percent(ax)
    return style.svg(style.finish(ax, say("stated_probability"), say("came_true")))
