"""A report's figures of scores: the learning curve, precision and recall, calibration, and a comparison."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rosenblatt.display import style
from rosenblatt.display.document import Figure
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tasks.classes import Classes
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.wording.words import Words

CURVE_CLASSES = 6
_MARKED_EPOCHS = 30
_POINTS = 300
_GROUPS = 10
_GROUP_ROWS = 25
_NEUTRAL = "black"  # no class has it, and the page turns it into the colour of its text
_AXIS_CHARACTERS = 36
_TICK_DIGITS = 12
_PLAIN = NumberColumn("", low=1.0, high=1.0)  # with a range, so that no number is taken for a year


def number_ticks(
    low: float, high: float, column: NumberColumn | None = None, whole: bool = False, upright: bool = False
) -> tuple[list[float], list[str]]:
    """Return round places on an axis and their labels, as many as fit. Labels have the column's form.

    On an ``upright`` axis, the labels' lengths do not matter.
    """
    unit = (3600 if high - low > 4 * 3600 else 60) if column and column.clock and high - low > 240 else 1
    for most in (7, 5, 4, 3, 2):
        found = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole).tick_values(low / unit, high / unit)
        step = unit * (found[1] - found[0])
        ticks = [round(unit * tick / step) * step for tick in found if low <= unit * tick <= high]
        texts = value_texts(column or _PLAIN, ticks, _TICK_DIGITS)
        if upright or len(texts) * (2 + max(map(len, texts), default=0)) <= _AXIS_CHARACTERS:
            break
    return ticks, [text.replace("-", "−", 1) if text[0] == "-" else text for text in texts]


def share_text(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _in_percent(ax: Any) -> None:
    ax.set(xlim=(0, 1.02), ylim=(0, 1.02))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))


def learning(series: dict[str, list[float]], are_shares: bool, say: Words) -> Figure:
    """Draw one or two named series, each of which has a value for every epoch."""
    ax = style.page_panel()
    legend = {}
    for n, (name, values) in enumerate(series.items()):
        if values:
            marker = style.MARKERS[n] if len(values) < _MARKED_EPOCHS else ""
            (legend[name],) = ax.plot(
                range(1, len(values) + 1), values, color=(_NEUTRAL, "grey")[n], marker=marker, ms=4
            )
    highest = max((value for values in series.values() for value in values), default=0.0)
    ax.set_ylim(0, 1.1 * (max(highest, 0.05) if are_shares else highest or 1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if are_shares:
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    else:
        bottom, top = ax.get_ylim()
        ax.set_yticks(*number_ticks(bottom, top, upright=True))
    picture = style.svg(style.finish(ax, say("epoch"), "", "", legend, below=True))
    return Figure(say("learning_curve"), picture, say("learning_means"))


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
    ax.plot(*means, "o-", color=_NEUTRAL if positive is None else style.colour(0), ms=4)
    _in_percent(ax)
    return style.svg(style.finish(ax, say("stated_probability"), say("came_true")))


def comparison(facts: dict, say: Words) -> str:
    ran = [entry for entry in facts["learners"] if not entry["skipped"]][::-1]
    ax = style.page_panel(5.2, 1.3 + 0.24 * len(ran))
    legend = {}
    is_amount = facts["task"] == "amount"
    for n, entry in enumerate(ran):
        name, k = ("is_linear", 1) if entry["linear"] else ("not_linear", 0)
        look = {"fmt": style.MARKERS[k], "color": style.colour(k), "capsize": 3}
        legend[say(name)] = ax.errorbar(
            entry["rmse" if is_amount else "accuracy"], n, xerr=entry["spread"], **look
        )
    baseline = ax.axvline(facts["baseline_rmse" if is_amount else "baseline"], color="grey", ls=":")
    legend[say("guessing_mean" if is_amount else "majority_baseline")] = baseline
    ax.set_yticks(range(len(ran)), [say.message(entry["name"]) for entry in ran], fontsize="small")
    if not is_amount:
        ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.xaxis.set_major_locator(MaxNLocator(4))
    return style.svg(
        style.finish(
            ax, say("rmse_with_spread" if is_amount else "accuracy_with_spread"), legend=legend, below=True
        )
    )
