"""Data that several test files use."""

import csv
import io
import re
from pathlib import Path

import numpy as np

WORKSHEET = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND, XOR = (CORNERS, [-1, -1, -1, 1]), (CORNERS, [-1, 1, 1, -1])


def noisy(rows=200, width=37, classes=2, seed=0, dtype=np.float64):
    """Half of the cells are zero, and a tenth of the labels are random."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, width)) * (rng.random((rows, width)) < 0.5)
    y = (X @ rng.standard_normal((width, classes))).argmax(axis=1)
    y = np.where(rng.random(rows) < 0.1, rng.integers(classes, size=rows), y)
    y[:classes] = range(classes)
    return X.astype(dtype), y


def iris2():
    from sklearn.datasets import load_iris

    return load_iris().data[:100, [0, 2]], np.repeat([-1, 1], 50)


def sonar(data):
    cells = np.loadtxt(data / "sonar/sonar.all-data", str, delimiter=",")
    return cells[:, :-1].astype(float), cells[:, -1]


def bits(model):
    weights = model.dual_coef_ if hasattr(model, "dual_coef_") else model.coef_
    return weights.tobytes(), model.intercept_.tobytes()


def customers(rows=120, seed=0):
    """A header and rows of text: an ID, two numbers, a category, a date and a label."""
    rng = np.random.default_rng(seed)
    table = [["고객번호", "요금", "rate", "지역", "joined", "이탈"]]
    for n in range(rows):
        fee, rate, region = (
            rng.integers(2000, 20000) / 4,
            rng.integers(1, 99) / 100,
            rng.choice(["서울", "부산", "Jeju"]),
        )
        left = fee / 1000 + 3 * rate + (region == "부산") + rng.normal(0, 0.3) > 4.6
        day = f"2023-{rng.integers(1, 13):02}-{rng.integers(1, 29):02}"
        table.append(
            [
                str(1001 + n),
                f"{fee:g}",
                "" if n % 17 == 5 else f"{rate:g}",
                str(region),
                day,
                "예" if left else "아니오",
            ]
        )
    return table


def write_csv(path, rows, encoding="utf-8", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def write(path, text, encoding="utf-8"):
    Path(path).write_bytes(text.encode(encoding))


def write_libsvm(path, X, y):
    write(
        path,
        "".join(
            f"{label} " + " ".join(f"{j + 1}:{x!r}" for j, x in enumerate(row) if x) + "\n"
            for row, label in zip(X.tolist(), y)
        ),
    )


def corpus(sentences=150, seed=0):
    """Suffixes and neighbours tell the tags, and some words are ambiguous."""
    rng, stems = np.random.default_rng(seed), ["mar", "tol", "Vin", "sé", "학교", "ko-ra", "19", "bel", "dun"]
    words, tags = [], []
    for _ in range(sentences):
        own = ["DET", *["ADJ"] * rng.integers(2), "NOUN", "VERB", *["ADV"] * rng.integers(2)]
        endings = {"ADJ": "ish", "NOUN": "s", "VERB": "s", "ADV": "ly"}
        words.append(
            [
                "the" if tag == "DET" else "".join(rng.choice(stems, rng.integers(1, 4))) + endings[tag]
                for tag in own
            ]
        )
        tags.append(own)
    return words, tags


TABLES = ["adult", "credit", "krkp", "letter", "magic", "phoneme", "segment", "spambase", "telco", "waveform"]


def public_table(data, name):
    import pandas as pd

    return pd.read_csv(data / "tables" / f"{name}.csv.gz")


def written_corpus(count=120):
    """Tokens, entity tags and texts. The corpus splits "cannot"."""
    rng, sentences, tags, texts = np.random.default_rng(0), [], [], []
    for _ in range(count):
        who, what, where, end = (
            str(rng.choice(own))
            for own in (["Ann", "Zoé Park"], ["left", "cannot visit"], ["Lyon", "서울"], [".", ", alas."])
        )
        texts.append(f"{who} {what} {where}{end}")
        sentences.append(re.findall(r"can|\w+|\S", texts[-1]))
        marks = {"Ann": "B-PER", "Zoé": "B-PER", "Park": "I-PER", where: "B-LOC"}
        tags.append([marks.get(token, "O") for token in sentences[-1]])
    return sentences, tags, texts


def write_conllu(path, sentences, tags, texts):
    lines = []
    for tokens, own, text in zip(sentences, tags, texts):
        rows = [f"{n}\t{token}\t_\t_\t_\t_\t_\t_\t_\t_".split("\t") for n, token in enumerate(tokens, 1)]
        lines += [
            f"# text = {text}",
            *("\t".join([*row[:3], tag, *row[4:]]) for row, tag in zip(rows, own)),
            "",
        ]
    write(path, "\n".join(lines) + "\n")


def odd_table(count, seed):
    """Gaps, dates with seconds, awkward names and categories; and a signal to make labels from."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    minutes = rng.integers(-40_000, 40_000, count) * 1440 // 3 + rng.choice([0, 77, 479], count)
    X = pd.DataFrame(
        {
            'a"; drop': rng.normal(size=count) * (1 + 2 * seed),
            "score": rng.uniform(size=count),
            "이름": rng.choice(["O'Neil", "'); --", "가", "?", *["new"] * seed], count),
            "shop": [f"s{n}" for n in rng.integers(25 + seed, size=count)],
            "when": pd.to_datetime(minutes * 60 + rng.choice([0, 59], count), unit="s"),
        }
    )
    signal = (
        X['a"; drop'] * np.where(X["이름"] == "O'Neil", 2, -1) + np.sin(minutes / 5e6) * (X.score - 0.5) * 6
    )
    signal += (X.shop < "s2") * np.where(X["이름"] == "가", 3, 0)
    return X.mask(rng.random(X.shape) < 0.05), signal


