"""Files and flags that would give a wrong decision if nothing were said."""

from pathlib import Path

import numpy as np
import pytest
from samples import read_csv, write, write_csv

from rosenblatt import read_table


def fees(path="t", factor=1.0, labels=("Churned", "Stayed"), rows=300):
    rng = np.random.default_rng(0)
    fee = rng.integers(20, 120, rows) * 1000
    age = rng.integers(20, 70, rows)
    left = fee + rng.normal(0, 15_000, rows) > 80_000
    write_csv(path, [["fee", "age", "y"], *zip(fee * factor, age, np.where(left, *labels))])


def test_a_column_in_a_smaller_unit_draws_a_warning(cli):
    fees()
    fees("thousands", 0.001)
    cli("train t -o m")
    cli("predict m t")
    assert "unit" not in cli.err
    cli("predict m thousands")
    assert "'fee': every value is under a tenth" in cli.err and "'age'" not in cli.err


@pytest.mark.parametrize("terms", ["linear", "curves"])
def test_a_direction_that_erases_its_column_is_told(cli, terms):
    fees()
    cli(f"train t --algorithm logistic --terms {terms} --increasing fee")
    assert "'fee' has no effect" in cli.err and "'Stayed'" in cli.err and "--positive" in cli.err
    cli(f"train t --algorithm logistic --terms {terms} --increasing fee --positive Churned")
    assert "Warning" not in cli.err


def test_labels_that_are_spelled_anew_do_not_replace_a_model(cli):
    fees()
    fees("batch", labels=("Y", "N"))
    cli("train t -o m")
    before = Path("m").read_bytes()
    assert "none of the model's" in cli.refusal("train batch --from m -o m")
    assert Path("m").read_bytes() == before


def test_blank_labels_beside_a_single_class_are_named(cli):
    write("t", "x,y\n1,O\n2,\n3,O\n4,\n5,\n")
    assert "blank in 3 rows" in cli.refusal("train t")


def test_a_report_calls_no_training_rows_a_test(cli):
    fees()
    for flags in ("", "--label fee --task amount"):
        cli(f"train t --holdout 0 --report page.html {flags}")
        page = Path("page.html").read_text("utf-8")
        assert "cannot show" in page and "In a test" not in page and "with other rows" not in page


def test_a_blank_row_between_closing_rows_is_not_predicted(cli):
    fees()
    cli("train t -o m")
    rows = "name,fee,age\nAnn,30000,30\n,,\nBo,50000,41\nCy,70000,52\nDi,90000,63\n"
    write("new", rows + "Total,240000,186\n,,\nSource: our billing system,,\n")
    assert [row["age"] for row in read_csv(cli("predict m new"))] == ["30", "", "41", "52", "63"]


def test_years_with_months_are_told_from_decimals(cli):
    write_csv("t", [["joined", "y"], *([f"{2020 + n % 3}.{1 + n % 11}", n % 2] for n in range(66))])
    assert [column["kind"] for column in cli.json("train t")["columns"]] == ["date"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["8억 5,170만원", "9,500만원", "3억", "1.5억원", "12억500"], [85170, 9500, 30000, 15000, 120500]),
        (["CAD 5", "CAD 1,200.50", "12 CAD"], [5, 1200.5, 12]),
        (["1 200,50 kr", "99 kr", "7,25 kr"], [1200.5, 99, 7.25]),
    ],
)
def test_prices_are_numbers(cells, values):
    write_csv("t.csv", [["price", "y"], *([cell, "a"] for cell in cells)])
    assert read_table("t.csv")["price"].to_pylist() == values


@pytest.mark.parametrize(
    ("name", "line"),
    [("t", "__label__{y} {text}\n"), ("t.tsv", "{text}\t{y}\n"), ("t.csv", "{text},{y}\n")],
)
def test_a_model_of_one_text_takes_plain_lines(cli, name, line):
    rows = [
        line.format(
            text=f"film {n} was really very {('dull', 'fine')[n % 2]} indeed", y=("bad", "good")[n % 2]
        )
        for n in range(60)
    ]
    write(name, "review,y\n" * (name == "t.csv") + "".join(rows))
    cli(f"train {name} -o m")
    for texts in (
        ["very fine"],
        ["fine"],
        ["well, it was fine"],
        ["so dull", "", 'a "fine" film, 1,2', "# dull"],
    ):
        write("new.txt", "\n".join(texts) + "\n")
        answers = read_csv(cli("predict m new.txt"))
        assert [next(iter(row.values())) for row in answers] == texts
        assert all(
            (row["prediction"] == "good") == ("fine" in text) for row, text in zip(answers, texts) if text
        )
    write("again.txt", Path(name).read_text("utf-8"))
    assert [row["prediction"] for row in read_csv(cli("predict m again.txt"))] == ["bad", "good"] * 30
