"""Drawing points, boundaries and a classifier's decision regions in the plane of two features."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from rosenblatt.course.inputs import exact
from rosenblatt.course.inputs.labels import classes_of, label_list
from rosenblatt.course.views.drawn_runs import AnimationFrame
from rosenblatt.display import style
from rosenblatt.formats.writers import destinations
from rosenblatt.wording.words import Words

AxisLimits = list[tuple[float, float]]  # the lowest and highest value of each of the two axes

# The grid on which regions are predicted, in cells along one axis.
_GRID_CELLS = 500
_MOST_GRID_CELLS = 1_500
_CHUNK_NUMBERS = 2_000_000  # predicted at once, which bounds the memory for rows of many features
_PADDING = 0.08  # around the points, as a share of their span
_CROWDED_ROWS = 500  # from here, points are drawn small
_NAMED_MEANS = 2  # of the features that are not shown, in the caption
_MOST_FRAMES = 60  # more updates are thinned, to keep a GIF small
_FEW_FRAMES = 20  # an animation with fewer plays slowly


class Classifier(Protocol):
    """Any fitted model with a ``predict`` method that gives a label for each row."""

    def predict(self, rows: Any, /) -> Any: ...


@dataclass
class FeaturePlane:
    """Labelled rows, seen in the plane of two of their features. Other features are held at their means."""

    X: np.ndarray
    labels: list
    names: list[str]  # of all the features
    shown: list[int]  # the positions of the two features on the axes
    data_frame: Any  # the caller's X if it is a data frame, since its classifier may insist on that type
    class_order: Sequence = ()  # in which the classes take their colours, if not the sorted one

    @classmethod
    def of(
        cls, X: Any, y: Any, features: Sequence = (0, 1), names: Sequence[str] | None = None
    ) -> "FeaturePlane":
        """Check a user's rows and labels, and return them in the plane of two ``features``.

        Each feature is a position from 0, or one of ``names``, which are by default a data frame's columns.
        """
        array = exact.dense_floats(X)
        if array.ndim != 2 or array.shape[1] < 2 or len(array) == 0 or not np.isfinite(array).all():
            raise ValueError("This figure needs rows of at least two features, all finite numbers.")
        positions = range(array.shape[1])
        if names is None:
            names = exact.column_names(X) or [f"x{j + 1}" for j in positions]
        names = list(map(str, names))
        shown = [names.index(feature) if feature in names else feature for feature in features]
        if len(shown) != 2 or len(set(shown).intersection(positions)) != 2:
            raise ValueError(
                f"features must be two different columns, by name or from 0, not {tuple(features)}."
            )
        data_frame = X if hasattr(X, "columns") else None
        return cls(array, label_list(y, len(array)), names, shown, data_frame)

    @property
    def classes(self) -> list:
        """The distinct labels, in the order in which they take their colours."""
        return list(self.class_order) or style.in_order(classes_of(self.labels))

    def axis_limits(self, padding: float | None = None) -> AxisLimits:
        """Return each axis's range: the points' span plus ``padding``, by default a share of that span."""
        ranges = []
        for column in self.X[:, self.shown].T:
            margin = padding or _PADDING * np.ptp(column)
            if margin == 0:  # the feature is constant
                margin = 1
            ranges.append((column.min() - margin, column.max() + margin))
        return ranges

    def _predict_grid(self, classifier: Classifier, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """Return a classifier's labels on a grid in the plane, as an array of shape (len(ys), len(xs))."""
        points = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
        means = self.X.mean(axis=0)
        chunk_rows = max(1, _CHUNK_NUMBERS // self.X.shape[1])
        predictions = []
        for start in range(0, len(points), chunk_rows):
            chunk = points[start : start + chunk_rows]
            rows = np.tile(means, (len(chunk), 1))
            rows[:, self.shown] = chunk
            if self.data_frame is not None:
                frame_type = type(self.data_frame)
                rows = frame_type(dict(zip(self.data_frame.columns, rows.T)))
            predictions.append(np.asarray(classifier.predict(rows)))
        return np.concatenate(predictions).reshape(len(ys), len(xs))

    def shade_regions(
        self,
        ax: Axes,
        classifier: Classifier,
        colours: Sequence[str],
        limits: AxisLimits,
        cell_counts: Sequence[float],
    ) -> None:
        """Shade the plane by the predicted class, on a grid with ``cell_counts`` cells along the axes."""
        x_count, y_count = (int(np.clip(count, 2, _MOST_GRID_CELLS)) for count in cell_counts)
        xs = np.linspace(*limits[0], x_count)
        ys = np.linspace(*limits[1], y_count)
        predicted, codes = np.unique(self._predict_grid(classifier, xs, ys), return_inverse=True)
        colour_of = {label: colours[n % len(colours)] for n, label in enumerate(self.classes)}
        palette = [colour_of.get(label, "grey") for label in predicted.tolist()]
        ax.imshow(
            codes.reshape(y_count, x_count),
            ListedColormap(palette),
            vmin=-0.5,
            vmax=len(predicted) - 0.5,
            alpha=0.2,
            extent=(*limits[0], *limits[1]),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        )

    def draw_points(self, ax: Axes, colours: Sequence[str], limits: AxisLimits) -> dict[str, Artist]:
        """Draw the rows with a colour and a marker for each class. Return the legend's entries by name."""
        size = 26 if len(self.X) < _CROWDED_ROWS else 8
        legend: dict[str, Artist] = {}
        for n, label in enumerate(self.classes):
            in_class = np.array([y == label for y in self.labels])
            x1, x2 = self.X[in_class][:, self.shown].T
            legend[str(label)] = ax.scatter(
                x1,
                x2,
                s=size,
                color=colours[n % len(colours)],
                label=str(label),
                marker=style.MARKERS[n % len(style.MARKERS)],
                edgecolors="white",
                linewidths=0.4,
                zorder=2,
            )
        ax.set(xlim=limits[0], ylim=limits[1])
        return legend

    def draw_regions(self, ax: Axes, classifier: Classifier) -> dict[str, Artist]:
        """Draw the rows over a classifier's decision regions. Return the legend's entries by name."""
        limits = self.axis_limits()
        self.shade_regions(ax, classifier, style.COLOURS, limits, (_GRID_CELLS, _GRID_CELLS))
        return self.draw_points(ax, style.COLOURS, limits)

    def draw_rings(self, ax: Axes, rows: Any) -> Artist:
        """Draw a ring around each of some rows, such as support vectors, which may be a sparse matrix."""
        x1, x2 = exact.dense_floats(rows[:, self.shown]).T
        size = 80 if len(self.X) < _CROWDED_ROWS else 24
        return ax.scatter(x1, x2, s=size, facecolors="none", edgecolors="black", linewidths=0.6, zorder=3)

    def draw_boundary(self, ax: Axes, weights: np.ndarray, bias: float, **line_style: Any) -> Artist:
        """Draw the line w·x + b = 0, with every feature outside the plane at its mean."""
        w = weights[self.shown]
        if not w.any():
            return ax.plot([], [], **line_style)[0]  # no line, but still an entry for the legend
        means = self.X.mean(axis=0)
        nearest_to_mean = means[self.shown] - (weights @ means + bias) * w / (w @ w)
        direction = np.array([-w[1], w[0]]) / np.linalg.norm(w)
        half_line = direction * 2 * np.ptp(self.X[:, self.shown]).clip(1)  # long enough to leave the axes
        xs, ys = np.c_[nearest_to_mean - half_line, nearest_to_mean + half_line]
        return ax.plot(xs, ys, scalex=False, scaley=False, **line_style)[0]

    def finish(self, ax: Axes, title: str, legend: dict, say: Words) -> Any:
        """Add the title, legend and axis labels, with the hidden features' means. Return ``ax``."""
        means = self.X.mean(axis=0)
        hidden = [f"{name} = {means[j]:.3g}" for j, name in enumerate(self.names) if j not in self.shown]
        x_label = self.names[self.shown[0]]
        if hidden:
            x_label += "\n" + say("slice", say.listed(hidden, _NAMED_MEANS))
        return style.finish(ax, x_label, self.names[self.shown[1]], title, legend)


def _save_gif(pictures: list, path: str | os.PathLike) -> None:
    """Write Pillow images as a looping GIF that pauses on its last frame."""
    milliseconds = 600 if len(pictures) < _FEW_FRAMES else 200
    durations = [milliseconds] * (len(pictures) - 1) + [2000]
    with destinations.replacing(path) as file:
        pictures[0].save(file, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0)


def animate(
    plane: FeaturePlane, frames: Sequence[AnimationFrame], path: str | os.PathLike, ax: Any, say: Words
) -> None:
    """Write a GIF that shows the boundary after each update, with a ring around the row that caused it."""
    from PIL import Image

    if not frames:
        raise ValueError("The run makes no update, so there is nothing to animate.")
    legend = plane.draw_points(ax, style.COLOURS, plane.axis_limits())
    pictures = []
    previous_artists: list = []
    evenly_spaced = np.linspace(0, len(frames) - 1, _MOST_FRAMES).astype(int)
    for n in np.unique(evenly_spaced):
        frame = frames[n]
        for artist in previous_artists:
            artist.remove()
        x1, x2 = plane.X[frame.row, plane.shown]
        ring = ax.scatter(x1, x2, s=220, facecolors="none", edgecolors="black")
        boundary = plane.draw_boundary(ax, frame.weights, frame.bias, color="black")
        previous_artists = [boundary, ring]
        plane.finish(ax, say("frame", frame.epoch, n + 1), legend, say)
        ax.get_legend().set_loc("upper left")  # or it would jump about to avoid the line
        png = io.BytesIO()
        ax.figure.savefig(png, format="png", dpi=90)
        pictures.append(Image.open(png).convert("RGB"))
    _save_gif(pictures, path)


def textbook_regions(X: Any, y: Any, classifier: Classifier, resolution: float) -> Axes:
    """Draw decision regions on pyplot's current axes as textbooks do: in red and blue, and padded by 1."""
    from matplotlib import pyplot

    if not resolution > 0:
        raise ValueError(f"resolution must be above 0, not {resolution}.")
    plane = FeaturePlane.of(X, y)
    ax = pyplot.gca()
    colours = ("red", "blue", *style.COLOURS[2:])
    limits = plane.axis_limits(padding=1)
    cell_counts = [(high - low) / resolution for low, high in limits]
    plane.shade_regions(ax, classifier, colours, limits, cell_counts)
    legend = plane.draw_points(ax, colours, limits)
    if plane.X.shape[1] > 2:  # the reader must be told where the other features are held
        plane.finish(ax, "", legend, Words(None))
    return ax
