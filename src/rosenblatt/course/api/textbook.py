"""The functions of ``rosenblatt.textbook``. ``presets`` has its classes."""

from typing import Any

import numpy as np

from rosenblatt.estimators import perceptron


def averaged_perceptron(X_train: Any, y_train: Any, X_test: Any, n_epochs: int = 10) -> list[int]:
    """Train an averaged perceptron on the rows in order, from zero weights, and predict new rows.

    Parameters
    ----------
    X_train : array-like of shape (n_rows, n_features)
        The training rows.
    y_train : array-like of shape (n_rows,)
        Their labels, usually -1 and +1. Of any other two, the later in sorted order counts as +1.
    X_test : array-like of shape (n_test_rows, n_features)
        The rows to predict.
    n_epochs : int, default=10
        The number of passes over the training rows.

    Returns
    -------
    list of int
        For each test row, +1 if its score under the mean weights of all steps is above 0, and else -1.

    Examples
    --------
    >>> averaged_perceptron([[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1], [[0, 1], [0, -1]])
    [1, -1]
    """
    model = perceptron.AveragedPerceptron(max_iter=n_epochs, shuffle=False)
    class_count = len(set(np.ravel(y_train).tolist()))
    if class_count > 2:
        raise ValueError(f"averaged_perceptron takes two classes, but y_train has {class_count}.")
    if class_count == 1 and n_epochs > 0:
        for _ in range(n_epochs):
            model.partial_fit(X_train, y_train)  # fit refuses a single class
    else:
        model.fit(X_train, y_train)
    if len(X_test) == 0:
        return []
    return [1 if score > 0 else -1 for score in model.decision_function(X_test)]


def plot_decision_regions(X: Any, y: Any, classifier: Any, resolution: float = 0.02) -> Any:
    """Draw rows over a classifier's decision regions, in red and blue, on pyplot's current axes.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows. The first two features are drawn, and any others are held at their means.
    y : array-like of shape (n_rows,)
        Each row's label.
    classifier : object
        Any fitted model with a ``predict`` method.
    resolution : float, default=0.02
        The spacing of the grid on which the regions are predicted, in the features' units.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, which reach 1 beyond the rows on every side.

    Examples
    --------
    >>> from matplotlib import pyplot
    >>> from rosenblatt.textbook import Perceptron
    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> ax = plot_decision_regions(X, y, Perceptron().fit(X, y))
    >>> [float(limit) for limit in ax.get_xlim()]
    [-2.0, 4.0]
    >>> pyplot.close()
    """
    from rosenblatt.course.views.regions import textbook_regions  # Matplotlib is slow to load

    return textbook_regions(X, y, classifier, resolution)
