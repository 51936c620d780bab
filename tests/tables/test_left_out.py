"""Names, account numbers and remarks are neither features nor the label."""

import numpy as np
import pandas as pd
import pytest

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=300).round(2)
TABLE = pd.DataFrame({"x": X, "z": RANDOM.normal(size=300).round(2)})
LABELS = np.where(X > 0, "yes", "no")
SERIALS = RANDOM.integers(10**7, 10**8, 300)
FIRST = RANDOM.choice(["Ann", "Bob", "Cem", "Dee", "Eva", "Fay", "Gus", "Hal"], 300)
PEOPLE = [
    f"{first} {last}" for first, last in zip(FIRST, RANDOM.choice(["Orr", "Poe", "Roy", "Sim", "Tan"], 300))
]
KOREANS = [
    a + b for a, b in zip(RANDOM.choice(list("김이박최정"), 300), RANDOM.choice(list("민준서연지우"), 300))
]


def trained(cli, table, flags=""):
    table.to_csv("t.csv", index=False)
    return cli.json(f"train t.csv --algorithm averaged {flags}")


@pytest.mark.parametrize(
    ("name", "cells", "flags", "is_left_out"),
    [
        ("c", SERIALS, "", True),
        ("c", SERIALS, "--numeric c", False),
        ("c", SERIALS // 1000, "", False),
        ("account", SERIALS // 1000, "", True),
        ("income", SERIALS, "", False),
        ("c", (5e7 + 1e7 * X + SERIALS % 1000).astype(int), "", False),
        ("name", PEOPLE, "", True),
        ("CustomerName", PEOPLE, "", True),
        ("c", KOREANS, "", True),
        ("shop", PEOPLE, "", False),
        (
            "name",
            [
                f"{first} {label.title()} {n % 7 * 'x'}x"
                for n, (first, label) in enumerate(zip(LABELS, FIRST))
            ],
            "",
            False,
        ),
    ],
)
def test_names_and_account_numbers_are_left_out(cli, name, cells, flags, is_left_out):
    result = trained(cli, TABLE.assign(**{name: cells}, y=LABELS), flags)
    kinds = {column["name"]: column["kind"] for column in result["columns"]}
    assert (kinds[name] == "left out") == is_left_out


@pytest.mark.parametrize(
    ("name", "cells", "label"),
    [
        ("비고", ["확인", "보류"] * 10, "y"),
        ("other", [f"called back on day {n}" for n in range(20)], "y"),
        ("other", ["spam", "ham"] * 10, "other"),
        ("note", ["good", "bad"] * 100, "note"),
    ],
)
def test_a_last_column_of_remarks_is_not_the_label(cli, name, cells, label):
    result = trained(cli, TABLE.assign(y=LABELS, **{name: pd.Series(cells)}))
    assert any(f"the label is {label!r}" in note for note in result["notes"])


def test_a_summary_beside_the_table_is_left_out(cli):
    result = trained(cli, TABLE.assign(y=LABELS, **{"": None}, mean=pd.Series([1.5, 2.5])))
    assert result["training_rows"] == 300
    assert any("'mean' has only a few cells" in note for note in result["notes"])
