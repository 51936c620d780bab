"""What a column or a pair does to the score: a curve over the data, a bar for each category, a table."""

from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator

from rosenblatt.display import style
from rosenblatt.display.document import Bars, Figure, Grid
from rosenblatt.model.effects import Effect, Piece
from rosenblatt.model.model import Model
from rosenblatt.reports import charts
from rosenblatt.reports.column_story import (
    Bands,
    along,
    at_gap,
    category_name,
    moved_most,
    number_bands,
)
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.encoding import Kind
from rosenblatt.wording.words import Words

Array = np.ndarray
_CATEGORIES = 16
_BINS = 30
_HISTOGRAM_HEIGHT = 0.22
_TAIL = 0.01  # of the rows at either end, which would squeeze all others
_DATE_TICKS = 4
_GAP_ROOM = 0.2
_PAIR_COLUMNS = 4
_PAIR_ROWS = 7
_PAIR_CELL_ROWS = 5
_CALENDAR = {Kind.MONTH: "by_month", Kind.WEEKDAY: "by_weekday", Kind.HOUR: "by_hour"}


def size_format(largest: float) -> str:
    """Return the format that shows effects up to this size with two or three digits."""
    if not 0.01 <= largest < 1e7:
        return ".2g"
    return ",.0f" if largest >= 100 else ".1f" if largest >= 10 else ".2f" if largest >= 0.1 else ".3f"


