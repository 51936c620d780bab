"""Checks on ``--from``, so that a batch with mistakes in it does not spoil a good model."""

from dataclasses import dataclass
from math import ceil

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

_FEWEST_ROWS = 5  # for a new class, and for a comparison of two models
_RARE_SHARE = 0.1  # a new class is also too rare below this share of an average class's rows
_CHECKED_ROWS = 20_000  # the most on which the base model's misses are counted
# A refusal stops a user's work, so it takes a difference that is both large and beyond chance.
_STANDARD_ERRORS = 3.0
_MORE_MISSES = 0.1  # the share of missed rows must exceed the expected share by this much,
_TIMES_THE_MISSES = 1.5  # and by this factor
_LEAST_VARIANCE = 0.1  # assumed of one row's miss, even if the model expects almost none
_TIMES_THE_LOSS = 1.15  # the factor by which the new model's loss must exceed the base model's
_TIMES_THE_FINAL_LOSS = 1.5  # likewise without the worst rows, which favours the base model
_ROWS_PER_SUSPECT = 50  # the saved model is judged without the worst row in this many
_SMALL_BATCH = 30  # rows, too few to show a mistyped label by themselves


def _allowed_excess(expected: float, rows: int, calibration_rows: int) -> float:
    """Return by how much the share of misses in ``rows`` rows may exceed the share that a model ``expected``.

    The expectation is itself uncertain, since it was measured on ``calibration_rows`` rows, if on any.
    """
    inverse_rows = 1 / rows
    if calibration_rows:
        inverse_rows += 1 / calibration_rows
    variance = max(expected * (1 - expected), _LEAST_VARIANCE) * inverse_rows
    return max(_MORE_MISSES, (_TIMES_THE_MISSES - 1) * expected, _STANDARD_ERRORS * np.sqrt(variance))


