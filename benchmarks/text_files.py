"""Generated files. Labels come from a fixed linear teacher, with 5% spoiled."""

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

WIDTH = 2**18
CATEGORIES = (9, 16, 7, 15, 6, 5, 2, 42)  # as many as the adult data has


def _spoiled(scores, rng):
    return (scores > 0) ^ (rng.random(len(scores)) < datasets.NOISE)


def libsvm(path, size, seed=0, vowpal=None):
    """Zipf rows until the file has ``size`` bytes; and the same rows in Vowpal Wabbit's format."""
    rng, teacher = np.random.default_rng(seed), np.random.default_rng(2).standard_normal(WIDTH)
    centre = np.median(datasets.zipf_rows(5000, WIDTH, np.random.default_rng(3)) @ teacher)
    indices, values = (
        pa.array([f"{j + 1}:" for j in range(WIDTH)]),
        pa.array([f"{n / 1000:g}" for n in range(1501)]),
    )
    with open(path, "w") as file, open(vowpal or "/dev/null", "w") as other:
        while file.tell() < size:
            X = datasets.zipf_rows(10_000, WIDTH, rng)
            pairs = pc.binary_join_element_wise(
                indices.take(X.indices), values.take(np.rint(1000 * X.data).astype(int)), ""
            )
            lines = pc.binary_join(pa.ListArray.from_arrays(X.indptr, pairs), " ").to_pylist()
            labels = np.where(_spoiled(X @ teacher - centre, rng), 1, -1).tolist()
            file.writelines(f"{label} {line}\n" for label, line in zip(labels, lines))
            other.writelines(f"{label} | {line}\n" for label, line in zip(labels, lines) if vowpal)
    return path


def adult_like(path, rows, seed=0):
    """Six numbers, eight categories and a label: about 115 bytes a row."""
    rng = np.random.default_rng(seed)
    with open(path, "wb") as file:
        for start in range(0, rows, 100_000):
            count, teacher, columns, scores = min(100_000, rows - start), np.random.default_rng(2), {}, 0
            for n, top in enumerate((90, 1_000_000, 16, 100_000, 4000, 99)):
                columns[f"number{n}"] = values = rng.integers(0, top, count)
                scores = scores + 3 * teacher.standard_normal() * (values / top - 0.5)
            for n, kinds in enumerate(CATEGORIES):
                codes, effects = rng.integers(0, kinds, count), teacher.standard_normal(kinds)
                columns[f"category{n}"] = pa.array([f"Kind-{n}-{k}" for k in range(kinds)]).take(codes)
                scores = scores + (effects - effects.mean())[codes]
            columns["income"] = pa.array(["<=50K", ">50K"]).take(_spoiled(scores, rng).astype(int))
            pa.csv.write_csv(
                pa.table(columns), file, pa.csv.WriteOptions(include_header=start == 0, quoting_style="none")
            )
    return path


def tangled(path, rows, seed=0):
    """Twenty numbers whose label comes from a small random network, so that curves and pairs fall short."""
    teacher = np.random.default_rng(2)
    hidden = teacher.standard_normal((20, 12)) / np.sqrt(20)
    output = teacher.standard_normal(12)
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, 20)).round(3)
    scores = np.sin(2 * X @ hidden) @ output
    columns = {f"x{n}": values for n, values in enumerate(X.T)}
    columns["class"] = pa.array(["no", "yes"]).take(_spoiled(scores, rng).astype(int))
    pa.csv.write_csv(pa.table(columns), path, pa.csv.WriteOptions(quoting_style="none"))
    return path


def long_texts(path, rows, words=300, seed=0):
    """Texts of made-up words with Zipf's frequencies, in four topics that each favour some of the words."""
    vocabulary_size = 30_000
    teacher = np.random.default_rng(2)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    lengths = teacher.integers(2, 10, vocabulary_size)
    vocabulary = np.array(["".join(teacher.choice(letters, length)) for length in lengths])
    weights = teacher.lognormal(0, 0.15, (4, vocabulary_size)) / np.arange(1, vocabulary_size + 1)
    chances = weights / weights.sum(axis=1, keepdims=True)
    rng = np.random.default_rng(seed)
    topics = rng.integers(0, 4, rows)
    texts = [" ".join(rng.choice(vocabulary, words, p=chances[topic])) for topic in topics]
    pa.csv.write_csv(pa.table({"text": texts, "topic": [f"topic {topic}" for topic in topics]}), path)
    return path
