"""Compare the scores that ``train`` states with those on new rows, over many small simulated tables.

Run it as ``python benchmarks/stated_scores.py [TABLES]``.
"""

import sys
import warnings

import numpy as np
import pandas as pd

from rosenblatt import evaluate, train

NEW_ROWS = 1_000


def noisy(rows: int, seed: int, strength: float = 1.5) -> pd.DataFrame:
    """Return four numbers, of which two move the log-odds of the label."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 4)).round(4), columns=[*"abcd"])
    log_odds = strength * (table.a - table.b / 2)
    return table.assign(y=np.where(rng.logistic(size=rows) < log_odds, "yes", "no"))


def copies(rows: int, seed: int) -> pd.DataFrame:
    """Return noisy rows with a category of many values, each row listed three times."""
    table = noisy(rows // 3, seed, strength=0.5)
    shops = np.random.default_rng(seed).integers(rows // 6, size=len(table))
    table.insert(0, "shop", [f"s{n}" for n in shops])
    return table.loc[table.index.repeat(3)]


def customers(rows: int, seed: int) -> pd.DataFrame:
    """Return four rows for each customer, whose label is a coin flip."""
    table = noisy(rows, seed)
    table.insert(0, "customer", [f"c{seed}-{n // 4}" for n in range(rows)])
    return table.assign(y=np.random.default_rng(seed).choice(["yes", "no"], rows // 4).repeat(4))


CASES = [
    (noisy, 60, "averaged"),
    (noisy, 60, None),
    (noisy, 300, None),
    (copies, 240, None),
    (customers, 200, None),
]


def main(tables: int) -> None:
    """Print a line of a Markdown table for each case, with means over that many tables."""
    warnings.simplefilter("ignore")
    for make, rows, algorithm in CASES:
        stated = []
        on_new = []
        covered = []
        for seed in range(tables):
            result = train(make(rows, seed), algorithm=algorithm)
            new = evaluate(result.model, make(NEW_ROWS, tables + seed)).scores
            stated.append([result.scores["accuracy"], result.scores["log_loss"]])
            on_new.append([new["accuracy"], new["log_loss"]])
            low, high = result.scores["accuracy_interval"]
            covered.append(low <= new["accuracy"] <= high)
        errors = np.std(np.subtract(stated, on_new), axis=0, ddof=1) / np.sqrt(tables)
        accuracy, loss = np.mean(stated, axis=0)
        new_accuracy, new_loss = np.mean(on_new, axis=0)
        print(
            f"| {make.__name__} | {rows} | {algorithm or 'default'} "
            f"| {accuracy:.1%} | {new_accuracy:.1%} | {100 * errors[0]:.1f} "
            f"| {loss:.3f} | {new_loss:.3f} | {errors[1]:.3f} | {np.mean(covered):.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
