"""The functions of ``rosenblatt.plots``: figures for teaching, each drawn on Matplotlib axes."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rosenblatt.course.inputs.labels import label_list
from rosenblatt.course.views.drawn_runs import AnimationFrame
from rosenblatt.course.views.regions import Classifier, FeaturePlane, animate
from rosenblatt.display import style
from rosenblatt.estimators import linear
from rosenblatt.estimators.adaline import Adaline
from rosenblatt.estimators.kernel import KernelPerceptron
from rosenblatt.estimators.perceptron import AveragedPerceptron, Perceptron, PocketPerceptron
from rosenblatt.wording.words import Words

_MARKED_EPOCHS = 60  # on a longer curve, a dot for each epoch would blur the line
_HISTOGRAM_BINS = 30
_HATCHES = ("", "//", "..")  # so that classes differ in print too
_DIVERGED = 1e4  # Adaline is stopped once its cost has grown by this factor


class _CurveKind(NamedTuple):
    """How to label one kind of learning curve. The texts are names of sentences in ``wording``."""

    measure: str
    title: str
    first_epoch: int


_UPDATES_CURVE = _CurveKind("updates", "updates_chart", first_epoch=1)
# The attributes in which models and traces keep a learning curve. The first that a model has is drawn.
_CURVES = {
    "cost_": _CurveKind("cost", "cost_title", first_epoch=1),
    "losses": _CurveKind("loss_of_all", "loss_title", first_epoch=0),
    "updates_": _UPDATES_CURVE,
    "errors_": _UPDATES_CURVE,
    "updates": _UPDATES_CURVE,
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
    """Draw rows over a fitted classifier's decision regions, in the plane of two features.

    Parameters
    ----------
    classifier : object
        Any fitted model with a ``predict`` method. A ``KernelPerceptron``'s support vectors are ringed.
    X : array-like of shape (n_rows, n_features)
        The rows, as finite numbers.
    y : array-like of shape (n_rows,)
        Each row's label.
    features : pair of int or str, default=(0, 1)
        The two features on the axes, by position from 0 or by name. Any others are held at their means.
    names : sequence of str, optional
        The name of every feature. Default: a frame's columns, or else x1, x2 and so on.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. Default: those of a new figure.
    lang : {"en", "ko"}, optional
        The language of the labels. Default: the locale's.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> ax = decision_regions(Perceptron().fit(X, y), X, y, names=["width", "height"], ax=Figure().gca())
    >>> ax.get_xlabel()
    'width'
    """
    say = Words(lang)
    plane = FeaturePlane.of(X, y, features, names)
    ax = style.axes(ax)
    legend = plane.draw_regions(ax, classifier)
    if isinstance(classifier, KernelPerceptron):
        legend[say("support_vectors")] = plane.draw_rings(ax, classifier.support_vectors_)
    return plane.finish(ax, say("regions_title"), legend, say)


def learning_curve(model: object, *, ax: Axes | None = None, lang: str | None = None) -> Axes:
    """Draw a perceptron's updates in each epoch, Adaline's cost, or a traced network's loss.

    Parameters
    ----------
    model : object
        A fitted perceptron or Adaline, also from ``textbook``, or the result of ``trace``.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. Default: those of a new figure.
    lang : {"en", "ko"}, optional
        The language of the labels. Default: the locale's.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> from rosenblatt import trace
    >>> ax = learning_curve(trace(X, y), ax=Figure().gca())
    >>> ax.lines[0].get_ydata().tolist()
    [3.0, 1.0, 0.0]
    """
    say = Words(lang)
    model = getattr(model, "estimator_", model)
    attribute = next((name for name in _CURVES if hasattr(model, name)), None)
    if attribute is None:
        raise ValueError(
            f"A learning curve needs a fitted model or a trace, not this {type(model).__name__}."
        )
    ax = style.axes(ax)
    kind = _CURVES[attribute]
    values = list(map(float, getattr(model, attribute)))
    epochs = range(kind.first_epoch, kind.first_epoch + len(values))
    marker = "o" if len(values) <= _MARKED_EPOCHS else ""
    ax.plot(epochs, values, color=style.colour(1), marker=marker, clip_on=False)
    ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(integer=kind is _UPDATES_CURVE))
    return style.finish(ax, say("epoch"), say(kind.measure), say(kind.title))


def margins(model: Any, X: Any, y: Any, *, ax: Axes | None = None, lang: str | None = None) -> Axes:
    """Draw a histogram of the rows' distances to a linear boundary, negative on the wrong side of it.

    Parameters
    ----------
    model : object
        A fitted linear classifier of this package, also from ``textbook``.
    X : array-like of shape (n_rows, n_features)
        The rows, as finite numbers.
    y : array-like of shape (n_rows,)
        Each row's label.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. Default: those of a new figure.
    lang : {"en", "ko"}, optional
        The language of the labels. Default: the locale's.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> ax = margins(Perceptron().fit(X, y), X, y, ax=Figure().gca())
    >>> int(sum(bar.get_height() for bar in ax.patches))
    4
    """
    say = Words(lang)
    distances = linear.distances(model, X, y)
    ax = style.axes(ax)
    labels = np.array(label_list(y, len(distances)))
    bin_width = np.ptp(np.r_[distances, 0]) / _HISTOGRAM_BINS
    if bin_width == 0:  # every row is on the boundary
        bin_width = 1
    first_bin = np.floor(distances.min() / bin_width)
    last_bin = np.floor(distances.max() / bin_width)
    edges = bin_width * np.arange(first_bin, last_bin + 2)  # so that no bin straddles 0
    legend = {}
    stacked = np.zeros(len(edges) - 1)  # the height of the earlier classes' bars
    for n, label in enumerate(style.in_order(np.unique(labels).tolist())):
        counts, _ = np.histogram(distances[labels == label], edges)
        legend[str(label)] = ax.bar(
            edges[:-1],
            counts,
            bin_width,
            stacked,
            align="edge",
            color=style.colour(n),
            edgecolor="white",
            hatch=_HATCHES[n % len(_HATCHES)],
            lw=0.5,
        )
        stacked = stacked + counts
    ax.axvline(0, color="black", lw=1)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    return style.finish(ax, say("geometric_margin"), say("rows"), say("margins_title"), legend)


def _binary_labels(plane: FeaturePlane) -> np.ndarray:
    """Return each row's class as 0 or 1. Refuse rows that do not have exactly two classes."""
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
    """Train a perceptron on two classes, and draw its last, averaged and pocket boundaries together.

    They differ most where the classes overlap. The legend gives each one's accuracy on the rows.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows, as finite numbers.
    y : array-like of shape (n_rows,)
        Each row's label.
    max_iter : int, default=20
        The largest number of epochs.
    random_state : int, default=0
        Seeds the shuffling of the rows, which is the same for all three boundaries.
    features : pair of int or str, default=(0, 1)
        The two features on the axes, by position from 0 or by name. Any others are held at their means.
    names : sequence of str, optional
        The name of every feature. Default: a frame's columns, or else x1, x2 and so on.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. Default: those of a new figure.
    lang : {"en", "ko"}, optional
        The language of the labels. Default: the locale's.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> len(boundaries(X, y, ax=Figure().gca()).lines)
    3
    """
    say = Words(lang)
    plane = FeaturePlane.of(X, y, features, names)
    labels = _binary_labels(plane)
    ax = style.axes(ax)
    settings: dict[str, Any] = {"max_iter": max_iter, "random_state": random_state}
    legend = plane.draw_points(ax, style.COLOURS, plane.axis_limits())
    for name, model, colour, dashes in (
        ("last_weights", Perceptron(tol=None, **settings), "black", ":"),
        ("averaged", AveragedPerceptron(**settings), style.colour(2), "-"),
        ("pocket", PocketPerceptron(**settings), style.colour(4), "--"),
    ):
        with warnings.catch_warnings(action="ignore"):  # the figure is meant for runs that do not converge
            accuracy = model.fit(plane.X, labels).score(plane.X, labels)
        line = plane.draw_boundary(ax, model.coef_[0], model.intercept_[0], color=colour, ls=dashes, lw=2)
        legend[f"{say(name)}: {accuracy:.0%}"] = line
    return plane.finish(ax, say("boundaries_title"), legend, say)


