"""A table's labelled rows. Its cells are kept, since the schema needs all of them before any is encoded."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.engine.rows import Array, are_amounts
from rosenblatt.engine.shuffle import random_groups, subseed
from rosenblatt.engine.state import check_size
from rosenblatt.formats.table import Chunk, Table, as_text
from rosenblatt.messages import Message
from rosenblatt.model.digest import Digester
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.profile import Profile, add_columns, quantiles_of
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.header import Header
from rosenblatt.tables.inference import Inference
from rosenblatt.tables.row_keys import row_keys
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tables.strays import FAR_AMOUNT, far_amounts
from rosenblatt.training.data import counted_rows
from rosenblatt.training.data.dataset import Dataset, Examples, MemoryRows
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.splits import Splitter
from rosenblatt.training.data.spool import Spool
from rosenblatt.training.data.store import RowStore
from rosenblatt.training.data.targets import TargetSource, group_keys
from rosenblatt.training.data.times import read_times, surveyed_time

_SPOOL_DIVISOR = 4  # the cells stay in memory up to a quarter of --memory
_PROFILE_ROWS = 4_000  # in the sample that serves the profile, the checks and the figures
_COUNTED_SAMPLE_ROWS = 200_000  # that show whether a table is a frequency table
_SAMPLING = 101  # tells the seed of the samples from a run's other seeds
_ENTRIES_AT_ONCE = 2**23  # the most nonzero features that curves and pairs are encoded into at a time


class Sample(NamedTuple):
    """A sample of a table's rows, parsed but not yet encoded as features."""

    typed: Typed
    targets: Array
    weights: Array | None
    splitter: Splitter  # for the sampled rows alone
    positions: Array  # of the sampled rows among all rows

    def take(self, rows: Array) -> "Sample":
        """Return the smaller sample of the rows at the positions ``rows`` within this sample."""
        weights = None if self.weights is None else self.weights[rows]
        return Sample(
            self.typed.take(rows), self.targets[rows], weights, self.splitter.take(rows), self.positions[rows]
        )


