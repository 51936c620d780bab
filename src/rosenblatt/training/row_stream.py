"""A quick way for ``partial_fit`` to learn one dict, in place.

It declines any row that would change the schema or cause a note. ``FrameTraining`` then learns that row.
"""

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
from rosenblatt.training.keeping_up import recalibrated, standing_goal_of

_PLAIN_CELL_TYPES = {str, int, float, type(None)}  # which a model's early rows keep as they were given


class RowStream:
    """Trains a table classifier on single dicts. The model changes in place, so it must not be shared."""

    def __init__(self, model: Model) -> None:
        """Precompute what learning one row needs. If the model has no fast update, every row is declined."""
        schema = model.schema
        classes = model.labels.classes.tolist()
        self._model = model
        self._rows = model.single_rows
        self._names = schema.header.names
        self._known_keys = set(self._names)
        self._class_numbers = {label: n for n, label in enumerate(classes)}
        self._label_type = type(classes[0])
        # The position and the value of each number that has been constant. A new value would rescale it.
        self._constants = [
            (n, column.mean)
            for n, column in enumerate(schema.columns)
            if isinstance(column, NumberColumn) and column.constant
        ]
        holds_out = bool(model.settings and model.settings.holdout)
        keeps_up = not model.early and (holds_out or model.task.is_calibrated)  # as ``trial.Fitting`` does
        self._recent_scores = RecentScoresBuffer(model.recent, model.task) if keeps_up else None
        self._goal = standing_goal_of(model)
        self._step = None
        # Texts and class weights need the general path.
        if not self._rows.texts and model.learner.class_weight is None:
            self._step = model.learner.single_step(model.state, self._rows.buffer.data)

    def _are_known(self, classes: Any) -> bool:
        """Return True if ``classes`` is a list, tuple or array of classes that the model already has."""
        listed = classes.tolist() if type(classes) is np.ndarray else classes
        if type(listed) not in (list, tuple):
            return False
        return all(type(label) is self._label_type and label in self._class_numbers for label in listed)

    def _class_number(self, y: Any, classes: Any) -> int | None:
        """Return the class number of the one label in ``y``, or None if it or any of ``classes`` is new."""
        if type(y) not in (list, tuple, np.ndarray) or getattr(y, "ndim", 1) != 1 or len(y) != 1:
            return None
        label = y[0].item() if isinstance(y[0], np.generic) else y[0]
        if type(label) is not self._label_type:
            return None
        if classes is not None and not self._are_known(classes):
            return None
        return self._class_numbers.get(label)

    def _can_join_early_rows(self, row: dict) -> bool:
        """Return True if a row can be added to the model's early rows without making the model start over."""
        early = self._model.early
        assert early
        if len(early.rows) + 1 >= min(2 * early.learned, KEPT_ROWS) or list(row) != self._names:
            return False
        return _PLAIN_CELL_TYPES.issuperset(map(type, row.values()))

    def learn(self, X: Any, y: Any, classes: Any) -> bool:
        """Learn the one row in ``partial_fit``'s arguments and return True, or change nothing and decline."""
        model = self._model
        row = only_dict(X)
        if not self._step or not row or not self._known_keys.issuperset(row):
            return False
        if model.early and not self._can_join_early_rows(row):
            return False
        label = self._class_number(y, classes)
        values = self._rows.cells.read(row)
        if label is None or values is None:
            return False
        for n, constant in self._constants:
            if values[n] != constant and not isnan(values[n]):
                return False
        with model.state.lock:
            is_learned = self._update(values, label)
            if is_learned and model.early:
                # Only NaN differs from itself, and it is kept as None.
                model.early.rows.append({name: cell if cell == cell else None for name, cell in row.items()})
                model.early.labels.append(model.labels.names[label])
        return is_learned

    def _update(self, values: list, label: int) -> bool:
        """Update the model's weights, calibration and profile with one row's parsed ``values`` and class.

        Return False, with the model unchanged, if the row must be declined. The caller holds the lock.
        """
        assert self._step
        model = self._model
        recent = model.recent
        task = model.task
        buffer = self._rows.buffer
        buffer.fill(values)
        if self._recent_scores:  # the row's score before it is learned serves to calibrate the model
            scored = self._rows.score_buffer()
            if scored is None:
                return False
            recent = self._recent_scores.joined(recent, scored.scores, label)
            if self._recent_scores.are_enough(recent):
                notes = Notes()
                task = recalibrated(model, recent, self._goal, notes)
                recent = None
                if list(notes):  # only ``FrameTraining`` can pass notes on to the caller
                    return False
        loss = self._step(buffer.data, label)
        if loss is None:
            return False

        model.state.record(loss)
        model.task = task
        model.recent = recent
        if self._recent_scores and recent is None:
            self._recent_scores = RecentScoresBuffer(None, task)
        model.__dict__.pop("explanation", None)  # it was cached for the old weights
        if model.profile:
            add_columns(buffer.data.values[buffer.entries], buffer.data.indices, model.profile.sums)
            model.profile.rows += 1
        return True
