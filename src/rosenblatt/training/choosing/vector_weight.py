"""Choosing how much a perceptron should rely on a pretrained encoder's vectors, beside the n-grams.

Vectors tell topics apart, while a feeling or a tone often hangs on one word, which they drown.
"""

from dataclasses import replace

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.terms import Ngrams
from rosenblatt.tasks.sample import is_clear_gain
from rosenblatt.training.choosing.chooser import linear_choice
from rosenblatt.training.choosing.perceptron import PerceptronChooser
from rosenblatt.training.data.table_examples import Sample
from rosenblatt.training.validation_folds import validation_folds

_LOW_WEIGHT = 0.5
_SAMPLE_ROWS = 8_000  # show the difference well enough


class VectorWeightChooser(PerceptronChooser):
    """Compares the usual weight of the vectors with a low one, on the validation folds."""

    def _sample_of(self, usable: Array, seed: int) -> Sample:
        return self.examples.sample(self.linear, usable, _SAMPLE_ROWS, seed)

    def schema(self) -> Schema:
        """Return the linear schema, with the low weight for its vectors if that is clearly better."""
        folds = validation_folds(self.sample.splitter, self.sample.targets)
        if not folds:
            return self.linear
        terms = [
            replace(term, vector_weight=_LOW_WEIGHT) if isinstance(term, Ngrams) else term
            for term in self.linear.terms
        ]
        lowered = replace(self.linear, terms=terms)
        truth = np.concatenate([self.sample.targets[fold.tested] for fold in folds])

        def losses_with(schema: Schema) -> Array:
            choice = linear_choice(TableLayout(schema), self.wanted)
            return self.task.losses(self._fold_scores(choice, folds), truth)

        return lowered if is_clear_gain(losses_with(self.linear), losses_with(lowered)) else self.linear
