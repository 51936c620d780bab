"""What a table's rows have besides features: a label, and perhaps a weight, a group and a time."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import NamedTuple, Protocol

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.rows import Array
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.messages import Place, Refusal
from rosenblatt.model.table_layout import with_labels
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.header import Header
from rosenblatt.tables.survey import Roles, Survey
from rosenblatt.tasks import labels
from rosenblatt.tasks.registry import task_for_labels
from rosenblatt.tasks.targets import FileLabels, Targets
from rosenblatt.training.choosing.learner import possible_tasks
from rosenblatt.training.data import sanity
from rosenblatt.training.data.request import Request


class Extras(NamedTuple):
    """For each row: how much it counts, which group it is in, and when it happened."""

    weights: Array | None = None
    groups: Array | None = None
    times: Array | None = None


class TargetSource(Protocol):
    def labelled(self, chunk: Chunk) -> Chunk:
        """Return the rows of a cleaned chunk that take part in training."""

    def targets(self, chunks: Iterable[Chunk], as_text: bool) -> Targets:
        """Return all rows' targets, once ``labelled`` has seen all chunks. They are given again."""

    def extras(self, chunks: Iterable[Chunk]) -> Extras: ...


def file_labels(request: Request, place: Place, counts: Counter[str], values: Array) -> FileLabels:
    """Return a file's labels together with the request's options that bear on their meaning."""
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


def _weights(cells: Cells) -> Array:
    cells.survey_numbers()
    values = numbers.read(cells.values, cells.style.mark())
    unfit = np.flatnonzero(~(values >= 0) & (cells.counts > 0))
    if len(unfit):
        raise Refusal("bad_weight", place=cells.style.place, cell=cells.place(unfit[0]))
    return values[cells.index]


def _groups(cells: Cells, first: int) -> Array:
    """Return a key for each row's group. A row with a gap is a group of its own."""
    texts, index = cells.distinct()
    digests = (blake2b(names.key(text).encode(), digest_size=8).digest() for text in texts)
    keys = np.frombuffer(b"".join(digests), np.int64)[index]
    return np.where(cells.filled[cells.index], keys, first + np.arange(len(keys)))