@dataclass
class Guard:
    """Objects to new rows that look mislabelled, before and after a saved model has learned from them."""

    base: Model  # the saved model
    data: Dataset  # the new rows
    notes: Notes
    force: bool  # turns every refusal into a warning
    replaces_model: bool  # the result is to be saved over an existing file, so more objections are refusals

    def _object(self, cause: Message, refuses: bool) -> None:
        """Refuse the run for a cause if ``refuses`` is True and the run is not forced. Otherwise warn."""
        if refuses and not self.force:
            raise Refusal("needs_force", cause=cause)
        self.notes.warn("advice", advice=cause)

    @property
    def _new_classes(self) -> list[int]:
        """The numbers of the classes that the new rows have and the base model does not."""
        known = set(self.base.task.spellings)
        return [k for k, name in enumerate(self.data.task.spellings) if name not in known]

    @property
    def _old_model(self) -> Model:
        """A copy of the base model that can score the new rows. It has no weight on new features."""
        return run.grown(self.base, self.data.layout, self.base.task, self.data.moved)

    @property
    def _is_steady(self) -> bool:
        """False if the weights jump at each mistake, as a plain perceptron's do.

        A trial fit then says little about the final one.
        """
        return not self.base.learner.counts_updates or isinstance(self.base.state, AveragedState)

    def _names_of(self, classes: list[int]) -> tuple[str, ...]:
        return tuple(self.data.task.spellings[k] for k in classes)

    def _class_rows(self) -> Array:
        """Return the number of new rows that have each class, or each of several labels."""
        task = self.data.task
        if task.takes_several:
            by_block = [task.for_learners(block.labels).sum(axis=0) for block in self.data.rows.blocks()]
            return np.sum(by_block, axis=0)
        return self.data.rows.counts.within(trial=False)

    def _has_new_class(self, targets: Array) -> Array:
        """Return a mask of the rows that have a class or a label which the base model lacks."""
        task = self.data.task
        if task.takes_several:
            return task.for_learners(targets)[:, self._new_classes].sum(axis=1) > 0
        return np.isin(targets, self._new_classes)

    def _check_new_classes(self) -> None:
        """Object to new classes that look like the old ones respelled, or are rare enough to be typos."""
        class_rows = self._class_rows()
        known = tuple(self.base.task.spellings)
        new = self._new_classes
        is_one_for_one = len(known) > 1 and len(new) == len(known)
        if is_one_for_one and class_rows[new].sum() == class_rows.sum():
            cause = Message("respelled_classes", names=self._names_of(new), known=known)
            self._object(cause, refuses=self.replaces_model)
        needed_rows = max(_FEWEST_ROWS, _RARE_SHARE * class_rows.sum() / len(class_rows))
        rare = [k for k in new if class_rows[k] < needed_rows]
        if rare:
            rows = int(class_rows[rare].sum())
            cause = Message("rare_new_class", names=self._names_of(rare), rows=rows, known=known)
            self._object(cause, refuses=True)

    def _new_categories(self) -> Array:
        """Return 1 for each feature that the base model lacks, and 0 for the others.

        New n-grams get 0 too, since most new texts have some.
        """
        is_new = np.zeros(self.data.layout.width)
        schema = self.data.layout.schema
        if schema:
            is_new[: schema.encoder.width] = 1
            is_new[self.data.moved] = 0
        return is_new

    def _check_agreement(self) -> None:
        """Object if the base model misses far more new rows than it expects to.

        Only rows whose class and categories the model knows are counted.
        """
        block = self.data.rows.load(0)
        model = self._old_model
        has_new_class = self._has_new_class(block.labels)
        has_new_category = block.rows.matrix() @ self._new_categories() != 0
        rows = np.flatnonzero(~has_new_class & ~has_new_category).astype(np.uint32)
        rows = rows[:: 1 + len(rows) // min(_CHECKED_ROWS, model.rows_at_once)]
        if not len(rows):
            return
        task = self.base.task.without_cutoff() if self._is_steady else self.base.task.uncalibrated()
        model.task = task
        truth = task.targets_of(self.data.task.texts_of(block.labels[rows]))
        verdicts = model.verdicts(block.rows, rows)
        is_missed, chances_of_miss = task.surprises(truth, verdicts)
        missed = float(is_missed.mean())
        expected = float(chances_of_miss.mean())
        if missed > expected + _allowed_excess(expected, len(rows), task.calibration_rows):
            cause = task.message("contradicts", missed=missed, expected=expected, rows=len(rows))
            self._object(cause, refuses=self.replaces_model)
        elif len(rows) <= _SMALL_BATCH:
            for label in task.blunders(truth, verdicts)[:1]:
                cause = Message("blunder", label=task.tally().spelling(label))
                self._object(cause, refuses=self.replaces_model)

    def check_batch(self) -> None:
        """Object to new rows whose labels look wrong, before any of them is learned."""
        self._check_new_classes()
        self._check_agreement()

    def check_result(self, new_model: Model, new: ScoreSample, old: ScoreSample | None = None) -> None:
        """Object if the new model's loss is clearly higher than the base model's on the same rows.

        ``new`` and ``old`` hold the two models' scores. Without ``old``, the rows are the held-out ones.
        """
        if self._new_classes:  # then the two models' losses are not comparable
            return
        if old is None:
            if not self._is_steady:
                return
            old = sample_scores(self._old_model, self.data.rows, "held out")
        task = new_model.task.uncalibrated()  # so that neither a cutoff nor an old calibration counts
        has_known_label = np.ones(len(new.truth), bool)
        if task.has_classes:
            has_known_label = new.truth < task.strata
        truth = new.truth[has_known_label]
        old_losses = task.losses(old.scores[has_known_label], truth)
        new_losses = task.losses(new.scores[has_known_label], truth)
        self._compare("clearly_worse", old_losses, new_losses)

    def check_final(self, new_model: Model) -> None:
        """Object if a few new rows have dragged a regressor so far that it is worse on all the others.

        The final model is compared with the base model on the new rows, without those that the base model
        misses most. The trial fit cannot show this harm if it held the outliers out. Classifiers are not
        checked, since one wrong class cannot pull as hard as one wrong amount.
        """
        if not new_model.task.has_link:
            return
        task = new_model.task
        new = sample_scores(new_model, self.data.rows, "all")
        old = sample_scores(self._old_model, self.data.rows, "all")
        new_losses = task.losses(new.scores, new.truth)
        old_losses = task.losses(old.scores, old.truth)
        suspects = ceil(len(old_losses) / _ROWS_PER_SUSPECT)
        usual = np.argsort(old_losses)[:-suspects]
        self._compare("spoiled_by_few", old_losses[usual], new_losses[usual], _TIMES_THE_FINAL_LOSS)

    def _compare(
        self, objection: str, old_losses: Array, new_losses: Array, factor: float = _TIMES_THE_LOSS
    ) -> None:
        """Warn or refuse, with the message ``objection``, if the new model's losses are clearly higher.

        Their mean must exceed ``factor`` times the old mean, and the rise must pass a paired test.
        """
        if len(new_losses) < _FEWEST_ROWS:
            return
        rises = new_losses - old_losses
        is_beyond_chance = rises.mean() > _STANDARD_ERRORS * rises.std() / np.sqrt(len(rises))
        is_large = new_losses.mean() > factor * old_losses.mean()
        if is_beyond_chance and is_large:
            cause = Message(
                objection, old=float(old_losses.mean()), new=float(new_losses.mean()), rows=len(rises)
            )
            self._object(cause, refuses=self.replaces_model)
