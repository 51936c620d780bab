"""Data that several test files use."""

import numpy as np

WORKSHEET = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND, XOR = (CORNERS, [-1, -1, -1, 1]), (CORNERS, [-1, 1, 1, -1])


def noisy(rows=200, width=37, classes=2, seed=0, dtype=np.float64):
    """Half of the cells are zero, and a tenth of the labels are random."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, width)) * (rng.random((rows, width)) < 0.5)
    y = (X @ rng.standard_normal((width, classes))).argmax(axis=1)
    y = np.where(rng.random(rows) < 0.1, rng.integers(classes, size=rows), y)
    y[:classes] = range(classes)
    return X.astype(dtype), y


def iris2():
    from sklearn.datasets import load_iris

    return load_iris().data[:100, [0, 2]], np.repeat([-1, 1], 50)


def sonar(data):
    cells = np.loadtxt(data / "sonar/sonar.all-data", str, delimiter=",")
    return cells[:, :-1].astype(float), cells[:, -1]


def bits(model):
    return model.coef_.tobytes(), model.intercept_.tobytes()
