"""A table as training data. Its cells are kept, since the schema needs all of them before any is encoded."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.engine.classes import outputs_for
from rosenblatt.engine.rows import Array
from rosenblatt.engine.shuffle import deal, subseed
from rosenblatt.engine.state import check_size
from rosenblatt.formats.table import Chunk, Table, as_text
from rosenblatt.messages import Message
from rosenblatt.model.effects import Effects
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile, add_columns, quantiles_of
from rosenblatt.model.settings import Shape
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.header import Header
from rosenblatt.tables.inference import Inference
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tables.terms import Ngrams
from rosenblatt.training import terms
from rosenblatt.training.data.dataset import Dataset, Fold, Loading
from rosenblatt.training.data.splits import Splitter
from rosenblatt.training.data.spool import Spool
from rosenblatt.training.data.targets import Examples, Targets
from rosenblatt.training.scoring.metrics import Tally

_SPOOL_SHARE = 4  # the cells may take this part of the memory
_PROFILE_ROWS = 4_000
_SAMPLING = 101  # tells this use of the seed from others
_ENTRIES_AT_ONCE = 2**23


class TableDataset(Dataset):
    """``chunks`` are cleaned, and ``table`` is that of the first."""

    def __init__(
        self,
        name: str,
        table: Table,
        header: Header,
        chunks: Iterable[Chunk],
        targets: Targets,
        loading: Loading,
    ) -> None:
        super().__init__(name, loading)
        base = loading.base.layout.schema if loading.base else None
        self._inference = Inference(table, header, loading.settings.roles, base)
        self._spool = Spool(loading.scratch, loading.memory // _SPOOL_SHARE)
        for examples in map(targets.attach, chunks):
            if len(examples.chunk):
                self._inference.see(examples.chunk)
                self._spool.add(examples)
        self.labels, self._classes = targets.classes(self._inference.label_is_text)
        schema = self._inference.schema(self._spool, loading.keep_constant)
        self._take_extras(targets)
        self._header = header
        self._only: Typed | None = None  # a table of one chunk is parsed once
        if base:
            self.moved, self.shape = schema.places_of(base), Shape("linear", len(schema.columns))
        else:
            schema, self.shape, self.tried = self._choose(schema, loading.settings.terms, self._kept_rows())
        if self.tried:
            tried = tuple(Message("tried_terms", **own._asdict()) for own in self.tried)
            loading.notes.add("terms_chosen", option="--terms", chosen=self.shape.terms, tried=tried)
        self.layout = TableLayout(schema)
        self._encode(schema)

    def _take_extras(self, targets: Targets) -> None:
        weights, groups, times = targets.extras(examples.chunk for examples in self._spool)
        # Only their ratios count, or large ones would swamp the margin.
        self._weights = None if weights is None else weights / weights.mean()
        self.splitter = Splitter(self.loading.seed, groups, times)
        if not self.splitter.is_plain:
            labels = np.concatenate([examples.labels for _, examples in self._pieces()])
            self._held = self.splitter.held(labels, self.loading.settings.holdout)

    def _weights_of(self, rows: Any) -> Array | None:
        return None if self._weights is None else self._weights[rows]

    def _pieces(self) -> Iterator[tuple[int, Examples]]:
        """Each with its first row's number, and with class numbers for its labels."""
        first = 0
        for examples in self._spool:
            yield first, examples._replace(labels=self._classes[examples.labels])
            first += len(examples.chunk)

    def _kept_rows(self) -> Callable[[int, Examples], Array]:
        held = self.hold_out()
        return lambda first, examples: ~held(examples.labels)

    def _thinned(self, first: int, count: int, most: int) -> Array:
        """Which of these rows are in an even sample of about ``most``."""
        return deal(first, count, -(-self._spool.rows // most), subseed(self.loading.seed, _SAMPLING)) == 0

    def _typed(self, schema: Schema, chunk: Chunk) -> Typed:
        if len(chunk) < self._spool.rows:
            return schema.read(chunk)
        self._only = self._only or schema.read(chunk)
        return self._only

    def _choose(self, schema: Schema, wanted: str, usable: Callable[[int, Examples], Array]) -> terms.Choice:
        settings, seed = self.loading.settings, self.loading.seed
        if wanted == "linear":
            return terms.Choice(schema, Shape(wanted, len(schema.columns)), [])
        most, parts, labels, numbers = (
            terms.sample_size(len(schema.columns), len(self.labels.names)),
            [],
            [],
            [],
        )
        for first, examples in self._pieces():
            chunk = examples.chunk
            rows = np.flatnonzero(usable(first, examples) & self._thinned(first, len(chunk), most))
            if len(chunk) == self._spool.rows:
                parts.append(self._typed(schema, chunk).take(rows))
            elif len(rows):
                with self.loading.notes.muted():
                    parts.append(schema.read(chunk.take(rows)))
            labels.append(examples.labels[rows])
            numbers.append(first + rows)
        truth = np.concatenate(labels)
        rows = np.concatenate(numbers)
        sample = terms.Sample(Typed.joined(parts), truth, self._weights_of(rows), self.splitter.take(rows))
        with self.loading.progress(Message("choosing_terms"), 1):
            chooser = terms.Chooser(schema, sample, self.labels, partial(settings.learner_for, seed=seed))
            return chooser.choose(wanted)

    def _encode(self, schema: Schema) -> None:
        classes, held = len(self.labels.names), self.hold_out()
        check_size(outputs_for(classes), schema.width)
        self._sums, sampled, labels = np.zeros(schema.width), [], []
        # Linear terms go a chunk at a time, since the pieces decide how rows are dealt to blocks.
        size = (
            self._spool.rows
            if schema.form == "linear"
            else max(1, _ENTRIES_AT_ONCE // schema.encoder.entries)
        )
        with self.loading.progress(Message("encoding"), self._spool.rows) as show:
            for first, examples in self._pieces():
                typed, count = self._typed(schema, examples.chunk), len(examples.chunk)
                some = np.flatnonzero(self._thinned(first, count, _PROFILE_ROWS))
                sampled.append(typed.take(some))
                labels.append(examples.labels[some])
                for own in (np.s_[start : start + size] for start in range(0, count, size)):
                    X = schema.encode(typed if size >= count else typed.take(own))
                    add_columns(X.data, X.indices, self._sums)
                    weights = self._weights_of(np.s_[self.count : self.count + X.shape[0]])
                    self.store.add(X, examples.labels[own], held(examples.labels[own]), weights)
                show(self.count, Message("rows_done", rows=self.count))
        self.sample, self.sample_labels, self._only = Typed.joined(sampled), np.concatenate(labels), None
        self.rows = self.store.finish(schema.width, 0, np.arange(classes, dtype=np.int32), classes)

    def profile(self, model: Model) -> Profile | None:
        base, schema = self.loading.base, self.layout.schema
        if base and not base.profile:  # it goes on predicting as it always has
            return None
        texts = np.zeros(len(self.sample.texts))
        profile = Profile(self.count, self._sums, quantiles_of(self.sample.values), texts)
        profile = base.profile.joined(profile, self.moved) if base and base.profile else profile
        if len(texts) and model.is_linear and profile.text_effects is texts:
            effects = Effects(schema, model.state.answer(), profile)
            parts = zip(schema.terms, effects.contributions(schema.encode(self.sample), self.sample))
            texts[:] = [np.abs(own).mean() for term, own in parts if isinstance(term, Ngrams)]
        return profile

    def _chunks(self, chosen: Array) -> Iterator[Examples]:
        for first, examples in self._pieces():
            own = chosen[first : first + len(examples.chunk)]
            if own.any():
                yield Examples(examples.chunk.take(own), examples.labels[own])

    def fold(self, trained: Array, tested: Array, wanted: str | None = None) -> Fold:
        """With a schema and terms that are learned from the ``trained`` rows alone."""

        def usable(first: int, examples: Examples) -> Array:
            return trained[first : first + len(examples.labels)]

        with self.loading.notes.muted():
            schema, self._only = self._inference.schema(self._chunks(trained), keep_constant=True), None
            schema, shape, _ = self._choose(schema, wanted or self.loading.settings.terms, usable)
            typed = Typed.joined([self._typed(schema, examples.chunk) for examples in self._spool])
        shape = replace(shape, columns=self.shape.columns) if self.shape else shape
        train, test = (typed.take(np.flatnonzero(rows)) for rows in (trained, tested))
        sides = Encoded(schema.encode(train), train), Encoded(schema.encode(test), test)
        return self._fold(TableLayout(schema), shape, *sides, trained, tested)

    def describe(self, tally: Tally) -> None:
        for first, examples in self._spool.holding([mistake.row for mistake in tally.mistakes]):
            tally.describe(examples.chunk, first)

    def cells_of(self, rows: Array) -> dict[str | None, pa.Array]:
        chunks, names = [examples.chunk for examples in self._spool], self._header.names
        places = [self._header.require(chunk.table, names, names) for chunk in chunks]
        cells: dict[str | None, pa.Array] = {
            None: pa.array(np.concatenate([chunk.lines for chunk in chunks])[rows])
        }
        if len({chunk.table.name for chunk in chunks}) > 1:
            files = [chunk.table.name for chunk in chunks]
            cells["source file"] = pa.array(np.repeat(files, list(map(len, chunks)))[rows])
        for n, name in enumerate(names):
            parts = [
                as_text(chunk.columns[own[n]]) if own[n] >= 0 else pa.nulls(len(chunk), pa.string())
                for chunk, own in zip(chunks, places)
            ]
            cells[name] = pa.chunked_array(parts).take(rows).combine_chunks()
        return cells
