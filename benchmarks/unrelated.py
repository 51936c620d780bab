"""Which messages are marked as sure: those of a model's own topics, of other topics, and unrelated ones."""

import numpy as np
import pandas as pd
from harness import table

from rosenblatt import TableClassifier, predict

TOPICS = 57  # of banking77's 77
DRAWS = 10
NAMES = ["the 57 topics that it learned", "banking77's 20 other topics", "GoEmotions' comments"]


def run(data):
    train, test = (pd.read_csv(data / f"banking77/{part}.csv.gz") for part in ("train", "test"))
    comments = pd.read_csv(data / "goemotions/test.csv.gz", keep_default_na=False)
    label = train.columns[-1]
    shares = []
    for seed in range(DRAWS):
        topics = np.random.default_rng(seed).permutation(sorted(train[label].unique()))[:TOPICS]
        learned = train[train[label].isin(topics)]
        model = TableClassifier(cutoff="accuracy=0.95").fit(learned[["text"]], learned[label])
        is_known = test[label].isin(topics)
        groups = (test[is_known], test[~is_known], comments)
        shares.append([np.mean(predict(model, rows[["text"]])["sure"]) for rows in groups])
    rows = [
        [name, *(f"{figure(of_draws):.1%}" for figure in (np.mean, min, max))]
        for name, of_draws in zip(NAMES, np.transpose(shares))
    ]
    return {"unrelated": table(["test messages of", "marked as sure", "lowest", "highest"], rows)}
