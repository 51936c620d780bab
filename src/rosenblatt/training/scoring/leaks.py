"""Signs that a score is too good to be true, or that a model misses what matters."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Place
from rosenblatt.tables.columns import CategoryColumn, Column
from rosenblatt.tables.identifiers import ID_NAME
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.training.data.dataset import Dataset

_TELLING_ROWS, _TELLING_OTHERS = 40, 5  # in all, and outside the commonest class
_LEAK_ERROR, _LEAK_SHARE = 0.03, 0.2  # of the rows, and of the baseline's errors
_NAMED_COLUMNS = 3
_MANY_VALUES, _LARGEST_SHARE, _TELLING_PAIRS = 25, 0.05, 20
_PURITY = 0.6  # how far from chance to certainty two rows with one value have one label
_DUPLICATE_SHARE, _CHECKED_ROWS = 0.2, 2_000
_RARE, _MOSTLY_MISSED, _COMMON = 0.3, 0.5, 0.7
_NOT_A_PERSON = ("code", "코드", "index", "row", "우편번호")  # names of IDs that repeat for other reasons


def _lookup_errors(codes: Array, labels: Array, classes: int) -> int:
    """Return the errors of giving each row the commonest label of the other rows with its value."""
    counts = np.bincount(codes * classes + labels, minlength=(codes.max() + 1) * classes).reshape(-1, classes)
    second, best = np.sort(counts, axis=1)[:, -2:].T
    return len(labels) - int(best[best - 1 > second].sum())


def _order_errors(values: Array, labels: Array, classes: int) -> Array:
    """Return each column's errors under its best threshold, or for many classes its nearest neighbour."""
    order = np.argsort(values, axis=1)  # gaps last
    ordered, sorted_labels = np.take_along_axis(values, order, 1), labels[order]
    differs = (ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1])
    if classes > 2:
        changes = (sorted_labels[:, 1:] != sorted_labels[:, :-1]).sum(axis=1) - (classes - 1)
        # Among equal values, rows may lie in their file's order, which is often that of the classes.
        return np.where(differs.mean(axis=1) > 0.5, changes, len(labels))
    ones = np.cumsum(sorted_labels, axis=1)[:, :-1]
    errors = ones + (len(labels) - labels.sum()) - (np.arange(1, len(labels)) - ones)
    return np.where(differs, np.minimum(errors, len(labels) - errors), len(labels)).min(axis=1)


def _identifies(column: Column, values: Array, labels: Array, classes: int) -> bool:
    known = ~np.isnan(values)
    _, codes, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    pairs = int((sizes * (sizes - 1)).sum())
    if len(sizes) < _MANY_VALUES or sizes.max() > _LARGEST_SHARE * len(codes) or pairs < 2 * _TELLING_PAIRS:
        return False
    if ID_NAME.search(column.name) and not column.name.lower().endswith(_NOT_A_PERSON):
        return True
    alike, shares = (
        np.unique(codes * classes + labels[known], return_counts=True)[1],
        np.bincount(labels) / len(labels),
    )
    chance = (shares**2).sum()
    return isinstance(column, CategoryColumn) and (alike * (alike - 1)).sum() / pairs - chance > _PURITY * (
        1 - chance
    )


def _check_columns(data: Dataset, schema: Schema, values: Array, labels: Array, notes: Notes) -> None:
    classes = max(data.task.strata, 2)
    others = len(labels) - np.bincount(labels).max()
    if len(labels) < _TELLING_ROWS or others < _TELLING_OTHERS or not len(values):
        return
    errors, leaks = _order_errors(values, labels, classes), []
    whole = ((values == np.round(values)) | np.isnan(values)).all(axis=1)
    for n, column in enumerate(schema.columns[: len(values)]):
        if whole[n] and data.splitter.groups is None and _identifies(column, values[n], labels, classes):
            notes.warn("identifies_rows", Place(column=column.name), name=column.name)
            continue
        if whole[n] and (classes > 2 or isinstance(column, CategoryColumn)):
            codes = np.unique(values[n], return_inverse=True)[1]
            errors[n] = min(errors[n], _lookup_errors(codes, labels, classes))
        if errors[n] <= min(_LEAK_ERROR * len(labels), _LEAK_SHARE * others):
            leaks.append(n)
    for n in sorted(leaks, key=lambda n: errors[n])[:_NAMED_COLUMNS]:
        place = Place(column=schema.names[n])
        notes.warn("decides_alone", place, "--ignore", share=1 - max(int(errors[n]), 0) / len(labels))


def _may_repeat_by_chance(sample: Typed, rows: int) -> bool:
    """True if the columns are so few and coarse that different cases would look the same."""
    chance = 1.0
    for values in sample.values:
        chance *= ((np.unique(values, return_counts=True)[1] / len(values)) ** 2).sum()
        if chance * rows < _DUPLICATE_SHARE / 10:
            return False
    return not sample.texts


def _check_duplicates(data: Dataset, sample: Typed, notes: Notes) -> None:
    block = data.rows.load(0)
    assert block.held is not None
    if block.held.sum() < _TELLING_OTHERS or _may_repeat_by_chance(sample, data.store.count):
        return
    prints = block.rows.matrix() @ np.random.RandomState(0).random_sample(block.rows.width)
    held = prints[block.held][:: 1 + int(block.held.sum()) // _CHECKED_ROWS]
    share = float(np.isin(held, prints[~block.held]).mean())
    if share >= _DUPLICATE_SHARE:
        notes.warn("duplicate_rows", share=share)


def check(data: Dataset, held_out_is_scored: bool, notes: Notes) -> None:
    """Warn of a table's columns that give the label away, and of held-out rows that repeat training rows."""
    if not (data.layout.schema and data.sample) or data.sample_targets is None:
        return
    _check_columns(
        data,
        data.layout.schema,
        data.sample.values,
        data.task.as_classes(data.sample_targets).astype(np.intp),
        notes,
    )
    if held_out_is_scored and data.rows.in_memory:
        _check_duplicates(data, data.sample, notes)


def check_scores(scores: Facts, positive_given: bool, notes: Notes) -> None:
    if scores.get("positive") is None or scores["rows"] < _TELLING_ROWS:
        return
    classes, rows = scores["classes"], scores["rows"]
    rare, common = sorted(classes[:2], key=lambda entry: entry["rows"])
    if common["label"] == scores["positive"] and common["rows"] > _COMMON * rows and not positive_given:
        notes.warn(
            "common_positive", positive=common["label"], share=common["rows"] / rows, rare=rare["label"]
        )
    is_rare = 0 < rare["rows"] < _RARE * rows
    if is_rare and rare["recall"] < _MOSTLY_MISSED and scores["cutoff"] is None:
        kind = "rare_missed" if rare["label"] == scores["positive"] else "rare_negative_missed"
        notes.warn(kind, name=rare["label"], found=round(rare["recall"] * rare["rows"]), rows=rare["rows"])
