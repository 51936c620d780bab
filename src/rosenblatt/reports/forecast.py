"""The section of a report that draws a time series: its history, the backtest, and the forecast."""

from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.display import style
from rosenblatt.display.document import Document, Figure, Figures, Title
from rosenblatt.engine.rows import Array
from rosenblatt.model.forecast import cadence_ahead, next_rows
from rosenblatt.model.horizon import Horizon, length_in_words
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.reports import charts
from rosenblatt.tables.columns import CategoryColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.training.data.table_examples import Sample
from rosenblatt.training.timing.backtest import Backtest
from rosenblatt.training.timing.scoring import Dated
from rosenblatt.wording.words import Words

_MOST_POINTS = 260  # in a history. A longer one is drawn as means, and again close up
_CLOSE_PAST = 84  # the periods of a close-up
_CLOSE_FUTURE = 42
_DRAWN_SERIES = 4
_MOST_FORECAST_ROWS = 200_000


class _Points(NamedTuple):
    """Amounts of some rows, with each row's time and series."""

    times: Array
    series: Array
    amounts: Array  # (rows, lines)

    def of_series(self, series: int | None) -> "_Points":
        """Return the rows of one series, or for None all rows."""
        return self if series is None else self.where(self.series == series)

    def where(self, is_kept: Array) -> "_Points":
        return _Points(self.times[is_kept], self.series[is_kept], self.amounts[is_kept])


