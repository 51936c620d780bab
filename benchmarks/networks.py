"""The multilayer perceptron beside PyTorch, scikit-learn, and its matrix products alone."""

from itertools import pairwise

import datasets
import numpy as np
import torch
from harness import added_memory, race, ratio, table
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from rosenblatt import MultilayerPerceptron

CASES = [((100, 128, 128, 10), 64, 32_000), ((784, 256, 256, 10), 128, 12_800)]  # sizes, batch, rows
EPOCHS = 5


def with_torch(X, y, sizes, batch):
    layers = [part for pair in pairwise(sizes) for part in (torch.nn.Linear(*pair), torch.nn.ReLU())]
    network, X, y = torch.nn.Sequential(*layers[:-1]), torch.from_numpy(X), torch.from_numpy(y)
    optimiser = torch.optim.AdamW(network.parameters(), 0.003, fused=True)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(y)).split(batch):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(X[rows]), y[rows]).backward()
            optimiser.step()


def products(sizes, batch, steps):
    """Only the products that backpropagation needs, by BLAS, on arrays that stay in place."""
    values, results = ([np.ones((batch, size), np.float32) for size in sizes] for _ in range(2))
    weights, gradients = ([np.ones(pair, np.float32) for pair in pairwise(sizes)] for _ in range(2))
    for _ in range(steps):
        for n, matrix in enumerate(weights):
            np.dot(values[n], matrix, out=results[n + 1])
            np.dot(values[n].T, values[n + 1], out=gradients[n])
            if n:
                np.dot(values[n + 1], matrix.T, out=results[n])


def epochs(sizes, batch, rows):
    X, y, *_ = datasets.dense(rows, sizes[0], sizes[-1], np.float32)
    shared = {
        "hidden_layer_sizes": sizes[1:-1],
        "batch_size": batch,
        "max_iter": EPOCHS,
        "early_stopping": False,
    }
    ours, by_torch, by_sklearn, floor = race(
        lambda: MultilayerPerceptron(**shared, n_networks=1, n_jobs=1).fit(X, y),
        lambda: with_torch(X, y, sizes, batch),
        lambda: MLPClassifier(**shared).fit(X, y),
        lambda: products(sizes, batch, EPOCHS * rows // batch),
        calls=EPOCHS,
        warm=True,
    )
    name = f"{'-'.join(map(str, sizes))}, batches of {batch}, {rows:,} rows"
    return [
        name,
        ours,
        by_torch,
        ratio(by_torch, ours),
        by_sklearn,
        ratio(by_sklearn, ours),
        f"{ours.median / floor.median:.2f}",
    ]


def growth():
    rows = []
    for count in (30_000, 300_000):
        X, y, *_ = datasets.dense(count, 100, 10, np.float32)
        model = MultilayerPerceptron(max_iter=EPOCHS)
        (timing,) = race(lambda model=model, X=X, y=y: model.fit(X, y), repeats=3)
        rows.append(
            [f"{count:,}", timing, f"{added_memory(lambda model=model, X=X, y=y: model.fit(X, y)):.0f} MB"]
        )
    return table(["rows", "five epochs", "added memory"], rows)


def run(data):
    torch.set_num_threads(1)
    with threadpool_limits(1):
        rows = [epochs(*case) for case in CASES]
    header = ["one epoch", "ours", "PyTorch", "ratio", "scikit-learn", "ratio", "our time over the products'"]
    results = {"networks": table(header, rows), "network-growth": growth()}
    if datasets.FASHION.is_dir():
        X, y, X_test, y_test = datasets.fashion()
        (timing,) = race(lambda: MultilayerPerceptron().fit(X, y), repeats=1)
        results["fashion"] = (
            f"On Fashion-MNIST, the defaults reach {timing.result.score(X_test, y_test):.2%} in {timing}.\n"
        )
    return results