def _adaline_costs(X: np.ndarray, y: Any, rate: float, max_iter: int) -> list[float]:
    """Return whole-batch Adaline's cost in each epoch at a learning rate. Stop early if it diverges."""
    model = Adaline(eta0=rate).partial_fit(X, y)
    while len(model.cost_) < max_iter and model.cost_[-1] < _DIVERGED * model.cost_[0]:
        model.partial_fit(X, y)
    return model.cost_


def adaline_rates(
    X: Any,
    y: Any,
    *,
    rates: Sequence[float] = (0.01, 0.001, 0.0001),
    max_iter: int = 15,
    ax: Axes | None = None,
    lang: str | None = None,
) -> Axes:
    """Draw whole-batch Adaline's cost by epoch at several learning rates, on raw and standardised columns.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows, as finite numbers.
    y : array-like of shape (n_rows,)
        Each row's label.
    rates : sequence of float, default=(0.01, 0.001, 0.0001)
        The learning rates to compare.
    max_iter : int, default=15
        The number of epochs. A curve that diverges ends sooner.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. Default: those of a new figure.
    lang : {"en", "ko"}, optional
        The language of the labels. Default: the locale's.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> ax = adaline_rates(X, y, rates=[0.01], ax=Figure().gca())
    >>> len(ax.lines), ax.get_yscale()
    (2, 'log')
    """
    say = Words(lang)
    raw = np.asarray(X, float)
    ax = style.axes(ax)
    spread = np.where(np.ptp(raw, axis=0) > 0, raw.std(axis=0), 1)
    standardised = (raw - raw.mean(axis=0)) / spread
    legend = {}
    all_costs = []
    for n, rate in enumerate(rates):
        marker = style.MARKERS[n % len(style.MARKERS)]
        for name, rows, dashes in (("raw", raw, "--"), ("standardised", standardised, "-")):
            costs = _adaline_costs(rows, y, rate, max_iter)
            epochs = range(1, len(costs) + 1)
            (line,) = ax.semilogy(epochs, costs, color=style.colour(n), ls=dashes, marker=marker, ms=3.5)
            legend[f"η = {rate:g}, {say(name)}"] = line
            all_costs += costs
    # The axis keeps near the first cost, so a diverging curve leaves the top and a vanishing one the bottom.
    first_cost = all_costs[0]
    lowest_cost = max(min(all_costs), 1e-6 * first_cost)
    ax.set_ylim(lowest_cost / 2, 100 * first_cost)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return style.finish(ax, say("epoch"), say("cost"), say("rates_title"), legend)


