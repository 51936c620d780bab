"""Small jobs on made-up data that, between them, use every kernel as real jobs do.

A kernel is compiled for the types that it meets, so running it is the one sure way to get the right ones.
The jobs follow the tables of algorithms and of tasks, so a new entry in either is covered.
"""

import json
import warnings
from collections.abc import Callable
from contextlib import chdir, suppress
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse import csr_array

import rosenblatt
from rosenblatt.messages import Refusal
from rosenblatt.model.algorithms import ALGORITHMS
from rosenblatt.tasks.registry import TASKS
from rosenblatt.training.data.kept_pieces import CODED_ENTRIES

Job = Callable[[], None]
_ROWS = 400  # enough for curves and pairs to be tried
_EPOCHS = 2
_WORDS = ("red", "green", "blue")
# Settings that select other kernels. Each is tried on every algorithm that takes it.
_VARIANTS: list[dict[str, Any]] = [{"penalty": "l2"}, {"penalty": "l1"}, {"half_life": 100}]


def _numbers(columns: int = 3) -> np.ndarray:
    return np.random.default_rng(0).normal(size=(_ROWS, columns))


def _label_columns() -> list[list]:
    """Return a column of each kind of label: two classes, three, an amount, and several for a row."""
    first, second, third = _numbers().T
    score = first * second + first**2 + third
    # Twelve equally common levels, 0 to 11, which divide evenly into two classes or three.
    levels = np.digitize(score, np.quantile(score, np.linspace(0, 1, 13)[1:-1])).tolist()
    return [
        [_WORDS[level // 6] for level in levels],
        [_WORDS[level // 4] for level in levels],
        [round(1.5**level, 2) for level in levels],
        [", ".join(_WORDS[level % 3 : 1 + level % 3 + level // 6]) for level in levels],
    ]


def _tables() -> list[list[dict]]:
    """Return the rows of three tables: one of numbers, one of text, and one with all kinds of column."""
    numbers = [dict(zip("abc", row)) for row in _numbers().tolist()]
    texts = [{"memo": f"the {_WORDS[n % 3]} door of room {n} was open again"} for n in range(_ROWS)]
    mixed = [
        {**numbers[n], **texts[n], "colour": _WORDS[n % 3], "day": f"2024-{1 + n % 12:02}-{1 + n % 28:02}"}
        for n in range(_ROWS)
    ]
    return [numbers, texts, mixed]


def _train_and_predict(data: Any, **keywords: Any) -> bool:
    """Train a model and predict with it. Return False if the options do not suit the data."""
    if keywords["algorithm"] != "auto":
        keywords["max_iter"] = _EPOCHS
    try:
        rosenblatt.train(data, output="model", on_event=_ignore, **keywords)
    except Refusal:
        return False
    rosenblatt.predict("model", data, on_event=_ignore)
    with suppress(Refusal):  # not every model gives reasons
        rosenblatt.predict("model", data, explain=True, on_event=_ignore)
    return True


def _ignore(event: object) -> None:
    pass


def _on_tables(task: str, algorithm: str) -> None:
    """Compile the kernels for tables, by training and predicting with one task and algorithm.

    Every made-up table is tried with every kind of label and of terms. Combinations that are refused are
    skipped, which may be all of them: not every classifier learns several labels.
    """
    learned = 0
    for labels, rows in product(_label_columns(), _tables()):
        labelled = [{**row, "y": label} for row, label in zip(rows, labels)]
        for terms in ("linear", "pairs", "auto"):
            keywords = {"task": task, "algorithm": algorithm, "terms": terms, "label": "y"}
            if _train_and_predict(labelled, **keywords):
                learned += 1
                rosenblatt.load("model").predict(rows[:1])
    assert learned or algorithm != "auto", f"No made-up labels suit --task {task}."


def _on_libsvm(task: str, algorithm: str) -> None:
    """Compile the kernels for LIBSVM files, by training on two and on three labels, hashed and not."""
    for classes in (2, 3):
        lines = [
            f"{n % classes} {1 + n % 7}:{row[0]} {8 + n % 50}:{row[1]}\n" for n, row in enumerate(_numbers())
        ]
        Path("rows.svm").write_text("".join(lines), "utf-8")
        _train_and_predict("rows.svm", task=task, algorithm=algorithm)
        _train_and_predict("rows.svm", task=task, algorithm=algorithm, hash_bits=8)


def _on_large_libsvm() -> None:
    """Compile the kernels for large LIBSVM files, whose values are stored compactly as small codes.

    The made-up files are just over the size, ``CODED_ENTRIES``, from which that storage is used.
    """
    width = 1_000
    entries = " ".join(f"{index}:1" for index in range(1, width + 1))
    for classes in (2, 3):
        lines = (f"{n % classes} {entries}\n" for n in range(CODED_ENTRIES // width + 1))
        with open("rows.svm", "w", encoding="utf-8") as file:
            file.writelines(lines)
        for task in TASKS:
            with suppress(Refusal):  # not every task suits a LIBSVM file
                rosenblatt.train("rows.svm", task=task, max_iter=_EPOCHS, on_event=_ignore)


def _on_arrays(estimator_type: Any) -> None:
    """Compile an estimator's kernels, by fitting dense and sparse arrays of float64 and of float32."""
    parameters = estimator_type().get_params()
    variants = [{}, *(variant for variant in _VARIANTS if variant.keys() <= parameters.keys())]
    for variant, dtype, storage, classes in product(variants, "df", (np.asarray, csr_array), (2, 3)):
        X = storage(_numbers(20)[:60].astype(dtype))
        y = np.arange(60) % classes
        model = estimator_type(max_iter=_EPOCHS, **variant).fit(X, y)
        for rows in (slice(None), slice(1)):
            model.predict(X[rows])
            if hasattr(model, "partial_fit"):
                model.partial_fit(X[rows], y[rows])


def _on_rarer_input() -> None:
    """Compile the kernels for hashed text, unsorted sparse rows, and a kernel perceptron's many vectors."""
    _, texts, _ = _tables()
    labelled = [{**row, "y": label} for row, label in zip(texts, _label_columns()[0])]
    _train_and_predict(labelled, algorithm="averaged", label="y", hash_bits=8)
    X = _numbers(30).reshape(-1, 6)
    noise = np.arange(len(X)) % 2
    for dtype in "df":
        unsorted = csr_array(X.astype(dtype))[:, ::-1]
        rosenblatt.Perceptron(max_iter=_EPOCHS).fit(unsorted, noise)
    rosenblatt.KernelPerceptron(max_iter=_EPOCHS).fit(X, noise).predict(X)


def _on_a_stream() -> None:
    """Compile the kernels for streams, by teaching a table classifier one dict at a time."""
    for labels, rows in product(_label_columns()[:2], _tables()):
        model = rosenblatt.TableClassifier()
        for row, label in zip(rows[:40], labels):
            model.partial_fit([row], [label], classes=sorted(set(labels)))
            model.predict([row])


def _with_a_tagger() -> None:
    """Compile the tagger's kernels, by training, splitting raw text and tagging with each kind of model."""
    sentences = [["Owls", "hunt", "."]] * 50
    tags = [["NOUN", "VERB", "PUNCT"]] * 50
    trained = rosenblatt.Tagger().fit(sentences, tags, texts=["Owls hunt."] * 50)
    trained.partial_fit(sentences, tags)
    trained.partial_fit(sentences[:1], [tags[0][::-1]])  # a correction
    rosenblatt.save(trained, "model")
    rosenblatt.save(trained, "small", compact=True)
    parts = {"weights": {"bias": {"NN": 1.0}}, "tagdict": {}, "classes": ["NN", "VB"]}
    for part, content in parts.items():
        Path(f"averaged_perceptron_tagger_eng.{part}.json").write_text(json.dumps(content), "utf-8")
    rosenblatt.save(rosenblatt.Tagger.from_nltk("."), "nltk")
    for path in ("model", "small", "nltk"):
        tagger = rosenblatt.load(path)
        tagger.predict([["Owls", "hunt"]])
        tagger.annotate("Owls hunt. Bats fly.")


def jobs() -> list[Job]:
    """Return the jobs that together compile every kernel, for ``rosenblatt compile`` to run in parallel.

    Consecutive jobs differ in algorithm, so that two processes seldom compile the same kernel at once.
    """
    algorithms = ALGORITHMS[::-1]  # the slowest first
    pairs = [
        (name, algorithm.name)
        for name, task in TASKS.items()
        for algorithm in algorithms
        if algorithm.can_learn(task)
    ]
    estimators = [algorithm.estimator_type(kind) for algorithm in algorithms for kind in algorithm.estimators]
    return [
        _with_a_tagger,
        *(partial(_on_tables, task, algorithm) for task, algorithm in pairs),
        *(partial(_on_arrays, estimator) for estimator in estimators),
        *(partial(_on_libsvm, task, algorithm) for task, algorithm in pairs),
        *(partial(_on_tables, task, "auto") for task in TASKS),
        _on_large_libsvm,
        _on_rarer_input,
        _on_a_stream,
    ]


def run(job: Job) -> None:
    """Run a job in an empty folder. Its warnings are about made-up data, so they are not shown."""
    with TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
        job()
