"""Learning in place from one dict at a time. A row that would change the schema goes to ``FrameTraining``."""

from math import isnan
from typing import Any

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.model.early_rows import KEPT_ROWS
from rosenblatt.model.model import Model
from rosenblatt.model.profile import add_columns
from rosenblatt.model.recent_scores import RecentScoresBuffer
from rosenblatt.model.single_rows import only_dict
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tasks.cutoff import goal_of
from rosenblatt.training.keeping_up import recalibrated

_KEPT_AS_GIVEN = (str, int, float, type(None))


class RowStream:
    """The model must be the caller's own, since its state and profile change."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._rows = model.single_rows
        schema = model.schema
        self._classes = model.labels.classes.tolist()
        self._names = schema.header.names
        self._known_keys = set(self._names)
        self._numbers = {label: n for n, label in enumerate(self._classes)}
        self._label_type = type(self._classes[0])
        self._unscaled = [
            (n, column.mean)
            for n, column in enumerate(schema.columns)
            if isinstance(column, NumberColumn) and column.constant
        ]
        holds_out = bool(model.settings and model.settings.holdout)
        keeps_up = not model.early and (holds_out or model.task.is_calibrated)  # as ``keep_up`` does
        self._recent = RecentScoresBuffer(model.recent, model.task) if keeps_up else None
        self._goal = goal_of(model.settings.cutoff if model.settings else None) or model.task.standing_goal
        self._step = None
        if not self._rows.texts and model.learner.class_weight is None:
            self._step = model.learner.single_step(model.state, self._rows.buffer.data)

    def _are_known(self, classes: Any) -> bool:
        listed = classes.tolist() if type(classes) is np.ndarray else classes
        if type(listed) not in (list, tuple):
            return False
        return all(type(label) is self._label_type and label in self._numbers for label in listed)

    def _class_number(self, y: Any, classes: Any) -> int | None:
        if type(y) not in (list, tuple, np.ndarray) or getattr(y, "ndim", 1) != 1 or len(y) != 1:
            return None
        label = y[0].item() if isinstance(y[0], np.generic) else y[0]
        if type(label) is not self._label_type:
            return None
        if classes is not None and not self._are_known(classes):
            return None
        return self._numbers.get(label)

    def _may_keep(self, row: dict) -> bool:
        """Whether the row can join the early rows without making the model start over."""
        early = self._model.early
        assert early
        if len(early.rows) + 1 >= min(2 * early.learned, KEPT_ROWS) or list(row) != self._names:
            return False
        return all(type(cell) in _KEPT_AS_GIVEN for cell in row.values())

    def learn(self, X: Any, y: Any, classes: Any) -> bool:
        model = self._model
        row = only_dict(X)
        step = self._step
        if (
            not step
            or not row
            or not self._known_keys.issuperset(row)
            or (model.early and not self._may_keep(row))
        ):
            return False
        label = self._class_number(y, classes)
        values = self._rows.cells.read(row)
        if label is None or values is None:
            return False
        for n, mean in self._unscaled:
            if values[n] != mean and not isnan(values[n]):
                return False
        with model.state.lock:
            room = self._rows.buffer
            recent = model.recent
            task = model.task
            room.fill(values)
            if self._recent:
                if (scored := self._rows.score_buffer()) is None:
                    return False
                recent = self._recent.joined(recent, scored.scores, label)
                if self._recent.are_enough(recent):
                    task = recalibrated(model, recent, self._goal, notes := Notes())
                    recent = None
                    if list(notes):  # only the full way tells the caller
                        return False
            loss = step(room.data, label)
            if loss is None:
                return False
            model.state.record(loss)
            model.task = task
            model.recent = recent
            if self._recent and recent is None:
                self._recent = RecentScoresBuffer(None, task)
            model.__dict__.pop("explanation", None)  # of the old weights
            if model.profile:
                entries = room.entries
                add_columns(room.data.values[entries], room.data.indices[entries], model.profile.sums)
                model.profile.rows += 1
            if model.early:
                model.early.rows.append({name: cell if cell == cell else None for name, cell in row.items()})
                model.early.labels.append(model.labels.names[label])
        return True
