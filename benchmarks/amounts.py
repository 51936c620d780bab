"""Amounts: the mean absolute error beside LightGBM's, the ranges' coverage, and the log link's solver."""

from statistics import geometric_mean
from typing import NamedTuple

import datasets
import numpy as np
from harness import race, ratio, table
from lightgbm import LGBMRegressor
from sklearn.linear_model import TweedieRegressor
from sklearn.model_selection import KFold

from rosenblatt import LinearNeuron, TableRegressor

FOLDS = 4
FOLDERS = ("work/amounts", "amounts_test")
PEER = "LightGBM"
LEARNERS = {
    "default": TableRegressor,
    "`auto`": lambda: TableRegressor("auto"),
    PEER: lambda: LGBMRegressor(verbose=-1),
}
ALPHA = 1.0


class Measured(NamedTuple):
    """One learner's results on one table, over all folds."""

    error: float
    covered: list  # the share of amounts in the 90% range, for each third of the predictions
    log_folds: int  # in which the log link was chosen


def measure(make, X, y):
    predicted = np.zeros(len(y))
    is_covered = np.zeros(len(y), bool)
    log_folds = 0
    for trained, tested in KFold(FOLDS, shuffle=True, random_state=0).split(X):
        model = make().fit(X.iloc[trained], y[trained])
        predicted[tested] = model.predict(X.iloc[tested])
        if isinstance(model, TableRegressor):
            low, high = model.predict_interval(X.iloc[tested]).T
            is_covered[tested] = (low <= y[tested]) & (y[tested] <= high)
            log_folds += model.link_ == "log"
    thirds = np.array_split(np.argsort(predicted), 3)
    return Measured(np.abs(predicted - y).mean(), [is_covered[rows].mean() for rows in thirds], log_folds)


def thirds_text(shares):
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def error_table(data, folder):
    ours = [name for name in LEARNERS if name != PEER]
    rows = []
    ratios = []
    coverages = []
    for path in sorted((data / folder).iterdir()):
        name = path.name.removesuffix(".csv.gz")
        X, y = datasets.public_table(data, name, folder)
        results = {learner: measure(make, X, y) for learner, make in LEARNERS.items()}
        ratios.append([results[learner].error / results[PEER].error for learner in ours])
        coverages.append([results[learner].covered for learner in ours])
        cells = [f"{value:.3f}" for value in ratios[-1]] + [thirds_text(shares) for shares in coverages[-1]]
        rows.append(
            [name, f"{results[PEER].error:,.5g}", f"{results['default'].log_folds} of {FOLDS}", *cells]
        )
    mean_ratios = [f"**{geometric_mean(column):.3f}**" for column in zip(*ratios)]
    rows.append(["mean", "", "", *mean_ratios, *map(thirds_text, np.mean(coverages, axis=0))])
    header = [f"`{folder}`", f"{PEER}'s MAE", "log link", *ours, *(f"covered, {name}" for name in ours)]
    return table(header, rows)


def solver_table(rows=200_000, width=100):
    generator = np.random.default_rng(0)
    X = generator.standard_normal((rows, width))
    y = generator.poisson(np.exp(X @ generator.normal(0, 0.1, width))).astype(float)
    exact = TweedieRegressor(power=1, alpha=ALPHA / rows, solver="newton-cholesky", tol=1e-12).fit(X, y)
    models = (LinearNeuron(link="log", alpha=ALPHA), TweedieRegressor(power=1, alpha=ALPHA / rows))
    # Each runs by itself, since idle BLAS threads spin for a while.
    ours, theirs = (race(lambda model=model: model.fit(X, y), repeats=7, warm=True)[0] for model in models)
    errors = " / ".join(f"{np.abs(model.coef_ - exact.coef_).max():.1e}" for model in models)
    return table(
        ["case", "ours", "`TweedieRegressor`", "ratio", "largest error of a weight"],
        [[f"counts, dense {rows:,} × {width}", ours, theirs, ratio(theirs, ours), errors]],
    )


def run(data):
    return {
        "amount-errors": "\n".join(error_table(data, folder) for folder in FOLDERS),
        "log-link": solver_table(),
    }
