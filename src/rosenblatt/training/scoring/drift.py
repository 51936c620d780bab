"""How far each column of new rows has moved from training.

A distance is the share of rows that would have to change to make the two alike: for numbers the largest gap
between the two cumulative distributions, and for categories half the sum of the gaps between their shares.
"""

from typing import Any

import numpy as np

from rosenblatt.messages import Facts, Message
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Median
from rosenblatt.tables.columns import CategoryColumn, NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.encoding import Kind, size_of

Array = np.ndarray
_SAMPLE_CELLS = 2_000_000
_SAMPLE_ROWS = 200_000
_CATEGORIES = 20  # the commonest; the others count as one
_NOTABLE = 0.1
_MEDIAN_DIGITS = 6
_CHANCE = 1.6  # over the root of the rows: what sampling alone seldom reaches


def _of_numbers(quantiles: Array, trained_gaps: float, values: Array) -> tuple[float, Message | None]:
    """Also return the change in words if it is in the gaps, and otherwise None."""
    known = np.sort(values[~np.isnan(values)])
    gaps = 1 - len(known) / len(values)
    distance = 0.0
    if len(known):
        sides: Any = ("left", "right")
        distance = max(
            np.abs(
                np.searchsorted(known, quantiles, side) / len(known)
                - np.searchsorted(quantiles, quantiles, side) / len(quantiles)
            ).max()
            for side in sides
        )
    if abs(gaps - trained_gaps) > distance or not len(known):
        return abs(gaps - trained_gaps), Message("drift_gaps", old=trained_gaps, new=gaps)
    return float(distance), None


def _medians(column: NumberColumn, old: Median, new: Median) -> Message:
    texts = value_texts(column, [old.value, new.value], _MEDIAN_DIGITS)
    before, after = (
        text if side.is_exact else Message("about", value=text) for text, side in zip(texts, (old, new))
    )
    return Message("drift_median", old=before, new=after)


def _of_categories(column: CategoryColumn, trained: Array, values: Array) -> tuple[float, Message]:
    common = np.argsort(-trained, kind="stable")[:_CATEGORIES]
    shares = np.bincount(values[~np.isnan(values)].astype(int), minlength=len(trained)) / len(values)
    moves = shares[common] - trained[common]
    unseen = float(np.isnan(values).mean())
    distance = (np.abs(moves).sum() + abs(moves.sum() + unseen) + unseen) / 2
    most = common[np.abs(moves).argmax()]
    if unseen and unseen >= np.abs(moves).max():
        return float(distance), Message("drift_unseen", new=unseen)
    return float(distance), Message(
        "drift_share", name=column.spelling(most), old=trained[most], new=shares[most]
    )


class Drift:
    """Keeps an evenly thinned sample of the new rows."""

    def __init__(self) -> None:
        self._parts: list[Array] = []
        self.rows = 0
        self._kept = 0
        self._share = 1.0
        self._dice = np.random.RandomState(0)

    def _thinned(self, values: Array, share: float) -> Array:
        return values if share == 1 else values[:, self._dice.random_sample(values.shape[1]) < share]

    def see(self, encoded: Encoded) -> None:
        if not encoded.typed:
            return
        values = encoded.typed.values
        self.rows += values.shape[1]
        self._parts.append(self._thinned(values, self._share))
        self._kept += self._parts[-1].shape[1]
        while self._kept > min(_SAMPLE_ROWS, _SAMPLE_CELLS / max(len(values), 1)):
            self._parts, self._share = [self._thinned(np.hstack(self._parts), 0.5)], self._share / 2
            self._kept = self._parts[0].shape[1]

    def summary(self, model: Model) -> list[Facts] | None:
        """Return each column's drift, the largest first, or None if the model has no profile."""
        if not (model.profile and self._kept):
            return None
        schema = model.schema
        means = model.profile.means
        found = []
        noise = _CHANCE * np.sqrt(1 / self._kept + 1 / model.profile.rows)
        for n, (term, start, values) in enumerate(zip(schema.terms, schema.starts, np.hstack(self._parts))):
            if isinstance(term.column, CategoryColumn):
                distance, change = _of_categories(term.column, means[start : start + term.width], values)
            else:
                firsts = start + np.cumsum([0, *map(size_of, term.blocks())])
                gaps = sum(means[at] for at, (code,) in zip(firsts, term.blocks()) if code.kind == Kind.GAP)
                distance, of_gaps = _of_numbers(model.profile.quantiles[n], float(gaps), values)
                change = of_gaps or _medians(
                    term.column,
                    model.profile.median(n),
                    Median(float(np.nanmedian(values)), self._share == 1),
                )
            drifted = bool(distance > _NOTABLE + noise)
            found.append(
                {"column": term.column.name, "distance": distance, "drifted": drifted, "change": change}
            )
        return sorted(found, key=lambda entry: -entry["distance"])
