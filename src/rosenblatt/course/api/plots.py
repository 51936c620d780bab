"""Figures for teaching. Each draws on ``ax``, or on new axes, and returns them. ``lang`` is "en" or "ko"."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rosenblatt.course import exact
from rosenblatt.course.views.regions import Classifier, Plane, animate
from rosenblatt.course.views.runs import Frame
from rosenblatt.display import style
from rosenblatt.estimators import linear
from rosenblatt.estimators.adaline import Adaline
from rosenblatt.estimators.kernel import KernelPerceptron
from rosenblatt.estimators.perceptron import AveragedPerceptron, Perceptron, PocketPerceptron
from rosenblatt.wording.words import Words

_MARKED_EPOCHS = 60
# The attributes that may hold a learning curve, each with its measure, its title and its first epoch.
_CURVES = {
    "cost_": ("cost", "cost_title", 1),
    "losses": ("loss_of_all", "loss_title", 0),
    **dict.fromkeys(("updates_", "errors_", "updates"), ("updates", "updates_chart", 1)),
}


def decision_regions(
    classifier: Classifier,
    X: Any,
    y: Any,
    *,
    features: Sequence = (0, 1),
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """Draw the points over any fitted classifier's regions. Features not shown are held at their means."""
    say = Words(lang)
    plane = Plane.of(X, y, features, names)
    ax = style.axes(ax)
    legend = plane.regions(ax, classifier)
    if isinstance(classifier, KernelPerceptron):
        legend[say("support_vectors")] = plane.ring(ax, classifier.support_vectors_)
    return plane.finish(ax, say("regions_title"), legend, say)


def learning_curve(model: object, *, ax: Axes | None = None, lang: str | None = None) -> Axes:
    """Draw the updates in each epoch of a perceptron or its trace, Adaline's cost, or a network's loss."""
    say = Words(lang)
    model = getattr(model, "estimator_", model)
    name = next((name for name in _CURVES if hasattr(model, name)), None)
    if name is None:
        raise ValueError(
            f"A learning curve needs a fitted model or a trace, not this {type(model).__name__}."
        )
    ax = style.axes(ax)
    values = list(map(float, getattr(model, name)))
    (measure, title, first) = _CURVES[name]
    marker = "o" if len(values) <= _MARKED_EPOCHS else ""
    ax.plot(range(first, first + len(values)), values, color=style.colour(1), marker=marker, clip_on=False)
    ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(integer=measure == "updates"))
    return style.finish(ax, say("epoch"), say(measure), say(title))


def margins(model: Any, X: Any, y: Any, *, ax: Axes | None = None, lang: str | None = None) -> Axes:
    """Draw a histogram of the rows' distances to the boundary, negative on the wrong side."""
    say = Words(lang)
    values = linear.distances(model, X, y)
    ax = style.axes(ax)
    labels = np.array(exact.labels_of(y, len(values)))
    width = np.ptp(np.r_[values, 0]) / 30 or 1
    first = np.floor(values.min() / width)
    last = np.floor(values.max() / width)
    edges = width * np.arange(first, last + 2)  # so that one edge is at 0
    legend = {}
    below = np.zeros(len(edges) - 1)
    for n, label in enumerate(style.in_order(np.unique(labels).tolist())):
        counts = np.histogram(values[labels == label], edges)[0]
        look: dict = {
            "color": style.colour(n),
            "edgecolor": "white",
            "hatch": ("", "//", "..")[n % 3],
            "lw": 0.5,
        }
        legend[str(label)] = ax.bar(edges[:-1], counts, width, below, align="edge", **look)
        below = below + counts
    ax.axvline(0, color="black", lw=1)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    return style.finish(ax, say("geometric_margin"), say("rows"), say("margins_title"), legend)


def _two_classes(plane: Plane) -> np.ndarray:
    if len(plane.classes) != 2:
        raise ValueError(f"This figure needs two classes, but there are {len(plane.classes)}.")
    positive = plane.classes[1]
    return np.array([label == positive for label in plane.labels], int)


def boundaries(
    X: Any,
    y: Any,
    *,
    max_iter: int = 20,
    random_state: int = 0,
    features: Sequence = (0, 1),
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """Draw the last, averaged and pocket boundaries of one run. They differ most on noisy data."""
    say = Words(lang)
    plane = Plane.of(X, y, features, names)
    codes = _two_classes(plane)
    ax = style.axes(ax)
    settings: dict[str, Any] = {"max_iter": max_iter, "random_state": random_state}
    legend = plane.scatter(ax, style.COLOURS, plane.limits())
    for name, model, colour, dashes in (
        ("last_weights", Perceptron(tol=None, **settings), "black", ":"),
        ("averaged", AveragedPerceptron(**settings), style.colour(2), "-"),
        ("pocket", PocketPerceptron(**settings), style.colour(4), "--"),
    ):
        with warnings.catch_warnings(action="ignore"):
            accuracy = model.fit(plane.X, codes).score(plane.X, codes)
        line = plane.line(ax, model.coef_[0], model.intercept_[0], color=colour, ls=dashes, lw=2)
        legend[f"{say(name)}: {accuracy:.0%}"] = line
    return plane.finish(ax, say("boundaries_title"), legend, say)


def adaline_rates(
    X: Any,
    y: Any,
    *,
    rates: Sequence[float] = (0.01, 0.001, 0.0001),
    max_iter: int = 15,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """Draw whole-batch Adaline's cost at each rate, on raw and on standardised columns."""
    say = Words(lang)
    raw = np.asarray(X, float)
    ax = style.axes(ax)
    standard = (raw - raw.mean(axis=0)) / np.where(np.ptp(raw, axis=0) > 0, raw.std(axis=0), 1)
    legend = {}
    seen = []
    for n, rate in enumerate(rates):
        for name, rows, dashes in (("raw", raw, "--"), ("standardised", standard, "-")):
            model = Adaline(eta0=rate).partial_fit(rows, y)
            while len(model.cost_) < max_iter and model.cost_[-1] < 1e4 * model.cost_[0]:
                model.partial_fit(rows, y)
            look = {"color": style.colour(n), "ls": dashes, "marker": style.MARKERS[n % 10], "ms": 3.5}
            epochs = range(1, len(model.cost_) + 1)
            legend[f"η = {rate:g}, {say(name)}"] = ax.semilogy(epochs, model.cost_, **look)[0]
            seen += model.cost_
    ax.set_ylim(max(min(seen), 1e-6 * seen[0]) / 2, 100 * seen[0])  # a diverging curve leaves the top
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return style.finish(ax, say("epoch"), say("cost"), say("rates_title"), legend)


def animation(
    X: Any,
    y: Any,
    path: str | os.PathLike,
    *,
    max_iter: int = 20,
    features: Sequence = (0, 1),
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """Write a GIF of training with the rows in order: a frame for each update, thinned to at most 60."""
    say = Words(lang)
    plane = Plane.of(X, y, features, names)
    codes = _two_classes(plane)
    model = Perceptron()
    frames: list[Frame] = []
    for epoch in range(1, max_iter + 1):
        before = len(frames)
        for row in range(len(codes)):
            model.partial_fit(plane.X[row : row + 1], codes[row : row + 1], [0, 1])
            if model.stop_reason_ != "converged":
                frames.append(Frame(epoch, row, model.coef_[0].copy(), model.intercept_[0]))
        if len(frames) == before:
            break
    ax = ax or style.panel(5.6, 4.4)
    animate(plane, frames, path, ax, say)
    return ax
