"""A table as training data. Its cells are kept, since the schema needs all of them before any is encoded."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.engine.classes import outputs_for
from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import check_size
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.messages import Message
from rosenblatt.model.layout import Encoded
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.header import Header
from rosenblatt.tables.inference import Inference
from rosenblatt.tables.schema import Schema
from rosenblatt.training.dataset import Dataset, Loading
from rosenblatt.training.metrics import Tally
from rosenblatt.training.spool import Spool
from rosenblatt.training.targets import Targets

_SPOOL_SHARE = 4  # the cells may take this part of the memory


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
        schema = self._inference.schema((chunk for chunk, _ in self._spool), loading.keep_constant)
        self.layout, self.columns = TableLayout(schema), len(schema.columns)
        if base:
            self.moved = schema.places_of(base)
        self._encode(schema)

    def _encode(self, schema: Schema) -> None:
        classes = len(self.labels.names)
        check_size(outputs_for(classes), schema.width)
        with self.loading.progress(Message("encoding"), self._spool.rows) as show:
            for examples in self._spool:
                labels = self._classes[examples.labels]
                self.store.add(schema.encode(schema.read(examples.chunk)), labels, self._hold_out(labels))
                show(self.count, Message("rows_done", rows=self.count))
        self.rows = self.store.finish(schema.width, 0, np.arange(classes, dtype=np.int32), classes)

    def _chunks(self, chosen: Array) -> Iterator[Chunk]:
        first = 0
        for chunk, _ in self._spool:
            own, first = chosen[first : first + len(chunk)], first + len(chunk)
            if own.any():
                yield chunk.take(own)

    def _split(self, trained: Array, tested: Array) -> tuple[Any, Encoded, Encoded]:
        with self.loading.notes.muted():
            schema = self._inference.schema(self._chunks(trained), keep_constant=True)
            X = sparse.vstack([schema.encode(schema.read(chunk)) for chunk, _ in self._spool], "csr")
        return TableLayout(schema), Encoded(X[trained]), Encoded(X[tested])

    def describe(self, tally: Tally) -> None:
        for first, examples in self._spool.holding([mistake.row for mistake in tally.mistakes]):
            tally.describe(examples.chunk, first)
