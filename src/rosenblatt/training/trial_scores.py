"""The scores on which a task calibrates its probabilities, its cutoff or its ranges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.structure import Structure
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training import folds
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.data.splits import Split
from rosenblatt.training.run import Watcher
from rosenblatt.training.validation_folds import cross_fitting_folds


@dataclass
class DatasetScores:
    """Gives a task the data to calibrate on: scores of held-out rows, and on request scores from folds.

    It implements the protocol ``tasks.decision.TrialScores``.
    """

    held_out: ScoreSample
    dataset: Dataset
    learner: Learner | None = None  # to fit on folds of the trial's own rows, or None if that cannot be done
    watchers: Sequence[Watcher] = ()  # of the fits on those folds

    def cross_fitted(self) -> ScoreSample | None:
        """Return out-of-fold scores of the rows that are not held out, or None if no folds can be fitted."""
        return self._cross_fitted

    @cached_property
    def _cross_fitted(self) -> ScoreSample | None:
        if not self.learner:
            return None
        rows = self.dataset.in_memory()
        block = rows.block
        assert block.held is not None
        kept = np.flatnonzero(~block.held)

        def among_all_rows(mask_of_kept: Array) -> Array:
            mask = np.zeros(block.rows.count, bool)
            mask[kept] = mask_of_kept
            return mask

        folds_of_kept = cross_fitting_folds(self.dataset.splitter.take(kept), block.labels[kept])
        if not folds_of_kept:
            return None
        splits = [Split(among_all_rows(fold.trained), among_all_rows(fold.tested)) for fold in folds_of_kept]
        sample = folds.out_of_fold(rows, self.learner, splits, self.watchers)
        if block.weights is None:
            return sample
        return replace(sample, weights=block.weights[sample.rows])

    def features(self, positions: Array) -> tuple[Rows, Structure]:
        """Return the features of the rows at rising ``positions``, and how they form curves and pairs."""
        matrices = []
        row_numbers = []
        for block in self.dataset.rows.blocks():
            numbers = np.arange(block.rows.count) if block.numbers is None else block.numbers
            is_wanted = np.isin(numbers, positions)
            matrices.append(block.rows.matrix(is_wanted))
            row_numbers.append(numbers[is_wanted])
        rising_order = np.argsort(np.concatenate(row_numbers))  # blocks on disk are shuffled
        X = sparse.vstack(matrices, "csr")[rising_order]
        return Rows(X), self.dataset.layout.structure
