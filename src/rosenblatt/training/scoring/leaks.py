"""Signs that a score is too good to be true, or that a model misses what matters."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Place
from rosenblatt.model.settings import Settings
from rosenblatt.tables.columns import CategoryColumn, Column
from rosenblatt.tables.identifiers import ID_NAME
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.scoring import giveaways, repeats

_GIVEAWAYS = {"classes": giveaways.of_classes, "amount": giveaways.of_amounts}
_TELLING_ROWS = 40
_TELLING_GROUPS = 3
_ADVISED_FOLDS = 10
_MANY_VALUES = 25
_LARGEST_SHARE = 0.05
_TELLING_PAIRS = 20
_PURITY = 0.6  # how far from chance to certainty two rows with one value have one label
_RARE = 0.3
_MOSTLY_MISSED = 0.5
_COMMON = 0.7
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
        table = giveaways.Columns([schema.columns[n] for n in kept], sample.values[kept])
        _GIVEAWAYS[data.task.name](table, targets.astype(np.result_type(targets, np.intp)), notes)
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


def check_scores(scores: Facts, settings: Settings | None, notes: Notes) -> None:
    """Warn of a class that was not scored or is mostly missed, and of a positive class that is common.

    The last needs the ``settings`` of a new model.
    """
    if unscored := tuple(entry["label"] for entry in scores.get("classes", ()) if not entry["rows"]):
        if unscored == (scores["positive"],):
            notes.warn("no_positive_scored", name=scores["positive"])
        else:
            notes.warn("classes_not_scored", names=unscored)
    if scores.get("positive") is None or scores["rows"] < _TELLING_ROWS or unscored:
        return
    classes = scores["classes"]
    rows = scores["rows"]
    rare, common = sorted(classes[:2], key=lambda entry: entry["rows"])
    # A cutoff and a direction speak of the positive class, so with them even a slight majority is suspect.
    suspect_share = 0.5 if settings and (settings.cutoff is not None or settings.directions) else _COMMON
    was_guessed = settings is not None and settings.positive is None
    if was_guessed and common["label"] == scores["positive"] and common["rows"] > suspect_share * rows:
        notes.warn(
            "common_positive", positive=common["label"], share=common["rows"] / rows, rare=rare["label"]
        )
    if rare["rows"] < _RARE * rows and rare["recall"] < _MOSTLY_MISSED and scores["cutoff"] is None:
        kind = "rare_missed" if rare["label"] == scores["positive"] else "rare_negative_missed"
        notes.warn(kind, name=rare["label"], found=round(rare["recall"] * rare["rows"]), rows=rare["rows"])
