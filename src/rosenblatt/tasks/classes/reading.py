"""Finding the classes among a file's labels, with one last look for a misread. A suspicion only warns."""

import re
from collections import Counter

import numpy as np

from rosenblatt.engine.classes import find_classes, merge_classes
from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.messages import Place, Refusal
from rosenblatt.tasks.labels import Labels, fraction_among
from rosenblatt.tasks.targets import FileLabels

_HEADER_WORDS = {
    "class",
    "label",
    "labels",
    "target",
    "y",
    "category",
    "outcome",
    "범주",
    "레이블",
    "라벨",
    "정답",
}
_TELLING_ROWS = 10
_FEW_CLASSES = 20
_NEARLY_ALL = 0.8


def _header_as_class(counts: Counter, column: str, first: str | None) -> str | None:
    """``first`` is the first row's label, if the table seems to have no header."""
    if len(counts) < 3 or counts.total() < _TELLING_ROWS:
        return None
    once = [text for text, count in counts.items() if count == 1]
    if len(once) > len(counts) / 2:
        return None
    words = [text for text in counts if not numbers.is_number(text)]
    for text in once:
        is_letter = len(text) == 1 and any(len(other) == 1 for other in words if other != text)
        if names.key(text) in (*_HEADER_WORDS, names.key(column)) and not is_letter:
            return text
        if text == first and words == [text]:
            return text
    return None


def _joined_label(counts: Counter) -> str | None:
    """Return a label such as "a;b", if several labels are made of other labels."""
    joined = [
        text
        for text in counts
        if len(parts := re.split(r" *[,;|] *", text)) > 1 and all(part in counts for part in parts)
    ]
    return joined[0] if len(joined) > 1 else None


def _look_like_amounts(counts: Counter) -> bool:
    """True for many different numbers, unless they count up from 0 or 1 and none of them is rare."""
    values = {numbers.value_of(text): count for text, count in counts.items() if numbers.is_number(text)}
    if len(values) <= _FEW_CLASSES or sum(values.values()) < _NEARLY_ALL * counts.total():
        return False
    are_numbered = all(n in values for n in range(1, len(values)))
    return not are_numbered or min(values.values()) <= 2


def _check_labels(counts: Counter, classes: int, where: Place, first: str | None, notes: Notes) -> None:
    rows = counts.total()
    if classes == rows > _FEW_CLASSES and not all(map(numbers.is_number, counts)):
        raise Refusal("labels_like_ids", place=where, classes=classes, rows=rows)
    if _look_like_amounts(counts):
        notes.warn("looks_like_amount", where, classes=classes)
    elif (classes >= _NEARLY_ALL * rows and rows >= _TELLING_ROWS) or classes > max(_FEW_CLASSES, rows / 2):
        notes.warn("few_rows_a_class", where, "--label", classes=classes, rows=rows)
    if text := _header_as_class(counts, where.column or "", first):
        notes.warn("header_as_class", where, text=text)
    if text := _joined_label(counts):
        notes.warn("joined_labels", where, text=text)


def classes_in_file(labels: FileLabels, earlier: Labels | None) -> Labels:
    """Return the classes of a training file, together with the ``earlier`` ones of a model that goes on."""
    counts = labels.counts
    place = labels.place
    if earlier:
        return earlier.grown(counts, place, labels.notes).with_positive(labels.positive)
    if len(counts) == 1 and labels.unlabelled_rows:
        (name,) = counts
        raise Refusal("one_class_and_blanks", place=place, name=name, rows=labels.unlabelled_rows)
    has_fractions = labels.task_was_named and fraction_among(list(counts)) is not None
    as_text = labels.is_text or has_fractions
    classes = Labels.learn(counts, place, labels.notes, as_text, labels.match_case)
    if len(classes.names) < 2:
        raise Refusal("one_class", place=place, name=classes.names[0])
    if not as_text:
        _check_labels(counts, len(classes.names), place, labels.possible_header, labels.notes)
    return classes.with_positive(labels.positive)


def classes_in_array(
    y: Array, declared: Array | None, earlier: Labels | None, match_case: bool, positive: object, notes: Notes
) -> tuple[Labels, Array]:
    """Return the classes of a program's labels, and each row's class number.

    ``declared`` may name classes that ``y`` lacks, and ``earlier`` are those of a model that goes on.
    """
    found = find_classes(y)
    every = found if declared is None else merge_classes(found, find_classes(declared))
    index = np.searchsorted(found, y)
    values = found.tolist()
    if isinstance(values[0], str):
        counts = dict.fromkeys(every.tolist(), 0) | dict(zip(values, np.bincount(index).tolist()))
        labels = Labels.as_given(counts, earlier, Place("y"), notes, match_case)
    elif not earlier:
        labels = Labels.of(every)
    elif all(earlier.find(str(value)) >= 0 for value in every.tolist()):
        labels = earlier  # a file's true and false are text
    else:
        labels = earlier.merged(Labels.of(every))
    if len(labels.names) == 2 or (len(labels.names) > 2 and not earlier):
        labels = labels.with_positive(positive)
    class_of_value = np.array([labels.find(str(value)) for value in values], np.int32)
    return labels, class_of_value[index]
