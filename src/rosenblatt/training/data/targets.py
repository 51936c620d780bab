"""What a table's rows have besides features: a label, and perhaps a weight and a group."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import NamedTuple, Protocol

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.rows import Array
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.formats.table import Chunk, Table, cell_texts
from rosenblatt.messages import Place, Refusal
from rosenblatt.model.table_layout import no_amounts, with_amounts, with_labels
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.header import Header
from rosenblatt.tables.label_columns import label_cells, with_lists_apart
from rosenblatt.tasks import labels
from rosenblatt.tasks.registry import task_for_labels
from rosenblatt.tasks.targets import FileLabels, Targets
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.learner import possible_tasks
from rosenblatt.training.data import sanity
from rosenblatt.training.data.request import Request


class RowAttributes(NamedTuple):
    """Each row's weight and group. Either is None if the rows do not have it."""

    weights: Array | None = None
    groups: Array | None = None


class TargetSource(Protocol):
    """Where a table's targets come from: a file's own columns, or arrays that a program gave."""

    def labelled(self, chunk: Chunk) -> Chunk:
        """Return the rows of a cleaned chunk that take part in training."""

    def targets(self, chunks: Iterable[Chunk], as_text: bool) -> Targets:
        """Return the task and all rows' targets. ``chunks`` are all those that ``labelled`` returned.

        ``as_text`` is True if the labels are to be read as text, even where they look like numbers.
        """

    def attributes(self, chunks: Iterable[Chunk]) -> RowAttributes:
        """Return all rows' weights and groups. ``chunks`` are all those that ``labelled`` returned."""


def file_labels(request: Request, place: Place, counts: Counter[str], values: Array) -> FileLabels:
    """Bundle a file's labels with the request's options that bear on their meaning, for a task to read.

    ``counts`` has the number of rows for each spelling of a label. ``values`` holds positions in ``counts``
    if the labels are classes, and otherwise the amounts.
    """
    return FileLabels(
        place=place,
        notes=request.notes,
        counts=counts,
        values=values,
        earlier=request.base.task if request.base else None,
        task_was_named=request.target.task is not None,
        task_was_open=len(possible_tasks(request)) > 1,
        match_case=request.settings.match_case,
        positive=request.settings.positive,
    )


def checked_weights(cells: Cells, values: Array) -> Array:
    """Return each row's weight, given the ``values`` of a column's distinct cells.

    A weight that is negative, missing or not a number is refused.
    """
    is_bad = np.isnan(values) | (values < 0)
    bad = np.flatnonzero(is_bad & (cells.counts > 0))
    if len(bad):
        raise Refusal("bad_weight", place=cells.style.place, cell=cells.place(int(bad[0])))
    return values[cells.index]


def _read_weights(cells: Cells) -> Array:
    cells.survey_numbers()
    return checked_weights(cells, numbers.read(cells.values, cells.style.mark()))


def group_keys(cells: Cells, first_row: int) -> Array:
    """Return a 64-bit key for each row's group. A row with an empty cell is a group of its own.

    ``first_row`` is the position of the cells' first row among all rows.
    """
    texts, index = cells.distinct()
    digests = (blake2b(names.key(text).encode(), digest_size=8).digest() for text in texts)
    keys = np.frombuffer(b"".join(digests), np.int64)[index]
    positions = first_row + np.arange(len(keys))
    return np.where(cells.filled[cells.index], keys, positions)


def column_name(table: Table, given: str | int | None) -> str | None:
    """Return the name of the column that an option gives by name or number, or None if it gives none."""
    if given is None or (given in ("auto", "none") and given not in table.names):
        return None
    return table.names[table.column(given)]


def _concatenated(parts: list[Array]) -> Array | None:
    return np.concatenate(parts) if parts else None


