"""Single rows, predicting, default settings, memory, parsing, and starting the command."""

import tempfile
from pathlib import Path

import datasets
import text_files
from harness import ROSENBLATT, added_memory, process, race, ratio, table
from river import linear_model as river
from sklearn import linear_model
from sklearn.datasets import load_svmlight_file

from rosenblatt import AveragedPerceptron, Perceptron
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options


def row(what, peer, ours, theirs):
    return [what, ours, peer, theirs, ratio(theirs, ours)]


def single_rows():
    X, y, *_ = datasets.dense(2000, 20)
    pairs = [(X[n : n + 1], y[n : n + 1]) for n in range(len(X))]
    records = [(dict(enumerate(x)), bool(label)) for x, label in zip(X.tolist(), y)]
    ours, theirs, stream = (
        Perceptron().partial_fit(X, y),
        linear_model.Perceptron().partial_fit(X, y, [0, 1]),
        river.Perceptron(),
    )
    learn = race(
        lambda: [ours.partial_fit(*pair) for pair in pairs],
        lambda: [theirs.partial_fit(*pair) for pair in pairs],
        lambda: [stream.learn_one(*record) for record in records],
        calls=len(X),
        warm=True,
    )
    predict = race(
        lambda: [ours.predict(x) for x, _ in pairs],
        lambda: [theirs.predict(x) for x, _ in pairs],
        lambda: [stream.predict_one(x) for x, _ in records],
        calls=len(X),
        warm=True,
    )
    for what, (own, *peers) in (("`partial_fit`", learn), ("`predict`", predict)):
        for peer, timing in zip(("scikit-learn", "river"), peers):
            yield row(f"{what}, one row of 20 features", peer, own, timing)


def batches():
    for what, make in (
        ("dense 200,000 × 100", lambda: datasets.dense(200_000, 100)),
        ("dense 60,000 × 784, 10 classes", lambda: datasets.dense(60_000, 784, 10)),
        ("sparse 300,000", lambda: datasets.zipf(300_000)),
        ("sparse 100,000, 20 classes", lambda: datasets.zipf(100_000, 20)),
    ):
        X, _, X_few, y_few = make()
        models = [kind(max_iter=1).fit(X_few, y_few) for kind in (Perceptron, linear_model.Perceptron)]
        timings = [
            race(lambda model=model, X=X: model.predict(X), repeats=9, warm=True)[0] for model in models
        ]  # apart: idle BLAS threads spin
        yield row(f"`predict`, {what}", "scikit-learn", *timings)


def defaults(data):
    for what, (X, y, X_test, y_test) in [("200,000 noisy rows", datasets.dense(200_000, 100))] + (
        [("a9a", datasets.a9a(data))] if data.is_dir() else []
    ):
        ours, theirs = race(
            lambda X=X, y=y: Perceptron().fit(X, y),
            lambda X=X, y=y: linear_model.Perceptron().fit(X, y),
            repeats=7,
        )
        scores = " / ".join(f"{100 * timing.result.score(X_test, y_test):.1f}" for timing in (ours, theirs))
        yield row(f"`Perceptron().fit`, {what} (accuracy {scores})", "scikit-learn", ours, theirs)


def parsing():
    with tempfile.TemporaryDirectory() as folder:
        path = text_files.libsvm(Path(folder, "rows"), 10**8)
        timings = race(
            lambda: list(open_data(str(path), Options(), Notes()).chunks),
            lambda: load_svmlight_file(path),
            repeats=3,
            warm=True,
        )
    return row("parsing 100 MB of LIBSVM", "`load_svmlight_file`", *timings)


def run(data):
    (start,) = race(lambda: process(*ROSENBLATT, "--help"))
    rows = [
        *single_rows(),
        *batches(),
        *defaults(data),
        parsing(),
        ["`rosenblatt --help`", start, "", "", ""],
    ]
    X, y, *_ = datasets.dense(1_250_000, 100)
    extra = added_memory(lambda: AveragedPerceptron().fit(X, y))
    return {
        "calls": table(["work", "ours", "peer", "theirs", "ratio"], rows)
        + f"\n`fit` on a 1 GB array adds {extra:.0f} MB.\n"
    }
