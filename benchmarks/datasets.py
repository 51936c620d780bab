"""Generated data, and readers for the public sets."""

import gzip
from pathlib import Path

import numpy as np
from scipy import sparse

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
NOISE = 0.05
HELD = 10_000


def _labelled(X, classes, rng):
    """Label by a random linear teacher, spoil 5% of the labels, and split off the held-out rows."""
    scores = X @ rng.standard_normal((X.shape[1], classes))
    y = (scores - scores.mean(axis=0)).argmax(axis=1)
    spoiled = rng.random(len(y)) < NOISE
    y[spoiled] = (y[spoiled] + rng.integers(1, classes, spoiled.sum())) % classes
    return X[HELD:], y[HELD:], X[:HELD], y[:HELD]


def dense(rows, width, classes=2, dtype=np.float64):
    rng = np.random.default_rng(0)
    return _labelled(rng.standard_normal((rows + HELD, width), dtype), classes, rng)


def zipf_rows(rows, width, rng):
    """About 50 entries a row, in columns whose frequency falls as 1/rank and which lie scattered."""
    draws = 58
    ranks = np.exp(rng.random(rows * draws) * np.log(width)).astype(np.int32) - 1
    columns = np.random.default_rng(1).permutation(width).astype(np.int32)[ranks]
    indptr = np.arange(0, rows * draws + 1, draws, dtype=np.int32)
    X = sparse.csr_matrix((np.ones(len(columns)), columns, indptr), (rows, width))
    X.sum_duplicates()
    X.data = rng.random(X.nnz).round(3) + 0.5
    return X


def zipf(rows, classes=2, width=2**18):
    rng = np.random.default_rng(0)
    return _labelled(zipf_rows(rows + HELD, width, rng), classes, rng)


def fashion():
    def read(name, offset):
        return np.frombuffer(
            gzip.decompress((FASHION / f"{name}-ubyte.gz").read_bytes()), np.uint8, offset=offset
        )

    return tuple(
        array
        for part in ("train", "t10k")
        for array in (read(f"{part}-images-idx3", 16).reshape(-1, 784) / 255, read(f"{part}-labels-idx1", 8))
    )


def a9a(data):
    from sklearn.datasets import load_svmlight_files

    X, y, X_test, y_test = load_svmlight_files([data / "a9a/a9a.gz", data / "a9a/a9a.t.gz"])
    for matrix in (X, X_test):  # scikit-learn's perceptron takes 32-bit indices only
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return X, y, X_test, y_test


def nsmc(data):
    """Character 1-3-grams with tf-idf, just as scikit-learn's vectoriser returns them."""
    import pandas as pd
    from sklearn.feature_extraction.text import TfidfVectorizer

    train, test = (
        pd.read_csv(data / "nsmc" / name, sep="\t", quoting=3, keep_default_na=False)
        for name in ("nsmc_train.tsv.gz", "nsmc_test.tsv")
    )
    grams = TfidfVectorizer(analyzer="char", ngram_range=(1, 3))
    return (
        grams.fit_transform(train.document),
        train.label.values,
        grams.transform(test.document),
        test.label.values,
    )


def public_table(data, name, folder="tables"):
    """Words come as pandas categories, which LightGBM needs. Classes come as numbers."""
    import pandas as pd

    X = pd.read_csv(data / folder / f"{name}.csv.gz", na_values=" ")
    y = pd.factorize(X.pop("class"), sort=True)[0] if "class" in X else X.pop(X.columns[-1]).to_numpy(float)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    return X.set_axis([f"x{n}" for n in range(X.shape[1])], axis=1), y
