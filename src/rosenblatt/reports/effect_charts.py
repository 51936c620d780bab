"""The figures of what a column or a pair adds to the score: a curve, a bar for each category, or a table."""

from typing import Any

import numpy as np

from rosenblatt.display import style
from rosenblatt.display.document import Bars, Figure, Grid, factor, number
from rosenblatt.engine.rows import Array
from rosenblatt.model.effects import Effect, Piece
from rosenblatt.model.model import Model
from rosenblatt.reports import charts
from rosenblatt.reports.column_values import (
    category_name,
    category_shares,
    commonest_categories,
    curve_points,
    effect_of_categories,
    effect_of_gap,
    effect_of_values,
    most_moved_outputs,
)
from rosenblatt.reports.pair_means import pair_means
from rosenblatt.tables.encoding import Kind
from rosenblatt.tasks.decision import Unit
from rosenblatt.wording.words import Words

_MOST_CATEGORIES = 16
_BINS = 30  # of the histogram under a curve
_MOST_WHOLE_BINS = 3 * _BINS  # whole numbers within this span get a bin each
_HISTOGRAM_HEIGHT = 0.22  # as a share of the chart's height
_GAP_OFFSET = 0.2  # how far right of a curve the mark for gaps stands, as a share of the curve's width
_FACTOR_DECIMALS = 3  # a smaller effect reads × 1
_CALENDAR_TITLES = {Kind.MONTH: "by_month", Kind.WEEKDAY: "by_weekday", Kind.HOUR: "by_hour"}


def size_format(largest: float) -> str:
    """Return the format spec that shows effects of up to ``largest`` with two or three digits."""
    if not 0.01 <= largest < 1e15:
        return ".2g"
    if largest >= 100:
        return ",.0f"
    if largest >= 10:
        return ".1f"
    if largest >= 0.1:
        return ".2f"
    return ".3f"


def size_text(size: float, strongest: float, unit: Unit) -> str:
    """Return a column's importance as text, with the decimals that suit the ``strongest`` column's.

    If the ``unit`` is a factor, ``size`` is a logarithm, and is shown as that factor.
    """
    if unit.is_factor:
        return factor(round(size, _FACTOR_DECIMALS))
    return number(size, size_format(strongest))


def _draw_histogram(ax: Any, values: Array, edges: Array) -> None:
    """Draw a low grey histogram along the bottom of the axes, to show where the rows are."""
    counts, _ = np.histogram(values, edges)
    heights = _HISTOGRAM_HEIGHT * counts / max(counts.max(), 1)
    ax.stairs(heights, edges, fill=True, color="grey", alpha=0.35, transform=ax.get_xaxis_transform())


def _add_gap_tick(ax: Any, curve_end: float, offset: float, label: str) -> None:
    """Extend the horizontal axis beyond a dividing line, and label the place ``offset`` past the curve."""
    labels = [tick_label.get_text() for tick_label in ax.get_xticklabels()]
    ax.set_xticks([*ax.get_xticks(), curve_end + offset], [*labels, label])
    ax.axvline(curve_end + offset / 3, color="grey", lw=0.8)
    ax.set_xlim(right=curve_end + 1.6 * offset)


