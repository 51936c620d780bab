"""What a table's rows have besides features: a label, and perhaps a weight, a group and a time."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import NamedTuple, Protocol

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.messages import Place, Refusal
from rosenblatt.model import labels
from rosenblatt.model.labels import Labels
from rosenblatt.model.table_layout import with_labels
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.header import Header
from rosenblatt.tables.survey import Roles, Survey
from rosenblatt.training.data import sanity
from rosenblatt.training.data.dataset import Loading, labels_of_file


class Examples(NamedTuple):
    chunk: Chunk
    labels: Array  # numbered as they come, since the classes are known only at the end


class Classes(NamedTuple):
    labels: Labels
    numbers: Array  # the class of each of the examples' label numbers


class Extras(NamedTuple):
    """For each row."""

    weights: Array | None = None
    groups: Array | None = None
    times: Array | None = None


class Targets(Protocol):
    def attach(self, chunk: Chunk) -> Examples:
        """The rows of a cleaned chunk that take part."""

    def classes(self, as_text: bool) -> Classes:
        """When all chunks have come."""

    def extras(self, chunks: Iterable[Chunk]) -> Extras:
        """Likewise, given the attached chunks again."""


def _weights(cells: Cells) -> Array:
    cells.survey_numbers()
    values = numbers.read(cells.values, cells.style.mark())
    unfit = np.flatnonzero(~(values >= 0) & (cells.counts > 0))
    if len(unfit):
        raise Refusal("bad_weight", place=cells.style.place, cell=cells.place(unfit[0]))
    return values[cells.index]


def _groups(cells: Cells, first: int) -> Array:
    """A row with a gap is a group of its own."""
    texts, index = cells.distinct()
    digests = (blake2b(names.key(text).encode(), digest_size=8).digest() for text in texts)
    keys = np.frombuffer(b"".join(digests), np.int64)[index]
    return np.where(cells.filled[cells.index], keys, first + np.arange(len(keys)))


class Columns:
    """Targets that stand in a file's columns."""

    def __init__(self, name: str, table: Table, header: Header, loading: Loading) -> None:
        self._table, self._header, self._loading = table, header, loading
        self._where, self._rows = Place(name, column=header.label), 0
        self._first: str | None = None  # the first label, if it might be a header's
        self._counts: Counter = Counter()
        self._numbers: dict[str, int] = {}
        self.weight, self.group, self.time = (
            None if given is None else table.names[table.column(given)]
            for given in (loading.weight, loading.group, loading.time)
        )
        for flag, column in (("--weight", self.weight), ("--group", self.group), ("--time", self.time)):
            if column == header.label:
                raise Refusal("label_role", name=column, role=flag[2:])
        self._times = Survey(self.time or "", None)

    def _cells(self, chunk: Chunk, name: str) -> Cells:
        (position,) = self._header.require(chunk.table, [name])
        return Cells(chunk, position)

    def attach(self, chunk: Chunk) -> Examples:
        (position,) = self._header.require(chunk.table, [self._header.label or ""])
        self._rows += len(chunk)
        chunk, spellings, index = with_labels(chunk, position)
        if (
            self.weight
            and len(chunk)
            and not (counted := _weights(self._cells(chunk, self.weight)) > 0).all()
        ):
            chunk.table.notes.count(
                "no_weight_rows", chunk.table.place, (~counted).sum(), chunk.at(counted.argmin())
            )
            chunk, index = chunk.take(counted), index[counted]
        if len(chunk) and not self._counts and not self._table.named and self._table.options.header is None:
            self._first = spellings[index[0]]
        if self.time and len(chunk):
            self._times.see(self._cells(chunk, self.time))
        own = np.zeros(len(spellings), np.int32)
        for n, count in enumerate(np.bincount(index).tolist()):
            if count:
                self._counts[spellings[n]] += count
                own[n] = self._numbers.setdefault(spellings[n], len(self._numbers))
        labels.check_count(len(self._counts), self._where)
        return Examples(chunk, own[index])

    def classes(self, as_text: bool) -> Classes:
        if not self._loading.base:
            sanity.check_rows(self._table, self._rows, self._counts.total())
        found = labels_of_file(self._counts, self._where, as_text, self._loading, self._first)
        return Classes(found, np.array(list(map(found.find, self._numbers)), np.int32))

    def _moments(self, cells: Cells) -> Array:
        """A row without a time counts as the earliest, so it is never tested."""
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
        weights, groups, times, first = [], [], [], 0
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
    """A month, quarter or week, such as 2024-03, 2024년 3월 or 2024Q1, as a number that sorts so."""
    found = re.fullmatch(r"(\d{4}) ?[-/.년]? ?[QqWw]?(\d\d?) ?(월|분기|주)?", text)
    return int(found[1]) * 100 + int(found[2]) if found else np.nan


@dataclass
class GivenLabels:
    """Targets beside one chunk."""

    labels: Labels
    numbers: Array
    given: Extras = Extras()

    def attach(self, chunk: Chunk) -> Examples:
        return Examples(replace(chunk, written=None), self.numbers)

    def classes(self, as_text: bool) -> Classes:
        return Classes(self.labels, np.arange(len(self.labels.names), dtype=np.int32))

    def extras(self, chunks: Iterable[Chunk]) -> Extras:
        return self.given