class FileTargets:
    """Targets that stand in a file's columns."""

    def __init__(self, name: str, table: Table, header: Header, request: Request) -> None:
        self._table = table
        self._header = header
        self._request = request
        self._where = Place(name, column=header.label)
        self._rows = 0
        self._first: str | None = None  # the first label, if it might be a header's
        self._counts: Counter = Counter()
        self._numbers: dict[str, int] = {}  # in the order in which they come, until the classes are known
        self._codes: list[Array] = []
        self.weight, self.group, self.time = (
            None if given is None else table.names[table.column(given)]
            for given in (request.target.weight, request.target.group, request.target.time)
        )
        for flag, column in (("--weight", self.weight), ("--group", self.group), ("--time", self.time)):
            if column == header.label:
                raise Refusal("label_role", name=column, role=flag[2:])
        self._times = Survey(self.time or "", None)
        self._labelled = 0
        self._tasks = possible_tasks(request)
        self._counting = any(task.has_classes for task in self._tasks)  # the spellings of the labels

    def _cells(self, chunk: Chunk, name: str) -> Cells:
        (position,) = self._header.require(chunk.table, [name])
        return Cells(chunk, position)

    def _without_weightless(self, chunk: Chunk) -> Chunk:
        if (
            not (self.weight and len(chunk))
            or (counted := _weights(self._cells(chunk, self.weight)) > 0).all()
        ):
            return chunk
        chunk.table.notes.count(
            "no_weight_rows", chunk.table.place, (~counted).sum(), chunk.at(int(counted.argmin()))
        )
        return chunk.take(counted)

    def labelled(self, chunk: Chunk) -> Chunk:
        (position,) = self._header.require(chunk.table, [self._header.label or ""])
        self._rows += len(chunk)
        chunk = self._without_weightless(with_labels(chunk, position))
        if not len(chunk):
            return chunk
        cells = Cells(chunk, position)
        if self.time:
            self._times.see(self._cells(chunk, self.time))
        if self._counting:
            self._count(cells)
        self._labelled += len(chunk)
        return chunk

    def _count(self, cells: Cells) -> None:
        spellings, index = cells.distinct()
        if not self._counts and not self._table.named and self._table.options.header is None:
            self._first = spellings[index[0]]
        codes = np.zeros(len(spellings), np.int32)
        for n, count in enumerate(np.bincount(index).tolist()):
            if count:
                self._counts[spellings[n]] += count
                codes[n] = self._numbers.setdefault(spellings[n], len(self._numbers))
        if len(self._counts) > limits.CLASSES and not task_for_labels(self._counts, self._tasks).has_classes:
            self._counting = False
            self._codes = []
            return
        labels.check_count(len(self._counts), self._where)
        self._codes.append(codes[index])

    def targets(self, chunks: Iterable[Chunk], as_text: bool) -> Targets:
        if not self._request.base:
            sanity.check_rows(self._table, self._rows, self._labelled)
        if not self._labelled:
            raise Refusal("no_labelled_rows", file=self._where.file)
        is_plainly_text = as_text and self._counting
        task = self._tasks[0] if is_plainly_text else task_for_labels(self._counts, self._tasks)
        codes = np.concatenate(self._codes) if task.has_classes else np.zeros(0)
        self._codes = []
        labels = replace(
            file_labels(self._request, self._where, self._counts, codes),
            cells=lambda: (self._cells(chunk, self._header.label or "") for chunk in chunks),
            unlabelled_rows=self._rows - self._labelled,
            possible_header=self._first,
            is_text=as_text,
        )
        return task.from_file(labels)

    def _moments(self, cells: Cells) -> Array:
        """Return each row's time. A row without one counts as the earliest, so it is never tested."""
        column = self._times.column(Roles())
        if isinstance(column, NumberColumn):
            values = column.parse(cells)
        else:
            values = np.array(list(map(_period, cells.texts())), float)
            if np.isnan(values[cells.filled]).any():
                raise Refusal(
                    "no_times",
                    place=cells.style.place,
                    cell=cells.place(int((np.isnan(values) & cells.filled).argmax())),
                )
        cells.note("no_time", np.flatnonzero(np.isnan(values) & (cells.counts > 0)))
        return np.nan_to_num(values, nan=-np.inf)[cells.index]

    def extras(self, chunks: Iterable[Chunk]) -> Extras:
        weights = []
        groups = []
        times = []
        first = 0
        for chunk in chunks if self.weight or self.group or self.time else ():
            if self.weight:
                weights.append(_weights(self._cells(chunk, self.weight)))
            if self.group:
                groups.append(_groups(self._cells(chunk, self.group), first))
            if self.time:
                times.append(self._moments(self._cells(chunk, self.time)))
            first += len(chunk)
        return Extras(*(np.concatenate(parts) if parts else None for parts in (weights, groups, times)))


def _period(text: str) -> float:
    """Return a month, quarter or week, such as 2024-03, 2024년 3월 or 2024Q1, as a number that sorts so."""
    found = re.fullmatch(r"(\d{4}) ?[-/.년]? ?[QqWw]?(\d\d?) ?(월|분기|주)?", text)
    return int(found[1]) * 100 + int(found[2]) if found else np.nan


@dataclass
class GivenTargets:
    """Targets that a program gave beside one chunk."""

    given: Targets
    given_extras: Extras = Extras()

    def labelled(self, chunk: Chunk) -> Chunk:
        return replace(chunk, written=None)

    def targets(self, chunks: Iterable[Chunk], as_text: bool) -> Targets:
        return self.given

    def extras(self, chunks: Iterable[Chunk]) -> Extras:
        return self.given_extras
