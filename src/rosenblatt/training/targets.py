"""A table's labels: in one of its columns, or given beside it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.messages import Place
from rosenblatt.model import labels
from rosenblatt.model.labels import Labels
from rosenblatt.model.table_layout import with_labels
from rosenblatt.tables.header import Header
from rosenblatt.training import sanity
from rosenblatt.training.dataset import Loading, labels_of_file


class Examples(NamedTuple):
    chunk: Chunk
    labels: Array  # numbered as they come, since the classes are known only at the end


class Classes(NamedTuple):
    labels: Labels
    numbers: Array  # the class of each of the examples' label numbers


class Targets(Protocol):
    def attach(self, chunk: Chunk) -> Examples:
        """The rows of a cleaned chunk that take part."""

    def classes(self, as_text: bool) -> Classes:
        """When all chunks have come."""


class LabelColumn:
    def __init__(self, name: str, table: Table, header: Header, loading: Loading) -> None:
        self._table, self._rows = table, 0
        self._first: str | None = None  # the first label, if it might be a header's
        self._where, self._header, self._loading = Place(name, column=header.label), header, loading
        self._counts: Counter = Counter()
        self._numbers: dict[str, int] = {}

    def attach(self, chunk: Chunk) -> Examples:
        (position,) = self._header.require(chunk.table, [self._header.label or ""])
        self._rows += len(chunk)
        chunk, spellings, index = with_labels(chunk, position)
        if len(chunk) and not self._counts and not self._table.named and self._table.options.header is None:
            self._first = spellings[index[0]]
        numbers = np.zeros(len(spellings), np.int32)
        for n, count in enumerate(np.bincount(index).tolist()):
            if count:
                self._counts[spellings[n]] += count
                numbers[n] = self._numbers.setdefault(spellings[n], len(self._numbers))
        labels.check_count(len(self._counts), self._where)
        return Examples(chunk, numbers[index])

    def classes(self, as_text: bool) -> Classes:
        if not self._loading.base:
            sanity.check_rows(self._table, self._rows, self._counts.total(), self._loading.label is not None)
        found = labels_of_file(self._counts, self._where, as_text, self._loading, self._first)
        return Classes(found, np.array(list(map(found.find, self._numbers)), np.int32))


@dataclass
class GivenLabels:
    """For one chunk."""

    labels: Labels
    numbers: Array

    def attach(self, chunk: Chunk) -> Examples:
        return Examples(replace(chunk, written=None), self.numbers)

    def classes(self, as_text: bool) -> Classes:
        return Classes(self.labels, np.arange(len(self.labels.names), dtype=np.int32))
