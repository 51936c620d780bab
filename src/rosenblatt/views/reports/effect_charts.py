"""What a column or a pair does to the score: a curve over the data, a bar for each category, a heat map."""

from itertools import count
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, MaxNLocator

from rosenblatt.model.effects import Effect, Piece
from rosenblatt.model.model import Model
from rosenblatt.tables.encoding import Kind
from rosenblatt.views.render import style
from rosenblatt.wording.words import Words

Array = np.ndarray
_CLASSES = 4  # in one figure, those that the column moves most
_CATEGORIES = 12
_BINS = 30
_TAIL = 0.005  # of the rows at either end, which would squeeze all others
_TICKS = 5
_CENTRED_TITLE = 12  # characters
_COLOURS = 6  # the palette's later ones are faint on white or on black
_DASHES = "-", "--", "-.", ":"
_CALENDAR = {Kind.MONTH: "by_month", Kind.WEEKDAY: "by_weekday", Kind.HOUR: "by_hour"}
_DIVERGING = LinearSegmentedColormap.from_list("effects", [style.colour(1), "#f4f4f4", style.colour(0)])


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"


def _colours(classes: list[int]) -> dict[int, str]:
    """A class keeps its colour from figure to figure, unless another in the figure has it."""
    chosen: dict[int, int] = {}
    for k in classes:
        chosen[k] = next(n % _COLOURS for n in count(k) if n % _COLOURS not in chosen.values())
    return {k: style.colour(n) for k, n in chosen.items()}


