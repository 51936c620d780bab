"""Precision, recall and F1 from counts, for classes and for tags alike."""

from collections import Counter
from typing import Any


def class_scores(pairs: Counter, names: list[str], unit: str = "rows") -> list[dict[str, Any]]:
    """Return each class's precision, recall and F1. ``pairs`` counts the (true, predicted) class numbers."""
    true = Counter[int]()
    predicted = Counter[int]()
    for (true_class, predicted_class), count in pairs.items():
        true[true_class] += count
        predicted[predicted_class] += count
    return [
        {"label": name, unit: true[k], **shares(pairs[k, k], predicted[k], true[k])}
        for k, name in enumerate(names)
    ]


def shares(right: int, predicted: int, true: int) -> dict[str, float | None]:
    return {
        "precision": right / predicted if predicted else None,
        "recall": right / true if true else None,
        "f1": 2 * right / (predicted + true) if predicted + true else None,
    }
