"""A report's figures of scores: the learning curve, precision and recall, calibration, and a comparison."""

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rosenblatt.tasks.classes import Classes
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.views.render import style
from rosenblatt.wording.words import Words

CURVE_CLASSES = 6
_MARKED_EPOCHS = 30
_POINTS = 300
_GROUPS = 10


def learning(losses: list[float], errors: list[float], counts_updates: bool, say: Words) -> str:
    ax, legend = style.page_panel(), {}
    series = {
        say("rows_updated" if counts_updates else "cost_per_row"): losses,
        say("held_out_error"): errors,
    }
    for n, (name, values) in enumerate(series.items()):
        if values:
            marker = style.MARKERS[n] if len(values) < _MARKED_EPOCHS else ""
            (legend[name],) = ax.plot(
                range(1, len(values) + 1), values, color=style.colour(n), marker=marker, ms=4
            )
    ax.set_ylim(0, 1.1 * max(*losses, *errors, 0.05))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if counts_updates:
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    return style.svg(style.finish(ax, say("epoch"), "", say("learning_curve"), legend, below=True))


def _known_rows(evaluation: Evaluation) -> tuple[Classes, ScoreSample]:
    task, sample = evaluation.task, evaluation.sample
    assert isinstance(task, Classes)
    return task, sample.only(sample.truth < task.strata)


def precision_recall(evaluation: Evaluation, say: Words) -> str:
    task, sample = _known_rows(evaluation)
    ax, truth, positive, legend = style.page_panel(), sample.truth, task.positive, {}
    commonest = np.argsort(-np.bincount(truth), kind="stable")[:CURVE_CLASSES]
    for n, k in enumerate(commonest if positive is None else [positive]):
        if (truth == k).any():
            ranking = task.ranking(sample, k)
            thin = np.unique(np.linspace(0, len(ranking.hits) - 1, _POINTS).astype(int))
            recall, precision = np.r_[0, ranking.recall[thin]], ranking.precision[np.r_[0, thin]]
            (legend[style.short(task.spellings[k])],) = ax.step(
                recall, precision, where="pre", color=style.colour(n)
            )
    if positive is not None:
        legend[say("guessing")] = ax.axhline((truth == positive).mean(), color="grey", ls=":")
    ax.set(xlim=(0, 1.02), ylim=(0, 1.02))
    return style.svg(
        style.finish(ax, say("recall"), say("precision"), say("precision_and_recall"), legend, below=True)
    )


def calibration(evaluation: Evaluation, say: Words) -> str:
    task, sample = _known_rows(evaluation)
    assert task.calibration
    ax, truth, positive = style.page_panel(), sample.truth, task.positive
    probabilities = task.calibration.probabilities(sample.scores)
    about = probabilities.argmax(axis=1) if positive is None else np.full(len(truth), positive)
    stated, came_true = probabilities[np.arange(len(truth)), about], truth == about
    groups = np.array_split(np.argsort(stated), np.clip(len(truth) // _GROUPS, 1, _GROUPS))
    ax.plot([0, 1], [0, 1], color="grey", ls=":")
    ax.plot(
        [stated[g].mean() for g in groups],
        [came_true[g].mean() for g in groups],
        "o-",
        color=style.colour(1),
        ms=4,
    )
    return style.svg(style.finish(ax, say("stated_probability"), say("came_true"), say("calibration")))


def comparison(facts: dict, say: Words) -> str:
    ran = [entry for entry in facts["learners"] if not entry["skipped"]][::-1]
    ax, legend = style.page_panel(5.2, 1.3 + 0.24 * len(ran)), {}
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
