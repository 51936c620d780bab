"""Parameter mixing on Dask: time by workers, and accuracy by shards."""

import dask.array as da
import datasets
from harness import race, ratio, table

from rosenblatt import AveragedPerceptron, fit_dask
from rosenblatt.training.distributed.cluster import connected


def run(data):
    # Many classes, so that an epoch's arithmetic outweighs its scheduling.
    X = da.random.default_rng(0).standard_normal((400_000, 100), chunks=(50_000, 100))
    y, timings = X[:, :50].argmax(axis=1), []
    for workers in (1, 2):
        with connected("local", workers) as client:
            fit_dask(AveragedPerceptron(max_iter=1), X, y, client=client)
            timings += race(
                lambda client=client: fit_dask(AveragedPerceptron(), X, y, client=client), repeats=3
            )
    rows = [
        [f"{n} worker{'s' * (n > 1)}", timing, ratio(timings[0], timing)]
        for n, timing in enumerate(timings, 1)
    ]
    text = table(["400,000 × 100, 50 classes, 8 shards", "time", "speed-up"], rows)
    if data.is_dir():
        X, y, X_test, y_test = datasets.a9a(data)
        order, shards = y.argsort(kind="stable"), (1, 8, 64)
        rows = da.from_array(X[order], (4000, -1), asarray=False)
        with connected("local", 2) as client:
            models = [fit_dask(AveragedPerceptron(), rows, y[order], client=client, shards=n) for n in shards]
        scores = [f"{model.score(X_test, y_test):.1%}" for model in models]
        text += "\n" + table(["shards", *shards], [["accuracy on a9a, sorted by label", *scores]])
    return {"dask": text}
