"""All rows, ranked by how likely their label is wrong."""

import numpy as np
import pyarrow as pa

from rosenblatt.engine.learner import Learner
from rosenblatt.messages import Refusal
from rosenblatt.model.model import Verdicts
from rosenblatt.model.predictions import beside
from rosenblatt.training import folds
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.scoring.metrics import Tally


def ranked(data: Dataset, learner: Learner) -> dict[str, pa.Array]:
    """By the probability that a model which never saw the row gives its label."""
    labels = data.rows.load(0).labels
    splits = data.splitter.without_time().up_to(folds.INNER_FOLDS, labels)
    if not splits:
        raise Refusal("few_groups", groups=1, needed=2)
    rows, scores = folds.out_of_fold(data, learner, splits)
    tally, truth = Tally(data.labels), labels[rows]
    tally.add(truth, Verdicts(scores, truth, None), rows)
    calibration = tally.calibration()
    if not calibration:
        raise Refusal("fold_of_one_class")
    chances = calibration.probabilities(scores)
    own = chances[np.arange(len(rows)), truth]
    order, names = np.lexsort((rows, own)), pa.array(data.labels.names, pa.string())
    cells = data.cells_of(rows[order])
    answers = {
        "line": cells.pop(None),
        "given_label": names.take(truth[order]),
        "likeliest_label": names.take(chances.argmax(axis=1)[order]),
        "probability_wrong": pa.array(1 - own[order]),
    }
    return answers | beside(cells, answers)
