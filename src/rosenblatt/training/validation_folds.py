"""Which folds a run fits within its training rows. ``engine.validation`` has the rule and its numbers."""

from math import ceil

from rosenblatt.engine import validation
from rosenblatt.engine.rows import Array
from rosenblatt.training.data.splits import Split, Splitter

_ENOUGH_TESTED_ROWS = 500  # to compare neurons or networks, whose fits are costly
_CROSS_FITTING_FOLDS = 5


def validation_folds(splitter: Splitter, targets: Array, costly: bool = False) -> list[Split]:
    """Return the folds that judge a choice on the rows with these targets, or none if the rows are too few.

    If the candidates are ``costly`` to fit, folds are dropped as long as the others test enough rows.
    Rows with a time are judged from several origins instead, since one period may be unlike the next.
    """
    count = validation.folds_to_fit(len(targets))
    if count and splitter.times is not None:
        return splitter.origins(targets, 1 / validation.FOLDS)
    folds = splitter.up_to(validation.FOLDS, targets) if count else []
    if folds and costly:
        rows_per_fold = folds[-1].tested.sum()
        count = min(count, ceil(_ENOUGH_TESTED_ROWS / rows_per_fold))
    return folds[-count:]


def cross_fitting_folds(splitter: Splitter, targets: Array) -> list[Split]:
    """Return the folds by which rows get scores from models that did not learn them.

    Calibration and the search for wrong labels want as many rows scored as can be, so no fold is dropped.
    """
    return splitter.up_to(_CROSS_FITTING_FOLDS, targets)
