"""Encoding a run's rows, with the medians that a table's profile keeps."""

import numpy as np

from rosenblatt.model.layout import FileLayout
from rosenblatt.model.profile import medians_of
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.table_examples import TableExamples

_MEDIAN_CELLS = 1_000_000  # a larger table's medians come from a sample


def encoded(examples: Examples, layout: FileLayout) -> Dataset:
    schema, request = layout.schema, examples.request
    is_new_table = isinstance(examples, TableExamples) and not (request.base or request.is_stream)
    if not (schema and is_new_table and any(column.kind in ("number", "date") for column in schema.columns)):
        return examples.encode(layout)
    assert isinstance(examples, TableExamples)
    most = max(_MEDIAN_CELLS // len(schema.columns), 1_000)
    values = examples.sample(schema, np.ones(examples.count, bool), most, request.seed).typed.values
    data = examples.encode(layout)
    assert data.profile
    data.profile.medians, data.profile.median_rows = medians_of(values), values.shape[1]
    return data
