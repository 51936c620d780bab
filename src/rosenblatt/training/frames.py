"""Learning from a frame with its labels beside it, at once or as a stream."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rosenblatt.engine import classes as labelling
from rosenblatt.engine.learner import seed_of
from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers.frames import from_frame
from rosenblatt.formats.table import Chunk, Options
from rosenblatt.messages import Place, Progress
from rosenblatt.model.early_rows import KEPT_ROWS, SETTLING_ROWS, EarlyRows
from rosenblatt.model.labels import Labels
from rosenblatt.model.model import Model
from rosenblatt.model.settings import Settings
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.cells import cleaned
from rosenblatt.tables.header import Header
from rosenblatt.training.data.dataset import Loading
from rosenblatt.training.data.scratch import Scratch
from rosenblatt.training.data.table_dataset import TableDataset
from rosenblatt.training.data.targets import Extras, GivenLabels
from rosenblatt.training.trial import Trained, Training
from rosenblatt.training.watchers import ShowProgress

_CALIBRATION_ROWS = 100  # a smaller batch of a stream holds no rows out


@dataclass
class FrameJob:
    settings: Settings
    base: Model | None = None
    partial: bool = False
    label_name: Any = None  # so that the command can find the labels in a file
    progress: Progress | None = None
    notes: Notes = field(default_factory=Notes)

    def read(self, X: Any) -> Chunk:
        options = Options(missing=self.settings.missing)
        return next(
            from_frame(X, self.notes, self.base.layout.reading(options) if self.base else options).chunks
        )

    def targets(self, y: Array, classes: Array | None, extras: Extras) -> GivenLabels:
        known, where = self.base.labels if self.base else None, Place("y")
        found = labelling.find_classes(y)
        every = found if classes is None else labelling.merge_classes(found, labelling.find_classes(classes))
        index, values = np.searchsorted(found, y), found.tolist()
        if isinstance(values[0], str):
            counts = dict.fromkeys(every.tolist(), 0) | dict(zip(values, np.bincount(index).tolist()))
            labels = Labels.as_given(counts, known, where, self.notes, bool(self.settings.match_case))
        elif known and all(known.find(str(value)) >= 0 for value in every.tolist()):
            labels = known  # a file's true and false are text
        else:
            labels = known.merged(Labels.of(every)) if known else Labels.of(every)
        if len(labels.names) == 2 or (len(labels.names) > 2 and not known):
            labels = labels.with_positive(self.settings.positive)
        return GivenLabels(
            labels, np.array([labels.find(str(value)) for value in values], np.int32)[index], extras
        )

    def _named(self, layout: TableLayout, optional: Sequence[str]) -> TableLayout:
        schema, name = layout.schema, self.label_name
        if self.base:
            name = self.base.layout.schema.header.label
        elif not isinstance(name, str) or not name:
            name = None
        elif name in schema.names:
            raise ValueError(f"X still holds the label column {name!r}. Drop it, or name it in ignore.")
        return TableLayout(
            replace(schema, header=replace(schema.header, label=name), optional=list(optional))
        )

    def _train(
        self, chunk: Chunk, targets: GivenLabels, base: Model | None, optional: Sequence[str] = ()
    ) -> Trained:
        settings, table = self.settings, chunk.table
        if self.partial and len(chunk) < _CALIBRATION_ROWS:
            settings = replace(settings, holdout=0)
        seed = seed_of(settings.random_state)
        loading = Loading(settings, seed, self.notes, Scratch(None), base=base, keep_constant=self.partial)
        data = TableDataset(
            "X", table, Header(table.names, table.named, None), [cleaned(chunk)], targets, loading
        )
        if not base:
            data.layout = self._named(data.layout, optional)
        learner = base.learner if base else data.learner()
        shown = [ShowProgress(self.progress)] if self.progress and learner.verbose else []
        return Training(data, learner, base, one_pass=self.partial, shown=shown).run()

    def _start_over(self, early: EarlyRows, labels: Labels, named: bool) -> Trained:
        rows: Any = early.rows if named else [list(row.values()) for row in early.rows]
        chunk = self.read(rows)
        chunk.table.declared = early.declared
        optional = [name for name in chunk.table.names if any(name not in row for row in early.rows)]
        targets = GivenLabels(labels, np.array(list(map(labels.find, early.labels)), np.int32))
        early.learned = len(rows)
        return self._train(chunk, targets, None, optional)

    def _early(self, chunk: Chunk, targets: GivenLabels) -> EarlyRows:
        """The stream's rows so far, under the names that its first rows had."""
        table, names = chunk.table, chunk.table.names
        before = EarlyRows()
        if self.base and self.base.early:
            before, header = self.base.early, self.base.layout.schema.header
            known = dict(zip(header.locate(table, header.names), header.names))
            names = [known.get(n, name) for n, name in enumerate(names)]
        rows = [dict(zip(names, cells)) for cells in zip(*(column.to_pylist() for column in chunk.columns))]
        labels = [targets.labels.names[n] for n in targets.numbers]
        return before + EarlyRows(rows, labels, declared=table.declared)

    def learn(self, chunk: Chunk, targets: GivenLabels) -> Trained:
        base = self.base
        if not self.partial:
            learner = self.settings.learner
            labelling.check_fit_classes(targets.labels.classes, learner and learner.class_weight)
        settling = base.early is not None if base else self.partial and len(chunk) < SETTLING_ROWS
        if not settling:
            return self._train(chunk, targets, base)
        early = self._early(chunk, targets)
        if (
            base
            and len(early.rows) < min(2 * early.learned, KEPT_ROWS)
            and _has_its_columns(base, early.rows[-1])
        ):
            trained = self._train(chunk, targets, base)
        else:
            named = base.layout.schema.header.named if base else chunk.table.named
            trained = self._start_over(early, targets.labels, named)
        trained.model.early = early if len(early.rows) < KEPT_ROWS else None
        return trained


def _has_its_columns(model: Model, row: dict) -> bool:
    schema = model.layout.schema
    return set(schema.names) - set(schema.optional) <= row.keys() <= set(schema.header.names)
