"""Finding each row's labels in a training file's cells."""

from collections import Counter

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.spelling.lists import items_in_brackets
from rosenblatt.messages import Refusal
from rosenblatt.tasks.labels import check_count
from rosenblatt.tasks.several_labels import splitting
from rosenblatt.tasks.several_labels.names import LabelNames
from rosenblatt.tasks.targets import FileLabels

_FEWEST_FLAGS = 3  # a list of two may be the labels 0 and 1


def distinct_cells(file: FileLabels) -> tuple[Counter[str], Array]:
    """Read a table's label column, and return how many rows have each distinct text, and each row's text.

    A row's text is given as an index into the counter's keys, which are in a fixed order. A cell such as
    "a;b" is still one text here. LIBSVM files have no such column, and are refused.
    """
    if file.cells is None:
        raise Refusal("sparse_labels", file=file.place.file)
    position_of: dict[str, int] = {}
    positions = []
    for cells in file.cells():
        texts, text_of_row = cells.distinct()
        used, used_of_row = np.unique(text_of_row, return_inverse=True)
        of_used = [position_of.setdefault(texts[n], len(position_of)) for n in used.tolist()]
        positions.append(np.array(of_used)[used_of_row])
    cell_of_row = np.concatenate(positions)
    return Counter(dict(zip(position_of, np.bincount(cell_of_row).tolist()))), cell_of_row


def _is_list_of_flags(cell: str) -> bool:
    """Return whether a cell is a vector of indicators such as "[0, 1, 0]", which names no labels."""
    items = items_in_brackets(cell) or []
    return len(items) >= _FEWEST_FLAGS and set(items) <= {"0", "1", "0.0", "1.0", "True", "False"}


def labels_in_file(
    file: FileLabels, counts: Counter[str], earlier: LabelNames | None
) -> tuple[LabelNames, list[list[str]]]:
    """Return the names of all labels in a multi-label file, and the list of labels in each distinct cell.

    ``counts`` has the number of rows with each distinct cell, and the lists follow its order. If training
    continues from a model, its ``earlier`` labels are included.
    """
    if all(map(_is_list_of_flags, counts)):
        raise Refusal("lists_of_flags", place=file.place, text=next(iter(counts)))
    if earlier:
        labels_of = {cell: splitting.labels_in(cell, earlier) for cell in counts}
    else:
        labels_of = splitting.labels_by_cell(counts)
    label_rows: Counter[str] = Counter()
    for cell, rows in counts.items():
        label_rows.update(dict.fromkeys(labels_of[cell], rows))
    check_count(len(label_rows), file.place)
    labels = (earlier or LabelNames([])).extended(label_rows, file.place, file.notes, file.match_case)
    if not labels.names:
        raise Refusal("no_labelled_rows", file=file.place.file)
    if len(labels.names) < 2:
        raise Refusal("one_of_several", place=file.place, name=labels.names[0])
    longest = max(labels_of.values(), key=len)
    if file.task_was_open and len(longest) > 1:
        file.notes.add("read_as_labels", file.place, example=tuple(longest))
    return labels, list(labels_of.values())
