"""Each kind of input at a usual size and at ten times that: the whole process's time and memory."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import text_files
from harness import ROSENBLATT, duration, process, race, table

import rosenblatt


def sentences(count):
    rng = np.random.default_rng(0)
    return [" ".join(f"w{n}" for n in row) + "." for row in rng.zipf(1.3, (count, 12)) % 50_000]


def rows(folder, count):
    return text_files.adult_like(folder / "rows.csv", count, 0)


def numbers(folder, rows, columns, classes):
    """A table in which each class has its own means in the first 30 columns."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=rows)
    cells = rng.standard_normal((rows, columns))
    cells[:, :30] += 0.5 * rng.standard_normal((classes, 30))[labels]
    frame = pd.DataFrame(cells.round(3)).add_prefix("x")
    frame.assign(label=[f"class {n}" for n in labels]).to_csv(folder / "numbers.csv", index=False)
    return "train", folder / "numbers.csv"


def terms(folder, count):
    return "train", rows(folder, count), "--terms", "auto"


def json_array(folder, count):
    pd.read_csv(rows(folder, count)).to_json(folder / "rows.json", orient="records")
    return "train", folder / "rows.json"


def parquet_parts(folder, count):
    frame, parts = pd.read_csv(rows(folder, 1000)), folder / "parts"
    parts.mkdir()
    for n in range(count):
        frame.to_parquet(parts / f"part-{n}.parquet")
    return "train", parts


def fasttext(folder, count):
    lines = (f"__label__{n % 2} {text}\n" for n, text in enumerate(sentences(count)))
    (folder / "lines.txt").write_text("".join(lines))
    return "train", folder / "lines.txt"


def text_folder(folder, count):
    for n, text in enumerate(sentences(count)):
        (folder / "texts" / str(n % 2)).mkdir(parents=True, exist_ok=True)
        (folder / "texts" / str(n % 2) / f"{n}.txt").write_text(text)
    return "train", folder / "texts"


def workbook(folder, count):
    rosenblatt.train(rows(folder, count), output=folder / "model")
    return "predict", folder / "model", folder / "rows.csv", "-o", folder / "rows.xlsx"


def corpus(folder):
    tagged = ("".join(f"{word}\tT{len(word)}\n" for word in text.split()) for text in sentences(1000))
    (folder / "corpus").write_text("\n".join(tagged))
    return folder / "corpus"


def raw_text(folder, count):
    process(*ROSENBLATT, "tagger", "train", corpus(folder), "-o", folder / "model")
    (folder / "text").write_text(" ".join(text.capitalize() for text in sentences(count)))
    return "tagger", "tag", folder / "model", folder / "text", "--raw", "-o", folder / "tagged"


def lexicon(folder, count):
    (folder / "lexicon").write_text("".join(f"w{n} w{n % 97}\tplace\n" for n in range(count)))
    return "tagger", "train", corpus(folder), "--lexicon", folder / "lexicon", "-o", folder / "model"


def answers(folder, count):
    rosenblatt.exercise(folder / "sheets", kinds="trace")
    (folder / "answers").mkdir()
    for n in range(count):
        shutil.copy(folder / "sheets/teacher/sheet-01-key.csv", folder / f"answers/sheet-01-{n}.csv")
    return "check", folder / "sheets", folder / "answers", "-o", folder / "grades.xlsx"


def categories(folder, count):
    shops = [f"shop {n}" for n in range(count)] * 3
    model = rosenblatt.TableClassifier(category="shop").fit({"shop": shops}, np.arange(3 * count) % 2)
    rosenblatt.save(model, folder / "model")
    return "export", folder / "model", "-o", folder / "model.sql"


CASES = [
    ("`--terms auto`, rows", terms, 30_000),
    ("100 rows, columns", lambda folder, count: numbers(folder, 100, count, 2), 500),
    ("2,000 rows, columns", lambda folder, count: numbers(folder, 2_000, count, 2), 500),
    ("10,000 rows of 30 columns, classes", lambda folder, count: numbers(folder, 10_000, 30, count), 30),
    ("a JSON array, rows", json_array, 20_000),
    ("a folder of Parquet, parts", parquet_parts, 20),
    ("fastText, lines", fasttext, 20_000),
    ("a folder of texts, files", text_folder, 2_000),
    ("`predict -o` xlsx, rows", workbook, 5_000),
    ("`tagger tag --raw`, sentences", raw_text, 20_000),
    ("`--lexicon`, phrases", lexicon, 50_000),
    ("`check`, answer files", answers, 60),
    ("`export` to SQL, categories", categories, 5_000),
]


def measured(prepare, count, warm):
    with tempfile.TemporaryDirectory() as folder:
        command = prepare(Path(folder), count)
        (timing,) = race(lambda: process(*ROSENBLATT, *command), repeats=1, warm=warm)
    return f"{duration(timing.median)}, {timing.result.peak_mb:,.0f} MB"


def run(data):
    lines = [
        [name, f"{count:,}", measured(prepare, count, True), measured(prepare, 10 * count, False)]
        for name, prepare, count in CASES
    ]
    return {"tenfold": table(["input", "usual size", "at that size", "at ten times"], lines)}
