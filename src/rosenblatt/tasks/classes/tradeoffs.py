"""Tables of what each choice of a cutoff would give, from rankings of rows by their probability."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.tasks.cutoff import TELLING_ROWS, Ranking
from rosenblatt.tasks.sample import Z_CLEAR, effective_rows

_CUTOFFS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02)
_BUDGETS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
_COVERAGES = (1.0, 0.95, 0.9, 0.8, 0.7, 0.5, 0.3)


def ranks_clearly(auc: float, positive: Array, weights: Array) -> bool:
    """True if a random order would seldom reach this AUC (the Mann-Whitney test)."""
    ones = effective_rows(weights[positive])
    others = effective_rows(weights[~positive])
    return bool(auc - 0.5 > Z_CLEAR * np.sqrt((ones + others + 1) / (12 * ones * others)))


def _flagging(ranking: Ranking, cutoff: float, stride: int) -> Facts:
    last = int((ranking.scores >= cutoff).sum()) - 1
    if last < 0:
        return {"cutoff": cutoff, "flagged": 0, "share": 0.0, "precision": None, "recall": 0.0, "lift": None}
    precision = float(ranking.precision[last])
    return {
        "cutoff": cutoff,
        "flagged": int(ranking.rows[last]) * stride,
        "share": float(ranking.shares[last]),
        "precision": precision,
        "recall": float(ranking.recall[last]),
        "lift": precision / float(ranking.precision[-1]),
    }


def by_cutoff(ranking: Ranking, in_use: float | None, stride: int) -> list[Facts]:
    """Return a line for each round cutoff, and one for the cutoff in use. A row stands for ``stride``."""
    cutoffs = sorted({*_CUTOFFS, *([] if in_use is None else [in_use])}, reverse=True)
    return [_flagging(ranking, cutoff, stride) | {"in_use": cutoff == in_use} for cutoff in cutoffs]


def _at_shares(ranking: Ranking, shares: tuple[float, ...]) -> list[float]:
    """Return the scores that these shares of the rows reach, without repeats."""
    positions = dict.fromkeys(map(ranking.nearest_share, shares))
    return [float(ranking.scores[n]) for n in positions if ranking.rows[n] >= TELLING_ROWS]


def by_budget(ranking: Ranking, stride: int) -> list[Facts]:
    """Return a line for each round share of the rows that one might be able to act on."""
    lines = [_flagging(ranking, cutoff, stride) for cutoff in _at_shares(ranking, _BUDGETS)]
    return [line for line in lines if line["share"] < 1]


def by_coverage(ranking: Ranking, in_use: float | None) -> list[Facts]:
    """Return how accurate the surest rows are. The ranking's positive rows are those predicted rightly."""
    lines = []
    for level in sorted({*_at_shares(ranking, _COVERAGES), *([] if in_use is None else [in_use])}):
        last = int((ranking.scores >= level).sum()) - 1
        share = float(ranking.shares[last]) if last >= 0 else 0.0
        accuracy = float(ranking.precision[last]) if last >= 0 else None
        lines.append({"sure_from": level, "share": share, "accuracy": accuracy, "in_use": level == in_use})
    return lines
