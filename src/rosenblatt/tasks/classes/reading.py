"""Finding the classes among the labels of a file or an array, and warning if a file seems misread."""

from collections import Counter

import numpy as np

from rosenblatt.engine.classes import find_classes, merge_classes
from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.messages import Place, Refusal
from rosenblatt.tasks.labels import Labels, fraction_among
from rosenblatt.tasks.targets import FileLabels

# Usual names for a column of labels, in English and Korean.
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
_TELLING_ROWS = 10  # in a smaller file, a label that occurs once is not suspicious
_FEW_CLASSES = 20  # up to this many distinct labels are plausible as classes
_NEARLY_ALL = 0.8  # as a share of the rows


def _header_as_class(counts: Counter, column: str, first_label: str | None) -> str | None:
    """Return a label that occurs once and looks like the column's heading, or None if there is none.

    ``counts`` has the number of rows with each label, and ``column`` is the column's name. ``first_label``
    is the first row's label if the table was read as having no header.
    """
    if len(counts) < 3 or counts.total() < _TELLING_ROWS:
        return None
    singletons = [text for text, count in counts.items() if count == 1]
    if len(singletons) > len(counts) / 2:
        return None
    words = [text for text in counts if not numbers.is_number(text)]
    headings = {*_HEADER_WORDS, names.key(column)}
    for text in singletons:
        # Among classes such as "a" and "b", "y" is just another letter.
        is_among_letters = len(text) == 1 and any(len(other) == 1 for other in words if other != text)
        if names.key(text) in headings and not is_among_letters:
            return text
        if text == first_label and words == [text]:  # the one word above a column of numbers
            return text
    return None


def _check_labels(labels: FileLabels, classes: int) -> None:
    """Refuse labels that look like row ids, and warn of others that may not be meant as classes.

    ``classes`` is the number of classes after variant spellings were merged.
    """
    counts = labels.counts
    place = labels.place
    notes = labels.notes
    rows = counts.total()
    if classes == rows and rows > _FEW_CLASSES and not all(map(numbers.is_number, counts)):
        raise Refusal("labels_like_ids", place=place, classes=classes, rows=rows)
    are_nearly_unique = classes >= _NEARLY_ALL * rows and rows >= _TELLING_ROWS
    are_many_and_small = classes > _FEW_CLASSES and classes > rows / 2
    if are_nearly_unique or are_many_and_small:
        notes.warn("few_rows_a_class", place, "--label", classes=classes, rows=rows)
    heading = _header_as_class(counts, place.column or "", labels.possible_header)
    if heading:
        notes.warn("header_as_class", place, text=heading)


def classes_in_file(labels: FileLabels, earlier: Labels | None) -> Labels:
    """Return the classes among a training file's labels. A new model needs at least two.

    If training continues from a model, its ``earlier`` classes are included.
    """
    counts = labels.counts
    place = labels.place
    if earlier:
        return earlier.grown(counts, place, labels.notes).with_positive(labels.positive)
    if len(counts) == 1 and labels.unlabelled_rows:
        (name,) = counts
        raise Refusal("one_class_and_blanks", place=place, name=name, rows=labels.unlabelled_rows)
    # If the user asked for classes by name, labels such as 2.5 are names, and no mistake.
    has_fractions = labels.task_was_named and fraction_among(list(counts)) is not None
    as_text = labels.is_text or has_fractions
    classes = Labels.learn(counts, place, labels.notes, as_text, labels.match_case)
    if len(classes.names) < 2:
        raise Refusal("one_class", place=place, name=classes.names[0])
    if not as_text:
        _check_labels(labels, len(classes.names))
    if labels.given_type is not None and not has_fractions:  # a number with a fraction cannot be a class
        classes = classes.as_type(labels.given_type)
    return classes.with_positive(labels.positive)


def classes_in_array(
    y: Array, declared: Array | None, earlier: Labels | None, match_case: bool, positive: object, notes: Notes
) -> tuple[Labels, Array]:
    """Return the classes of a classifier's ``y``, and each row's class number.

    ``declared`` may name classes that ``y`` lacks, and ``earlier`` are those of a model whose training
    continues. ``positive`` is the label of the positive class, or None for the default.
    """
    present = find_classes(y)
    value_of_row = np.searchsorted(present, y)
    values = present.tolist()
    classes = present
    if declared is not None:
        classes = merge_classes(present, find_classes(declared))

    if isinstance(values[0], str):
        counts = dict.fromkeys(classes.tolist(), 0)
        counts.update(zip(values, np.bincount(value_of_row).tolist()))
        labels = Labels.as_given(counts, earlier, Place("y"), notes, match_case)
    elif not earlier:
        labels = Labels.of(classes)
    elif all(earlier.find(str(value)) >= 0 for value in classes.tolist()):
        labels = earlier  # they may be of another type: a file's true and false are text
    else:
        labels = earlier.merged(Labels.of(classes))

    # With many classes, ``with_positive`` refuses a positive one. A stream that grew past two is spared that.
    is_new_with_many = len(labels.names) > 2 and not earlier
    if len(labels.names) == 2 or is_new_with_many:
        labels = labels.with_positive(positive)
    class_of_value = np.array([labels.find(str(value)) for value in values], np.int32)
    return labels, class_of_value[value_of_row]
