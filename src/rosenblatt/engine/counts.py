"""Precision, recall and F1 from counts, for classes and for tags alike."""

from collections import Counter
from typing import Any


def class_scores(pairs: Counter, names: list[str], unit: str = "rows") -> list[dict[str, Any]]:
    """Each class's precision, recall and F1 from counts of (true, predicted); None where undefined."""
    true, predicted = Counter(), Counter()  # type: ignore[var-annotated]
    for (a, b), count in pairs.items():
        true[a] += count
        predicted[b] += count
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
