"""Every row and label of a valid table comes through. TABLE_ROUNDS=2000 makes a longer run."""

import csv
import os
import random
from collections import Counter

import openpyxl
import pandas as pd
import pytest
from samples import read_csv

ROUNDS = int(os.environ.get("TABLE_ROUNDS", "40"))
AWKWARD = [
    "Total", "합계", "Subtotal", "Colgate Total", "Average", "cost:", "cost: too high", "09:30",
    "1:2", "unknown",
    "a;b", "x|y", "1 |a b:2", "red, green", "two\nlines", "Hi Bob,\nplease pay", 'say "hi"', '"',
    "# note", "(kg)",
    "Source: our books", "__label__x", "{", "tab\there", "; ;", "plain", "words in a longer phrase", "%",
]  # fmt: skip
LABELS = [
    "yes",
    "spam",
    "Total",
    "합계",
    "cost:",
    "unknown",
    "a;b",
    "x|y",
    "Target",
    "class",
    "no, never",
    "0",
    "1",
]
NAMES = ["text", "age", "total", "cost", "지역", "time", "a, b", "note", "size (cm)", "unit"]


def column(dice, name, rows):
    """Return a random column of awkward but valid cells, with None for a gap."""
    kind = dice.choice("iifwwwtc")  # integers, floats, words, texts or clock times
    gap_share = dice.choice([0, 0, 0.1, 0.4])
    if kind == "i":
        cells = [dice.randrange(dice.choice([2, 5, 100])) for _ in range(rows)]
    elif kind == "f":
        cells = [round(dice.gauss(3, 2), 2) if dice.random() > 0.05 else "unknown" for _ in range(rows)]
    elif kind == "c":
        cells = [f"{dice.randrange(24):02}:{dice.randrange(60):02}" for _ in range(rows)]
    else:
        words = dice.sample([*AWKWARD, name], dice.choice([2, 3, 8]))
        cells = [
            " ".join(dice.choices(words, k=1 if kind == "w" else dice.randint(1, 5))) for _ in range(rows)
        ]
    return [None if dice.random() < gap_share else cell for cell in cells]


def table(dice):
    """Return a random table as a dict of columns, and its label's name."""
    rows = dice.choice([12, 30, 80])
    label = dice.choice(["y", "label", "spam", "class"])
    columns = {name: column(dice, name, rows) for name in dice.sample(NAMES, dice.randint(1, 4))}
    columns["value"] = [n * 7 % 11 for n in range(rows)]  # so that there is something to learn from
    classes = dice.sample(LABELS, dice.randint(2, 3))
    labels = [*classes, *classes, *dice.choices(classes, k=rows - 2 * len(classes))]
    dice.shuffle(labels)
    names = dice.sample(list(columns), len(columns))
    names.insert(dice.choice([0, len(names), len(names)]), label)
    return {name: columns.get(name, labels) for name in names}, label


def with_csv(path, columns):
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.endswith("tsv") else ",")
        writer.writerows([list(columns), *zip(*columns.values())])


def with_pandas(path, columns):
    pd.DataFrame(columns).to_csv(path, index=False)


def with_openpyxl(path, columns):
    book = openpyxl.Workbook()
    for row in [list(columns), *zip(*columns.values())]:
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_every_row_and_label_comes_through(cli, seed):
    dice = random.Random(seed)
    columns, label = table(dice)
    save, ending = dice.choice(
        [(with_csv, "csv"), (with_csv, "tsv"), (with_pandas, "csv"), (with_openpyxl, "xlsx")]
    )
    save(f"t.{ending}", columns)
    flag = "" if list(columns)[-1] == label else f"--label {label}"
    result = cli.json(f"train t.{ending} {flag} --holdout 0 -o m")
    assert {entry["label"]: entry["rows"] for entry in result["classes"]} == Counter(columns[label])
    for count in (len(columns[label]), 2):
        new = {name: cells[:count] for name, cells in columns.items() if name != label}
        save(f"new.{ending}", new)
        assert [row["value"] for row in read_csv(cli(f"predict m new.{ending}"))] == list(
            map(str, new["value"])
        )
