"""The scores that ``train`` states, beside those on new rows, over many small simulated tables."""

import numpy as np
import pandas as pd
from harness import table

from rosenblatt import evaluate, train

TABLES = 200
NEW_ROWS = 1_000
HEADER = [
    "table",
    "rows",
    "learner",
    "accuracy, stated / new",
    "log loss, stated / new",
    "in the 95% interval",
]


def noisy(rows: int, seed: int, strength: float = 1.5) -> pd.DataFrame:
    """Return four numbers, of which two move the log-odds of the label."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)).round(4), columns=[*"abcd"])
    log_odds = strength * (frame.a - frame.b / 2)
    return frame.assign(y=np.where(rng.logistic(size=rows) < log_odds, "yes", "no"))


def copies(rows: int, seed: int) -> pd.DataFrame:
    """Return noisy rows with a category of many values, each row listed three times."""
    frame = noisy(rows // 3, seed, strength=0.5)
    shops = np.random.default_rng(seed).integers(rows // 6, size=len(frame))
    frame.insert(0, "shop", [f"s{n}" for n in shops])
    return frame.loc[frame.index.repeat(3)]


def customers(rows: int, seed: int) -> pd.DataFrame:
    """Return four rows for each customer, whose label is a coin flip."""
    frame = noisy(rows, seed)
    frame.insert(0, "customer", [f"c{seed}-{n // 4}" for n in range(rows)])
    return frame.assign(y=np.random.default_rng(seed).choice(["yes", "no"], rows // 4).repeat(4))


CASES = [
    (noisy, 60, "averaged"),
    (noisy, 60, None),
    (noisy, 300, None),
    (copies, 240, None),
    (customers, 200, None),
]


def line(make, rows, algorithm):
    stated = []
    on_new = []
    covered = []
    for seed in range(TABLES):
        result = train(make(rows, seed), algorithm=algorithm)
        new = evaluate(result.model, make(NEW_ROWS, TABLES + seed)).scores
        stated.append([result.scores["accuracy"], result.scores["log_loss"]])
        on_new.append([new["accuracy"], new["log_loss"]])
        low, high = result.scores["accuracy_interval"]
        covered.append(low <= new["accuracy"] <= high)
    accuracy, loss = np.mean(stated, axis=0)
    new_accuracy, new_loss = np.mean(on_new, axis=0)
    return [
        make.__name__,
        rows,
        algorithm or "default",
        f"{accuracy:.1%} / {new_accuracy:.1%}",
        f"{loss:.3f} / {new_loss:.3f}",
        f"{np.mean(covered):.0%}",
    ]


def run(data):
    return {"stated-scores": table(HEADER, [line(*case) for case in CASES])}
