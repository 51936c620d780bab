"""The neurons beside scikit-learn's solvers, at the same penalty."""

import time

import datasets
import numpy as np
from harness import race, ratio, table
from sklearn.linear_model import LogisticRegression, Ridge

from rosenblatt import LinearNeuron, LogisticNeuron

ALPHA = 1.0
PAIRS = {
    "`LogisticNeuron`": (
        LogisticNeuron,
        lambda **settings: LogisticRegression(C=1 / ALPHA, max_iter=10_000, **settings),
    ),
    "`LinearNeuron`": (LinearNeuron, lambda **settings: Ridge(ALPHA, **settings)),
}


def run(data):
    rows = []
    for name, make in (
        ("a9a", lambda: datasets.a9a(data)),
        ("nsmc", lambda: datasets.nsmc(data)),
        ("dense 200,000 × 100", lambda: datasets.dense(200_000, 100)),
    ):
        X, y, *_ = make()
        for title, (ours, theirs) in PAIRS.items():
            exact, timings = theirs(tol=1e-12).fit(X, y), []
            for model in (ours(alpha=ALPHA), theirs()):
                time.sleep(1)  # idle BLAS threads spin for a while
                timings += race(lambda model=model, X=X, y=y: model.fit(X, y), repeats=7, warm=True)
            errors = (f"{np.abs(timing.result.coef_ - exact.coef_).max():.1e}" for timing in timings)
            rows.append([f"{title}, {name}", *timings, ratio(*timings[::-1]), " / ".join(errors)])
    return {"neurons": table(["case", "ours", "scikit-learn", "ratio", "largest error of a weight"], rows)}
