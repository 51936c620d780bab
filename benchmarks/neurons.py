"""The neurons beside scikit-learn's solvers, at the same penalty."""

import time

import datasets
import numpy as np
from harness import race, ratio, table
from sklearn.linear_model import LogisticRegression, Ridge

from rosenblatt import LinearNeuron, LogisticNeuron

ALPHA = 1.0
# Each case has our class, the peer with its default solver, and the peer as it is when solved exactly.
CASES = {
    "`LogisticNeuron`": (
        LogisticNeuron,
        LogisticRegression(C=1 / ALPHA, max_iter=10_000),
        # L-BFGS stops 1e-4 short on a9a, whatever its tol.
        LogisticRegression(C=1 / ALPHA, solver="newton-cg", tol=1e-12, max_iter=10_000),
    ),
    "`LinearNeuron`": (LinearNeuron, Ridge(ALPHA), Ridge(ALPHA, tol=1e-12)),
}


def run(data):
    rows = []
    for name, make in (
        ("a9a", lambda: datasets.a9a(data)),
        ("nsmc", lambda: datasets.nsmc(data)),
        ("dense 200,000 × 100", lambda: datasets.dense(200_000, 100)),
    ):
        X, y, *_ = make()
        for title, (ours, theirs, solved) in CASES.items():
            exact, timings = solved.fit(X, y), []
            for model in (ours(alpha=ALPHA), theirs):
                time.sleep(1)  # idle BLAS threads spin for a while
                timings += race(lambda model=model, X=X, y=y: model.fit(X, y), repeats=7, warm=True)
            errors = (f"{np.abs(timing.result.coef_ - exact.coef_).max():.1e}" for timing in timings)
            rows.append([f"{title}, {name}", *timings, ratio(*timings[::-1]), " / ".join(errors)])
    return {"neurons": table(["case", "ours", "scikit-learn", "ratio", "largest error of a weight"], rows)}
