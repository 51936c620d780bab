"""Ten public tables, beside gradient boosting and logistic regression."""

import statistics

import datasets
import numpy as np
from harness import duration, race, table
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from rosenblatt import TableClassifier

NAMES = ["adult", "credit", "krkp", "letter", "magic", "phoneme", "segment", "spambase", "telco", "waveform"]


def logistic(X):
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), list(X.select_dtypes("number"))
    encoder = make_column_transformer(numbers, remainder=OneHotEncoder(handle_unknown="ignore"))
    return make_pipeline(encoder, LogisticRegression(max_iter=1000))


def measure(X, y):
    """The mean accuracy of each learner, the time to fit ours and LightGBM, and the terms that we chose."""
    scores, seconds, chosen = [], [], set()
    for inside, outside in StratifiedKFold(4, shuffle=True, random_state=0).split(X, y):
        rows = X.iloc[inside], y[inside]
        others = [logistic(X).fit(*rows), TableClassifier().fit(*rows)]
        auto, boosted = race(
            lambda rows=rows: TableClassifier(terms="auto").fit(*rows),
            lambda rows=rows: LGBMClassifier(verbose=-1).fit(*rows),
            repeats=3,
        )
        models = [*others, auto.result, boosted.result]
        scores.append([100 * np.mean(model.predict(X.iloc[outside]) == y[outside]) for model in models])
        seconds.append([auto.median, boosted.median])
        chosen.add(auto.result.terms_)
    return np.mean(scores, axis=0), np.mean(seconds, axis=0), chosen


def run(data):
    rows, means, ratios = [], [], []
    for name in NAMES:
        scores, (ours, theirs), chosen = measure(*datasets.public_table(data, name))
        means.append(scores)
        ratios.append(theirs / ours)
        times = [duration(ours), duration(theirs), f"{ratios[-1]:.1f}×"]
        rows.append([name, *(f"{score:.1f}" for score in scores), ", ".join(sorted(chosen)), *times])
    speed = f"{statistics.geometric_mean(ratios):.2f}×"
    rows.append(["mean", *(f"{score:.2f}" for score in np.mean(means, axis=0)), "", "", "", speed])
    header = [
        "table",
        "logistic",
        "`linear`",
        "`auto`",
        "LightGBM",
        "chosen",
        "`auto` fit",
        "theirs",
        "ratio",
    ]
    return {"accuracy": table(header, rows)}
