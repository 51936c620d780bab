"""The figures of what a time column adds to the score: one each for its trend, seasons and holidays."""

import numpy as np

from rosenblatt.display import style
from rosenblatt.display.document import Figure
from rosenblatt.engine.rows import Array
from rosenblatt.model.effects import Effect, Piece
from rosenblatt.reports.column_values import most_moved_outputs
from rosenblatt.reports.effect_charts import EffectCharts
from rosenblatt.tables.calendar import WEEK, YEAR
from rosenblatt.tables.encoding import Kind
from rosenblatt.tables.seasons import phase_name
from rosenblatt.tables.timeline import Timeline

_MOST_HOLIDAYS = 12
_FIRST_MONDAY = 4  # in days since 1970


class TimeCharts(EffectCharts):
    """Draws all that ``EffectCharts`` draws, and for a table's time also every season and the holidays."""

    def _effects_of(self, piece: Piece) -> Array:
        """Return what each feature of a season, such as a month, adds to the score, as (features, outputs).

        The values are centred on the average training row.
        """
        return self._to_unit * (piece.weights.T - piece.centre)

    def _cycle_ticks(self, period: float) -> tuple[Array, list[str]]:
        """Return the ticks of a cycle's axis and their labels: months, weekdays or hours."""
        if period == YEAR:
            return np.arange(0, 12, 2) * YEAR / 12, self._say("part_months").split()[::2]
        if period == WEEK:
            return np.arange(7) + 0.5, self._say("part_weekdays").split()
        hours = np.arange(0, 24, 4)
        return hours / 24, [self._say("line_hour", hour) for hour in hours]

    def _cycle(self, piece: Piece) -> str:
        """Return an SVG of a season that is a curve, over one turn. Times that no row has are left blank."""
        (code,) = piece.block
        phases = np.array(code.table)
        effects = self._effects_of(piece)
        outputs = most_moved_outputs(effects)
        is_seen = piece.means > 0
        if code.scale == WEEK:
            phases = (phases - _FIRST_MONDAY) % WEEK
        order = np.argsort(phases)
        order = order[is_seen[order]]
        # A NaN breaks the line where no rows lie, such as over a shop's closed hours.
        is_long_gap = np.diff(phases[order]) > 2.5 * np.median(np.diff(phases[order]))
        breaks = 1 + np.flatnonzero(is_long_gap)
        xs = np.insert(phases[order], breaks, np.nan)
        ys = np.insert(effects[order], breaks, np.nan, axis=0)
        ax = style.page_panel(height=2.6 if len(self._output_names) == 1 else 3.2)
        line_of_output = {}
        for output in outputs:
            (line_of_output[output],) = ax.plot(
                xs, ys[:, output], lw=2, **style.class_look(self._colours[output])
            )
        ax.set_xlim(0, code.scale)
        reach = 1.1 * max(np.abs(effects[is_seen][:, outputs]).max(), self._least_reach)
        ax.set_ylim(-reach, reach)
        ax.set_xticks(*self._cycle_ticks(code.scale))
        self._finish(ax, line_of_output, title="")
        return style.svg(ax)

    def _season(self, timeline: Timeline, name: str, piece: Piece) -> Figure:
        """Return the figure of one season: a curve, or a bar for each month or weekday."""
        (code,) = piece.block
        title = self._say("by_season", timeline.time.name, self._say(f"season_{name}"))
        if code.kind == Kind.CYCLE:
            return Figure(title, self._cycle(piece))
        seen = np.flatnonzero(piece.means)
        names = [self._say.message(phase_name(code, feature)) for feature in seen.tolist()]
        return Figure(title, self._by_value(names, piece.means[seen], self._effects_of(piece)[seen]))

    def _holidays(self, timeline: Timeline, piece: Piece) -> Figure:
        """Return the figure of what the strongest holidays add, as against any other day."""
        effects = self._to_unit * piece.weights.T
        strongest = np.argsort(-np.abs(effects).max(axis=1), kind="stable")[:_MOST_HOLIDAYS]
        names = [self._say.message(timeline.holidays[n].name) for n in strongest]
        caption = ""
        if len(strongest) < len(effects):
            caption = self._say("strongest_holidays", len(strongest), len(effects))
        picture = self._by_value(names, piece.means[strongest], effects[strongest])
        return Figure(self._say("by_holiday", timeline.time.name), picture, caption)

    def _calendar(self, effect: Effect) -> list[Figure]:
        """Return the figures of a time column's seasons and holidays, or a plain date's calendar figure."""
        timeline = effect.term
        if not isinstance(timeline, Timeline):
            return super()._calendar(effect)
        _, *pieces = effect.pieces  # in the order of the term's blocks, of which the trend is the first
        figures = [self._season(timeline, name, piece) for name, piece in zip(timeline.seasons, pieces)]
        if timeline.holidays:
            figures.append(self._holidays(timeline, pieces[len(timeline.seasons)]))
        return figures
