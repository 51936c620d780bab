"""Signs that a score is too good to be true: columns that give the label away, and a flattering split."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tasks import giveaways
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.scoring import repeats

_FEWEST_ROWS = 40  # in fewer, a column may match the labels by chance
_FEWEST_HELD_GROUPS = 3  # a score on fewer groups gets a warning
_ADVISED_FOLDS = 10  # which that warning suggests instead


def _check_columns(data: Dataset, schema: Schema, sample: Typed, targets: Array, notes: Notes) -> None:
    """Warn of each column that gives the label away, judged on a sample of the rows."""
    labels = data.task.as_classes(targets).astype(np.intp)
    if len(labels) < _FEWEST_ROWS:
        return
    outside_commonest_class = len(labels) - np.bincount(labels).max()
    if outside_commonest_class < giveaways.TELLING_OTHERS:
        return
    columns = schema.columns[: len(sample.values)]
    if columns:
        data.task.warn_of_giveaways(giveaways.SampledColumns(columns, sample.values), targets, notes)
    if data.task.takes_several:  # that a word gives one of many labels away is no sign of a leak
        return
    for text_column, bags in zip(schema.text_columns, sample.texts):
        giveaways.of_text(text_column, bags, labels, notes)


def _check_held_groups(groups: Array, held: Array, notes: Notes) -> None:
    """Warn if the held-out rows come from too few groups for their score to mean much."""
    held_groups = len(np.unique(groups[held]))
    if held_groups > 0 and held_groups < _FEWEST_HELD_GROUPS:
        all_groups = len(np.unique(groups))
        notes.warn(
            "few_held_groups", held=held_groups, groups=all_groups, folds=min(all_groups, _ADVISED_FOLDS)
        )


def check(examples: Examples, data: Dataset, has_tests: bool, has_folds: bool) -> None:
    """Warn of a table's columns that give the label away, and of a split that flatters the score.

    ``has_tests`` and ``has_folds`` say whether test files or a cross-validation will give the score.
    """
    notes = examples.request.notes
    if not data.layout.schema or not data.sample or data.sample_targets is None:
        return
    _check_columns(data, data.layout.schema, data.sample, data.sample_targets, notes)
    if has_tests:
        return
    repeats.check_held_out(data, notes)
    if not has_folds and isinstance(examples, TableExamples) and data.splitter.groups is not None:
        _check_held_groups(data.splitter.groups, examples.held, notes)
