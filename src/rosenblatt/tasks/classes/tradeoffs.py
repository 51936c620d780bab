"""Tables of what each choice of a cutoff would give, from rankings of rows by their probability."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.tasks.cutoff import TELLING_ROWS, Ranking
from rosenblatt.tasks.sample import Z_CLEAR, effective_rows

_CUTOFFS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02)  # probabilities
# Shares of the rows to flag.
_BUDGETS = (0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
_COVERAGES = (1.0, 0.95, 0.9, 0.8, 0.7, 0.5, 0.3)  # shares of the rows to mark as sure


def ranks_clearly(auc: float, positive: Array, weights: Array, design_effect: float = 1.0) -> bool:
    """Return whether an AUC is clearly above the 0.5 of a random order (the Mann-Whitney test).

    ``positive`` is a mask of the truly positive rows, and ``weights`` has each row's weight.
    ``design_effect`` multiplies the variance, for rows that come in groups.
    """
    positives = effective_rows(weights[positive])
    negatives = effective_rows(weights[~positive])
    standard_error = np.sqrt(design_effect * (positives + negatives + 1) / (12 * positives * negatives))
    return bool(auc - 0.5 > Z_CLEAR * standard_error)


def _last_reaching(ranking: Ranking, cutoff: float) -> int:
    """Return the index of the ranking's lowest score that is at least ``cutoff``, or -1 if none is."""
    return int((ranking.scores >= cutoff).sum()) - 1


def _cutoff_line(ranking: Ranking, cutoff: float, stride: int) -> Facts:
    """Return how many rows a probability cutoff flags, and with what precision, recall and lift.

    Each ranked row stands for ``stride`` rows of the data.
    """
    last = _last_reaching(ranking, cutoff)
    if last < 0:
        return {"cutoff": cutoff, "flagged": 0, "share": 0.0, "precision": None, "recall": 0.0, "lift": None}
    precision = float(ranking.precision[last])
    base_rate = float(ranking.precision[-1])  # the precision of flagging every row
    return {
        "cutoff": cutoff,
        "flagged": int(ranking.rows[last]) * stride,
        "share": float(ranking.shares[last]),
        "precision": precision,
        "recall": float(ranking.recall[last]),
        "lift": precision / base_rate,
    }


def by_cutoff(ranking: Ranking, in_use: float | None, stride: int) -> list[Facts]:
    """Return a table of precision and recall at round probability cutoffs, and at the cutoff ``in_use``.

    The ranking's scores are probabilities, and each of its rows stands for ``stride`` rows of the data.
    """
    cutoffs = set(_CUTOFFS)
    if in_use is not None:
        cutoffs.add(in_use)
    return [
        {**_cutoff_line(ranking, cutoff, stride), "in_use": cutoff == in_use}
        for cutoff in sorted(cutoffs, reverse=True)
    ]


def _cutoffs_at_shares(ranking: Ranking, shares: tuple[float, ...]) -> list[float]:
    """Return the distinct cutoffs that flag about these shares of the rows, omitting any that flag few."""
    positions = dict.fromkeys(ranking.nearest_share(share) for share in shares)
    return [float(ranking.scores[n]) for n in positions if ranking.rows[n] >= TELLING_ROWS]


def by_budget(ranking: Ranking, stride: int) -> list[Facts]:
    """Return a table of precision and recall from flagging the top 1%, 2%, 3% and so on of the rows.

    The ranking's scores are probabilities, and each of its rows stands for ``stride`` rows of the data.
    """
    lines = [_cutoff_line(ranking, cutoff, stride) for cutoff in _cutoffs_at_shares(ranking, _BUDGETS)]
    return [line for line in lines if line["share"] < 1]


def by_coverage(ranking: Ranking, in_use: float | None) -> list[Facts]:
    """Return a table of the accuracy on the most confident 100%, 95%, 90% and so on of the rows.

    The ranking is by confidence, with correct predictions as its positives. ``in_use`` is the model's own
    threshold for sure rows, which gets a line too.
    """
    thresholds = set(_cutoffs_at_shares(ranking, _COVERAGES))
    if in_use is not None:
        thresholds.add(in_use)
    lines = []
    for threshold in sorted(thresholds):
        line: Facts = {"sure_from": threshold, "share": 0.0, "accuracy": None, "in_use": threshold == in_use}
        last = _last_reaching(ranking, threshold)
        if last >= 0:
            line["share"] = float(ranking.shares[last])
            line["accuracy"] = float(ranking.precision[last])
        lines.append(line)
    return lines
