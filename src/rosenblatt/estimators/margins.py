"""The margins of labelled rows: how far each lies on the right side of a classifier's boundary."""

import numpy as np

from rosenblatt.engine.classes import class_numbers, engine_labels, find_classes, merge_classes
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import ArrayClassifier
from rosenblatt.estimators.inputs import ArrayLike, Data


def _true_classes(y: ArrayLike, classes: Array, count: int) -> Array:
    """Return the class number of each of ``count`` labels. A label outside ``classes`` is refused."""
    labels = inputs.as_labels(y, count)
    if merge_classes(classes, find_classes(labels)) is not classes:
        raise ValueError(f"y holds a label that is not among the classes {classes.tolist()}.")
    return engine_labels(class_numbers(labels, classes), classes)


def _difference_norms(weights: Array, true_classes: Array, rivals: Array) -> Array:
    """Return ‖weights[true class] - weights[rival class]‖ for each row, computing each pair's only once."""
    pairs, pair_of_row = np.unique(np.c_[true_classes, rivals], axis=0, return_inverse=True)
    norms = np.array([np.linalg.norm(weights[true] - weights[rival]) for true, rival in pairs])
    return norms[pair_of_row.ravel()]


def margins_of(estimator: ArrayClassifier, X: Data, y: ArrayLike, geometric: bool) -> Array:
    """Return each row's label (±1) times its score, or with many classes its true score less the best other.

    If ``geometric``, divide by the length of the weights, which gives the signed distance to the boundary.
    """
    scores = estimator._scored(X, estimator._fitted()).scores
    true_classes = _true_classes(y, estimator.classes_, len(scores))
    is_binary = scores.shape[1] == 1
    if is_binary:
        margins = np.where(true_classes, scores[:, 0], -scores[:, 0])
    else:
        true_scores = np.take_along_axis(scores, true_classes[:, None], 1)[:, 0]
        np.put_along_axis(scores, true_classes[:, None], -np.inf, 1)  # leaves the rivals' scores
        margins = true_scores - scores.max(axis=1)
    if not geometric:
        return margins

    weights = estimator._fitted().explanation.linear_weights.weights
    norms: Array | np.floating
    if is_binary:
        norms = np.linalg.norm(weights)
    else:
        norms = _difference_norms(weights, true_classes, scores.argmax(axis=1))
    if not np.all(norms):
        raise ValueError("The weights are zero, so there is no boundary to measure a distance to.")
    return margins / norms
