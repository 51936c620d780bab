"""The column that a project predicts, with its labels from the file and from the page."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.formats.spelling.lists import EMPTY_LIST
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.default_label import default_label
from rosenblatt.tasks.registry import TASKS, task_for_labels
from rosenblatt.tasks.several_labels import splitting
from rosenblatt.web.app.records import Choices, GivenLabel, LabelSet
from rosenblatt.web.app.sheet import Sheet
from rosenblatt.web.app.workspace import Project

_MAX_MERGED_CLASSES = 1_000  # among more, spellings are not compared, which would be slow
_SAMPLED_LABELS = 200  # this many different labels are enough to tell whether they are numbers
_MESSAGE_WORDS = 2.5  # cells of this many words on average are messages, if they also vary enough
_MOST_PHRASE_CLASSES = 30  # up to this many different phrases are taken for classes, and never for messages


@lru_cache(4)
def _labels_in_file(sheet: Sheet, label: str) -> np.ndarray:
    """Return each row's trimmed cell in the column ``label``, with "" for a gap or if it is a new column."""
    if label not in sheet.columns:
        return np.full(len(sheet), "", object)
    label_column = Sheet(sheet.table, {label: sheet.columns[label]}, sheet.lines)
    chunk = cleaned(label_column.as_chunk(Notes()))
    texts, index = Cells(chunk, 0).distinct()
    return np.array(texts, object)[index]


def _tally(cells: np.ndarray) -> Counter[str]:
    """Return the number of rows with each text, leaving out the empty one."""
    tally = pa.array(cells, pa.string()).value_counts()
    counts = Counter(dict(zip(tally.field("values").to_pylist(), tally.field("counts").to_pylist())))
    del counts[""]
    return counts


def _merged(counts: Counter[str]) -> dict[str, int]:
    """Return the number of rows in each class, given those of each spelling. "Yes" and "yes" are one class.

    The classes are in sorted order, unless there are too many to compare their spellings.
    """
    if len(counts) > _MAX_MERGED_CLASSES:
        return counts
    class_names, _ = names.distinct(counts, match_case=False)
    finder = names.Names(class_names)
    sizes = dict.fromkeys(class_names, 0)
    for spelling, count in counts.items():
        sizes[class_names[finder.find(spelling)]] += count
    return sizes


@lru_cache(4)
def _task_of_file(sheet: Sheet, label: str) -> str:
    """Return the name of the task that ``train`` would infer from the file's own labels."""
    counts = _tally(_labels_in_file(sheet, label))
    if label in sheet.table.lists:
        return "labels"
    return task_for_labels(counts, list(TASKS.values()), label).name if counts else "classes"


@lru_cache(2)
def _column_to_predict(sheet: Sheet) -> tuple[str, bool]:
    """Return the name of the column that ``train`` would predict, and whether it is unfit to be the label.

    It is unfit if it is the only column, or if it holds free text: cells of several words that seldom repeat.
    The app then offers a new column for the user to label.
    """
    if not len(sheet):
        return list(sheet.columns)[-1], False
    name = list(sheet.columns)[default_label(sheet.as_chunk(Notes()))]
    counts = _tally(_labels_in_file(sheet, name))
    sample = list(counts)[:_SAMPLED_LABELS]
    are_phrases = sum(len(text.split()) for text in sample) >= _MESSAGE_WORDS * len(sample)
    are_varied = len(counts) > max(_MOST_PHRASE_CLASSES, len(sheet) / 4)
    are_messages = are_phrases and are_varied and _task_of_file(sheet, name) != "labels"
    return name, are_messages or len(sheet.columns) == 1


def _as_list(labels: list[str]) -> str:
    """Return several labels as one cell that training cannot split in any other way."""
    return json.dumps(labels, ensure_ascii=False)