class EffectCharts:
    """``values`` are the typed columns of some training rows, and ``colours`` numbers each output's colour.

    Every axis goes at least to ``reach`` either way, so that a weak effect looks weak.
    """

    def __init__(self, model: Model, values: Array, reach: float, colours: list[int], say: Words) -> None:
        self._colours = colours
        self._values = values
        self._reach = reach or 1
        self._say = say
        unit = model.task.unit
        self._factor = model.task.sign * unit.factor
        self._names = model.task.output_names
        self._unit = say(unit.name.replace("-", "_"))

    def _span(self, sizes: Array) -> tuple[float, float]:
        return min(sizes.min(), -self._reach), max(sizes.max(), self._reach)

    def _signed(self, size: float) -> str:
        text = format(size, "+" + size_format(self._reach))
        return text.replace("-", "−") if text.strip("+-0.") else "0"

    def _finished(self, ax: Any, handles: dict[int, Any]) -> str:
        ax.axhline(0, color="grey", lw=0.8, ls=":")
        bottom, top = ax.get_ylim()
        ax.set_yticks(*charts.number_ticks(bottom, top, upright=True))
        if len(self._names) == 1:
            label = self._say("unit_of", self._unit, style.short(self._names[0], 16))
            return style.svg(style.finish(ax, y=label))
        legend = {style.wrapped(self._names[k]): handle for k, handle in handles.items()}
        return style.svg(style.finish(ax, y=self._unit, legend=legend, below=True))

    def _set_ticks(self, ax: Any, column: NumberColumn, low: float, high: float, whole: bool) -> None:
        if column.kind == "date":
            locator = AutoDateLocator(minticks=2, maxticks=_DATE_TICKS)
            ax.xaxis.set_major_locator(locator)
            ticks = [tick for tick in locator() if low <= tick <= high]
            ax.set_xticks(ticks, value_texts(column, ticks), fontsize="small")
        else:
            ax.set_xticks(*charts.number_ticks(low, high, column, whole))

    def _curve(self, effect: Effect) -> str:
        every = self._values[effect.positions[0]]
        column = effect.term.column
        gaps = int(np.isnan(every).sum())
        values = every[~np.isnan(every)] if gaps < len(every) else np.array([column.mean])
        low, high = np.quantile(values, [_TAIL, 1 - _TAIL], method="nearest")
        low, high = (low, high) if low < high else (values.min(), max(values.max(), values.min() + 1))
        xs = np.unique(np.r_[low, high, effect.knots[(effect.knots > low) & (effect.knots < high)]])
        whole = bool((values == np.round(values)).all() and high - low <= 3 * _BINS)
        edges = np.arange(np.floor(low) - 0.5, high + 1) if whole else np.linspace(low, high, _BINS + 1)
        ax = style.page_panel(height=2.6 if len(self._names) == 1 else 3.2)
        counts = np.histogram(values, edges)[0]
        grey = {"color": "grey", "alpha": 0.35, "transform": ax.get_xaxis_transform()}
        ax.stairs(_HISTOGRAM_HEIGHT * counts / max(counts.max(), 1), edges, fill=True, **grey)
        ys = self._factor * along(effect, xs)
        of_gap = self._factor * at_gap(effect)[: min(gaps, 1)]
        shown = moved_most(effect.at(every[None]))
        handles = {}
        room = _GAP_ROOM * (edges[-1] - edges[0]) if gaps else 0
        for k in shown:
            (handles[k],) = ax.plot(xs, ys[:, k], lw=2, **style.class_look(self._colours[k]))
            ax.plot([edges[-1] + room][:gaps], of_gap[:, k], "D", color=handles[k].get_color(), ms=8)
        bottom, top = self._span(np.vstack([ys, of_gap])[:, shown])
        ax.set(xlim=(edges[0], edges[-1]), ylim=(bottom - 0.35 * (top - bottom), top + 0.1 * (top - bottom)))
        self._set_ticks(ax, column, edges[0], edges[-1], whole)
        if gaps:
            labels = [label.get_text() for label in ax.get_xticklabels()]
            share = self._say("gap_share", charts.share_text(gaps / len(every)))
            ax.set_xticks([*ax.get_xticks(), edges[-1] + room], [*labels, share])
            ax.axvline(edges[-1] + room / 3, color="grey", lw=0.8)
            ax.set_xlim(right=edges[-1] + 1.6 * room)
        return self._finished(ax, handles)

    def _calendar(self, effect: Effect) -> list[Figure]:
        """Of a date's month, weekday and hour, the one that moves the score most."""

        def centred(piece: Piece) -> Array:
            return self._factor * (piece.weights.T - piece.centre)

        pieces = [p for p in effect.pieces if p.block[0].kind in _CALENDAR and np.count_nonzero(p.means) > 1]
        if not pieces:
            return []
        piece = max(pieces, key=lambda piece: np.abs(centred(piece)).mean(axis=1) @ piece.means)
        kind = piece.block[0].kind
        seen = np.flatnonzero(piece.means)
        if kind == Kind.HOUR:
            names = [self._say("line_hour", hour) for hour in range(len(piece.means))]
        else:
            names = self._say("part_months" if kind == Kind.MONTH else "part_weekdays").split()
        picture = self._by_value([names[n] for n in seen], piece.means[seen], centred(piece)[seen])
        return [Figure(self._say(_CALENDAR[kind], effect.term.column.name), picture)]

    def _table(self, header: list[str], labels: list[str], sizes: Array) -> Grid:
        """A cell whose size is NaN stays empty. Orange raises the score, as in the bars."""
        reach = max(np.nanmax(np.abs(sizes), initial=0), self._reach)
        rows = [
            [label, *(" " if np.isnan(size) else self._signed(size) for size in row)]
            for label, row in zip(labels, sizes)
        ]
        shades = {(i, j + 1): -size / reach for (i, j), size in np.ndenumerate(sizes) if not np.isnan(size)}
        return Grid(header, rows, shades=shades)

    def _by_value(self, names: list[str], shares: Array, sizes: Array) -> Bars | Grid:
        texts = list(map(charts.share_text, shares))
        if len(self._names) > 1:
            shown = moved_most(sizes * shares[:, None])
            labels = [self._say("with_share", name, text) for name, text in zip(names, texts)]
            return self._table([" ", *(self._names[k] for k in shown)], labels, sizes[:, shown])
        lengths = sizes[:, 0] / max(np.abs(sizes).max(), self._reach)
        heads = self._say("head_of_rows"), self._unit
        return Bars(names, lengths.tolist(), list(map(self._signed, sizes[:, 0])), texts, heads)

    def _categories(self, effect: Effect, caption: str) -> Figure:
        column = effect.term.column
        shares = effect.pieces[0].means
        common = np.argsort(-shares, kind="stable")[: min(_CATEGORIES, np.count_nonzero(shares))]
        sizes = self._factor * effect.at(common[None].astype(float))
        order = np.argsort(-sizes[:, moved_most(sizes)[0]], kind="stable")
        names = [category_name(column, n, self._say) for n in common[order].tolist()]
        title = column.name
        if len(common) < np.count_nonzero(shares):
            title = self._say("commonest_of", title, len(common), np.count_nonzero(shares))
        return Figure(title, self._by_value(names, shares[common[order]], sizes[order]), caption)

    def _bands(self, column: Any, values: Array, most: int) -> Bands:
        if column.kind != "category":
            return number_bands(column, values, most, self._say)
        distinct, counts = np.unique(values, return_counts=True)
        kept = distinct[np.argsort(-counts, kind="stable")[:most]]
        names = [category_name(column, int(number), self._say) for number in kept]
        return Bands(names, np.select([values == number for number in kept], range(len(kept)), -1))

    def _pair(self, effect: Effect) -> Figure:
        """Each cell is the mean effect of the rows in it, so that it claims nothing where no rows are."""
        values = self._values[effect.positions]
        columns = list(effect.term.columns)
        sizes = self._factor * effect.at(values)
        k = int(np.abs(sizes).mean(axis=0).argmax())
        # The side with more categories goes down, where there is room for their names.
        sides = sorted(
            range(2), key=lambda n: -columns[n].size if columns[n].kind == "category" else -_PAIR_COLUMNS
        )
        down, across = (
            self._bands(columns[n], values[n], most) for n, most in zip(sides, (_PAIR_ROWS, _PAIR_COLUMNS))
        )
        means = np.full((len(down.names), len(across.names)), np.nan)
        for i, j in np.ndindex(means.shape):
            if (inside := (down.of_row == i) & (across.of_row == j)).sum() >= _PAIR_CELL_ROWS:
                means[i, j] = sizes[inside, k].mean()
        filled = np.flatnonzero(~np.isnan(means).all(axis=1))
        names = [columns[n].name for n in sides]
        labels = [down.names[i] for i in filled]
        caption = self._say("pair_caption", *names, self._say("unit_of", self._unit, self._names[k]))
        return Figure(
            " & ".join(effect.term.names), self._table([" ", *across.names], labels, means[filled]), caption
        )

    def draw(self, effect: Effect, caption: str) -> list[Figure]:
        column = effect.term.column
        if len(effect.positions) == 2:
            return [self._pair(effect)]
        if column.kind == "category":
            return [self._categories(effect, caption)]
        if column.kind == "date":
            return [
                Figure(self._say("trend_of", column.name), self._curve(effect), caption),
                *self._calendar(effect),
            ]
        return [Figure(column.name, self._curve(effect), caption)]
