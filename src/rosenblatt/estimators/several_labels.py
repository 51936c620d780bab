"""Reading a ``y`` that gives each row several labels: a matrix of 0 and 1, or lists of names."""

import json
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rosenblatt.engine.rows import Array
from rosenblatt.estimators.inputs import ArrayLike
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place
from rosenblatt.tasks.labels import check_count
from rosenblatt.tasks.several_labels.names import LabelNames
from rosenblatt.tasks.several_labels.task import SeveralLabels
from rosenblatt.tasks.targets import Targets
from rosenblatt.tasks.task import Task

_LISTS = list | tuple | set | frozenset | np.ndarray


@dataclass
class LabelLists:
    """The labels of a multi-label ``y``. Row i has those in ``lists[list_of_row[i]]``."""

    lists: list[list[str]]  # rows with the same labels may share one
    list_of_row: Array
    columns: list[str] | None  # the names of all labels, if ``y`` was a matrix

    def __getitem__(self, chosen: Array) -> "LabelLists":
        return LabelLists(self.lists, self.list_of_row[chosen], self.columns)


def _of_matrix(y: ArrayLike, known: list[str] | None) -> LabelLists:
    """Return each row's labels, given a matrix of 0 and 1 with a column for each label.

    A label is named by its column's name. Unnamed columns take the names ``known`` from a fitted model, or
    else their numbers.
    """
    matrix = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if matrix.dtype.kind not in "biufO" or not np.isin(matrix, (0, 1)).all():
        raise ValueError("A y of several columns must hold only 0 and 1, with a column for each label.")
    width = matrix.shape[1]
    numbers = list(map(str, range(width)))
    names = list(map(str, getattr(y, "column_names", getattr(y, "columns", numbers))))
    if names == numbers and known:
        names = known
    if len(set(names)) != width:
        raise ValueError(f"y has {width} columns, but there are {len(set(names))} different labels.")
    name_array = np.array(names, object)
    has_label = matrix == 1
    # Each row is packed into one byte string, so that np.unique finds the distinct rows quickly.
    row_bits = np.ascontiguousarray(np.packbits(has_label, axis=1))
    _, first_rows, list_of_row = np.unique(
        row_bits.view(f"V{row_bits.shape[1]}"), return_index=True, return_inverse=True
    )
    lists = [name_array[row].tolist() for row in has_label[first_rows]]
    return LabelLists(lists, list_of_row.ravel(), names)


def _label_lists(y: ArrayLike, known: list[str] | None) -> LabelLists | None:
    """Return each row's labels if ``y`` is multi-label: a matrix of 0 and 1, or a list for each row.

    Return None if it has one label for each row. Lists that all hold one label count as that, unless
    ``known``, the labels of a fitted multi-label model, is given.
    """
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) == 2:
        return _of_matrix(y, known) if shape[1] > 1 else None
    if not isinstance(y, list | tuple) and not (len(shape) == 1 and hasattr(y, "dtype")):
        return None
    if not len(y) or not isinstance(next(iter(y)), _LISTS) or not all(isinstance(row, _LISTS) for row in y):
        return None
    lengths = set(map(len, y))
    if lengths == {1} and not known:
        return None
    has_names = any(isinstance(label, str) for row in y for label in row)
    are_flags = not has_names and all(label in (0, 1) for row in y for label in row)
    if len(lengths) == 1 and min(lengths) > 1 and are_flags:
        return _of_matrix([list(row) for row in y], known)
    return LabelLists([list(map(str, row)) for row in y], np.arange(len(y)), None)


def label_lists(y: ArrayLike, count: int, known: list[str] | None = None) -> LabelLists | None:
    """Return the labels of ``count`` rows, or None if ``y`` has one label for each, as a single column does.

    ``known`` are the labels of a fitted model, which the unnamed columns of a matrix stand for.
    """
    lists = _label_lists(y, known)
    if lists and len(lists.list_of_row) != count:
        raise ValueError(f"X has {count} rows, but y has {len(lists.list_of_row)}.")
    return lists


def targets_of(lists: LabelLists, notes: Notes, match_case: bool) -> Targets:
    """Return the multi-label task for the rows' label ``lists``, and each row's labels encoded for it.

    Fewer than two different labels are refused. Unless ``match_case``, "Red" and "red" in lists are one
    label.
    """
    if lists.columns:
        labels = LabelNames(lists.columns)
    else:
        counts = Counter(label for n in lists.list_of_row for label in lists.lists[n])
        labels = LabelNames([]).extended(counts, Place("y"), notes, match_case)
    check_count(len(labels), Place("y"))
    if len(labels) < 2:
        raise ValueError(f"y has only the labels {labels.names}. fit needs two.")
    task = SeveralLabels(labels)
    return Targets(task, task.numbered(lists.lists)[lists.list_of_row])


def share_right(task: Task, y: ArrayLike, predicted: Array, weights: ArrayLike | None) -> float:
    """Return the share of rows that get exactly their own labels, which is scikit-learn's accuracy."""
    lists = label_lists(y, len(predicted), task.spellings)
    if lists is None:
        raise ValueError(
            "The model gives several labels, so y must be a matrix of 0 and 1, or lists of labels."
        )
    truth = task.targets_of(list(map(json.dumps, lists.lists)))[lists.list_of_row]
    is_right = truth == task.targets_from(predicted)
    return float(np.average(is_right, weights=weights))
