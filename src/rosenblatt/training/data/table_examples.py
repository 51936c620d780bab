"""A table's labelled rows. Its cells are kept, since the schema needs all of them before any is encoded."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.engine.rows import Array, are_amounts
from rosenblatt.engine.shuffle import random_groups, subseed
from rosenblatt.engine.state import check_size
from rosenblatt.formats.table import Chunk, Table, as_text
from rosenblatt.messages import Message
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.profile import Profile, add_columns, quantiles_of
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.header import Header
from rosenblatt.tables.inference import Inference
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.training.data.dataset import Dataset, Examples, MemoryRows
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.splits import Splitter
from rosenblatt.training.data.spool import Spool
from rosenblatt.training.data.targets import TargetSource

_SPOOL_SHARE = 4  # the cells may take one part in so many of the memory
_PROFILE_ROWS = 4_000
_SAMPLING = 101  # tells this use of the seed from others
_ENTRIES_AT_ONCE = 2**23


class Sample(NamedTuple):
    """Some parsed rows."""

    typed: Typed
    targets: Array
    weights: Array | None
    splitter: Splitter
    positions: Array  # among all rows

    def take(self, rows: Array) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        return Sample(
            self.typed.take(rows), self.targets[rows], weights, self.splitter.take(rows), self.positions[rows]
        )


class TableExamples(Examples):
    """Reads the cleaned ``chunks``, of which ``table`` is the first one's, and surveys their columns."""

    def __init__(
        self,
        name: str,
        table: Table,
        header: Header,
        chunks: Iterable[Chunk],
        source: TargetSource,
        request: Request,
    ) -> None:
        self.name = name
        self.request = request
        self.table = table
        self._header = header
        self._base = request.base.schema if request.base else None
        self._inference = Inference(table, header, request.settings.roles, self._base, request.encoder())
        self._spool = Spool(request.scratch, request.resources.memory_bytes // _SPOOL_SHARE)
        for chunk in filter(len, map(source.labelled, chunks)):
            self._inference.see(chunk)
            self._spool.add(chunk)
        self.count = self._spool.rows
        self.task, self.targets = source.targets(self._spool, self._inference.label_is_text)
        weights, groups, times = source.extras(self._spool)
        # Only the weights' ratios count, or large ones would swamp the margin.
        self._weights = None if weights is None else weights / weights.mean()
        self.splitter = Splitter(request.seed, groups, times)
        self.held = self.splitter.held(self.targets, request.settings.holdout)
        self._parsed: tuple[list, Typed] | None = None  # a table of one chunk is parsed once for each schema

    def _weights_of(self, rows: Array | slice) -> Array | None:
        return None if self._weights is None else self._weights[rows]

    def _chunks(self, only: Array | None) -> Iterator[tuple[Chunk, Array]]:
        classes = self.task.as_classes(self.targets)
        for rows, chunk in self._spool.numbered():
            if only is None:
                yield chunk, classes[rows]
            elif only[rows].any():
                yield chunk.take(only[rows]), classes[rows][only[rows]]

    def infer_layout(self, only: Array | None = None) -> TableLayout:
        keep_constant = self.request.is_stream or only is not None  # other rows may vary
        return TableLayout(self._inference.schema(self._chunks(only), keep_constant))

    def _typed(self, schema: Schema, chunk: Chunk) -> Typed:
        if len(chunk) < self.count:
            return schema.read(chunk)
        if not self._parsed or self._parsed[0] is not schema.columns:
            self._parsed = schema.columns, schema.read(chunk)
        return self._parsed[1]

    def _thinned(self, rows: slice, most: int, seed: int) -> Array:
        """Return a mask of those of these rows that are in an even sample of about ``most``."""
        hands = -(-self.count // most)
        return random_groups(rows.start, rows.stop - rows.start, hands, subseed(seed, _SAMPLING)) == 0

    def sample(self, schema: Schema, usable: Array, most: int, seed: int) -> Sample:
        """Return the ``usable`` rows among an even sample of about ``most``."""
        parts = []
        positions = []
        for rows, chunk in self._spool.numbered():
            chosen = np.flatnonzero(usable[rows] & self._thinned(rows, most, seed))
            if len(chunk) == self.count:
                parts.append(self._typed(schema, chunk).take(chosen))
            elif len(chosen):
                with self.request.notes.muted():
                    parts.append(schema.read(chunk.take(chosen)))
            positions.append(rows.start + chosen)
        picked = np.concatenate(positions)
        return Sample(
            Typed.joined(parts),
            self.targets[picked],
            self._weights_of(picked),
            self.splitter.take(picked),
            picked,
        )

    def encode(self, layout: FileLayout) -> Dataset:
        schema = layout.schema
        store = self.request.new_store()
        assert schema
        check_size(self.task.outputs, schema.width)
        sums = np.zeros(schema.width)
        sampled = []
        sampled_targets = []
        # Linear terms go a chunk at a time, since the pieces decide how rows are dealt to blocks.
        size = self.count if schema.form == "linear" else max(1, _ENTRIES_AT_ONCE // schema.encoder.entries)
        with self.request.progress(Message("encoding"), self.count) as show:
            for rows, chunk in self._spool.numbered():
                typed = self._typed(schema, chunk)
                some = np.flatnonzero(self._thinned(rows, _PROFILE_ROWS, self.request.seed))
                sampled.append(typed.take(some))
                sampled_targets.append(self.targets[rows][some])
                for start in range(0, len(chunk), size):
                    X = schema.encode(typed if size >= len(chunk) else typed.take(slice(start, start + size)))
                    add_columns(X.data, X.indices, sums)
                    piece = slice(store.count, store.count + X.shape[0])
                    store.add(X, self.targets[piece], self.held[piece], self._weights_of(piece))
                show(store.count, Message("rows_done", rows=store.count))
        self._parsed = None
        sample = Typed.joined(sampled)
        classes = None if are_amounts(self.targets) else np.arange(self.task.strata, dtype=np.int32)
        return Dataset(
            layout,
            self.task,
            store.finish(schema.width, 0, classes, self.task.strata),
            self.splitter,
            store,
            schema.places_of(self._base) if self._base else slice(None),
            Profile(self.count, sums, quantiles_of(sample.values), np.zeros(len(sample.texts))),
            sample,
            np.concatenate(sampled_targets),
        )

    def encode_again(self, layout: FileLayout) -> MemoryRows:
        assert layout.schema
        with self.request.notes.muted():
            typed = Typed.joined([self._typed(layout.schema, chunk) for chunk in self._spool])
        rows = MemoryRows.of(layout, self.task, layout.schema.encode(typed), self.targets, self._weights)
        rows.typed = typed
        return rows

    def locate(self, row: int) -> tuple[Chunk, int]:
        return self._spool.holding(row)

    def lines(self) -> Array:
        return np.concatenate([chunk.lines for chunk in self._spool])

    def cells(self, rows: Array) -> dict[str, pa.Array]:
        chunks = list(self._spool)
        names = self._header.names
        cells = {}
        places = [self._header.require(chunk.table, names, names) for chunk in chunks]
        if len(set(files := [chunk.table.name for chunk in chunks])) > 1:
            cells["source file"] = pa.array(np.repeat(files, list(map(len, chunks)))[rows])
        for n, name in enumerate(names):
            parts = [
                as_text(chunk.columns[place[n]]) if place[n] >= 0 else pa.nulls(len(chunk), pa.string())
                for chunk, place in zip(chunks, places)
            ]
            cells[name] = pa.chunked_array(parts).take(rows).combine_chunks()
        return cells
