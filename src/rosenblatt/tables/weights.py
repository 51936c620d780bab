"""A model's weights by name, and what each feature adds to a row's score."""

from typing import Any

import numpy as np

from rosenblatt.tables.columns import CategoryColumn, NumberColumn
from rosenblatt.tables.model import Model, Verdicts
from rosenblatt.tables.schema import Schema


class Weights:
    """With two classes there is one row of weights, and it speaks for the positive class."""

    def __init__(self, model: Model) -> None:
        labels, sign = model.labels, -1 if model.labels.flipped else 1
        self.layout = model.layout
        self.coef, self.bias = sign * model.estimator.coef_ + 0, sign * model.estimator.intercept_ + 0
        self.classes = labels.names if len(self.bias) > 1 else [labels.names[labels.positive or 0]]
        self._starts = self.layout.starts if isinstance(self.layout, Schema) else np.zeros(0, np.intp)
        self._features: dict[int, list[str]] = {}

    def _locate(self, feature: int) -> tuple[Any, str]:
        """The feature's column (None for LIBSVM) and its name there."""
        if not isinstance(self.layout, Schema):
            name = f"hash {feature}" if self.layout.bits else f"index {feature + (self.layout.base or 0)}"
            return None, name
        n = int(np.searchsorted(self._starts, feature, "right")) - 1
        if n not in self._features:
            self._features[n] = self.layout.columns[n].features()
        return self.layout.columns[n], self._features[n][feature - self._starts[n]]

    def name(self, feature: int) -> str:
        column, part = self._locate(feature)
        if column is None or not part:
            return part or column.name
        return f"{column.name} = {part}" if isinstance(column, CategoryColumn) else f"{column.name}: {part}"

    def strongest(self, k: int, top: int) -> dict[str, Any]:
        """Class k's largest weights. ``per_unit`` and ``bias`` are for numbers as the file writes them."""
        weights, bias, entries = self.coef[k], float(self.bias[k]), []
        if isinstance(self.layout, Schema):
            for column, start in zip(self.layout.columns, self.layout.starts):
                if isinstance(column, NumberColumn):
                    bias -= weights[start] * column.shift_and_scale[0] / column.shift_and_scale[1]
        used = np.flatnonzero(weights)
        for feature in used[np.argsort(-np.abs(weights[used]), kind="stable")[: top or None]].tolist():
            (column, part), weight = self._locate(feature), float(weights[feature])
            measured = isinstance(column, NumberColumn) and not part
            entries.append(
                {
                    "feature": self.name(feature),
                    "column": column and column.name,
                    "weight": weight,
                    "per_unit": weight / column.shift_and_scale[1] if measured else None,
                }
            )
        return {"label": self.classes[k], "bias": float(bias), "nonzero": len(used), "weights": entries}

    def contributions(self, verdicts: Verdicts, top: int | None) -> list[list[tuple[str, float]]]:
        """For each row, the largest terms of the score (of its predicted class, if there are several)."""
        X = verdicts.X
        sizes = np.diff(X.indptr)
        rows = np.repeat(np.arange(len(sizes)), sizes)
        terms = X.data * self.coef[verdicts.predicted[rows] if len(self.bias) > 1 else 0, X.indices]
        order = np.lexsort((-np.abs(terms), rows))
        order = order[(terms[order] != 0) & (np.arange(len(order)) - X.indptr[rows] < (top or len(order)))]
        names = {feature: self.name(feature) for feature in np.unique(X.indices[order]).tolist()}
        found: list[list[tuple[str, float]]] = [[] for _ in sizes]
        for row, feature, term in zip(rows[order].tolist(), X.indices[order].tolist(), terms[order].tolist()):
            found[row].append((names[feature], term))
        return found
