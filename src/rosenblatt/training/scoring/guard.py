"""Checks on ``--from``, so that a batch with mistakes in it does not spoil a good model."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.engine.learners.averaged import AveragedState
from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.model import Model
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training import run
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.scoring.evaluation import sample_scores

_FEWEST_ROWS, _RARE_SHARE = 5, 0.1  # of a new class: in rows, and of the rows that an average class has
_CHECKED_ROWS = 20_000
# A refusal stops a user's work, so it takes a difference that is both large and beyond chance.
_STANDARD_ERRORS = 3.0
_MORE_MISSES = 0.1
_TIMES_THE_MISSES = 1.5
_TIMES_THE_LOSS = 1.15


@dataclass
class Guard:
    base: Model
    data: Dataset  # the new rows
    notes: Notes
    force: bool
    replaces_model: bool  # the result is to be saved over an existing file

    def _object(self, cause: Message, refuses: bool) -> None:
        if refuses and not self.force:
            raise Refusal("needs_force", cause=cause)
        self.notes.warn("advice", advice=cause)

    @property
    def _new_classes(self) -> list[int]:
        known = set(self.base.task.spellings)
        return [k for k, name in enumerate(self.data.task.spellings) if name not in known]

    @property
    def _old_model(self) -> Model:
        """The model as it was, with no weight on the new features."""
        return run.grown(self.base, self.data.layout, self.base.task, self.data.moved)

    @property
    def _is_steady(self) -> bool:
        """False if the weights jump at each mistake. Then a trial fit says little about the final one."""
        return not self.base.learner.counts_updates or isinstance(self.base.state, AveragedState)

    def _check_new_classes(self) -> None:
        counts = self.data.rows.counts.within(trial=False)
        known = tuple(self.base.task.spellings)
        if len(new := self._new_classes) == len(known) > 1 and counts[new].sum() == counts.sum():
            names = tuple(self.data.task.spellings[k] for k in new)
            self._object(Message("respelled_classes", names=names, known=known), self.replaces_model)
        least = max(_FEWEST_ROWS, _RARE_SHARE * counts.sum() / len(counts))
        if rare := [k for k in self._new_classes if counts[k] < least]:
            names = tuple(self.data.task.spellings[k] for k in rare)
            rows = int(counts[rare].sum())
            self._object(Message("rare_new_class", names=names, rows=rows, known=known), refuses=True)

    def _new_categories(self) -> Array:
        """Return a 1 for each feature that is new, unless it is an n-gram. Most new texts have some."""
        is_new = np.zeros(self.data.layout.width)
        schema = self.data.layout.schema
        if schema:
            is_new[: schema.encoder.width] = 1
            is_new[self.data.moved] = 0
        return is_new

    def _check_agreement(self) -> None:
        """Of rows whose class and categories it knows, the old model should miss as many as it expects."""
        block = self.data.rows.load(0)
        model = self._old_model
        is_known = ~np.isin(block.labels, self._new_classes) & (
            block.rows.matrix() @ self._new_categories() == 0
        )
        rows = np.flatnonzero(is_known).astype(np.uint32)
        rows = rows[:: 1 + len(rows) // min(_CHECKED_ROWS, model.rows_at_once)]
        if not len(rows):
            return
        model.task = task = (
            self.base.task.without_cutoff() if self._is_steady else self.base.task.uncalibrated()
        )
        truth = task.targets_of(self.data.task.texts_of(block.labels[rows]))
        missed, expected = (
            float(part.mean()) for part in task.surprises(truth, model.verdicts(block.rows, rows))
        )
        # What the model expects was itself measured on a limited number of rows.
        doubt = 1 / len(rows) + (1 / task.calibration_rows if task.calibration_rows else 0)
        variance = max(expected * (1 - expected), _MORE_MISSES) * doubt
        margin = max(_MORE_MISSES, (_TIMES_THE_MISSES - 1) * expected, _STANDARD_ERRORS * np.sqrt(variance))
        if missed > expected + margin:
            cause = task.message("contradicts", missed=missed, expected=expected, rows=len(rows))
            self._object(cause, self.replaces_model)

    def check_batch(self) -> None:
        """Look at the new rows, before any is learned."""
        self._check_new_classes()
        self._check_agreement()

    def check_result(self, new_model: Model, new: ScoreSample, old: ScoreSample | None = None) -> None:
        """Compare the two models' scores of the same rows. Without ``old``, they are the held-out rows."""
        if self._new_classes:  # then the two models' losses are not of the same thing
            return
        if not (old or self._is_steady):
            return
        old = old or sample_scores(self._old_model, self.data.rows, "held out")
        task = new_model.task.uncalibrated()  # so that neither a cutoff nor an old calibration counts
        known = new.truth < task.strata if task.spellings else np.ones(len(new.truth), bool)
        before, after = (task.losses(sample.scores[known], new.truth[known]) for sample in (old, new))
        rise = after - before
        is_clear = (
            rise.mean() > _STANDARD_ERRORS * rise.std() / np.sqrt(len(rise)) and len(rise) >= _FEWEST_ROWS
        )
        if is_clear and after.mean() > _TIMES_THE_LOSS * before.mean():
            cause = Message(
                "clearly_worse", old=float(before.mean()), new=float(after.mean()), rows=len(rise)
            )
            self._object(cause, self.replaces_model)
