"""A report's figure for several labels: how often a label's stated probability came true."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from rosenblatt.display import style
from rosenblatt.reports.charts import NEUTRAL
from rosenblatt.tasks.several_labels.task import SeveralLabels
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.wording.words import Words

_BANDS = 10  # of equal width. Bands of equal size would nearly all lie at 0, since a row lacks most labels
_FEWEST_IN_BAND = 10


def calibration(evaluation: Evaluation, say: Words) -> str:
    """Return an SVG of how often a stated probability came true, over all rows and labels."""
    task = evaluation.task
    sample = evaluation.sample
    assert isinstance(task, SeveralLabels) and task.calibration
    stated = task.calibration.probabilities(sample.scores).ravel()
    came_true = task.indicators(sample.truth).ravel()
    weights = np.repeat(sample.weights, task.outputs)
    band_of = np.minimum(stated * _BANDS, _BANDS - 1).astype(int)
    bands = [band_of == band for band in np.flatnonzero(np.bincount(band_of) >= _FEWEST_IN_BAND)]
    mean_stated = [np.average(stated[band], weights=weights[band]) for band in bands]
    share_true = [np.average(came_true[band], weights=weights[band]) for band in bands]

    ax = style.page_panel()
    ax.plot([0, 1], [0, 1], color="grey", ls=":")
    ax.plot(mean_stated, share_true, "o-", color=NEUTRAL, ms=4, clip_on=False)
    ax.set(xlim=(0, 1.02), ylim=(0, 1.02))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    return style.svg(style.finish(ax, say("stated_probability"), say("came_true")))