@dataclass
class _ForecastCharts:
    """Draws the history of a model's amount, with what the backtest and the model itself predict."""

    model: Model
    horizon: Horizon
    history: Sample
    backtest: Backtest
    say: Words

    def __post_init__(self) -> None:
        self._past = self._points(self.history.typed, self.history.targets[:, None])
        self._tested = self._points(self.backtest.tested.typed, self._backtest_amounts()[:, None])
        self._future = self._forecast()

    def _backtest_amounts(self) -> Array:
        return self.model.task.predicted(self.backtest.scored.scores, tie_positive=False)

    def _points(self, typed: Any, amounts: Array) -> _Points:
        """Return the ``amounts`` of parsed rows with their times and series, from the history's start on."""
        schema = self.model.schema
        points = _Points(self.horizon.times_of(schema, typed), self.horizon.series_of(schema, typed), amounts)
        return points.where(points.times >= self.horizon.start)

    def _forecast(self) -> _Points | None:
        """Return the forecast and any prediction intervals, as far ahead as the backtest went.

        Return None if the model needs columns whose future values are unknown, such as a price.
        """
        horizon = self.horizon
        if horizon.needs(self.model.schema):
            return None
        step = cadence_ahead(self.model).step
        periods = min(round(horizon.tested / step), _MOST_FORECAST_ROWS // len(horizon.series))
        typed = next_rows(self.model, max(periods, 1))
        verdicts = self.model.judge(Encoded(self.model.schema.encode(typed), typed))
        answers = self.model.task.columns(verdicts, top=1)
        lines = [answers[name].to_numpy() for name in ("prediction", "low", "high") if name in answers]
        points = self._points(typed, np.column_stack(lines))
        return points.where(points.times <= horizon.end + horizon.tested + horizon.cadence.step)

    def _means(self, points: _Points, periods: int) -> tuple[Array, Array]:
        """Return a series thinned for drawing: its mean time and amounts in each bin of ``periods`` steps.

        The bins are aligned with the end of the history. One with under half the usual rows is dropped, since
        its mean would be noisy.
        """
        last = self.horizon.periods_of(np.array([self.horizon.end]))
        runs = (self.horizon.periods_of(points.times) - last - 1) // periods
        _, run_of_row, sizes = np.unique(runs, return_inverse=True, return_counts=True)
        lines = [np.bincount(run_of_row, line) / sizes for line in (points.times, *points.amounts.T)]
        times, *amounts = (line[sizes >= np.median(sizes) / 2] if periods > 1 else line for line in lines)
        return times, np.array(amounts)

    def _picture(self, series: int | None, periods: int, first: float = -np.inf, last: float = np.inf) -> str:
        """Return an SVG of a series between two times, with a point for every ``periods`` periods."""
        say = self.say

        def drawn(points: _Points) -> tuple[Array, Array]:
            points = points.of_series(series)
            return self._means(points.where((points.times >= first) & (points.times <= last)), periods)

        ax = style.page_panel(height=3.3)
        legend = {}
        times, amounts = drawn(self._past)
        (legend[say("history")],) = ax.plot(times, amounts[0], color="grey", lw=1)
        origins = [origin.end for origin in self.backtest.origins]
        for origin, next_origin in zip(origins, [*origins[1:], np.inf]):
            after_origin = (self._tested.times > max(origin, first)) & (self._tested.times <= next_origin)
            if self._tested.where(after_origin).of_series(series).times.size:
                times, amounts = drawn(self._tested.where(after_origin))
                (legend[say("backtest")],) = ax.plot(times, amounts[0], color=style.colour(1), lw=1.3)
            if origin > first:
                ax.axvline(origin, color="grey", lw=0.6, ls=":")
        if self._future:
            times, (predicted, *bounds) = drawn(self._future)
            marker = "o" if len(times) == 1 else ""
            (legend[say("forecast")],) = ax.plot(
                times, predicted, color=style.colour(0), lw=1.6, marker=marker
            )
            if bounds and periods == 1:  # a mean of many periods is surer than the range of one would show
                legend[say("forecast_range")] = ax.fill_between(
                    times, *bounds, color=style.colour(0), alpha=0.2, lw=0
                )
        ax.margins(x=0.01)
        charts.set_value_ticks(ax, self.horizon.time_in(self.model.schema), *ax.get_xlim())
        bottom, top = ax.get_ylim()
        ax.set_yticks(*charts.number_ticks(bottom, top, upright=True))
        label = style.short(self.model.task.output_names[0])
        return style.svg(style.finish(ax, y=label, legend=legend, below=True))

    def _series_name(self, series: int | None) -> str:
        """Return the values that name a series, such as "Seoul, coats", or else the amount's name."""
        if series is None:
            return self.model.task.output_names[0]
        column_of: dict[str, Any] = dict(zip(self.model.schema.names, self.model.schema.columns))
        names = []
        for name, value in zip(self.horizon.series_columns, self.horizon.series[series]):
            column = column_of[name]
            if isinstance(column, CategoryColumn):
                names.append(f"{name} = {column.spelling(int(value))}")
            else:
                names.append(f"{name} = {value_texts(column, [value])[0]}")
        return ", ".join(names)

    def figures(self, series: int | None) -> list[Figure]:
        """Return the figure of a series' whole history, and a close-up of its end if that is long."""
        horizon = self.horizon
        step = horizon.cadence.step
        name = self._series_name(series)
        periods = ceil((horizon.end - horizon.start) / step / _MOST_POINTS)
        is_date = horizon.time_in(self.model.schema).kind == "date"
        if is_date and step <= 1 and periods > 1:  # whole days or weeks, or their seasons would show as waves
            cycle = round((1 if periods * step <= 1 else 7) / step)
            periods = ceil(periods / cycle) * cycle
        if periods == 1:
            return [Figure(name, self._picture(series, 1))]
        caption = self.say("points_are_means", length_in_words(periods * step, is_date))
        close_up = self._picture(
            series, 1, horizon.end - _CLOSE_PAST * step, horizon.end + _CLOSE_FUTURE * step
        )
        return [
            Figure(name, self._picture(series, periods), caption),
            Figure(self.say("close_up", name), close_up),
        ]

    def largest_series(self) -> list[int]:
        """Return the positions of the few series with the largest amounts."""
        count = len(self.horizon.series)
        totals = np.bincount(self._past.series, np.abs(self._past.amounts[:, 0]), count + 1)[:count]
        return np.argsort(-totals, kind="stable")[:_DRAWN_SERIES].tolist()


def forecast_section(model: Model, dated: Dated, say: Words) -> Document:
    """Return the report's section with the history, backtest and forecast of a regression over time.

    Any other model gets an empty document.
    """
    horizon, backtest, history = dated
    if not (horizon and backtest and history and model.task.estimator_kind == "regressor"):
        return []
    drawing = _ForecastCharts(model, horizon, history, backtest, say)
    sentences = [say("backtest_drawn")]
    needed = horizon.needs(model.schema)
    sentences.append(say("forecast_needs", needed) if needed else say("forecast_drawn"))
    drawn: list[int] | list[None] = [None]
    if horizon.series_columns:
        drawn = drawing.largest_series()
        if len(drawn) < len(horizon.series):
            sentences.append(say("largest_series", len(drawn), len(horizon.series)))
    figures = [figure for series in drawn for figure in drawing.figures(series)]
    return [Title(say("over_time")), " ".join(sentences), Figures(figures, broad=True)]
