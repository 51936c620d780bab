"""Adding up a scorecard's points by hand, from the workbook alone, gives the model's answer."""

from itertools import groupby

import numpy as np
import openpyxl
import pandas as pd
import pytest
from samples import houses, odd_table

from rosenblatt import TableClassifier, TableRegressor, export, save

pytestmark = pytest.mark.filterwarnings("ignore")


def tables_of(path):
    for sheet in openpyxl.load_workbook(path).worksheets[1:]:
        rows = ([cell for cell in row if cell is not None] for row in sheet.values)
        yield from (list(group) for filled, group in groupby(rows, bool) if filled)


def as_number(value):
    return value if isinstance(value, int | float) else pd.Timestamp(value).floor("min").timestamp() / 86_400


def shares(lines, cell):
    """How much of each line a cell gets: all of one, or parts of two neighbouring numbers."""
    if pd.isna(cell) or cell == "?":
        return np.array([line == "(missing)" for line in lines], float)
    if isinstance(cell, str):
        return np.array(
            [line == cell for line in lines]
            if cell in lines
            else [line in ("(any other)", "(not in training)") for line in lines],
            float,
        )
    knots = [as_number(line) for line in lines[:-1]]
    return np.r_[[np.interp(as_number(cell), knots, np.eye(len(knots))[n]) for n in range(len(knots))], 0]


def by_hand(tables, row, output=0):
    total = 0
    for (title,), header, *lines in tables:
        names, points = [line[0] for line in lines], np.array([line[1:] for line in lines])
        cell = row.get(header[0])
        if "together" in title:
            down, across = header[0].split(" \\ ")
            known = shares(names, row[down]), shares(header[1:], row[across])
            if ", for " not in title or title.endswith(f"for {output}"):
                total += known[0] @ points @ known[1]
        elif "base" in title:
            total += points[0, output]
        elif "straight" in title:
            total += (
                points[2, output]
                if pd.isna(cell)
                else points[0, output] + points[1, output] * (as_number(cell) - as_number(names[0]))
            )
        elif title.endswith(("curve", "category")):
            total += shares(names, cell) @ points[:, output]
        elif not pd.isna(cell):
            hour = cell.hour if cell.hour or cell.minute else -1
            total += points[
                {"month": cell.month - 1, "weekday": cell.weekday(), "hour": hour}[title.split()[-1]], output
            ]
    return total


@pytest.mark.parametrize(
    ("estimator", "terms", "classes"),
    [("logistic", "pairs", 2), ("logistic", "pairs", 3), ("logistic", "linear", 2), (None, "pairs", 2)],
)
def test_points_give_the_probability(estimator, terms, classes):
    X, signal = odd_table(300, 0)
    X = X[["score", "이름", "when"]] if classes == 3 else X
    model = TableClassifier(estimator, terms=terms, positive=0 if classes == 2 else None).fit(
        X, np.digitize(signal, [0, 1][: classes - 1])
    )
    export(model, "m.xlsx")
    tables = list(tables_of("m.xlsx"))
    rows = pd.concat([X[:2], X[X["when"].isna()][:1], X[X["score"].isna()][:1]])
    for (_, row), chances in zip(rows.iterrows(), model.predict_proba(rows)):
        if classes == 2:
            assert 1 / (1 + np.exp(-by_hand(tables, row))) == pytest.approx(chances[0])
        else:
            assert by_hand(tables, row, 2) - by_hand(tables, row, 1) == pytest.approx(
                np.log(chances[2] / chances[1])
            )


def test_points_give_the_amount_and_inspect_prints_them(cli):
    X, prices = houses()
    save(model := TableRegressor().fit(X, prices), "m")
    cli("export m -o m.xlsx")
    tables = list(tables_of("m.xlsx"))
    rows = X[:3].assign(area=[10, 77.7, 999], district=["=east", "south", "unseen"])
    assert [by_hand(tables, row) for _, row in rows.iterrows()] == pytest.approx(model.predict(rows))
    assert not [
        cell
        for sheet in openpyxl.load_workbook("m.xlsx")
        for row in sheet
        for cell in row
        if cell.data_type == "f"
    ]
    printed = cli("inspect m --top 0")
    assert (
        all(title in printed for (title,), *_ in tables) and "The total is the predicted 'price'" in printed
    )
    cli("export m -o m.xlsx --lang ko")
    assert openpyxl.load_workbook("m.xlsx").sheetnames[0] == "사용법"
