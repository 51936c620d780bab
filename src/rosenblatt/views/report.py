"""The pages that ``--report`` writes."""

import os

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rosenblatt.model.calibration import Calibration
from rosenblatt.model.weights import Weights
from rosenblatt.training.job import Outcome
from rosenblatt.training.metrics import Tally
from rosenblatt.views import pages, results, style
from rosenblatt.views.document import Document, Grid, Lines, Pictures, Title
from rosenblatt.views.words import Words

_CURVE_CLASSES = 8
_CELL_CHARACTERS = 300


def _learning(history: list[float], cost: bool, errors: list[float]) -> str:
    ax = style.panel()
    series = {"cost per training row" if cost else "training rows updated": history, "held-out error": errors}
    legend = {
        name: ax.plot(
            range(1, len(values) + 1),
            values,
            color=style.colour(n),
            marker="os"[n] * (len(values) < 30),
            ms=4,
        )[0]
        for n, (name, values) in enumerate(series.items())
        if values
    }
    ax.set_ylim(0, 1.35 * max(*history, *errors, 0.01))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if not cost:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return style.svg(style.finish(ax, "epoch", "", "Learning curve", legend))


def _precision_recall(tally: Tally, positive: int | None) -> str:
    ax, (scores, truth, _), legend = style.panel(), tally.sample, {}
    commonest = np.argsort(-np.bincount(truth), kind="stable")[:_CURVE_CLASSES]
    for n, k in enumerate(commonest if positive is None else [positive]):
        if (truth == k).any():
            own = scores[:, k] if positive is None else scores[:, 0] * (2 * positive - 1)
            hits = np.cumsum((truth == k)[np.argsort(-own, kind="stable")])
            precision, recall = hits / np.arange(1, len(hits) + 1), hits / hits[-1]
            thin = np.unique(np.linspace(0, len(recall) - 1, 300).astype(int))
            legend[tally.names[k][:30]] = ax.step(
                recall[thin], precision[thin], where="pre", color=style.colour(n + 1)
            )[0]
    if positive is not None:
        legend["guessing"] = ax.axhline((truth == positive).mean(), color="grey", ls=":")
    ax.set(xlim=(0, 1.02), ylim=(0, 1.02))
    return style.svg(style.finish(ax, "recall", "precision", "Precision and recall", legend))


def _calibration(tally: Tally, calibration: Calibration, positive: int | None) -> str:
    ax, (scores, truth, _) = style.panel(), tally.sample
    probabilities = calibration.probabilities(scores)
    about = probabilities.argmax(axis=1) if positive is None else np.full(len(truth), positive)
    stated = probabilities[np.arange(len(truth)), about]
    groups = np.array_split(np.argsort(stated), np.clip(len(truth) // 10, 1, 10))
    ax.plot([0, 1], [0, 1], color="grey", ls=":")
    ax.plot(
        [stated[g].mean() for g in groups],
        [(truth == about)[g].mean() for g in groups],
        "o-",
        color=style.colour(1),
        ms=4,
    )
    return style.svg(style.finish(ax, "stated probability", "share that came true", "Calibration"))


def _mistakes(tally: Tally) -> Document:
    rows = []
    for mistake in tally.mistakes:
        cells = "; ".join(f"{name}: {cell}" for name, cell in mistake.cells or () if cell)
        cells = cells if len(cells) <= _CELL_CHARACTERS else cells[:_CELL_CHARACTERS] + "…"
        names = tally.names[mistake.truth], tally.names[mistake.predicted]
        rows.append(
            [
                Words("en").place(mistake.place) if mistake.place else f"row {mistake.row + 1}",
                *names,
                f"{mistake.lead:.4g}",
                cells or " ",
            ]
        )
    return [Grid(["where", "true", "predicted", "by a score of", "cells"], rows, (4,))] if rows else ["None."]


def training_page(outcome: Outcome, result: dict) -> str:
    model, tally, curve = outcome.model, outcome.tally, outcome.curve
    title, weights = (
        f"A model of {os.path.basename(outcome.name)}",
        Weights(model).strongest(15 if len(tally.names) <= 2 else 6),
    )
    losses = curve.losses or [loss / result["training_rows"] for loss in model.state.history]
    pictures = [
        _learning(losses, not model.learner.counts_updates, curve.errors),
        _precision_recall(tally, model.labels.positive),
    ]
    if model.calibration:
        pictures.append(_calibration(tally, model.calibration, model.labels.positive))
    document = [
        *results.scores(result),
        Title("What was read and assumed"),
        Lines([*results.training(result), *result["notes"]]),
        Title("Curves"),
        Pictures(pictures),
        Title("Strongest weights"),
        *results.weights(weights[:_CURVE_CLASSES]),
        Title("Worst mistakes"),
        *_mistakes(tally),
    ]
    return pages.render(document, title)


def comparison_page(title: str, result: dict) -> str:
    ax, ran = style.panel(6, 3.8), [entry for entry in result["learners"] if not entry["skipped"]][::-1]
    legend = {}
    for n, entry in enumerate(ran):
        linear = entry["linear"]
        legend["linear" if linear else "not linear"] = ax.errorbar(
            entry["accuracy"],
            n,
            xerr=entry["spread"],
            fmt="so"[linear],
            color=style.colour(linear),
            capsize=3,
        )
    legend["majority baseline"] = ax.axvline(result["baseline"], color="grey", ls=":")
    ax.set_yticks(range(len(ran)), [entry["name"] for entry in ran])
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    chart = Pictures([style.svg(style.finish(ax, "accuracy, with its spread over folds", legend=legend))])
    first, *rest = results.comparison(result)
    return pages.render(
        [first, chart, *rest, Title("What was read and assumed"), Lines(result["notes"])], title
    )