class TableExamples(Examples):
    """A table's training rows, kept as raw cells so that they can be sampled, split and encoded later.

    The constructor reads all ``chunks``, and gathers the statistics from which each column's type is
    inferred. A chunk is a batch of rows, whose text ``cleaned`` must have trimmed and whose missing cells it
    must have made null. ``table`` is the first input file, which gives the column names and the place for
    messages. ``source`` supplies each row's label, weight and group.
    """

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
        self._base_schema = request.base.schema if request.base else None
        self._encoder = request.encoder()
        self._take_in(map(source.labelled, chunks))
        self.task, self.targets = source.targets(self._spool, self._inference.label_is_text)
        self._inference.compare_with_labels(self._chunks_with_classes(None))
        weights, groups = source.attributes(self._spool)
        self._weights = weights
        self.splitter = Splitter(request.seed, groups)
        self.time: str | None = None  # the name of the column that orders the rows, once ``order_by`` has one
        self.has_copies = False  # True once rows are found to be copies, and not equal by chance
        self._is_original = np.ones(self.count, bool)  # False for a row that only a count has added
        self._weight_unit: float | None = 1.0
        if weights is not None and self._are_counts(weights):
            self._repeat_rows(weights)
        self._weight_unit = self._unit_of_weights()
        self.held = self.splitter.held(self.targets, request.settings.holdout)  # a mask of the held-out rows

    def _take_in(self, chunks: Iterable[Chunk]) -> None:
        """Keep the chunks' rows in place of any earlier ones, and gather statistics to infer column types."""
        request = self.request
        settings = request.settings
        # A stream's later batch may have its columns in another order, so a column's number is read once.
        exposure = None if request.base and request.is_stream else settings.exposure
        self._inference = Inference(
            self.table, self._header, settings.roles, self._base_schema, self._encoder, exposure
        )
        self._spool = Spool(request.scratch, request.resources.memory_bytes // _SPOOL_DIVISOR)
        for chunk in chunks:
            if len(chunk):
                self._inference.see(chunk)
                self._spool.add(chunk)
        self.count = self._spool.rows
        self._last_parsed: tuple[list, Typed] | None = None  # a schema's columns, and all rows parsed by them

    @property
    def is_counted(self) -> bool:
        """Whether the rows have been repeated by their weights."""
        return not self._is_original.all()

    @property
    def _base_weight_unit(self) -> float | None:
        """The weight of an ordinary row in the model that is continued, if that model's rows had weights."""
        base = self.request.base
        return base.profile.weight_unit if base and base.profile else None

    def _are_counts(self, weights: Array) -> bool:
        """Return whether the rows are to be repeated by their weights. A stream's never are."""
        request = self.request
        if request.is_stream or self._base_weight_unit not in (None, 1):
            return False
        if request.target.weighting != "auto":
            return request.target.weighting == "counts"

        def keys_and_targets() -> tuple[Array, Array]:
            with request.notes.muted():
                schema = self.infer_layout().schema
                sample = self.sample(schema, np.ones(self.count, bool), _COUNTED_SAMPLE_ROWS, request.seed)
            return row_keys(sample.typed), sample.targets

        return counted_rows.are_counts(weights, keys_and_targets)

    def _repeat_rows(self, counts: Array) -> None:
        """Repeat each row by its count, so that all later steps see the rows that the counts stand for."""
        copies, weights = counted_rows.repeats_for(counts, len(self.table.names))
        original_of_row = np.repeat(np.arange(self.count), copies)
        self._weights = None if (weights == 1).all() else weights[original_of_row]
        if len(original_of_row) == self.count:
            return
        self.request.notes.add("counted_rows", listed=self.count, rows=round(counts.sum()))
        chunks = self._spool.numbered()
        with self.request.notes.muted():
            self._take_in(
                chunk.take(np.repeat(np.arange(len(chunk)), copies[rows])) for rows, chunk in chunks
            )
            self.targets = self.targets[original_of_row]
            self._inference.compare_with_labels(self._chunks_with_classes(None))
        self.splitter = self.splitter.take(original_of_row)
        self._is_original = np.diff(original_of_row, prepend=-1) > 0

    def leave_out(self, positions: Array) -> None:
        """Remove some rows, as if the table had never had them. No column must have been given a role yet."""
        is_kept = np.ones(self.count, bool)
        is_kept[positions] = False
        chunks = self._spool.numbered()
        self.targets = self.targets[is_kept]
        self.task = self.task.of_all(self.targets)
        with self.request.notes.muted():
            self._take_in(chunk.take(is_kept[rows]) for rows, chunk in chunks)
            self._inference.compare_with_labels(self._chunks_with_classes(None))
        if self._weights is not None:
            self._weights = self._weights[is_kept]
        self._is_original = self._is_original[is_kept]
        self._weight_unit = self._unit_of_weights()
        self.splitter = self.splitter.take(np.flatnonzero(is_kept))
        self.held = self.splitter.held(self.targets, self.request.settings.holdout)

    def _unit_of_weights(self) -> float | None:
        """Return the weight that counts as one ordinary row, or None if there are no weights.

        For a new model it is the mean, or large weights would swamp the margin and the penalty. A stream's
        batch may be a single row, whose mean would undo its weight.
        """
        if self._weights is None:
            return 1.0 if self.is_counted else None
        return self._base_weight_unit or (1.0 if self.request.is_stream else float(self._weights.mean()))

    def _column(self, name: str) -> Iterator[tuple[slice, Cells]]:
        """Yield a column's cells chunk by chunk, with the positions of their rows."""
        for rows, chunk in self._spool.numbered():
            (position,) = self._header.require(chunk.table, [name])
            yield rows, Cells(chunk, position)

    def group_by(self, name: str) -> None:
        """From now on, keep the rows that are alike in a column on one side of every split."""
        keys = [group_keys(cells, rows.start) for rows, cells in self._column(name)]
        self.keep_together(np.concatenate(keys))

    def keep_together(self, keys: Array) -> bool:
        """From now on, keep rows with equal ``keys`` on one side of every split, and return True.

        Return False, and change nothing, if that would merge existing groups into one with over half of the
        rows.
        """
        splitter = self.splitter.with_groups(keys)
        if self.splitter.groups is not None:
            assert splitter.groups is not None
            if 2 * np.bincount(splitter.groups).max() > self.count:
                return False
        self.splitter = splitter
        self.held = splitter.held(self.targets, self.request.settings.holdout)
        return True

    def row_keys(self, schema: Schema, ignored: Collection[int]) -> Array:
        """Return a hash of each row's cells, without the columns at the positions ``ignored``."""
        with self.request.notes.muted():
            return np.concatenate([row_keys(self._parse(schema, chunk), ignored) for chunk in self._spool])

    def order_by(self, name: str, schema: Schema) -> None:
        """Make the column ``name`` the time, so that every later split tests the latest rows.

        The column is parsed as ``schema`` parses it or, if it is no numeric feature there, as dates or
        numbers.
        """
        column = dict(zip(schema.names, schema.columns)).get(name)
        if not isinstance(column, NumberColumn):
            column = surveyed_time(name, (cells for _, cells in self._column(name)))
        parts = []
        for chunk in self._spool:
            (position,) = self._header.require(chunk.table, [name])
            parts.append(read_times(column, column.view(chunk, position, self._header)))
        splitter = replace(self.splitter, times=np.concatenate(parts))
        self.held = splitter.held(self.targets, self.request.settings.holdout)
        self.splitter = splitter
        self.time = name

    def time_position(self, schema: Schema) -> int | None:
        """Return the position of the time among a schema's columns, or None if it reads no such number."""
        for position, column in enumerate(schema.columns):
            if column.name == self.time and isinstance(column, NumberColumn):
                return position
        return None

    def numbered_cells(self, name: str, positions: Array) -> Array:
        """Return the column ``name`` at the ascending ``positions``, with a number for each distinct text.

        An empty cell gives NaN.
        """
        parts = []
        for rows, cells in self._column(name):
            in_chunk = positions[(positions >= rows.start) & (positions < rows.stop)] - rows.start
            parts.append(as_text(cells.values.take(cells.index[in_chunk])))
        numbers = pa.concat_arrays(parts).dictionary_encode().indices
        return numbers.to_numpy(zero_copy_only=False).astype(float)

    def assign_roles(self, role_of: dict[str, str]) -> None:
        """Give some columns a role such as "category" or "ignore", in the layouts inferred from now on."""
        self._inference.assign_roles(role_of)

    def _weights_of(self, rows: Array | slice) -> Array | None:
        return None if self._weights is None else self._weights[rows] / self._weight_unit

    def _chunks_with_classes(self, only: Array | None) -> Iterator[tuple[Chunk, Array]]:
        """Yield each chunk with its rows' classes. If the mask ``only`` is given, other rows are left out."""
        classes = self.task.as_classes(self.targets)
        if self.task.estimator_kind == "regressor":
            classes = np.where(far_amounts(self.targets), FAR_AMOUNT, classes)
        for rows, chunk in self._spool.numbered():
            if only is None:
                yield chunk, classes[rows]
            elif only[rows].any():
                yield chunk.take(only[rows]), classes[rows][only[rows]]

    def infer_layout(self, only: Array | None = None) -> TableLayout:
        keep_constant = self.request.is_stream or only is not None  # other rows may vary
        return TableLayout(self._inference.schema(self._chunks_with_classes(only), keep_constant))

    def _parse(self, schema: Schema, chunk: Chunk) -> Typed:
        """Return a chunk's cells parsed by a schema's columns. For a table of one chunk, this is cached."""
        if len(chunk) < self.count:
            return schema.read(chunk)
        if self._last_parsed:
            columns, typed = self._last_parsed
            if columns is schema.columns:
                return typed
        typed = schema.read(chunk)
        self._last_parsed = schema.columns, typed
        return typed

    def _in_sample(self, rows: slice, limit: int, seed: int) -> Array:
        """Return a mask of which ``rows`` are in a random sample of up to about ``limit`` of all rows."""
        groups = ceil(self.count / limit)  # of which the sample is the first
        return random_groups(rows.start, rows.stop - rows.start, groups, subseed(seed, _SAMPLING)) == 0

    def sample(self, schema: Schema, usable: Array, limit: int, seed: int) -> Sample:
        """Draw up to about ``limit`` rows at random, and return those in the mask ``usable``, parsed."""
        parts = []
        part_positions = []
        for rows, chunk in self._spool.numbered():
            chosen = np.flatnonzero(usable[rows] & self._in_sample(rows, limit, seed))
            if len(chunk) == self.count:  # the only chunk is parsed whole, so that later steps can reuse it
                parts.append(self._parse(schema, chunk).take(chosen))
            elif len(chosen):
                with self.request.notes.muted():
                    parts.append(schema.read(chunk.take(chosen)))
            part_positions.append(rows.start + chosen)
        positions = np.concatenate(part_positions)
        return Sample(
            Typed.joined(parts),
            self.targets[positions],
            self._weights_of(positions),
            self.splitter.take(positions),
            positions,
        )

    def _store_features(self, schema: Schema, typed: Typed, store: RowStore, feature_sums: Array) -> None:
        """Encode the next chunk's parsed rows into ``store``, and add their features to ``feature_sums``."""
        rows = typed.values.shape[1]
        if schema.form == "linear":  # a chunk stays one piece, since the pieces decide the blocks on disk
            piece_rows = rows
        else:
            piece_rows = max(1, _ENTRIES_AT_ONCE // schema.encoder.entries)
        for start in range(0, rows, piece_rows):
            piece = typed if piece_rows >= rows else typed.take(slice(start, start + piece_rows))
            X = schema.encode(piece)
            add_columns(X.data, X.indices, feature_sums)
            positions = slice(store.count, store.count + X.shape[0])
            store.add(X, self.targets[positions], self.held[positions], self._weights_of(positions))

    def encode(self, layout: FileLayout) -> Dataset:
        """Return all rows as the layout's features, with their profile and a sample of the parsed rows."""
        schema = layout.schema
        assert schema
        store = self.request.new_store()
        check_size(self.task.outputs, schema.width)
        feature_sums = np.zeros(schema.width)
        sampled = []
        sampled_targets = []
        digester = Digester(self.count)
        with self.request.progress(Message("encoding"), self.count) as show:
            for rows, chunk in self._spool.numbered():
                typed = self._parse(schema, chunk)
                chosen = np.flatnonzero(self._in_sample(rows, _PROFILE_ROWS, self.request.seed))
                sampled.append(typed.take(chosen))
                sampled_targets.append(self.targets[rows][chosen])
                self._store_features(schema, typed, store, feature_sums)
                if not self.request.is_stream:
                    is_original = self._is_original[rows]
                    digester.add(row_keys(typed)[is_original], self.targets[rows][is_original])
                show(store.count, Message("rows_done", rows=store.count))
        self._last_parsed = None
        sample = Typed.joined(sampled)
        classes = None if are_amounts(self.targets) else np.arange(self.task.strata, dtype=np.int32)
        moved = schema.places_of(self._base_schema) if self._base_schema else slice(None)
        return Dataset(
            layout=layout,
            task=self.task,
            rows=store.finish(schema.width, 0, classes, self.task.strata),
            splitter=self.splitter,
            store=store,
            moved=moved,
            profile=Profile(
                self.count,
                feature_sums,
                quantiles_of(sample.values),
                np.zeros(len(sample.texts)),
                weight_unit=self._weight_unit,
                digests=digester.digests(self.has_copies),
            ),
            sample=sample,
            sample_targets=np.concatenate(sampled_targets),
        )

    def encode_again(self, layout: FileLayout) -> MemoryRows:
        assert layout.schema
        with self.request.notes.muted():
            typed = Typed.joined([self._parse(layout.schema, chunk) for chunk in self._spool])
        rows = MemoryRows.of(
            layout, self.task, layout.schema.encode(typed), self.targets, self._weights_of(slice(None))
        )
        rows.typed = typed
        return rows

    def locate(self, row: int) -> tuple[Chunk, int]:
        return self._spool.holding(row)

    def lines(self) -> Array:
        return np.concatenate([chunk.lines for chunk in self._spool])

    def cells(self, rows: Array) -> dict[str, pa.Array]:
        """Return the cells of the rows at the positions ``rows`` as text, by column name.

        If the table came from several files, a first column names each row's file.
        """
        chunks = list(self._spool)
        names = self._header.names
        # For each chunk, where each column stands in its file, or -1 if that file lacks the column.
        chunk_positions = [self._header.require(chunk.table, names, names) for chunk in chunks]
        cells = {}
        files = [chunk.table.name for chunk in chunks]
        if len(set(files)) > 1:
            file_of_row = np.repeat(files, [len(chunk) for chunk in chunks])
            cells["source file"] = pa.array(file_of_row[rows])
        for n, name in enumerate(names):
            parts = [_text_column(chunk, positions[n]) for chunk, positions in zip(chunks, chunk_positions)]
            cells[name] = pa.chunked_array(parts).take(rows).combine_chunks()
        return cells


def _text_column(chunk: Chunk, position: int) -> pa.Array:
    """Return a chunk's column as text, or a column of nulls if ``position`` is -1."""
    if position < 0:
        return pa.nulls(len(chunk), pa.string())
    return as_text(chunk.columns[position])