class EffectCharts:
    """Draws what each of a model's columns and pairs adds to the score, its "effect", on comparable scales.

    ``values`` has the typed columns of some training rows, as (columns, rows). ``colours`` has the number of
    each output's colour. ``strongest`` is the mean effect of the column that matters most: every scale
    reaches at least that far either way, so that a weak effect looks weak.
    """

    def __init__(self, model: Model, values: Array, strongest: float, colours: list[int], say: Words) -> None:
        self._colours = colours
        self._values = values
        self._least_reach = strongest or 1
        self._say = say
        self._to_unit = model.task.sign * model.task.unit.factor  # multiplies a score
        self._unit_name = say(model.task.unit.name.replace("-", "_"))
        self._is_factor = model.task.unit.is_factor
        self._output_names = model.task.output_names
        self._has_classes = bool(model.task.spellings)

    def _signed(self, size: float) -> str:
        """Return an effect as text with its sign, or as a bare "0" if it rounds to zero, or as a factor."""
        if self._is_factor:
            return factor(round(size, _FACTOR_DECIMALS))
        text = number(size, "+" + size_format(self._least_reach))
        if not text.strip("+-0."):
            return "0"
        return text.replace("-", "−")

    def _set_effect_limits(self, ax: Any, effects: Array) -> None:
        """Set the vertical axis to hold these effects, with space below them for the histogram."""
        bottom = min(effects.min(), -self._least_reach)
        top = max(effects.max(), self._least_reach)
        height = top - bottom
        ax.set_ylim(bottom - 0.35 * height, top + 0.1 * height)

    def _finish(self, ax: Any, line_of_output: dict[int, Any], title: str) -> None:
        """Give a curve's chart its zero line, its vertical ticks, and any title and legend."""
        ax.axhline(0, color="grey", lw=0.8, ls=":")
        bottom, top = ax.get_ylim()
        if self._is_factor:
            ax.set_yticks(*charts.factor_ticks(bottom, top))
        else:
            ax.set_yticks(*charts.number_ticks(bottom, top, upright=True))
        if len(self._output_names) == 1:
            label = self._say("unit_of", self._unit_name, style.short(self._output_names[0], 16))
            style.finish(ax, y=label, title=title)
            return
        legend = {style.wrapped(self._output_names[output]): line for output, line in line_of_output.items()}
        style.finish(ax, y=self._unit_name, title=title, legend=legend, below=not title)

    def draw_curve(self, ax: Any, effect: Effect, title: str = "") -> None:
        """Draw a number's or date's effect over a histogram of its values, and the effect of a gap.

        A chart with a ``title`` may share its figure with others, so its legend stays inside the axes.
        """
        column = effect.term.column
        cells = self._values[effect.positions[0]]
        values = cells[~np.isnan(cells)]
        gap_count = len(cells) - len(values)
        if not len(values):
            values = np.array([column.mean])
        xs = curve_points(effect, values)
        low = xs[0]
        high = xs[-1]
        whole = bool((values == np.round(values)).all() and high - low <= _MOST_WHOLE_BINS)
        if whole:
            edges = np.arange(np.floor(low) - 0.5, high + 1)
        else:
            edges = np.linspace(low, high, _BINS + 1)

        ys = self._to_unit * effect_of_values(effect, xs)
        gap_offset = _GAP_OFFSET * (edges[-1] - edges[0])
        gap_xs = []  # one point, or none if the column has no gaps
        gap_ys = np.zeros((0, ys.shape[1]))
        if gap_count:
            gap_xs = [edges[-1] + gap_offset]
            gap_ys = self._to_unit * effect_of_gap(effect)

        _draw_histogram(ax, values, edges)
        outputs = most_moved_outputs(effect.at(cells[None]))
        line_of_output = {}
        for output in outputs:
            (line,) = ax.plot(xs, ys[:, output], lw=2, **style.class_look(self._colours[output]))
            ax.plot(gap_xs, gap_ys[:, output], "D", color=line.get_color(), ms=8)
            line_of_output[output] = line
        ax.set_xlim(edges[0], edges[-1])
        self._set_effect_limits(ax, np.vstack([ys, gap_ys])[:, outputs])
        charts.set_value_ticks(ax, column, edges[0], edges[-1], whole)
        if gap_count:
            label = self._say("gap_share", charts.share_text(gap_count / len(cells)))
            _add_gap_tick(ax, edges[-1], gap_offset, label)
        self._finish(ax, line_of_output, title)

    def _curve(self, effect: Effect) -> str:
        """Return an SVG of a number's or date's effect."""
        height = 2.6 if len(self._output_names) == 1 else 3.2  # many classes need a legend
        ax = style.page_panel(height=height)
        self.draw_curve(ax, effect)
        return style.svg(ax)

    def _calendar(self, effect: Effect) -> list[Figure]:
        """Return a figure of a date's month, weekday or hour, whichever moves the score most, or none."""

        def effects_of(piece: Piece) -> Array:
            """Return the effect of each month, weekday or hour, as (values, outputs)."""
            return self._to_unit * (piece.weights.T - piece.centre)

        def mean_size(piece: Piece) -> float:
            return np.abs(effects_of(piece)).mean(axis=1) @ piece.means

        calendar_pieces = [piece for piece in effect.pieces if piece.block[0].kind in _CALENDAR_TITLES]
        varying = [piece for piece in calendar_pieces if np.count_nonzero(piece.means) > 1]
        if not varying:
            return []
        strongest = max(varying, key=mean_size)
        kind = strongest.block[0].kind
        shares = strongest.means
        if kind == Kind.HOUR:
            names = [self._say("line_hour", hour) for hour in range(len(shares))]
        elif kind == Kind.MONTH:
            names = self._say("part_months").split()
        else:
            names = self._say("part_weekdays").split()
        seen = np.flatnonzero(shares)
        picture = self._by_value([names[n] for n in seen], shares[seen], effects_of(strongest)[seen])
        return [Figure(self._say(_CALENDAR_TITLES[kind], effect.term.column.name), picture)]

    def _table(self, header: list[str], labels: list[str], effects: Array) -> Grid:
        """Return a shaded table of effects, with a label before each row. A cell that is NaN stays empty."""
        reach = max(np.nanmax(np.abs(effects), initial=0), self._least_reach)
        rows = [[label] for label in labels]
        shades = {}
        for (row, column), size in np.ndenumerate(effects):
            if np.isnan(size):
                rows[row].append(" ")
            else:
                rows[row].append(self._signed(size))
                shades[row, column + 1] = -size / reach  # so orange raises the score, as in the bars
        return Grid(header, rows, shades=shades)

    def _by_value(self, names: list[str], shares: Array, effects: Array) -> Bars | Grid:
        """Return the effects of a few named values as bars, or with many classes as a table.

        ``shares`` has each value's share of the rows, and ``effects`` has the shape (values, outputs).
        """
        share_texts = [charts.share_text(share) for share in shares]
        if len(self._output_names) > 1:
            outputs = most_moved_outputs(effects * shares[:, None])
            header = [" ", *(self._output_names[output] for output in outputs)]
            labels = [self._say("with_share", name, text) for name, text in zip(names, share_texts)]
            return self._table(header, labels, effects[:, outputs])
        sizes = effects[:, 0]
        lengths = sizes / max(np.abs(sizes).max(), self._least_reach)
        heads = (self._say("head_of_rows"), self._unit_name)
        return Bars(names, lengths.tolist(), [self._signed(size) for size in sizes], share_texts, heads)

    def _categories(self, effect: Effect, caption: str) -> Figure:
        """Return a figure of the effects of a column's commonest categories, the highest first."""
        column = effect.term.column
        shares = category_shares(effect)
        categories = commonest_categories(shares, _MOST_CATEGORIES)
        effects = self._to_unit * effect_of_categories(effect, categories)
        first_shown_output = most_moved_outputs(effects)[0]
        order = np.argsort(-effects[:, first_shown_output], kind="stable")
        categories = categories[order]
        names = [category_name(column, n, self._say) for n in categories.tolist()]
        title = column.name
        seen_count = np.count_nonzero(shares)
        if len(categories) < seen_count:
            title = self._say("commonest_of", title, len(categories), seen_count)
        return Figure(title, self._by_value(names, shares[categories], effects[order]), caption)

    def _pair(self, effect: Effect, sentence: str) -> Figure:
        """Return a table of a pair's effect, with one column down and one across, under its ``sentence``."""
        pair = pair_means(effect, self._values, self._say)
        table = self._table([" ", *pair.across.names], pair.down.names, self._to_unit * pair.means)
        unit = self._say("unit_of", self._unit_name, self._output_names[pair.output])
        key = self._say("pair_caption", pair.down.column, pair.across.column, unit)
        return Figure(" & ".join(effect.term.names), table, f"{sentence} {key}".strip())

    def pair_sentence(self, effect: Effect) -> str:
        """Return the sentence on a pair, which names the highest and the lowest cell of its table."""
        pair = pair_means(effect, self._values, self._say)
        effects = self._to_unit * pair.means
        filled = effects[~np.isnan(effects)]
        if not filled.size or self._signed(filled.max()) == self._signed(filled.min()):
            return ""
        cells = []
        for size in (filled.max(), filled.min()):
            row, column = np.argwhere(effects == size)[0]
            sides = (pair.down.condition(row, self._say), pair.across.condition(column, self._say))
            cells.append(self._say("pair_cell", *sides, self._signed(size)))
        sentence = "story_pair_of_class" if self._has_classes else "story_pair"
        return self._say(sentence, *cells, self._output_names[pair.output])

    def draw(self, effect: Effect, caption: str) -> list[Figure]:
        """Return the figures of one term's effect: one, or for a date its trend and perhaps its calendar.

        ``caption`` goes with the first figure.
        """
        column = effect.term.column
        if len(effect.positions) == 2:
            return [self._pair(effect, caption)]
        if column.kind == "category":
            return [self._categories(effect, caption)]
        if column.kind == "date":
            trend = Figure(self._say("trend_of", column.name), self._curve(effect), caption)
            return [trend, *self._calendar(effect)]
        return [Figure(column.name, self._curve(effect), caption)]
