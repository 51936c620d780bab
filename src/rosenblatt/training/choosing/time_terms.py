"""Choosing how a forecasting model uses a table's time column: trend, seasons and holidays.

A "series" is the rows that share a value of another column, such as one shop, and may have its own trend and
seasons. A table is a "grid" if it has about one row for each time and series.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.neurons.learners import USUAL_ALPHA
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.model import algorithms
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables import calendar
from rosenblatt.tables.columns import CategoryColumn, DateColumn, NumberColumn
from rosenblatt.tables.curves import Pair
from rosenblatt.tables.exposure import Exposure
from rosenblatt.tables.holidays import find_holidays
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.seasons import SEASONS, seasons_for
from rosenblatt.tables.splines import Spline
from rosenblatt.tables.terms import Line
from rosenblatt.tables.timeline import SeriesTimeline, Timeline, TimeTerm, Trend
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.chooser import Choice
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.choosing.link import linked_tasks, note_log_link
from rosenblatt.training.choosing.time_settings import TimeTuner, Tried, with_timeline
from rosenblatt.training.data.table_examples import Sample, TableExamples
from rosenblatt.training.timing import evidence
from rosenblatt.training.timing.backtest import Origin, fitted
from rosenblatt.training.timing.series import Arrangement, can_name_series, usual_times

# The settings are tried on a sample of the rows.
_MOST_ROWS = 30_000
_MOST_CELLS = 400_000  # rows times the columns and the classes
_SMALLEST_SAMPLE = 3_000
_TUNING_SHARE = 0.2  # of the rows, which stands in for ``--holdout`` when the origins are placed
_INTERVALS = 40  # between a trend's knots
_STEPS_IN_AN_INTERVAL = 2  # at least
_USUAL_DAMPING = 0.6
_SHORT_DAMPING = 0.1  # under a year of dates, what looks like a trend may be a season
_SERIES_HALF_LIFE = 0.2
_SERIES_ALPHA = 0.01  # the penalty in a table of series alone, where it only shrinks their levels
_SEASON_CLARITY = 2.0  # standard errors
_COLUMN_CLARITY = 4.0
_TRIED_COLUMNS = 3  # for series of their own, beside those that name the rows
_MOST_SERIES = 400  # of a column. Its rarer categories share one
_LONG_SERIES = 36  # amounts, from which a series gets its own trend without a test
_TIME_BINS = 4
_ROWS_A_DAY = 20  # in a table of events, fewer cannot show a holiday


@dataclass
class TimeChooser:
    """Chooses the trend, seasons and holidays of a time column. Another chooser does the other columns."""

    examples: TableExamples
    linear: Schema  # with a linear term for each column
    wanted: LearnerChoice
    sample: Sample  # without any text, which would make each of the many fits slow
    arrangement: Arrangement
    alive: Callable[[], None]  # to be called now and then, so that the work can be cancelled

    @classmethod
    def of(
        cls,
        examples: TableExamples,
        linear: Schema,
        wanted: LearnerChoice,
        usable: Array | None,
        alive: Callable[[], None],
    ) -> "TimeChooser | None":
        """Return a chooser for the rows in the mask ``usable``, or None if time is to be an ordinary column.

        That is so for a perceptron, for a stream, for a time with a monotone constraint, and for very few
        times.
        """
        position = examples.time_position(linear)
        if position is None or wanted.learner.recipe == "perceptron" or examples.request.is_stream:
            return None
        term = linear.terms[position]
        if not isinstance(term, Line) or term.direction:
            return None
        assert examples.splitter.times is not None
        is_usable = usual_times(examples.splitter.times) & (True if usable is None else usable)
        limit = np.clip(
            _MOST_CELLS // (len(linear.columns) + examples.task.outputs), _SMALLEST_SAMPLE, _MOST_ROWS
        )
        sample = examples.sample(linear, is_usable, int(limit), seed=0)
        sample = sample._replace(typed=sample.typed._replace(texts=[]))
        share = len(sample.targets) / is_usable.sum()
        arrangement = Arrangement.of(linear, sample.typed.values, position, share)
        return cls(examples, linear, wanted, sample, arrangement, alive) if arrangement else None

    @property
    def _times(self) -> Array:
        return self.sample.typed.values[self.arrangement.position]

    @property
    def _is_date(self) -> bool:
        return isinstance(self.linear.columns[self.arrangement.position], DateColumn)

    @property
    def _is_series_alone(self) -> bool:
        """Whether the table is a grid of times and series, with no other column."""
        return self.arrangement.is_grid and len(self.linear.columns) == 1 + len(self.arrangement.series)

    @cached_property
    def _usual_damping(self) -> float:
        span = self.arrangement.end - self.arrangement.start
        return _SHORT_DAMPING if self._is_date and span < SEASONS["year"].least_span else _USUAL_DAMPING

    def _neuron(self, alpha: float) -> Learner:
        """Return the wanted neuron with this penalty or, if a network is wanted, a neuron in its place."""
        learner = self.wanted.learner
        if learner.recipe != "neuron":
            learner = algorithms.named(self.examples.task.neuron).learner_type(random_state=0)
        return replace(learner, alpha=alpha)  # type: ignore[call-arg]

    def _without_text(self, schema: Schema) -> Schema:
        return schema.with_columns(schema.columns[: len(self.sample.typed.values)])

    def _errors(self, schema: Schema, task: Task, alpha: float) -> Array:
        """Fit a neuron to the whole sample, and return its errors there, as (rows, outputs)."""
        model = fitted(self._without_text(schema), task, self._neuron(alpha), self.sample, self.alive)
        scores = model.score(Rows(model.schema.encode(self.sample.typed))).scores
        return task.residuals(scores, self.sample.targets).errors

    def _with_trend(self) -> Schema:
        """Return the linear schema with a trend, and as yet no season, as the term of the time."""
        arrangement = self.arrangement
        steps = (arrangement.end - arrangement.start) / arrangement.cadence.step
        intervals = int(np.clip(steps / _STEPS_IN_AN_INTERVAL, 1, _INTERVALS))
        rows = float(len(self._times))
        trend = Trend(arrangement.start, arrangement.end, rows, intervals, damping=self._usual_damping)
        # Where other columns are learned too, fading the old rows would cost them their evidence.
        half_life = _SERIES_HALF_LIFE if self._is_series_alone else 0.0
        columns = list(self.linear.columns)
        time = columns[arrangement.position]
        assert isinstance(time, NumberColumn)
        has_slips = (time.high or 0) > trend.end + trend.span
        if has_slips:  # mistyped times far in the future have dragged the mean, which stands in for a gap
            time = replace(time, mean=float(self._times.mean()))
            columns[arrangement.position] = time
        schema = self.linear.with_columns(columns) if has_slips else self.linear
        terms = list(schema.terms)
        timeline = Timeline((time,), trend, [], strength=1.0, half_life=half_life, has_slips=has_slips)
        terms[arrangement.position] = timeline
        return replace(schema, terms=terms)

    def _shown_seasons(self, errors: Array) -> list[str]:
        """Return the names of the cycles, such as "weekday", that a trend's ``errors`` clearly follow.

        A cycle counts if the dates are long and fine enough for it, and it shows overall or within the
        series.
        """
        if not self._is_date:
            return []
        times = self._times
        span = self.arrangement.end - self.arrangement.start
        suited = seasons_for(np.unique(times), self.arrangement.cadence)
        shown = []
        # The day's season is often the largest, and would hide the others. "week" is what those two leave.
        for name in ("day", "weekday", "week", "year", "month"):
            if name not in suited or SEASONS[name].least_span > span:
                continue
            phases = evidence.phases_of(name, times)
            divisions = [phases, *(self._within(n, phases) for n in self.arrangement.series)]
            if any(evidence.of_groups(errors, groups).clarity > _SEASON_CLARITY for groups in divisions):
                shown.append(name)
                errors = errors - evidence.group_means(errors, phases)
        return [name for name in suited if name in shown]

    def _within(self, position: int, phases: Array) -> Array:
        """Return a group key for each sampled row, from its value in column ``position`` and its phase.

        A phase is a row's place in a cycle, such as its weekday.
        """
        return self.sample.typed.values[position] * (phases.max() + 1) + phases

    def _with_series(self, schema: Schema, position: int) -> Schema:
        """Return the schema with a trend and seasons for each value of the column at ``position``."""
        assert schema.timeline
        column = schema.columns[position]
        values, counts = np.unique(self.sample.typed.values[position], return_counts=True)
        kept = np.sort(values[np.argsort(-counts, kind="stable")[:_MOST_SERIES]]).tolist()
        terms = list(schema.terms)
        if not isinstance(column, CategoryColumn):  # each value of a number then needs a level of its own
            terms[position] = Spline((column,), kept, roughness=32.0)
        series = SeriesTimeline.beside(schema.timeline, column, kept)  # type: ignore[arg-type]
        return replace(schema, terms=terms).with_pairs([series])

    def _promising_columns(self, schema: Schema, errors: Array) -> list[int]:
        """Return the positions of the few columns whose values seem to follow the time in different ways."""
        assert schema.timeline
        all_phases = [evidence.bins_of(self._times, _TIME_BINS)]
        all_phases += [
            evidence.phases_of(name, self._times) for name in schema.timeline.seasons if name != "week"
        ]
        taken = {term.column.name for term in schema.terms if isinstance(term, TimeTerm | Exposure)}
        clarities = {}
        for n, (term, values) in enumerate(zip(schema.terms, self.sample.typed.values)):
            is_free = term.column.name not in taken and not getattr(term, "direction", 0)
            if is_free and can_name_series(term.column, values):
                beyond_levels = errors - evidence.group_means(errors, values)
                found = [evidence.of_groups(beyond_levels, self._within(n, phases)) for phases in all_phases]
                clarities[n] = max(found).clarity
        promising = [n for n in clarities if clarities[n] > _COLUMN_CLARITY]
        return sorted(promising, key=lambda n: -clarities[n])[:_TRIED_COLUMNS]

    def _first_schema(self, task: Task) -> Schema:
        """Return the model from which tuning starts: a trend, the evident seasons, and any series' own."""
        schema = self._with_trend()
        series = self._own_trends(schema, task)
        trends_alone = reduce(self._with_series, series, with_timeline(schema, half_life=0.0))
        seasons = self._shown_seasons(self._errors(trends_alone, task, USUAL_ALPHA))
        return reduce(self._with_series, series, with_timeline(schema, seasons=seasons))

    def _own_trends(self, schema: Schema, task: Task) -> list[int]:
        """Return the positions of the columns that name a grid's series, if each gets a trend of its own.

        A few months of one customer would show a trend by chance. So unless a series has many amounts, its
        own trend must predict later rows better than the common one.
        """
        if not self.arrangement.is_grid:
            return []
        series = []
        for position in self.arrangement.series:
            term = schema.terms[position]
            if not isinstance(term, Exposure) and not getattr(term, "direction", 0):
                series.append(position)
        if not (series and self._origins):
            return series
        most_values = max(len(np.unique(self.sample.typed.values[n])) for n in series)
        if task.estimator_kind == "regressor" and self.examples.count >= _LONG_SERIES * most_values:
            return series
        tuner = self._tuner(USUAL_ALPHA)
        common = self._without_text(schema)
        own = reduce(self._with_series, series, common)
        is_better = tuner.attempt(own, task).errors.sum() < tuner.attempt(common, task).errors.sum()
        return series if is_better else []

    @cached_property
    def _origins(self) -> list[Origin]:
        splits = self.sample.splitter.origins(self.sample.targets, _TUNING_SHARE)
        return [Origin.at(self.sample, split) for split in splits]

    def _tuner(self, alpha: float) -> TimeTuner:
        return TimeTuner(self._origins, self._neuron(alpha), self._usual_damping, self.alive)

    @property
    def _may_have_holidays(self) -> bool:
        if not self._is_date or self.arrangement.cadence.step > 1:
            return False
        days = len(np.unique(calendar.whole_days(self._times)))
        return self.arrangement.is_grid or len(self._times) >= _ROWS_A_DAY * days

    def _tuned(self, schema: Schema, tasks: list[Task], alpha: float) -> Tried:
        """Return the best model by backtest, after trying holidays, more series and other trend settings.

        ``tasks`` has the task under each link function to try, and ``alpha`` is the L2 penalty.
        """
        tuner = self._tuner(alpha)
        if not self._origins:
            return Tried(schema, tasks[0], np.zeros(0))
        best, *with_log_link = (tuner.attempt(schema, task) for task in tasks)
        for rival in with_log_link:
            if rival.errors.sum() < best.errors.sum():
                note_log_link(self.examples, rival.errors.mean(), best.errors.mean())
                best = rival
        if not self._may_have_holidays and self._is_series_alone:
            return tuner.tuned(best)
        errors = self._errors(best.schema, best.task, alpha)
        if self._may_have_holidays:
            holidays = find_holidays(self._times, errors[:, errors.var(axis=0).argmax()])
            if holidays:
                best = tuner.attempt(with_timeline(best.schema, holidays=holidays), best.task)
        for position in self._promising_columns(best.schema, errors):
            best = tuner.improved(best, [self._with_series(best.schema, position)])
        return tuner.tuned(best)

    def _for_all_rows(self, tuned: Schema, chosen: Schema, is_network: bool) -> Schema:
        """Return the final schema: the terms that were ``tuned``, plus the pairs and texts of ``chosen``.

        Tuning used a sample, without pairs or texts, so each trend's count of rows is scaled up to the whole
        table. A network gets a straight trend, and no terms for single series.
        """
        columns = len(self.sample.typed.values)
        singles = tuned.terms[:columns]
        series = [term for term in tuned.terms if isinstance(term, SeriesTimeline)]
        pairs = [term for term in chosen.terms if isinstance(term, Pair)]
        texts = [term for term in chosen.terms if not term.blocks()]
        terms = []
        for term in [*singles, *pairs, *series, *texts]:
            if isinstance(term, TimeTerm):
                if is_network and term in series:  # it finds its own pairs
                    continue
                trend = replace(term.trend, rows=term.trend.rows * self.examples.count / len(self._times))
                term = replace(term, trend=trend)
                if is_network:  # with a knot for each shift, it would not see the slope that should go on
                    term = replace(term, trend=replace(trend, intervals=1), strength=0.0)
            terms.append(term)
        return replace(chosen, terms=terms)

    def choose(self, choose_others: Callable[[Schema], Choice], is_link_open: bool) -> Choice:
        """Return the choice of all terms. ``choose_others`` adds those of the other columns to a schema.

        If ``is_link_open``, an amount's link is chosen too, and is put into the examples' task.
        """
        examples = self.examples
        tasks = linked_tasks(examples) if is_link_open else [examples.task]
        schema = self._first_schema(tasks[-1])
        learner = self.wanted.learner
        # Without their own trends, the series are too noisy for so slight a penalty.
        has_own_trends = any(isinstance(term, SeriesTimeline) for term in schema.terms)
        needs_penalty = bool(self.arrangement.series) and not has_own_trends
        if self._is_series_alone and learner.recipe == "neuron" and not needs_penalty:
            alpha = learner.settings()["alpha"]
            choice = Choice(
                TableLayout(schema), self._neuron(_SERIES_ALPHA if alpha == "auto" else alpha), None
            )
        else:
            choice = choose_others(schema)
            tasks = [examples.task]
        chosen = choice.layout.schema
        assert chosen
        is_network = choice.learner.recipe != "neuron"
        alpha = USUAL_ALPHA if is_network else choice.learner.settings()["alpha"]
        strength = float(np.sqrt(alpha)) or 1.0
        terms = [
            replace(term, strength=strength) if isinstance(term, TimeTerm) else term
            for term in self._without_text(chosen).terms
            if not isinstance(term, Pair)
        ]
        tuned = self._tuned(replace(self._without_text(chosen), terms=terms), tasks, alpha)
        examples.task = tuned.task
        layout = TableLayout(self._for_all_rows(tuned.schema, chosen, is_network))
        return choice._replace(layout=layout, fold_scores=None)
