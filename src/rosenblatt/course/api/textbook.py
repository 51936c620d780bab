"""The functions of ``rosenblatt.textbook``. ``presets`` has its classes."""

from typing import Any

import numpy as np

from rosenblatt.estimators import perceptron


def averaged_perceptron(X_train: Any, y_train: Any, X_test: Any, n_epochs: int = 10) -> list[int]:
    """Predict ±1 for ``X_test`` by the mean weights over ``n_epochs`` passes in order. A score of 0 gives -1.

    >>> averaged_perceptron([[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1], [[0, 1], [0, -1]])
    [1, -1]
    """
    model = perceptron.AveragedPerceptron(max_iter=n_epochs, shuffle=False)
    labels = set(np.ravel(y_train).tolist())
    if len(labels) > 2:
        raise ValueError(f"averaged_perceptron takes two classes, but y_train has {len(labels)}.")
    if len(labels) == 1 and n_epochs > 0:
        for _ in range(n_epochs):
            model.partial_fit(X_train, y_train)  # fit refuses a single class
    else:
        model.fit(X_train, y_train)
    return [1 if score > 0 else -1 for score in model.decision_function(X_test)] if len(X_test) else []


def plot_decision_regions(X: Any, y: Any, classifier: Any, resolution: float = 0.02) -> Any:
    """Draw a classifier's regions in red and blue on the current axes, padded by 1, and return the axes."""
    from rosenblatt.course.views.regions import textbook_regions

    return textbook_regions(X, y, classifier, resolution)
