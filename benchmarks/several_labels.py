"""Several labels for a comment, on GoEmotions, beside fastText's one-vs-all."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import race, ratio, table
from sklearn.metrics import f1_score, precision_recall_curve
from vectors import ENCODER

from rosenblatt import TableClassifier

FASTTEXT = {"loss": "ova", "lr": 0.5, "wordNgrams": 2, "thread": 2, "verbose": 0}
EPOCHS = (25, 5)  # these score about alike on the dev file, and no other setting that was tried did better


def read(data, part):
    rows = pd.read_csv(data / f"goemotions/{part}.csv.gz", keep_default_na=False)
    return rows[["text"]], rows.emotions.str.get_dummies(", ")


def tokenised(X):
    """fastText splits at spaces alone, so it gets lower case and its punctuation set apart."""
    return (
        X.text.str.lower().str.replace(r"([^\w\s])", r" \1 ", regex=True).str.split().str.join(" ").tolist()
    )


def write_lines(path, X, y):
    labels = (" ".join(f"__label__{name}" for name in y.columns[row == 1]) for row in y.to_numpy())
    path.write_text("".join(f"{names} {text}\n" for names, text in zip(labels, tokenised(X))), "utf-8")


def fasttext_probabilities(model, X, names):
    """This goes round ``model.predict``, whose probabilities are wrong under NumPy 2."""
    answers = (model.f.predict(f"{text}\n", -1, 0.0, "strict") for text in tokenised(X))
    rows = [{label: probability for probability, label in answer} for answer in answers]
    return np.array([[row.get(f"__label__{name}", 0) for name in names] for row in rows])


def best_cutoff(truth, probabilities):
    precision, recall, cutoffs = precision_recall_curve(truth, probabilities)
    return cutoffs[np.argmax((precision * recall / (precision + recall + 1e-12))[:-1])]


def fasttext_answers(model, dev, X):
    """fastText chooses no cutoffs, so it is given each label's best on the dev file, outside its time."""
    X_dev, y_dev = dev
    on_dev = fasttext_probabilities(model, X_dev, y_dev.columns)
    cutoffs = [best_cutoff(y_dev[name], on_dev[:, k]) for k, name in enumerate(y_dev)]
    return fasttext_probabilities(model, X, y_dev.columns) >= cutoffs


def scores(truth, given):
    return [f"{100 * f1_score(truth, given, average=average):.1f}" for average in ("macro", "micro")]


def run(data):
    import fasttext

    train, dev, (X_test, y_test) = (read(data, part) for part in ("train", "dev", "test"))
    with tempfile.TemporaryDirectory() as folder:
        lines = Path(folder, "train.txt")
        write_lines(lines, *train)
        peers = [
            partial(fasttext.train_supervised, str(lines), epoch=epochs, **FASTTEXT) for epochs in EPOCHS
        ]
        ours, *theirs = race(lambda: TableClassifier().fit(*train), *peers, repeats=3, warm=True)
    rows = [["`TableClassifier`", *scores(y_test, ours.result.predict(X_test)), ours, ""]]
    (with_vectors,) = race(lambda: TableClassifier(vectors=ENCODER).fit(*train), repeats=1)
    rows.append(["with `vectors`", *scores(y_test, with_vectors.result.predict(X_test)), with_vectors, ""])
    for epochs, timing in zip(EPOCHS, theirs):
        given = fasttext_answers(timing.result, dev, X_test)
        rows.append([f"fastText, {epochs} epochs", *scores(y_test, given), timing, ratio(timing, ours)])
    return {
        "several-labels": table(["GoEmotions", "macro F1", "micro F1", "fit", "its time over ours"], rows)
    }
