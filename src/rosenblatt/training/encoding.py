"""Encoding a run's rows, with the medians that a table's profile keeps."""

import numpy as np

from rosenblatt.model.layout import FileLayout
from rosenblatt.model.profile import medians_of
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.table_examples import TableExamples

_MEDIAN_CELLS, _FEWEST_ROWS = 500_000, 4_000  # a larger table's medians come from a sample


def encoded(examples: Examples, layout: FileLayout) -> Dataset:
    data = examples.encode(layout)
    schema = layout.schema
    request = examples.request
    if (
        not (isinstance(examples, TableExamples) and schema and data.profile)
        or request.base
        or request.is_stream
    ):
        return data
    assert data.sample
    if data.sample.values.shape[1] == examples.count:
        data.profile.medians = medians_of(data.sample.values)
        data.profile.median_rows = examples.count
    elif positions := [n for n, column in enumerate(schema.columns) if isinstance(column, NumberColumn)]:
        numbers = schema.with_columns([schema.columns[n] for n in positions])
        most = max(_MEDIAN_CELLS // len(positions), _FEWEST_ROWS)
        every = np.ones(examples.count, bool)
        with request.notes.muted():
            values = examples.sample(numbers, every, most, request.seed).typed.values
        data.profile.medians = np.zeros(len(data.sample.values))
        data.profile.median_rows = values.shape[1]
        data.profile.medians[positions] = medians_of(values)
    return data
