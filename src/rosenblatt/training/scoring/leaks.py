"""Signs that a score is too good to be true: columns that give the label away."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tasks import giveaways
from rosenblatt.training.data.dataset import Dataset

_FEWEST_ROWS = 40  # in fewer, a column may match the labels by chance


def _check_columns(data: Dataset, schema: Schema, sample: Typed, targets: Array, notes: Notes) -> None:
    """Warn of each column that gives the label away, judged on a sample of the rows."""
    labels = data.task.as_classes(targets).astype(np.intp)
    if len(labels) < _FEWEST_ROWS:
        return
    outside_commonest_class = len(labels) - np.bincount(labels).max()
    if outside_commonest_class < giveaways.TELLING_OTHERS:
        return
    # An exposure is meant to tell much of the amount, and so is the time, which is known in advance.
    expected = {schema.exposure, schema.timeline and schema.timeline.column.name}
    positions = [n for n in range(len(sample.values)) if schema.names[n] not in expected]
    if positions:
        columns = giveaways.SampledColumns([schema.columns[n] for n in positions], sample.values[positions])
        data.task.warn_of_giveaways(columns, targets, notes)
    if data.task.takes_several:  # that a word gives one of many labels away is no sign of a leak
        return
    for text_column, bags in zip(schema.text_columns, sample.texts):
        giveaways.of_text(text_column, bags, labels, notes)


def check(data: Dataset, notes: Notes) -> None:
    """Warn of a table's columns that give the label away."""
    if data.layout.schema and data.sample and data.sample_targets is not None:
        _check_columns(data, data.layout.schema, data.sample, data.sample_targets, notes)
