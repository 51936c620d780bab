"""The kernel perceptron, passive-aggressive steps, penalties and forgetting."""

import sys
from pathlib import Path
from statistics import geometric_mean

import datasets
import numpy as np
from fitting import EPOCHS, GENERATED
from harness import process, race, ratio, table
from sklearn import linear_model
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from rosenblatt import AveragedPerceptron, KernelPerceptron, PassiveAggressiveClassifier, Perceptron

CHANGE, RECOVERY, STREAM = 20_000, 1_000, 30_000
ALL_FASHION = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})
import datasets, rosenblatt
X, y, *test = datasets.fashion()
print(rosenblatt.KernelPerceptron().fit(X, y).score(*test))
"""


def kernel_sets(data):
    for name in ("phoneme", "magic", "letter"):
        X, X_test, y, y_test = train_test_split(*datasets.public_table(data, name), random_state=0)
        scaler = StandardScaler().fit(X)
        yield name, scaler.transform(X), y, scaler.transform(X_test), y_test
    X, y, *test = datasets.fashion()
    yield "Fashion-MNIST, 10,000 rows", X[:10_000], y[:10_000], *test


def kernels(data):
    rows, ratios, models = [], [], (KernelPerceptron(), SVC())
    for name, X, y, X_test, y_test in kernel_sets(data):
        models[0].fit(X[:3000], y[:3000]).predict(X_test[:9])
        repeats = 1 if X.shape[1] > 100 else 3
        fits = race(*(lambda own=own, X=X, y=y: own.fit(X, y) for own in models), repeats=repeats)
        tests = race(*(lambda own=own, X=X_test: own.predict(X) for own in models), repeats=repeats)
        ours, theirs = (np.array([fit.median, test.median]) for fit, test in zip(fits, tests))
        ratios.append([*(theirs / ours), theirs.sum() / ours.sum()])
        accuracy = " / ".join(f"{100 * np.mean(own.result == y_test):.1f}" for own in tests)
        rows.append(
            [
                name,
                accuracy,
                fits[0],
                ratio(*fits[::-1]),
                tests[0],
                ratio(*tests[::-1]),
                f"{ratios[-1][-1]:.1f}×",
            ]
        )
    fit, predict, both = (f"{geometric_mean(own):.1f}×" for own in zip(*ratios))
    rows.append(["geometric mean", "", "", fit, "", predict, both])
    (whole,) = race(lambda: process(sys.executable, "-c", ALL_FASHION), repeats=1)
    return table(["data", "accuracy, %", "`fit`", "ratio", "`predict`", "ratio", "both"], rows) + (
        f"\nOn all of Fashion-MNIST it reaches {float(whole.result.out):.1%}, and the process takes {whole} "
        f"and {whole.result.peak_mb:,.0f} MB.\n"
    )


def steps():
    rows, ratios = [], []
    for name, make, orders in GENERATED:
        X, y, *_ = make()
        for shuffle in orders:
            same = {"max_iter": EPOCHS, "tol": None, "shuffle": shuffle, "n_jobs": 2}
            their_steps = linear_model.SGDClassifier(penalty=None, learning_rate="pa1", eta0=1, **same)
            pairs = [(PassiveAggressiveClassifier(**same), their_steps)] + [
                (
                    Perceptron(penalty=own, multi_class="ovr", **same),
                    linear_model.Perceptron(penalty=own, **same),
                )
                for own in ("l2", "l1")
            ]
            ratios.append([])
            for pair in pairs:
                pair[0].fit(X[:200], y[:200])
                ours, theirs = race(
                    *(lambda own=own, X=X, y=y: own.fit(X, y) for own in pair),
                    repeats=3 if y.max() == 1 else 1,
                )
                ratios[-1].append(theirs.median / ours.median)
            rows.append([name if shuffle else f"{name}, in order", *(f"{own:.1f}×" for own in ratios[-1])])
    rows.append(["geometric mean", *(f"{geometric_mean(own):.1f}×" for own in zip(*ratios))])
    return table(["case", "passive-aggressive", "L2", "L1"], rows)


def drift(seed):
    """Whether each row was predicted rightly, before it was learned from."""
    from river.linear_model import LogisticRegression

    rng = np.random.default_rng(seed)
    X, (old, new) = rng.standard_normal((STREAM, 10)), rng.standard_normal((2, 10))
    y = (np.r_[X[:CHANGE] @ old, X[CHANGE:] @ new] > 0) ^ (rng.random(STREAM) < 0.03)
    ours = [AveragedPerceptron(half_life=own).partial_fit(X[:1], y[:1], [False, True]) for own in (500, None)]
    theirs, predicted = LogisticRegression(), []
    for n in range(1, STREAM):
        row, record = X[n : n + 1], dict(enumerate(X[n].tolist()))
        predicted.append([*(own.predict(row)[0] for own in ours), theirs.predict_one(record)])
        for own in ours:
            own.partial_fit(row, y[n : n + 1])
        theirs.learn_one(record, bool(y[n]))
    return np.array(predicted) == y[1:, None]


def forgetting():
    right = np.mean([drift(seed) for seed in range(20)], axis=0)
    spans = {
        "before the change": slice(RECOVERY, CHANGE),
        "the first 1,000 rows after it": slice(CHANGE, CHANGE + RECOVERY),
        "from 1,000 to 5,000 rows after it": slice(CHANGE + RECOVERY, CHANGE + 5 * RECOVERY),
        "from 1,000 to 10,000 rows after it": slice(CHANGE + RECOVERY, None),
    }
    rows = [[name, *(f"{own:.1%}" for own in right[span].mean(axis=0))] for name, span in spans.items()]
    return table(["rows", "`half_life=500`", "no `half_life`", "river's `LogisticRegression()`"], rows)


def run(data):
    return {"kernel": kernels(data), "steps": steps(), "drift": forgetting()}
