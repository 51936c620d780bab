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

_TELLING_ROWS = 40
_TELLING_GROUPS = 3
_ADVISED_FOLDS = 10
_MANY_VALUES = 25
_LARGEST_SHARE = 0.05
_TELLING_PAIRS = 20
_PURITY = 0.6  # how far from chance to certainty two rows with one value have one label
_NOT_A_PERSON = ("code", "코드", "index", "row", "우편번호")  # names of IDs that repeat for other reasons


def _identifies(column: Column, values: Array, labels: Array, classes: int) -> bool:
    known = ~np.isnan(values)
    _, codes, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    pairs = int((sizes * (sizes - 1)).sum())
    if len(sizes) < _MANY_VALUES or sizes.max() > _LARGEST_SHARE * len(codes) or pairs < 2 * _TELLING_PAIRS:
        return False
    if ID_NAME.search(column.name) and not column.name.lower().endswith(_NOT_A_PERSON):
        return True
    alike = np.unique(codes * classes + labels[known], return_counts=True)[1]
    shares = np.bincount(labels) / len(labels)
    chance = (shares**2).sum()
    return isinstance(column, CategoryColumn) and (alike * (alike - 1)).sum() / pairs - chance > _PURITY * (
        1 - chance
    )


def _check_columns(data: Dataset, schema: Schema, sample: Typed, targets: Array, notes: Notes) -> None:
    labels = data.task.as_classes(targets).astype(np.intp)
    classes = max(data.task.strata, 2)
    kept = []
    if len(labels) < _TELLING_ROWS or len(labels) - np.bincount(labels).max() < giveaways.TELLING_OTHERS:
        return
    whole = giveaways.are_whole(sample.values)
    for n, (column, values) in enumerate(zip(schema.columns, sample.values)):
        if whole[n] and data.splitter.groups is None and _identifies(column, values, labels, classes):
            notes.warn("identifies_rows", Place(column=column.name), name=column.name)
        else:
            kept.append(n)
    if kept:
        table = giveaways.SampledColumns([schema.columns[n] for n in kept], sample.values[kept])
        data.task.warn_of_giveaways(table, targets, notes)
    for text_column, bags in zip(schema.text_columns, sample.texts):
        giveaways.of_text(text_column, bags, labels, notes)


def _check_groups(groups: Array, held: Array, notes: Notes) -> None:
    if 0 < (scored := len(np.unique(groups[held]))) < _TELLING_GROUPS:
        count = len(np.unique(groups))
        notes.warn("few_held_groups", held=scored, groups=count, folds=min(count, _ADVISED_FOLDS))


def check(examples: Examples, data: Dataset, has_tests: bool, has_folds: bool) -> None:
    """Warn of a table's columns that give the label away, and of a split that flatters the score."""
    notes = examples.request.notes
    if not (data.layout.schema and data.sample) or data.sample_targets is None:
        return
    _check_columns(data, data.layout.schema, data.sample, data.sample_targets, notes)
    if not has_tests:
        repeats.check_held_out(data, notes)
    if (
        isinstance(examples, TableExamples)
        and data.splitter.groups is not None
        and not (has_tests or has_folds)
    ):
        _check_groups(data.splitter.groups, examples.held, notes)
