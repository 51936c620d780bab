"""Signs that a score is too good to be true: columns that give the label away, and a flattering split."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place
from rosenblatt.tables.columns import CategoryColumn, Column
from rosenblatt.tables.identifiers import ID_NAME
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tasks import giveaways
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.scoring import repeats

_FEWEST_ROWS = 40  # in fewer, a column may match the labels by chance
_FEWEST_HELD_GROUPS = 3  # a score on fewer groups gets a warning
_ADVISED_FOLDS = 10  # which that warning suggests instead

# A column identifies people or things only if it has many values, none is common, and some repeat.
_FEWEST_VALUES = 25
_LARGEST_SHARE = 0.05  # of the rows, for the commonest value
_FEWEST_PAIRS = 20  # of rows that share a value
_AGREEMENT = 0.6  # how often such a pair must also share its label: 0 is chance, and 1 is always
_NOT_A_PERSON = ("code", "코드", "index", "row", "우편번호")  # endings of IDs that repeat for other reasons


def _pairs_within(sizes: Array) -> int:
    """Return the number of pairs of rows that are in the same set, given each set's number of rows."""
    return int((sizes * (sizes - 1)).sum()) // 2


def _identifies_rows(column: Column, values: Array, labels: Array, classes: int) -> bool:
    """Return True if a column seems to name people or things that each have several rows.

    A model could score well just by recognising them. The signs are a name like an ID's, or categories whose
    rows mostly share a label. ``values`` and the class numbers ``labels`` have one entry for each row.
    """
    is_known = ~np.isnan(values)
    _, value_of_row, value_counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
    if len(value_counts) < _FEWEST_VALUES or value_counts.max() > _LARGEST_SHARE * len(value_of_row):
        return False
    pairs = _pairs_within(value_counts)
    if pairs < _FEWEST_PAIRS:
        return False
    if ID_NAME.search(column.name) and not column.name.lower().endswith(_NOT_A_PERSON):
        return True
    if not isinstance(column, CategoryColumn):
        return False
    _, value_and_label_counts = np.unique(value_of_row * classes + labels[is_known], return_counts=True)
    agreement = _pairs_within(value_and_label_counts) / pairs
    class_shares = np.bincount(labels) / len(labels)
    chance = (class_shares**2).sum()
    return agreement - chance > _AGREEMENT * (1 - chance)


def _check_columns(data: Dataset, schema: Schema, sample: Typed, targets: Array, notes: Notes) -> None:
    """Warn of each column that identifies rows or gives the label away, judged on a sample of the rows."""
    labels = data.task.as_classes(targets).astype(np.intp)
    if len(labels) < _FEWEST_ROWS:
        return
    outside_commonest_class = len(labels) - np.bincount(labels).max()
    if outside_commonest_class < giveaways.TELLING_OTHERS:
        return
    classes = max(data.task.strata, 2)
    has_groups = data.splitter.groups is not None
    is_whole = giveaways.are_whole(sample.values)
    other_positions = []
    for n, (column, values) in enumerate(zip(schema.columns, sample.values)):
        if is_whole[n] and not has_groups and _identifies_rows(column, values, labels, classes):
            notes.warn("identifies_rows", Place(column=column.name), name=column.name)
        else:
            other_positions.append(n)
    if other_positions:
        columns = [schema.columns[n] for n in other_positions]
        sampled = giveaways.SampledColumns(columns, sample.values[other_positions])
        data.task.warn_of_giveaways(sampled, targets, notes)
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
