"""``fit`` beside scikit-learn's, and how its time grows."""

import json
from statistics import geometric_mean

import datasets
import numpy as np
from harness import added_memory, duration, race, ratio, table
from scipy import sparse
from sklearn import linear_model

from rosenblatt import AveragedPerceptron, Perceptron

EPOCHS = 10
BOTH, SHUFFLED = (False, True), (True,)
GENERATED = [
    ("dense 200,000 × 100", lambda: datasets.dense(200_000, 100), BOTH),
    ("dense 200,000 × 100, float32", lambda: datasets.dense(200_000, 100, dtype=np.float32), BOTH),
    ("dense 1,000,000 × 20", lambda: datasets.dense(1_000_000, 20), SHUFFLED),
    ("dense 60,000 × 784, 10 classes", lambda: datasets.dense(60_000, 784, 10), SHUFFLED),
    ("sparse 300,000", lambda: datasets.zipf(300_000), BOTH),
    ("sparse 100,000, 20 classes", lambda: datasets.zipf(100_000, 20), SHUFFLED),
]


def their_averaged(**settings):
    return linear_model.SGDClassifier(
        "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True, tol=None, **settings
    )


def floor(X):
    arrays = [X.data, X.indices] if sparse.issparse(X) else [X.ravel()]
    words = [array.view(np.uint32) for array in arrays]
    return duration(EPOCHS * race(lambda: [np.bitwise_or.reduce(w) for w in words], repeats=9)[0].median)


def measure(models, X, y, X_test, y_test):
    """Ours, theirs, and perhaps ours in joint mode."""
    models[0].fit(X, y)
    memory = [added_memory(lambda model=model: model.fit(X, y)) for model in models[:2]]
    ours, theirs, *joint = race(
        *(lambda model=model: model.fit(X, y) for model in models), repeats=3 if y.max() > 1 else 7
    )
    accuracy = [f"{100 * model.score(X_test, y_test):.1f}" for model in models]
    cells = [
        ours,
        theirs,
        ratio(theirs, ours),
        " / ".join(accuracy[:2]),
        " / ".join(f"{mb:.0f}" for mb in memory),
    ]
    return theirs.median / ours.median, cells, f"{joint[0]}, {accuracy[2]}%" if joint else ""


def growth():
    rows = []
    for what, small, large in (
        ("rows: 100,000 to 1,000,000", (100_000, 100), (1_000_000, 100)),
        ("features: 100 to 1,000", (100_000, 100), (100_000, 1000)),
        ("classes: 10 to 100", (50_000, 100, 10), (50_000, 100, 100)),
    ):
        sets = datasets.dense(*small)[:2], datasets.dense(*large)[:2]
        before, after = race(*(lambda pair=pair: AveragedPerceptron().fit(*pair) for pair in sets), repeats=3)
        rows.append([what, before, after, ratio(after, before)])
    return table(["ten times the", "before", "after", "growth"], rows)


def run(data):
    real = [
        ("a9a", lambda: datasets.a9a(data), SHUFFLED),
        ("nsmc", lambda: datasets.nsmc(data), SHUFFLED),
    ] * data.is_dir()
    real += [("Fashion-MNIST", datasets.fashion, SHUFFLED)] * datasets.FASHION.is_dir()
    rows, ratios = {"averaged": [], "plain": []}, {"averaged": {}, "plain": {}}
    for name, make, orders in GENERATED + real:
        parts = make()
        for shuffle in orders:
            case, settings = (
                name + ", in order" * (not shuffle),
                {"max_iter": EPOCHS, "shuffle": shuffle, "n_jobs": 2},
            )
            joint = [AveragedPerceptron(**settings)] * bool(parts[1].max() > 1)
            models = [
                AveragedPerceptron(multi_class="ovr", **settings),
                their_averaged(random_state=0, **settings),
                *joint,
            ]
            ratios["averaged"][case], cells, jointly = measure(models, *parts)
            rows["averaged"].append([case, *cells, floor(parts[0]), jointly])
            models = [
                Perceptron(multi_class="ovr", tol=None, **settings),
                linear_model.Perceptron(tol=None, **settings),
            ]
            ratios["plain"][case], cells, _ = measure(models, *parts)
            rows["plain"].append([case, *cells])
    header, results = ["case", "ours", "scikit-learn", "ratio", "accuracy, %", "memory, MB"], {}
    for kind, extra in (("averaged", ["floor", "our joint mode"]), ("plain", [])):
        mean = geometric_mean(list(ratios[kind].values())[:9])
        results[kind] = (
            table(header + extra, rows[kind])
            + f"\nGeometric mean of the nine generated cases: **{mean:.1f}×**.\n"
        )
    return {**results, "growth": growth(), "chart": json.dumps(ratios)}
