"""A linear model's weights by name."""

from typing import Any

import numpy as np

from rosenblatt.model.model import Model


class Weights:
    """With two classes there is one row of weights, and it speaks for the positive class."""

    def __init__(self, model: Model) -> None:
        model.require_weights()
        labels, sign = model.labels, -1 if model.labels.flipped else 1
        weights, bias = model.state.answer()
        self.layout, self.coef, self.bias = model.layout.shown(), sign * weights + 0, sign * bias + 0
        self.classes = labels.names if len(bias) > 1 else [labels.names[labels.positive or 0]]

    def strongest(self, top: int) -> list[dict[str, Any]]:
        return [self._strongest(k, top) for k in range(len(self.bias))]

    def _strongest(self, k: int, top: int) -> dict[str, Any]:
        """Class k's largest weights. ``per_unit`` and ``bias`` are for numbers as the file writes them."""
        weights, bias, entries = self.coef[k], float(self.bias[k]), []
        for n, (shift, scale) in self.layout.scales().items():
            bias -= weights[n] * shift / scale
        used = np.flatnonzero(weights)
        for n in used[np.argsort(-np.abs(weights[used]), kind="stable")[: top or None]].tolist():
            feature, weight = self.layout.feature(n), float(weights[n])
            entries.append(
                {
                    "feature": feature.name,
                    "column": feature.column,
                    "weight": weight,
                    "per_unit": weight / feature.scale.scale if feature.scale else None,
                }
            )
        return {"label": self.classes[k], "bias": float(bias), "nonzero": len(used), "weights": entries}