@dataclass(frozen=True, eq=False)
class LabelColumn:
    """A snapshot of the column to predict: its name, each row's label, its classes and its task."""

    project: Project
    sheet: Sheet
    chosen: Choices  # as the user left them, with None for an open choice
    new_label: str | None = None  # the column to make, if the file has none that can be predicted

    @cached_property
    def label(self) -> str:
        """The name of the column to predict: the user's choice if it is valid, and else the default."""
        name = self.chosen.label
        if name and (name in self.sheet.columns or self.chosen.label_is_new):
            return name
        name, holds_messages = _column_to_predict(self.sheet)
        if holds_messages and self.new_label:
            return self.sheet.unused_name(self.new_label)
        return name

    @property
    def labels_key(self) -> str:
        """The name under which the project stores the user's labels for this sheet and label column."""
        sheet_name = self.sheet.sheet_name or ""
        return f"{sheet_name}\n{self.label}"

    @cached_property
    def page_labels(self) -> LabelSet:
        """The labels that the user gave on the page, for rows that the file leaves unlabelled."""
        return self.project.labels(self.labels_key)

    @cached_property
    def labels_in_file(self) -> np.ndarray:
        """Each row's label as the uploaded file gives it, with "" for none.

        Where most rows have a list of labels, an empty cell is a row to which none of them applies.
        """
        cells = _labels_in_file(self.sheet, self.label)
        if self.takes_several and self.file_has_lists and np.mean(cells != "") > 0.5:
            return np.where(cells == "", EMPTY_LIST, cells)
        return cells

    @property
    def file_has_lists(self) -> bool:
        """Whether the file's own cells seem to list several labels."""
        return _task_of_file(self.sheet, self.label) == "labels"

    @cached_property
    def takes_several(self) -> bool:
        """Whether a row may have several labels: as the user chose, or else as the labels show."""
        if any(len(entry.names) != 1 for entry in self.page_labels.given if entry.label):
            return True
        return self.chosen.task == "labels" if self.chosen.task else self.file_has_lists

    @cached_property
    def _names_by_cell(self) -> dict[str, list[str]]:
        """The labels in each distinct cell of a file whose rows may have several."""
        counts = _tally(self.labels_in_file)
        if self.file_has_lists:
            return splitting.labels_by_cell(counts)
        return {cell: [cell] for cell in counts}

    def _sizes_in(self, cells: np.ndarray, split: Callable[[str], list[str]]) -> dict[str, int]:
        """Return the number of rows in each class, given each row's label cell.

        If a row may have several labels, ``split`` turns its cell into a list of them.
        """
        counts = _tally(cells)
        if not self.takes_several:
            return _merged(counts)
        label_counts: Counter[str] = Counter()
        for cell, rows in counts.items():
            label_counts.update(dict.fromkeys(split(cell), rows))
        return _merged(label_counts)

    @cached_property
    def classes_in_file(self) -> list[str]:
        """The classes that the uploaded file has, in sorted order."""
        return list(self._sizes_in(self.labels_in_file, lambda cell: self._names_by_cell[cell]))

    @cached_property
    def keys(self) -> list[str | None]:
        """The classes in the order of their keyboard shortcuts: the key 1 gives the first, and so on.

        A new class comes last, and a class that was merged into another leaves None, so that no shortcut
        moves.
        """
        keys = list(self.page_labels.keys)
        known = names.Names(filter(None, keys))
        keys += [name for name in self.classes_in_file if known.find(name) < 0]
        for name in dict.fromkeys(name for entry in self.page_labels.given for name in entry.names):
            if name not in keys and names.Names(filter(None, keys)).find(name) < 0:
                keys.append(name)
        return keys

    @cached_property
    def _class_finder(self) -> names.Names:
        return names.Names(filter(None, self.keys))

    def class_named(self, text: str) -> str:
        """Return a class's known spelling, such as "billing" for "Billing". A new name is kept."""
        position = self._class_finder.find(text)
        return text if position < 0 else self._class_finder.names[position]

    @cached_property
    def entries(self) -> dict[int, GivenLabel]:
        """The labels and skips that the user gave on the page, by the row's position in the sheet.

        They are in the order in which they were given, and each class has one spelling throughout.
        """
        entries = {}
        for entry in self.page_labels.given:
            position = self.position_to_label(entry.line)
            if position is not None:
                entries[position] = entry.with_names(list(map(self.class_named, entry.names)))
        return entries

    def position_to_label(self, line: int) -> int | None:
        """Return the position in the sheet of the row at a ``line`` of the file, if the user may label it.

        Return None if there is no such row, or if the file already gives its label.
        """
        position = int(np.searchsorted(self.sheet.lines, line))
        exists = position < len(self.sheet) and self.sheet.lines[position] == line
        if not exists or self.labels_in_file[position]:
            return None
        return position

    @cached_property
    def labels(self) -> np.ndarray:
        """Each row's label from the file or from the page, with "" for none. Several make a list in JSON."""
        labels = self.labels_in_file.copy()
        if self.takes_several:
            lists = {cell: _as_list(its_names) for cell, its_names in self._names_by_cell.items()}
            labels[:] = [lists.get(cell, "") for cell in labels]
        for position, entry in self.entries.items():
            if entry.label:
                labels[position] = _as_list(entry.names) if self.takes_several else entry.label
        return labels

    def names_in(self, cell: str) -> list[str]:
        """Return the class names in an element of ``self.labels``: a name, or a JSON list of names."""
        return json.loads(cell) if self.takes_several else [cell]

    @cached_property
    def class_sizes(self) -> dict[str, int]:
        """The number of rows in each class, by name, with spellings merged as in training."""
        return self._sizes_in(self.labels, json.loads)

    @cached_property
    def unlabelled(self) -> int:
        """The number of rows that have no label, either in the file or from the page."""
        return int(np.count_nonzero(self.labels == ""))

    @cached_property
    def may_be_amount(self) -> bool:
        """Whether the labels could be an amount: there are over two different ones, and most are numbers."""
        sample = list(self.class_sizes)[:_SAMPLED_LABELS]
        numeric = [text for text in sample if numbers.is_number(text)]
        return len(sample) > 2 and len(numeric) > len(sample) / 2 and not self.takes_several

    @cached_property
    def task(self) -> str:
        """The name of the task: the user's choice, or else the one that ``train`` would infer.

        Labels that were given on the page are classes, even if their names are numbers.
        """
        if self.takes_several:
            return "labels"
        if not self.may_be_amount:
            return "classes"
        if self.chosen.task:
            return self.chosen.task
        return "classes" if self.page_labels.given else _task_of_file(self.sheet, self.label)

    @property
    def is_amount(self) -> bool:
        return self.task == "amount"