def houses(rows=600, seed=0):
    """A frame and its prices. The price bends with age, and its noise depends on the district alone."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "area": rng.uniform(30, 150, rows).round(1),
            "age": rng.integers(0, 60, rows).astype(float),
            "district": rng.choice(["north", "south", "=east"], rows),
            "luck": rng.normal(size=rows).round(3),
        }
    )
    noise = rng.normal(size=rows) * np.where(X.district == "north", 30, 5)
    prices = 200 + X.area * np.where(X.district == "south", 3, 2) + (X.age - 30) ** 2 / 9 + noise
    return X, prices.round(2).rename("price")


def costs(rows=400, seed=0):
    """A frame and its costs, which the columns and the noise multiply. Kind "b" doubles a cost."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=rows).round(2),
            "wear": rng.normal(size=rows).round(2),
            "kind": rng.choice(["a", "b"], rows),
        }
    )
    means = 100 * np.exp(0.8 * X["size"] - 0.5 * X.wear) * np.where(X.kind == "b", 2, 1)
    return X, (means * rng.gamma(25, 1 / 25, rows)).round(2).rename("cost")


def parity(rows=500, seed=0):
    """Three columns whose signs decide the class together, which no sum of pairs can learn, and noise."""
    import pandas as pd

    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 4)).round(3), columns=[*"abc", "noise"])
    return X, pd.Series(np.where(X.a * X.b * X.c > 0, "even", "odd"), name="y")


def churn(rows=3000, seed=0, path="t"):
    """A frame, which is also written to ``path``. About one row in eight leaves, and no cutoff finds all."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.standard_normal((rows, 2)).round(5), columns=["a", "b"])
    table["y"] = np.where(table.a + 0.3 * table.b + rng.logistic(size=rows) > 2.4, "yes", "no")
    if path:
        table.to_csv(path, index=False)
    return table


def shops(seed=0):
    """Three years of daily sales in three shops, each with its own trend. The noise's mean size is 1.6."""
    import pandas as pd

    dice = np.random.default_rng(seed)
    days = pd.date_range("2021-01-01", "2023-12-31")
    is_christmas = (days.month == 12) & (days.day == 25)
    common = 200 + 15 * (days.day_of_week > 4) + 10 * np.sin(days.day_of_year / 58.1) - 40 * is_christmas
    parts = [
        pd.DataFrame({"day": days, "shop": shop, "sales": common + slope * np.arange(len(days))})
        for shop, slope in (("east", 0.1), ("north", 0.0), ("west", -0.08))
    ]
    rows = pd.concat(parts).sort_values(["day", "shop"], ignore_index=True)
    return rows.assign(sales=rows.sales + dice.normal(0, 2, len(rows)))
