"""The compiled n-grams and the way for one dict, each held to the plain way."""

import pickle
import re
import unicodedata
import warnings
import zlib
from collections import Counter
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rosenblatt
from rosenblatt import AveragedPerceptron, PassiveAggressiveClassifier, Perceptron, TableClassifier, limits
from rosenblatt.tables import grams
from rosenblatt.tables.text import TextColumn


def plain_grams(cell):
    if not cell:
        return set()
    cell = f" {' '.join(unicodedata.normalize('NFKC', cell).casefold().split())} "
    words = ["\t" + word for word in re.findall(r"\w+", cell)]
    runs = {cell[n : n + size] for size in (1, 2, 3) for n in range(len(cell))}
    return runs | set(words) | {a + b for a, b in zip(words, words[1:])}


@given(st.lists(st.text() | st.text("ab_ \t\n\0ßﬁㅋㅠ가😀\u0301\x1c,1"), min_size=1, max_size=5))
def test_ngrams_and_their_hashes(texts):
    every = sorted(set().union(*map(plain_grams, texts)))
    spelled = grams.Occurrences.within(grams.normalised(texts)).spelled()
    assert list(dict.fromkeys(spelled.picked(spelled.order()).to_list())) == every
    for column, number in (
        (TextColumn("t", values=every[::2]), {gram: n for n, gram in enumerate(every[::2])}.get),
        (TextColumn("t", bits=7), lambda gram: zlib.crc32(gram.encode()) % 2**7),
    ):
        bags = column.bags_of(texts)
        found = [own.tolist() for own in np.split(bags.grams, bags.starts[1:-1])]
        assert found == [sorted(set(map(number, plain_grams(cell))) - {None}) for cell in texts]


def test_the_vocabulary_keeps_the_commonest(monkeypatch):
    rng = np.random.default_rng(0)
    texts = [" ".join("".join(rng.choice(list("abc가나"), 3)) for _ in range(4)) for _ in range(300)]
    counts = Counter(gram for cell in texts for gram in plain_grams(cell))
    monkeypatch.setattr(grams, "_BATCH_CHARACTERS", 500)
    for limit in (10_000, 700):
        monkeypatch.setattr(limits, "VOCABULARY", limit)
        (column,) = (
            TableClassifier(text="t").fit({"t": texts}, np.arange(300) % 2)._model.layout.schema.columns
        )
        kept = sorted(sorted((g for g in sorted(counts) if counts[g] > 1), key=lambda g: -counts[g])[:limit])
        assert column.values == kept
        assert np.array_equal(column.idf, np.log(301 / (1.0 + np.array([counts[g] for g in kept]))) + 1)


def records(count, classes=2, seed=0, words=False):
    rng = np.random.default_rng(seed)
    rows = []
    for n in range(count):
        size = float(rng.normal())
        rows.append(
            {
                "size": None if n % 17 == 9 else size,
                "count": int(rng.integers(5)),
                "late": 0 if n < 50 else n,
                "plan": str(rng.choice(["basic", "Pro", "NA", "가"][: 2 + n // 20])),
                "day": f"2024-0{n % 9 + 1}-1{n % 7}",
                **({"note": f"it was {rng.choice(['good', 'bad'])} on the {n}th day"} if words else {}),
            }
        )
    return rows, [f"c{int(abs(row['size'] or 0) * 2) % classes}" for row in rows]


def outcome(call, row):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return call(row).tolist(), [str(own.message) for own in caught]
        except ValueError as error:
            return str(error)


CELLS = [
    None,
    float("nan"),
    float("inf"),
    "",
    " ",
    "NA",
    "-",
    "n/a",
    3,
    2.0,
    -0.5,
    10**30,
    1e9,
    True,
    np.float32(0.1),
    np.int64(1),
    "1.250",
    "1,5",
    " 2 ",
    "12%",
    "1e1",
    "PRO",
    " basic",
    "basic\u00a0",
    "new",
    "2024-02-30",
    "2024-03-04",
    "03/04/2024",
    date(2024, 5, 6),
    20240304,
    "1850-01-01",
    {"a": 1},
    "good\tday",
]


@pytest.mark.parametrize(
    ("terms", "classes", "words"), [("linear", 2, False), ("pairs", 3, False), ("curves", 2, True)]
)
def test_one_dict_is_read_as_a_table_is(terms, classes, words):
    rows, y = records(300, classes, words=words)
    model = TableClassifier(terms=terms, cutoff=0.3 if classes == 2 else None).fit(rows, y)
    assert sum(model._model.single_rows.score(row) is not None for row in rows) == len(rows)
    odd = [rows[0] | {name: cell} for name in rows[0] for cell in CELLS]
    odd += [{name.upper(): cell for name, cell in rows[1].items()}, rows[2] | {"other": 1}, {"size": 1}]
    for row in rows[:10] + odd:
        columns = {name: [cell] for name, cell in row.items()}
        for call in (model.decision_function, model.predict) if row in rows else [model.predict_proba]:
            assert outcome(call, row) == outcome(call, columns), row


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "classes", "first"),
    [
        (None, 2, 1),
        (None, 3, 40),
        (Perceptron(penalty="l1"), 2, 40),
        (AveragedPerceptron(half_life=9), 3, 1),
        (PassiveAggressiveClassifier(), 2, 40),
    ],
)
def test_a_stream_of_dicts_learns_as_one_of_tables(estimator, classes, first, tmp_path):
    rows, y = records(150, classes)
    quick, full = (TableClassifier(estimator).partial_fit(rows[:first], y[:first]) for _ in range(2))
    in_place = 0
    for n, (row, label) in enumerate(zip(rows[first:], y[first:])):
        before = quick._model
        in_place += quick.partial_fit(row, [label])._model is before
        full.partial_fit({name: [cell] for name, cell in row.items()}, [label])
        probe = rows[-1] | {"plan": "unseen"} if n % 10 == 0 else row
        assert np.array_equal(quick.decision_function(probe), full.decision_function([probe, probe])[:1])
    assert in_place > 80
    for name, model in (("quick", pickle.loads(pickle.dumps(quick))), ("full", full)):
        rosenblatt.save(model, tmp_path / name)
    assert (tmp_path / "quick").read_bytes() == (tmp_path / "full").read_bytes()


@pytest.mark.parametrize(("classes", "cutoff"), [(2, "recall=0.8"), (3, None)])
def test_a_stream_of_dicts_calibrates_as_one_of_tables(classes, cutoff):
    rows, y = records(480, classes)
    quick, full = (TableClassifier(cutoff=cutoff).partial_fit(rows[:200], y[:200]) for _ in range(2))
    calibrated_in_place = 0
    for row, label in zip(rows[200:], y[200:]):
        model, task = quick._model, quick._model.task
        quick.partial_fit(row, [label])
        calibrated_in_place += quick._model is model and model.task is not task
        full.partial_fit({name: [cell] for name, cell in row.items()}, [label])
    assert calibrated_in_place
    assert np.array_equal(quick.predict_proba(rows), full.predict_proba(rows))
    assert np.array_equal(quick.predict(rows), full.predict(rows))
