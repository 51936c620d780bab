"""Public tables that nothing was tuned on, beside gradient boosting.

Every learner has its defaults and all cores.
"""

import time
from collections import defaultdict
from statistics import geometric_mean

import datasets
import numpy as np
from catboost import CatBoostClassifier, CatBoostRegressor
from harness import duration, table
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from rosenblatt import TableClassifier, TableRegressor

FOLDS = 4
PAUSE = 0.3  # seconds before each fit, in which the last learner's idle threads stop spinning


def prepared(X, model):
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), list(X.select_dtypes("number"))
    encoder = make_column_transformer(numbers, remainder=OneHotEncoder(handle_unknown="ignore"))
    return make_pipeline(encoder, model)


def catboost(X, kind):
    """CatBoost takes no gaps in a column of categories."""
    words = list(X.select_dtypes("category"))
    filled = FunctionTransformer(
        lambda X: X.assign(**{name: X[name].astype(object).fillna("?") for name in words})
    )
    return make_pipeline(filled, kind(verbose=0, allow_writing_files=False, cat_features=words))


def classifiers(X, y):
    return {
        "default": TableClassifier,
        "`averaged`": lambda: TableClassifier("averaged", terms="auto"),
        "`multilayer`": lambda: TableClassifier("multilayer"),
        "`auto`": lambda: TableClassifier("auto"),
        "LightGBM": lambda: LGBMClassifier(verbose=-1),
        "CatBoost": lambda: catboost(X, CatBoostClassifier),
        "scikit-learn MLP": lambda: prepared(X, MLPClassifier(random_state=0)),
    }


def regressors(X, y):
    return {
        "default": TableRegressor,
        "`multilayer`": lambda: TableRegressor("multilayer"),
        "`auto`": lambda: TableRegressor("auto"),
        "LightGBM": lambda: LGBMRegressor(verbose=-1),
        "CatBoost": lambda: catboost(X, CatBoostRegressor),
        "scikit-learn MLP": lambda: prepared(
            X, TransformedTargetRegressor(MLPRegressor(random_state=0), transformer=StandardScaler())
        ),
    }


def class_scores(model, X, y):
    chances = model.predict_proba(X)
    return {"score": 100 * np.mean(model.predict(X).ravel() == y), "loss": log_loss(y, chances)}


def amount_scores(model, X, y):
    scores = {"score": 100 * r2_score(y, model.predict(X))}
    if isinstance(model, TableRegressor):
        low, high = model.predict_interval(X).T
        scores["covered"] = 100 * np.mean((low <= y) & (y <= high))
    return scores


def measure(data, folder, learners, scores_of, folds):
    """Return results[learner][measure][table], each a mean over the folds."""
    results = defaultdict(lambda: defaultdict(dict))
    for n, path in enumerate(sorted((data / folder).iterdir())):
        name = path.name.removesuffix(".csv.gz")
        X, y = datasets.public_table(data, name, folder)
        for learner, make in learners(X, y).items():
            if not n:  # loads the libraries and the kernels
                make().fit(X[:300], y[:300])
            found = []
            for inside, outside in folds(FOLDS, shuffle=True, random_state=0).split(X, y):
                model, rows = make(), (X.iloc[inside], y[inside])
                time.sleep(PAUSE)
                start = time.perf_counter()
                model.fit(*rows)
                found.append(
                    {"seconds": time.perf_counter() - start, **scores_of(model, X.iloc[outside], y[outside])}
                )
            for key in found[0]:
                results[learner][key][name] = np.mean([fold[key] for fold in found])
    return results


def mean(results, learner, key):
    return np.mean(list(results[learner][key].values()))


def times(results, learner, peer):
    """The geometric mean of the learner's time over the peer's, on the tables that both ran on."""
    ours, theirs = results[learner]["seconds"], results[peer]["seconds"]
    return geometric_mean(ours[name] / theirs[name] for name in ours.keys() & theirs.keys())


def score_table(results):
    """A score of `auto` is in bold where either boosting library beats it."""
    learners = list(results)
    rows = []
    for name in results["`auto`"]["score"]:
        scores = {learner: results[learner]["score"][name] for learner in learners}
        lost = scores["`auto`"] < max(scores["LightGBM"], scores["CatBoost"])
        rows.append(
            [
                name,
                *(
                    f"**{score:.2f}**" if lost and learner == "`auto`" else f"{score:.2f}"
                    for learner, score in scores.items()
                ),
            ]
        )
    rows.append(["mean", *(f"{mean(results, learner, 'score'):.2f}" for learner in learners)])
    for key, title, form in (
        ("loss", "mean log loss", "{:.3f}"),
        ("covered", "within the 90% range", "{:.1f}%"),
    ):
        if key in results["`auto`"]:
            rows.append(
                [
                    title,
                    *(
                        form.format(mean(results, learner, key)) if key in results[learner] else ""
                        for learner in learners
                    ),
                ]
            )
    rows.append(
        [
            "typical fit",
            *(duration(geometric_mean(results[learner]["seconds"].values())) for learner in learners),
        ]
    )
    for peer in ("LightGBM", "CatBoost"):
        rows.append(
            [f"time over {peer}'s", *(f"{times(results, learner, peer):.2f}" for learner in learners)]
        )
    return table(["table", *learners], rows)


def run(data):
    classes = measure(data, "tables_test", classifiers, class_scores, StratifiedKFold)
    amounts = measure(data, "amounts_test", regressors, amount_scores, KFold)
    gap = np.median(
        [score - amounts["LightGBM"]["score"][name] for name, score in amounts["default"]["score"].items()]
    )
    return {
        "accuracy": score_table(classes),
        "amounts": score_table(amounts)
        + f"\nOn the median table, the default's R² less LightGBM's is {gap:+.2f} points.\n",
    }