def _update_frames(X: np.ndarray, labels: np.ndarray, max_iter: int) -> list[AnimationFrame]:
    """Train a perceptron on rows in order, with labels of 0 and 1, and return a frame for each update."""
    model = Perceptron()
    frames: list[AnimationFrame] = []
    for epoch in range(1, max_iter + 1):
        frames_before = len(frames)
        for row in range(len(labels)):
            model.partial_fit(X[row : row + 1], labels[row : row + 1], [0, 1])
            if model.stop_reason_ != "converged":  # so this one row made an update
                frames.append(AnimationFrame(epoch, row, model.coef_[0].copy(), model.intercept_[0]))
        if len(frames) == frames_before:
            break
    return frames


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
    """Write a GIF of a perceptron learning two classes from the rows in order, with a frame for each update.

    A run with more than 60 updates is thinned to 60 frames.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows, as finite numbers.
    y : array-like of shape (n_rows,)
        Each row's label.
    path : str or path-like
        The GIF file to write.
    max_iter : int, default=20
        The largest number of epochs.
    features : pair of int or str, default=(0, 1)
        The two features on the axes, by position from 0 or by name. Any others are held at their means.
    names : sequence of str, optional
        The name of every feature. Default: a frame's columns, or else x1, x2 and so on.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. Default: those of a new figure.
    lang : {"en", "ko"}, optional
        The language of the labels. Default: the locale's.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     ax = animation([[1, 2], [-1, -2]], [1, -1], Path(folder, "training.gif"))
    ...     Path(folder, "training.gif").read_bytes()[:3]
    b'GIF'
    """
    say = Words(lang)
    plane = FeaturePlane.of(X, y, features, names)
    frames = _update_frames(plane.X, _binary_labels(plane), max_iter)
    if ax is None:
        ax = style.panel(5.6, 4.4)
    animate(plane, frames, path, ax, say)
    return ax
