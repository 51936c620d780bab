"""Encoding a run's rows as features, and measuring the medians that a table's profile keeps."""

import numpy as np

from rosenblatt.model.layout import FileLayout
from rosenblatt.model.profile import medians_of
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.table_examples import TableExamples

# A table with more numbers than this gets its medians from a sample of its rows.
_MEDIAN_CELLS = 500_000
_SMALLEST_SAMPLE = 4_000  # rows, however many columns there are


def encode(examples: Examples, layout: FileLayout) -> Dataset:
    """Return all rows as the layout's features. For a new model of a table, also measure the medians."""
    data = examples.encode(layout)
    request = examples.request
    if isinstance(examples, TableExamples) and not request.base and not request.is_stream:
        _measure_medians(examples, data)
    return data


def _measure_medians(examples: TableExamples, data: Dataset) -> None:
    """Write the median of each number and date column into the dataset's profile."""
    schema = data.layout.schema
    profile = data.profile
    assert schema and profile and data.sample
    columns, sampled_rows = data.sample.values.shape
    if sampled_rows == examples.count:
        profile.medians = medians_of(data.sample.values)
        profile.median_rows = examples.count
        return
    positions = [n for n, column in enumerate(schema.columns) if isinstance(column, NumberColumn)]
    if not positions:
        return
    numbers_only = schema.with_columns([schema.columns[n] for n in positions])
    sample_size = max(_MEDIAN_CELLS // len(positions), _SMALLEST_SAMPLE)
    all_rows = np.ones(examples.count, bool)
    with examples.request.notes.muted():
        values = examples.sample(numbers_only, all_rows, sample_size, examples.request.seed).typed.values
    profile.medians = np.zeros(columns)
    profile.medians[positions] = medians_of(values)
    profile.median_rows = values.shape[1]
