"""What only the labels can settle about a table's columns: which groups the rows, and which are codes."""

import numpy as np

from rosenblatt.messages import Place
from rosenblatt.model.layout import FileLayout
from rosenblatt.tables.columns import CategoryColumn, DateColumn, NumberColumn
from rosenblatt.tables.inference import AN_ID
from rosenblatt.tables.schema import Schema
from rosenblatt.tasks import giveaways
from rosenblatt.training.choosing.codes import codes_among, is_code_by_name
from rosenblatt.training.choosing.copies import keep_copies_together
from rosenblatt.training.choosing.groups import Grouping, grouping_by, is_named_like_id
from rosenblatt.training.choosing.mistyped import leave_out_mistyped
from rosenblatt.training.data.dataset import Examples
from rosenblatt.training.data.table_examples import Sample, TableExamples
from rosenblatt.training.data.targets import column_name
from rosenblatt.training.timing.series import series_of_amounts

_FEWEST_ROWS = 40  # in fewer, a column may match the labels by chance
_SAMPLE_ROWS = 30_000
_SAMPLE_CELLS = 600_000
_SMALLEST_SAMPLE = 1_000  # rows, however wide the table is


def _codes(examples: TableExamples, schema: Schema, sample: Sample) -> list[str]:
    """Return the names of the numeric columns that are really categories, such as postcodes.

    Held-out rows are not looked at, and a column that the user's options treat as a number stays one.
    """
    settings = examples.request.settings
    table = examples.table
    called_numbers: set[str] = set()
    for columns in (settings.roles.numeric, *settings.directions.values()):
        called_numbers.update(table.names[n] for n in table.columns_named(columns))
    called_numbers.add(column_name(table, settings.time) or "")
    called_numbers.add(schema.exposure or "")
    sample = sample.take(np.flatnonzero(~examples.held[sample.positions]))
    values = sample.typed.values
    is_whole = giveaways.are_whole(values)
    numbers = [n for n, column in enumerate(schema.columns) if isinstance(column, NumberColumn)]
    candidates = []
    for n in numbers:
        column = schema.columns[n]
        assert isinstance(column, NumberColumn)
        is_quantity = isinstance(column, DateColumn) or column.clock or column.unit
        if is_whole[n] and not is_quantity and column.name not in called_numbers:
            candidates.append(n)
    codes = codes_among(candidates, numbers, sample, examples.task)
    codes += [n for n in candidates if is_code_by_name(schema.names[n], values[n])]
    return [schema.names[n] for n in sorted(codes)]


def _grouping(examples: TableExamples, schema: Schema, sample: Sample, codes: list[str]) -> Grouping | None:
    """Return the column, such as a customer ID, whose equal values must not be split, or None.

    Such a column's values repeat, and rows with one value share their label. Of several, one that is named
    like an ID wins, and then the one with the largest groups. ``codes`` names the numeric columns that are
    categories.
    """
    values_of = {}
    for column, values in zip(schema.columns, sample.typed.values):
        if isinstance(column, CategoryColumn) or column.name in codes or is_named_like_id(column.name):
            values_of[column.name] = values
    for name, reason in schema.left_out.items():
        if reason == AN_ID:  # its first cells nearly all differ, but a long file may yet repeat them
            values_of[name] = examples.numbered_cells(name, sample.positions)
    classes = examples.task.as_classes(sample.targets)
    share = len(sample.targets) / examples.count
    found = [grouping_by(name, values, sample.targets, classes, share) for name, values in values_of.items()]
    return min(filter(None, found), key=lambda group: (not group.is_id, group.values), default=None)


def choose_columns(examples: Examples) -> FileLayout:
    """Infer how each column is read, and then make the corrections that need the labels.

    Rows with a mistyped amount are dropped. Copied rows, and rows that share an ID, are kept on one side of
    every split. Whole numbers that prove to be codes become categories. ``examples`` is changed in place.
    """
    layout = examples.infer_layout()
    schema = layout.schema
    request = examples.request
    if not (schema and isinstance(examples, TableExamples)):
        return layout
    if leave_out_mistyped(examples, schema):
        with request.notes.muted():
            layout = examples.infer_layout()
        schema = layout.schema
    if request.is_stream or examples.count < _FEWEST_ROWS:
        return layout
    limit = int(np.clip(_SAMPLE_CELLS // len(schema.columns), _SMALLEST_SAMPLE, _SAMPLE_ROWS))
    all_rows = np.ones(examples.count, bool)
    sample = examples.sample(schema, all_rows, limit, request.seed)
    splitter = examples.splitter
    has_named_time = column_name(examples.table, request.settings.time) is not None
    seeks_groups = request.target.group in (None, "auto") and splitter.groups is None and not has_named_time
    if request.target.group != "none" and not has_named_time:
        keep_copies_together(examples, schema, sample)
        sample = sample._replace(splitter=examples.splitter.take(sample.positions))
    if request.base:
        return layout

    codes = _codes(examples, schema, sample)
    roles = {}
    grouping = _grouping(examples, schema, sample, codes) if seeks_groups else None
    if grouping and grouping.name not in series_of_amounts(examples, schema, sample):
        examples.group_by(grouping.name)
        request.notes.add("grouped_rows", Place(column=grouping.name))
        is_a_feature = grouping.name in schema.names and len(schema.names) > 1
        if grouping.is_id and is_a_feature:
            roles[grouping.name] = "ignore"
        # Any column that is constant in a group passed for a code, until the groups were kept together.
        sample = sample._replace(splitter=examples.splitter.take(sample.positions))
        codes = [name for name in codes if name == grouping.name] + _codes(examples, schema, sample)

    codes = [name for name in codes if name not in roles]
    if codes:
        request.notes.add("read_as_codes", option="--numeric", names=tuple(codes))
        roles |= dict.fromkeys(codes, "category")
    if not roles:
        return layout
    examples.assign_roles(roles)
    with request.notes.muted():
        return examples.infer_layout()
