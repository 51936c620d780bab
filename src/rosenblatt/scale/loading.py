"""The one way from training files to encoded rows, whatever their size."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from time import monotonic
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.engine.rows import Array
from rosenblatt.engine.shuffle import hold_out
from rosenblatt.engine.state import check_size
from rosenblatt.estimators.inputs import outputs_for
from rosenblatt.estimators.progress import bar
from rosenblatt.formats.ahead import mapped_ahead
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes, quoted
from rosenblatt.formats.table import Chunk, Options, Table
from rosenblatt.scale.scratch import Scratch, Spool
from rosenblatt.scale.store import RowStore
from rosenblatt.tables import labels
from rosenblatt.tables.cells import cleaned
from rosenblatt.tables.folds import Fold, fold_numbers
from rosenblatt.tables.intake import Intake
from rosenblatt.tables.labels import Labels
from rosenblatt.tables.metrics import Tally
from rosenblatt.tables.model import Model
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.sparse_layout import SparseLayout
from rosenblatt.tables.survey import Roles


@dataclass
class Recipe:
    label: str | None = None
    roles: Roles = field(default_factory=Roles)
    positive: str | None = None
    holdout: float = 0.0
    seed: int = 0
    shuffle: bool = True
    memory: int = 2**31
    shared: bool = False  # Dask workers will read the rows
    digested: bool = False  # a checkpoint will vouch for them


class Loaded:
    """The files' rows, labels and layout. With ``base``, those extend a model's own."""

    layout: Schema | SparseLayout
    labels: Labels
    old_features: Any = slice(None)

    def __init__(
        self,
        paths: Sequence[str],
        options: Options,
        notes: Notes,
        recipe: Recipe,
        scratch: Scratch,
        base: Model | None = None,
    ) -> None:
        self.recipe, self._notes, self._base = recipe, notes, base
        seed = recipe.seed if recipe.shuffle or recipe.shared else None
        self.store = RowStore(scratch, recipe.memory, seed, recipe.shared, recipe.digested)
        self._spool = Spool(scratch, recipe.memory // 4)
        self._seen = np.zeros(limits.CLASSES + 1, np.int64)
        if base:
            options = base.layout.reading(options)
        elif recipe.label and not recipe.label.isdecimal():
            options = replace(options, expected=[recipe.label])
        first = open_data(paths[0], options, notes)
        self.name = first.name + " and the other files" * (len(paths) > 1)
        if isinstance(first, Table) and not base:
            options = replace(options, expected=first.names if first.named else ())
        files = chain([first], (open_data(path, options, notes) for path in paths[1:]))
        if base and isinstance(first, Table) != isinstance(base.layout, Schema):
            raise ValueError(
                f"Of {first.name} and the model's training data, one is a table and the other LIBSVM."
            )
        chunks = self._read(files, len(paths), type(first))
        if isinstance(first, Table):
            self._take_table(first, chunks)
        else:
            self._take_sparse(options, chunks)

    def _read(self, files: Iterator[Any], count: int, kind: type) -> Iterator[Any]:
        rows, started = 0, monotonic()
        with bar("reading", count, True, transient=True) as show:
            for n, data in enumerate(files):
                if not isinstance(data, kind):
                    raise ValueError(
                        f"{data.name} is not in the format of the first file: a table or LIBSVM."
                    )
                for chunk in data.chunks:  # type: ignore[attr-defined]
                    rows += len(chunk)
                    rate = rows / max(monotonic() - started, 1e-3)
                    show(n + data.share_read(), f"{rows:,} rows, {rate:,.0f}/s")  # type: ignore[attr-defined]
                    yield chunk

    def _learn_labels(self, counts: Counter, where: str, as_text: bool) -> None:
        if not counts:
            raise ValueError(f"{self.name} has no labelled rows.")
        if self._base:
            found = self._base.labels.grown(counts, where, self._notes)
        else:
            found = Labels.learn(counts, where, self._notes, as_text, self.recipe.roles.match_case)
            if len(found.names) < 2:
                raise ValueError(
                    f"{where}: every row has the label {quoted(found.names[0])}. Training needs two classes."
                )
            if len(found.names) > max(20, counts.total() / 2) and not as_text:
                raise ValueError(
                    f"{where}: {len(found.names):,} different labels in {counts.total():,} rows "
                    "look like IDs or amounts, not classes. "
                    "Name the column of classes with --label, or this one with --category."
                )
        self.labels = found.with_positive(self.recipe.positive)

    def _add(self, X: Any, codes: Array) -> None:
        self.store.add(X, codes, hold_out(codes, self._seen, self.recipe.holdout, self.recipe.seed))

    def _take_table(self, table: Table, chunks: Iterator[Chunk]) -> None:
        base, given = self._base and self._base.layout, self.recipe.label
        if isinstance(base, Schema):
            label = base.label_position(table, given)
        else:
            base, label = None, len(table.names) - 1 if given is None else table.column(given)
        if given is None:
            self._notes.add(f"{table.name}: the label is {quoted(table.names[label])} (--label).")
        self._intake = intake = Intake(table, label, self.recipe.roles, base)
        for chunk in filter(len, map(intake.add, mapped_ahead(cleaned, chunks, 1))):
            self._spool.add(chunk)
        self._learn_labels(
            intake.label_counts, f"{self.name}, column {quoted(table.names[label])}", intake.label_is_text
        )
        self.layout, self.old_features = schema, _ = intake.schema(self._spool)
        classes, total = len(self.labels.names), intake.label_counts.total()
        check_size(outputs_for(classes), schema.width)
        with bar("encoding", total, True, transient=True) as show:
            for chunk in self._spool:
                texts, index = intake.label_cells(chunk).distinct()
                self._add(schema.encode(chunk), np.array(list(map(self.labels.find, texts)), np.int32)[index])
                show(self.store.count, f"{self.store.count:,} rows")
        self.rows = self.store.finish(schema.width, 0, np.arange(classes, dtype=np.int32), classes)

    def _take_sparse(self, options: Options, chunks: Iterator[Any]) -> None:
        roles, base = self.recipe.roles, self._base and self._base.layout
        if self.recipe.label or roles.numeric or roles.category or roles.text or roles.ignore:
            raise ValueError(
                f"{self.name} is LIBSVM, which has no columns to name. Leave out the flags for columns."
            )
        self.layout = layout = (
            replace(base) if isinstance(base, SparseLayout) else SparseLayout(None, 0, roles.hash_bits)
        )
        if layout.base is None:
            layout.base = options.index_base
        if base and layout.base is None:
            raise ValueError(
                "The model was fitted on an array. Give --index-base 0 or 1, as the file counts."
            )
        spelling: dict[float, tuple[int, str]] = {}
        counts: Counter = Counter()
        for chunk in chunks:
            chunk.require_labels()
            known = [spelling.setdefault(float(text), (len(spelling), text)) for text in chunk.labels]
            labels.check_count(len(spelling), self.name)
            counts.update(dict(zip((text for _, text in known), np.bincount(chunk.label_of).tolist())))
            self._add(layout.admit(chunk), np.array([n for n, _ in known], np.int32)[chunk.label_of])
        self._learn_labels(counts, self.name, False)
        if base:
            self.old_features = slice(base.width)
        if layout.base is None:
            layout.base = 1
        counted = (
            f"hashed to {layout.bits} bits" if layout.bits else f"counted from {layout.base} (--index-base)"
        )
        self._notes.add(f"{self.name}: LIBSVM (--format), with indices {counted}.")
        classes = np.array([self.labels.find(text) for _, text in spelling.values()], np.int32)
        self.rows = self.store.finish(layout.width, layout.base, classes, len(self.labels.names))

    def require_in_memory(self, what: str) -> None:
        if self.rows.size > 1:
            raise ValueError(
                f"{what} needs all rows at once, and they do not fit in --memory. "
                f"Give --memory {3 * self.store.bytes // 2**21 + 1}MB or more."
            )

    def folds(self, count: int) -> Iterator[Fold]:
        """Stratified folds, each with an encoding that is learned from its training rows alone."""
        block = self.rows.load(0)
        numbers = fold_numbers(block.labels, count, self.recipe.seed)
        for tested in (numbers == n for n in range(count)):
            layout, X = self.layout, block.rows.matrix()
            if isinstance(layout, Schema):
                cuts = np.cumsum([len(chunk) for chunk in self._spool])[:-1]
                parts = (chunk.take(mask) for chunk, mask in zip(self._spool, np.split(~tested, cuts)))
                with self._notes.muted():
                    layout = self._intake.schema(filter(len, parts), keep_constant=True)[0]
                    X = sparse.vstack(list(map(layout.encode, self._spool)), "csr")
            yield Fold(
                layout,
                X[~tested],
                block.labels[~tested],
                X[tested],
                block.labels[tested],
                np.flatnonzero(tested),
            )

    def describe(self, tally: Tally) -> None:
        """Look up the cells of the worst mistakes."""
        first = 0
        for chunk in self._spool:
            tally.describe(chunk, first)
            first += len(chunk)
