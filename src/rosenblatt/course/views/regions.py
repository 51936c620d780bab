"""Drawing points and a classifier's regions in the plane of two features."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from rosenblatt.course import exact
from rosenblatt.course.views.runs import Frame
from rosenblatt.display import style
from rosenblatt.formats.writers import destinations
from rosenblatt.wording.words import Words

_MOST_CELLS = 1_500  # along one axis
_NAMED_MEANS = 2
_MOST_FRAMES = 60
_CHUNK_CELLS = 2_000_000


class Classifier(Protocol):
    def predict(self, rows: Any, /) -> Any: ...


@dataclass
class Plane:
    """Labelled rows, seen in the plane of two of their features."""

    X: np.ndarray
    labels: list
    names: list[str]
    shown: tuple[int, int]
    frame: Any  # the caller's kind of table, which its classifier may insist on
    order: Sequence = ()  # the order in which the classes take their colours, if not the sorted one

    @classmethod
    def of(cls, X: Any, y: Any, features: Sequence = (0, 1), names: Sequence[str] | None = None) -> "Plane":
        array = np.array(X.toarray() if hasattr(X, "toarray") else X, float)
        if array.ndim != 2 or array.shape[1] < 2 or not len(array) or not np.isfinite(array).all():
            raise ValueError("This figure needs rows of at least two features, all finite numbers.")
        numbered = [f"x{j + 1}" for j in range(array.shape[1])]
        names = list(map(str, getattr(X, "columns", numbered) if names is None else names))
        shown = [names.index(f) if f in names else f for f in features]
        if len(shown) != 2 or len(set(shown) & set(range(array.shape[1]))) != 2:
            raise ValueError(
                f"features must be two different columns, by name or from 0, not {tuple(features)}."
            )
        frame = X if hasattr(X, "columns") else None
        return cls(array, exact.labels_of(y, len(array)), names, (shown[0], shown[1]), frame)

    @property
    def classes(self) -> list:
        return list(self.order) or style.in_order(exact.classes_of(self.labels))

    def limits(self, pad: float | None = None) -> list[tuple[float, float]]:
        columns = self.X[:, self.shown].T
        return [(c.min() - room, c.max() + room) for c in columns for room in [pad or 0.08 * np.ptp(c) or 1]]

    def predictions(self, classifier: Classifier, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """Return the predictions on a grid in the plane, with every other feature at its mean."""
        grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
        parts = []
        size = max(1, _CHUNK_CELLS // self.X.shape[1])
        for start in range(0, len(grid), size):
            rows = np.tile(self.X.mean(axis=0), (len(grid[start : start + size]), 1))
            rows[:, self.shown] = grid[start : start + size]
            asked = rows if self.frame is None else type(self.frame)(dict(zip(self.frame.columns, rows.T)))
            parts.append(np.asarray(classifier.predict(asked)))
        return np.concatenate(parts).reshape(len(ys), len(xs))

    def fill(
        self, ax: Axes, classifier: Classifier, colours: Sequence[str], limits: list, cells: Sequence[float]
    ) -> None:
        counts = [int(np.clip(n, 2, _MOST_CELLS)) for n in cells]
        xs, ys = (np.linspace(low, high, n) for (low, high), n in zip(limits, counts))
        found, index = np.unique(self.predictions(classifier, xs, ys), return_inverse=True)
        colour_of = {label: colours[n % len(colours)] for n, label in enumerate(self.classes)}
        palette = [colour_of.get(label, "grey") for label in found.tolist()]
        ax.imshow(
            index.reshape(len(ys), len(xs)), ListedColormap(palette), vmin=-0.5, vmax=len(found) - 0.5,
            alpha=0.2, extent=(*limits[0], *limits[1]), origin="lower", aspect="auto",
            interpolation="nearest",
        )  # fmt: skip

    def scatter(self, ax: Axes, colours: Sequence[str], limits: list) -> dict[str, Artist]:
        legend: dict[str, Artist] = {}
        for n, label in enumerate(self.classes):
            points = self.X[np.array([y == label for y in self.labels])][:, self.shown]
            legend[str(label)] = ax.scatter(
                points[:, 0], points[:, 1], s=26 if len(self.X) < 500 else 8, color=colours[n % len(colours)],
                label=str(label), marker=style.MARKERS[n % len(style.MARKERS)], edgecolors="white",
                linewidths=0.4, zorder=2,
            )  # fmt: skip
        ax.set(xlim=limits[0], ylim=limits[1])
        return legend

    def regions(self, ax: Axes, classifier: Classifier) -> dict[str, Artist]:
        self.fill(ax, classifier, style.COLOURS, self.limits(), (500, 500))
        return self.scatter(ax, style.COLOURS, self.limits())

    def ring(self, ax: Axes, rows: Any) -> Artist:
        points = rows[:, list(self.shown)]
        points = points.toarray() if hasattr(points, "toarray") else points
        size = 80 if len(self.X) < 500 else 24
        x1, x2 = points.T
        return ax.scatter(x1, x2, s=size, facecolors="none", edgecolors="black", linewidths=0.6, zorder=3)

    def line(self, ax: Axes, weights: np.ndarray, bias: float, **look: Any) -> Artist:
        """Draw the boundary w·x + b = 0, with every feature outside the plane at its mean."""
        w = weights[list(self.shown)]
        middle = self.X.mean(axis=0)
        if not w.any():
            return ax.plot([], [], **look)[0]
        foot = middle[list(self.shown)] - (weights @ middle + bias) * w / (w @ w)
        reach = np.array([-w[1], w[0]]) / np.linalg.norm(w) * 2 * np.ptp(self.X[:, self.shown]).clip(1)
        return ax.plot(*np.c_[foot - reach, foot + reach], scalex=False, scaley=False, **look)[0]

    def finish(self, ax: Axes, title: str, legend: dict, say: Words) -> Any:
        means = self.X.mean(axis=0)
        others = [f"{name} = {means[j]:.3g}" for j, name in enumerate(self.names) if j not in self.shown]
        caption = "\n" + say("slice", say.listed(others, _NAMED_MEANS)) if others else ""
        return style.finish(ax, self.names[self.shown[0]] + caption, self.names[self.shown[1]], title, legend)


def animate(plane: Plane, frames: Sequence[Frame], path: str | os.PathLike, ax: Any, say: Words) -> None:
    from PIL import Image

    if not frames:
        raise ValueError("The run makes no update, so there is nothing to animate.")
    legend = plane.scatter(ax, style.COLOURS, plane.limits())
    pictures = []
    drawn: list = []
    for n in np.unique(np.linspace(0, len(frames) - 1, _MOST_FRAMES).astype(int)):
        epoch, row, weights, bias = frames[n]
        for artist in drawn:
            artist.remove()
        x1, x2 = plane.X[row, list(plane.shown)]
        ring = ax.scatter(x1, x2, s=220, facecolors="none", edgecolors="black")
        drawn = [plane.line(ax, weights, bias, color="black"), ring]
        plane.finish(ax, say("frame", epoch, n + 1), legend, say).get_legend().set_loc("upper left")
        ax.figure.savefig(frame := io.BytesIO(), format="png", dpi=90)
        pictures.append(Image.open(frame).convert("RGB"))
    with destinations.replacing(path) as file:
        pace = [600 if len(pictures) < 20 else 200] * (len(pictures) - 1) + [2000]
        pictures[0].save(file, "GIF", save_all=True, append_images=pictures[1:], duration=pace, loop=0)


def textbook_regions(X: Any, y: Any, classifier: Classifier, resolution: float) -> Axes:
    from matplotlib import pyplot

    if not resolution > 0:
        raise ValueError(f"resolution must be above 0, not {resolution}.")
    plane = Plane.of(X, y)
    ax = pyplot.gca()
    colours = ("red", "blue", *style.COLOURS[2:])
    limits = plane.limits(pad=1)
    plane.fill(ax, classifier, colours, limits, [(high - low) / resolution for low, high in limits])
    legend = plane.scatter(ax, colours, limits)
    return plane.finish(ax, "", legend, Words(None)) if plane.X.shape[1] > 2 else ax
