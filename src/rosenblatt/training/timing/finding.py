"""Settling a table's time: the column that the user named, or else the date on which the label depends."""

import re
from contextlib import suppress

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Place, Refusal
from rosenblatt.model.layout import FileLayout
from rosenblatt.tables.calendar import YEAR
from rosenblatt.tables.columns import CategoryColumn, DateColumn
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.seasons import seasons_for
from rosenblatt.training.choosing.codes import outcomes_of
from rosenblatt.training.data.dataset import Examples
from rosenblatt.training.data.table_examples import Sample, TableExamples
from rosenblatt.training.data.targets import column_name
from rosenblatt.training.timing import evidence
from rosenblatt.training.timing.series import Arrangement, usual_times

# Dates that describe a row's subject. New rows do not come later by these.
_ATTRIBUTE = re.compile(
    r"birth|expir|생년|생일|출생|만료|만기|최근|마지막|(?<![a-z])(dob|born|bday|bdate|last|latest|recent)(?![a-z])"
)
_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 200_000
_SMALLEST_SAMPLE = 1_000  # rows, however wide the table is
_LEAST_FILLED = 0.9  # the share of the rows that must have the date
_LONGEST_LOG = 15 * YEAR  # unsorted events that span more are taken for the births of people or things
_SORTED_SHARE = 0.95  # of the steps from row to row go one way, in a file that is sorted by its date
_CLEAR = 3.3  # standard errors
_LEAST_SHARE = 0.01  # of the label's variance, that the date must explain
_BINS = 8


def _is_attribute(name: str) -> bool:
    """Return whether a column's name says that it is a date of birth, of expiry or of something last done."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return bool(_ATTRIBUTE.search(words))


def _is_sorted(dates: Array) -> bool:
    """Return whether dates come in order, whether earliest or latest first."""
    steps = np.diff(dates)
    return bool(max((steps > 0).sum(), (steps < 0).sum()) >= _SORTED_SHARE * np.count_nonzero(steps))


def _tells(outcomes: Array, dates: Array, arrangement: Arrangement) -> bool:
    """Return whether the ``outcomes`` clearly follow the dates: by their trend, or by any season."""
    found = [evidence.of_slope(outcomes, dates), evidence.of_groups(outcomes, evidence.bins_of(dates, _BINS))]
    for season in seasons_for(dates, arrangement.cadence):
        found.append(evidence.of_groups(outcomes, evidence.phases_of(season, dates)))
    return any(clarity > _CLEAR and share >= _LEAST_SHARE for clarity, share in found)


def _unexplained(outcomes: Array, schema: Schema, values: Array) -> Array:
    """Return the outcomes with the effect of each column other than a date subtracted, one after another.

    A strong column could otherwise hide the effect of a date. ``values`` is (columns, rows).
    """
    for column, column_values in zip(schema.columns, values):
        if isinstance(column, CategoryColumn):
            outcomes = outcomes - evidence.group_means(outcomes, column_values)
        elif not isinstance(column, DateColumn):
            outcomes = outcomes - evidence.group_means(outcomes, evidence.bins_of(column_values, _BINS))
    return outcomes


def _standing(examples: TableExamples, schema: Schema, sample: Sample, position: int) -> tuple | None:
    """Return a sort key for how likely the date column at ``position`` is the table's time axis.

    Return None if it cannot be: it has many gaps or few values, looks like birth dates, or tells nothing of
    the label. A date that indexes regular series ranks first, then one by which the file is sorted, then the
    leftmost.
    """
    values = sample.typed.values
    is_usual = usual_times(values[position])
    if is_usual.mean() < _LEAST_FILLED:
        return None
    arrangement = Arrangement.of(schema, values, position, len(is_usual) / examples.count)
    if not arrangement:
        return None
    is_sorted = _is_sorted(values[position, is_usual])
    if arrangement.end - arrangement.start > _LONGEST_LOG and not (is_sorted or arrangement.is_grid):
        return None
    rows = np.flatnonzero(is_usual)
    if sample.splitter.groups is not None:  # a group's rows repeat their label, and are one piece of evidence
        rows = rows[np.unique(sample.splitter.groups[rows], return_index=True)[1]]
    values = values[:, rows]
    outcomes = outcomes_of(examples.task, sample.targets[rows])
    dates = values[position]
    if _tells(outcomes, dates, arrangement) or _tells(
        _unexplained(outcomes, schema, values), dates, arrangement
    ):
        return arrangement.is_grid, is_sorted, -position
    return None


def _telling_date(examples: TableExamples, schema: Schema) -> str | None:
    """Return the name of the date that orders the rows in time and bears on the label, if there is one."""
    candidates = []
    for n, column in enumerate(schema.columns):
        if isinstance(column, DateColumn) and not _is_attribute(column.name):
            candidates.append(n)
    if not candidates:
        return None
    limit = int(np.clip(_SAMPLE_CELLS // len(schema.columns), _SMALLEST_SAMPLE, _SAMPLE_ROWS))
    sample = examples.sample(schema, np.ones(examples.count, bool), limit, seed=0)
    standings = {n: _standing(examples, schema, sample, n) for n in candidates}
    telling = {n: standing for n, standing in standings.items() if standing}
    return schema.names[max(telling, key=telling.__getitem__)] if telling else None


def _named_time(examples: TableExamples, schema: Schema) -> str | None:
    """Return the column that the user named as the time, or the date of which that is a part."""
    name = column_name(examples.table, examples.request.settings.time)
    for column in schema.columns:
        if isinstance(column, DateColumn) and name in column.part_columns:
            return column.name
    return name


def settle_time(examples: Examples, layout: FileLayout) -> None:
    """Find the examples' time, if they have one, and split them by it from now on.

    A model that is continued keeps its time. A stream has none, since its first batch cannot show one.
    """
    request = examples.request
    schema = layout.schema
    if not (schema and isinstance(examples, TableExamples)) or request.is_stream:
        return
    name = _named_time(examples, schema)
    if name:
        examples.order_by(name, schema)
    elif request.settings.time == "none":
        return
    elif request.base:
        if request.base.horizon:
            with suppress(Refusal):  # a batch may well be of a single day, and is then split at random
                examples.order_by(request.base.horizon.column, schema)
    else:
        name = _telling_date(examples, schema)
        if name:
            examples.order_by(name, schema)
            request.notes.add("time_found", Place(column=name))
