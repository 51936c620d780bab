"""Precision, recall and F1 from counts, for classes and for tags alike."""

from collections import Counter
from typing import Any


def class_scores(pairs: Counter, names: list[str], unit: str = "rows") -> list[dict[str, Any]]:
    """Return a dict for each class, with its label, number of true rows, precision, recall and F1.

    ``pairs`` counts the (true, predicted) class numbers, and ``unit`` is the key for the number of rows.
    """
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
    """Return precision, recall and F1, from the numbers of right, predicted and true items.

    A score whose denominator is 0 is None.
    """
    return {
        "precision": right / predicted if predicted else None,
        "recall": right / true if true else None,
        "f1": 2 * right / (predicted + true) if predicted + true else None,
    }
