"""Ranking all rows by how likely their label is wrong."""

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
    """Return the rows' columns, first those whose label most surprises a model that never saw them."""
    rows = data.in_memory()
    splits = cross_fitting_folds(data.splitter.without_time(), rows.block.labels)
    if not splits:
        raise Refusal("few_groups", groups=1, needed=2)
    sample = folds.out_of_fold(rows, learner, splits)
    surprises, doubts = data.task.calibrated(GivenScores(sample), None, Notes()).doubts(sample)
    order = np.lexsort((sample.rows, -surprises))
    answers = {"line": pa.array(examples.lines()[sample.rows[order]])}
    answers |= {name: column.take(order) for name, column in doubts.items()}
    return answers | renamed_beside(examples.cells(sample.rows[order]), answers)
