"""Ranking all rows by how likely their label is wrong, for ``train --suspects``."""

import numpy as np
import pyarrow as pa

from rosenblatt.engine.learner import Learner
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Refusal
from rosenblatt.model.predictions import renamed_beside
from rosenblatt.tasks.decision import GivenScores
from rosenblatt.training import folds
from rosenblatt.training.data.dataset import Dataset, Examples
from rosenblatt.training.validation_folds import cross_fitting_folds


def ranked(examples: Examples, data: Dataset, learner: Learner) -> dict[str, pa.Array]:
    """Return the table of suspects, by column: each row's line, the doubts about its label, and its cells.

    Each row is scored by a model that did not learn it. The rows whose labels surprise most come first.
    """
    rows = data.in_memory()
    splits = cross_fitting_folds(data.splitter.without_time(), rows.block.labels)
    if not splits:
        raise Refusal("few_groups", groups=1, needed=2)
    sample = folds.out_of_fold(rows, learner, splits)
    task = data.task.calibrated(GivenScores(sample), None, Notes())
    surprises, doubts = task.doubts(sample)
    order = np.lexsort((sample.rows, -surprises))
    ranked_rows = sample.rows[order]
    columns = {"line": pa.array(examples.lines()[ranked_rows])}
    for name, column in doubts.items():
        columns[name] = column.take(order)
    return columns | renamed_beside(examples.cells(ranked_rows), columns)