class EffectCharts:
    """``values`` are the typed columns of some training rows.

    Every axis goes at least to ``reach`` either way, so that a weak effect looks weak.
    """

    def __init__(self, model: Model, values: Array, reach: float, say: Words) -> None:
        self._values, self._reach, self._say, unit = values, reach, say, model.task.unit
        self._factor, self._names = model.task.sign * unit.factor, model.task.output_names
        self._unit = say(unit.name.replace("-", "_"))

    def _axis_label(self, k: int | None = None) -> str:
        if k is None and len(self._names) > 1:
            return self._unit
        return self._say("unit_of", self._unit, style.short(self._names[k or 0]))

    def _leading(self, effects: Array) -> list[int]:
        return sorted(np.argsort(-np.abs(effects).mean(axis=0), kind="stable")[:_CLASSES].tolist())

    def _legend(self, handles: dict[int, Any]) -> dict[str, Any] | None:
        return (
            {style.short(self._names[k]): handle for k, handle in handles.items()}
            if len(self._names) > 1
            else None
        )

    def _span(self, sizes: Array) -> tuple[float, float]:
        reach = self._reach or 1
        return min(sizes.min(), -reach), max(sizes.max(), reach)

    def _curve(self, effect: Effect) -> Any:
        values, column = self._values[effect.positions[0]], effect.term.column
        values = values[~np.isnan(values)] if not np.isnan(values).all() else np.array([column.mean])
        low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
        low, high = (low, high) if low < high else (values.min() - 0.5, values.max() + 0.5)
        knots = effect.knots
        xs = np.unique(np.r_[low, high, knots[(knots > low) & (knots < high)]])
        ax, ys, handles = style.page_panel(), self._factor * effect.curve(xs), {}
        whole = (values == np.round(values)).all() and high - low <= 3 * _BINS
        edges = np.arange(np.floor(low) - 0.5, high + 1) if whole else np.linspace(low, high, _BINS + 1)
        counts = np.histogram(values, edges)[0]
        ax.stairs(
            0.22 * counts / max(counts.max(), 1),
            edges,
            fill=True,
            color="grey",
            alpha=0.35,
            transform=ax.get_xaxis_transform(),
        )
        ax.axhline(0, color="grey", lw=0.8, ls=":")
        shown = self._leading(effect.curve(values))
        for k, colour in _colours(shown).items():
            (handles[k],) = ax.plot(xs, ys[:, k], color=colour, ls=_DASHES[k % len(_DASHES)], lw=2)
        bottom, top = self._span(ys[:, shown])
        ax.set(
            xlim=(edges[0], edges[-1]),
            ylim=(bottom - 0.35 * (top - bottom), top + 0.1 * (top - bottom)),
        )
        if column.kind == "date":
            ax.xaxis.set_major_locator(locator := AutoDateLocator(maxticks=_TICKS + 1))
            ax.xaxis.set_major_formatter(
                ConciseDateFormatter(
                    locator, formats=["%Y", "%Y-%m", "%m-%d", *["%H:%M"] * 3], show_offset=False
                )
            )
        else:
            ax.xaxis.set_major_locator(MaxNLocator(_TICKS, integer=bool(whole)))
            ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: _figure(value)))
        title = style.short(column.name)
        if column.kind == "date":
            title = self._say("trend_of", title)
        return style.finish(ax, "", self._axis_label(), title, self._legend(handles), below=True)

    def _calendar(self, effect: Effect) -> Any:
        """Of a date's month, weekday and hour, the one that moves the score most."""

        def centred(piece: Piece) -> Array:
            return self._factor * (piece.weights.T - piece.centre)

        pieces = [piece for piece in effect.pieces if piece.block[0].kind in _CALENDAR]
        piece = max(pieces, key=lambda piece: np.abs(centred(piece)).mean(axis=1) @ piece.means)
        kind, seen = piece.block[0].kind, np.flatnonzero(piece.means)
        ax, sizes, handles = style.page_panel(), centred(piece)[seen], {}
        if len(seen) < 2:
            return None
        shown = self._leading(sizes)
        for k, colour in _colours(shown).items():
            (handles[k],) = ax.plot(seen, sizes[:, k], color=colour, ls=_DASHES[k % len(_DASHES)], marker="o")
        ax.axhline(0, color="grey", lw=0.8, ls=":")
        ax.set_ylim(1.1 * np.array(self._span(sizes[:, shown])))
        if kind == Kind.WEEKDAY:
            ax.set_xticks(range(len(piece.means)), self._say("part_weekdays").split(), fontsize="small")
        elif kind == Kind.MONTH:
            ax.set_xticks(range(len(piece.means)), [str(n + 1) for n in range(len(piece.means))])
        else:
            ax.xaxis.set_major_locator(MaxNLocator(_TICKS, integer=True))
        title = self._say(_CALENDAR[kind], style.short(effect.term.column.name))
        return style.finish(ax, "", self._axis_label(), title, self._legend(handles), below=True)

    def _spelling(self, column: Any, number: float) -> str:
        if number < 0:
            return self._say("others")
        return (
            style.short(column.spelling(int(number)), 18)
            if column.bits or column.values[int(number)]
            else self._say("part_gap")
        )

    def _bars(self, effect: Effect) -> Any:
        column, shares = effect.term.column, effect.pieces[0].means
        common = np.argsort(-shares, kind="stable")[: min(_CATEGORIES, np.count_nonzero(shares))]
        sizes = self._factor * effect.at(common[None].astype(float))
        shown, handles = self._leading(sizes), {}
        order = np.argsort(sizes[:, shown[0]], kind="stable")
        ax, height = (
            style.page_panel(height=min(3.3, 1.3 + 0.3 * len(common)) + 0.5 * (len(shown) > 1)),
            0.8 / len(shown),
        )
        for n, (k, of_class) in enumerate(_colours(shown).items()):
            own = sizes[order, k]
            colour = of_class if len(shown) > 1 else [style.colour(0 if size > 0 else 1) for size in own]
            handles[k] = ax.barh(np.arange(len(own)) + 0.4 - (n + 0.5) * height, own, height, color=colour)
        labels = [f"{self._spelling(column, number)} ({shares[number]:.0%})" for number in common[order]]
        ax.set_yticks(range(len(labels)), labels, fontsize="small")
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.set_xlim(1.05 * np.array(self._span(sizes[:, shown])))
        ax.axvline(0, color="grey", lw=0.8)
        title = style.short(column.name, 24)
        if len(common) < np.count_nonzero(shares):
            title = self._say("commonest_of", title, len(common), np.count_nonzero(shares))
        style.finish(ax, self._axis_label(), "", title, self._legend(handles), below=True)
        if len(title) > _CENTRED_TITLE:  # the names of the categories leave the bars less room
            ax.title.set(x=1, horizontalalignment="right")
        return ax

    def _tick(self, column: Any, value: float) -> str:
        if column.kind == "category":
            return self._spelling(column, value)
        return str(np.datetime64(round(value), "D")) if column.kind == "date" else _figure(value)

    def _heat_map(self, effect: Effect) -> Any:
        """On the coarse grid, whose knots are quantiles. A cell with no training rows stays empty."""
        coarse = effect.pieces[0]
        axes = [np.r_[code.table, -1][: code.size] for code in coarse.block]
        mass = coarse.means.reshape([len(axis) for axis in axes])
        kept = [np.flatnonzero(mass.sum(axis=1 - n)) for n in range(2)]
        for n, code in enumerate(coarse.block):
            if code.kind == Kind.GROUPED:
                kept[n] = np.sort(
                    kept[n][np.argsort(-mass.sum(axis=1 - n)[kept[n]], kind="stable")[:_CATEGORIES]]
                )
        axes, mass = [axis[own] for axis, own in zip(axes, kept)], mass[np.ix_(*kept)]
        sizes = self._factor * effect.at(
            np.array([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")])
        )
        k = int((mass.ravel() @ np.abs(sizes)).argmax())
        grid = np.ma.masked_where(mass < 1 / (2 * self._values.shape[1]), sizes[:, k].reshape(mass.shape))
        ax, reach = style.page_panel(height=3.6), self._span(np.abs(grid.filled(0)))[1]
        mesh = ax.pcolormesh(grid, cmap=_DIVERGING, vmin=-reach, vmax=reach)
        bar = ax.figure.colorbar(mesh, ax=ax, ticks=MaxNLocator(4))
        bar.solids.set_rasterized(False)
        style.finish(bar.ax, y=self._axis_label(k))
        down, across = (
            [self._tick(column, value) for value in axis] for column, axis in zip(effect.term.columns, axes)
        )
        ax.set_yticks(np.arange(len(down)) + 0.5, down, fontsize="small")
        ax.set_xticks(np.arange(len(across)) + 0.5, across, fontsize="small", rotation=40, ha="right")
        first, second = map(style.short, effect.term.names)
        return style.finish(ax, second, first, self._say("together"))

    def draw(self, effect: Effect) -> list[str]:
        if len(effect.positions) == 2:
            figures = [self._heat_map(effect)]
        elif effect.term.column.kind == "category":
            figures = [self._bars(effect)]
        elif effect.term.column.kind == "date":
            figures = [self._curve(effect), self._calendar(effect)]
        else:
            figures = [self._curve(effect)]
        return [style.svg(ax) for ax in figures if ax is not None]