class FileTargets:
    """The ``TargetSource`` that reads labels, weights and groups from a file's own columns."""

    def __init__(self, name: str, table: Table, header: Header, request: Request) -> None:
        self._table = table
        self._header = header
        self._request = request
        self._label_place = Place(name, column=header.label)
        # The names of the special columns, or None.
        self.weight = column_name(table, request.target.weight)
        self.group = column_name(table, request.target.group)
        time = column_name(table, request.target.time)
        for role, column in (("weight", self.weight), ("group", self.group), ("time", time)):
            if column == header.label or column in header.indicators:
                raise Refusal("label_role", name=column, role=role)
        self._read_rows = 0
        self._labelled_rows = 0
        self._tasks = possible_tasks(request)
        if header.indicators:
            self._tasks = [task for task in self._tasks if task.takes_several] or self._tasks
        elif table.find(header.label or "") in table.columns_named(request.settings.roles.category):
            self._tasks = self._tasks[:1]
        # While the labels may be classes, their spellings are counted, and numbered as they first appear.
        self._may_be_classes = any(task.has_classes for task in self._tasks)
        self._spelling_counts: Counter[str] = Counter()
        self._spelling_numbers: dict[str, int] = {}
        self._row_spellings: list[Array] = []  # for each chunk, the number of each row's spelling
        self._possible_header: str | None = None  # the first label, if the first row might be a header

    def _cells(self, chunk: Chunk, name: str) -> Cells:
        (position,) = self._header.require(chunk.table, [name])
        return Cells(chunk, position)

    def _without_weightless(self, chunk: Chunk) -> Chunk:
        """Return the chunk without the rows whose weight is zero, and note how many those are."""
        if not self.weight or not len(chunk):
            return chunk
        has_weight = _read_weights(self._cells(chunk, self.weight)) > 0
        if has_weight.all():
            return chunk
        first_weightless = chunk.at(int(has_weight.argmin()))
        chunk.table.notes.count("no_weight_rows", chunk.table.place, (~has_weight).sum(), first_weightless)
        return chunk.take(has_weight)

    def _label_positions(self, chunk: Chunk) -> list[int]:
        """Return the position of the label column, or those of the columns that each stand for a label."""
        return self._header.require(chunk.table, self._header.indicators or [self._header.label or ""])

    def _look_for_lists(self, chunk: Chunk, position: int) -> None:
        """Settle on a task of several labels, if one is possible and the labels with this chunk's imply it.

        That cannot wait for the last row, since it decides whether a row with an empty cell is kept.
        """
        for task in self._tasks:
            if not task.takes_several:
                continue
            cells = Cells(chunk, position)
            counts = self._spelling_counts + Counter(cells.tally())
            if cells.name in chunk.table.lists or task.is_implied_by(counts, cells.name):
                if any(note.kind == "no_label" for note in chunk.table.notes):
                    raise Refusal("late_lists", place=self._label_place)
                self._tasks = [task]
                self._may_be_classes = False

    def labelled(self, chunk: Chunk) -> Chunk:
        """Return the chunk's rows that have a label and a weight above zero, and count their labels."""
        positions = self._label_positions(chunk)
        if self._may_be_classes:
            self._look_for_lists(with_lists_apart(chunk, positions[0]), positions[0])
        self._read_rows += len(chunk)
        takes_several = self._tasks[0].takes_several
        chunk = with_labels(chunk, positions, takes_several)
        if not takes_several:
            chunk = self._without_placeholders(Cells(chunk, positions[0]))
        chunk = self._without_weightless(chunk)
        if not len(chunk):
            return chunk
        if self._may_be_classes:
            self._count_spellings(Cells(chunk, positions[0]))
        self._labelled_rows += len(chunk)
        return chunk

    def _without_placeholders(self, labels: Cells) -> Chunk:
        """Return the labels' chunk without the rows labelled "-" or the like, if the others are amounts."""
        placeholders = cell_texts(labels.values, no_amounts(labels))
        if not placeholders:
            return labels.chunk
        if self._may_be_classes:
            counts = self._spelling_counts + Counter(labels.tally())
            for text in placeholders:
                del counts[text]
            if task_for_labels(counts, self._tasks, self._header.label or "").has_classes:
                return labels.chunk
        return with_amounts(labels)

    def _implied_task(self) -> type[Task]:
        """Return the task that the labels counted so far call for."""
        return task_for_labels(self._spelling_counts, self._tasks, self._header.label or "")

    def _count_spellings(self, cells: Cells) -> None:
        """Count and number the spellings in a chunk's labels, until they prove to be amounts."""
        spellings, index = cells.distinct()
        counts = self._spelling_counts
        header_was_guessed_absent = not self._table.named and self._table.options.header is None
        if not counts and header_was_guessed_absent:
            self._possible_header = spellings[index[0]]
        spelling_numbers = np.zeros(len(spellings), np.int32)
        for n, rows in enumerate(np.bincount(index).tolist()):
            if rows:
                counts[spellings[n]] += rows
                next_number = len(self._spelling_numbers)
                spelling_numbers[n] = self._spelling_numbers.setdefault(spellings[n], next_number)
        if len(counts) > limits.CLASSES and not self._implied_task().has_classes:
            self._may_be_classes = False
            self._row_spellings = []
            return
        labels.check_count(len(counts), self._label_place)
        self._row_spellings.append(spelling_numbers[index])

    def targets(self, chunks: Iterable[Chunk], as_text: bool) -> Targets:
        """Decide the task from the labels that were counted, and return it with all rows' targets."""
        if not self._request.base:
            sanity.check_rows(self._table, self._read_rows, self._labelled_rows)
        if not self._labelled_rows:
            raise Refusal("no_labelled_rows", file=self._label_place.file)
        if as_text and self._may_be_classes:
            task = self._tasks[0]
        else:
            task = self._implied_task()
        row_spellings = np.concatenate(self._row_spellings) if task.has_classes else np.zeros(0)
        self._row_spellings = []
        all_labels = replace(
            file_labels(self._request, self._label_place, self._spelling_counts, row_spellings),
            cells=lambda: (label_cells(chunk, self._label_positions(chunk)) for chunk in chunks),
            unlabelled_rows=self._read_rows - self._labelled_rows,
            possible_header=self._possible_header,
            is_text=as_text,
            given_type=self._table.given_types.get(self._header.label or ""),
        )
        return task.from_file(all_labels)

    def attributes(self, chunks: Iterable[Chunk]) -> RowAttributes:
        """Read each row's weight and group from the columns that the request names."""
        if not (self.weight or self.group):
            return RowAttributes()
        weights = []
        groups = []
        first_row = 0
        for chunk in chunks:
            if self.weight:
                weights.append(_read_weights(self._cells(chunk, self.weight)))
            if self.group:
                groups.append(group_keys(self._cells(chunk, self.group), first_row))
            first_row += len(chunk)
        return RowAttributes(_concatenated(weights), _concatenated(groups))


@dataclass
class GivenTargets:
    """The ``TargetSource`` for a frame of one chunk, whose targets a program gave as separate arrays."""

    given: Targets
    given_attributes: RowAttributes = RowAttributes()

    def labelled(self, chunk: Chunk) -> Chunk:
        return replace(chunk, written=None)

    def targets(self, chunks: Iterable[Chunk], as_text: bool) -> Targets:
        return self.given

    def attributes(self, chunks: Iterable[Chunk]) -> RowAttributes:
        return self.given_attributes
