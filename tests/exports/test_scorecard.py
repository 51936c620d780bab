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
    """Yield each table of a scorecard's workbook as a list of rows: its title, its header, and its lines."""
    for sheet in openpyxl.load_workbook(path).worksheets[1:]:
        rows = ([cell for cell in row if cell is not None] for row in sheet.values)
        yield from (list(group) for filled, group in groupby(rows, bool) if filled)


def as_number(value):
    """Return a number as it is, and a date as days since 1970."""
    if isinstance(value, int | float):
        return value
    return pd.Timestamp(value).floor("min").timestamp() / 86_400


def shares(lines, cell):
    """Return the weight of each of a table's lines for a cell: 1 for one, or split between two numbers."""
    if pd.isna(cell) or cell == "?":
        return np.array([line == "(missing)" for line in lines], float)
    if isinstance(cell, str):
        matches = [cell] if cell in lines else ["(any other)", "(not in training)"]
        return np.array([line in matches for line in lines], float)
    knots = [as_number(line) for line in lines[:-1]]  # the last line is for a missing value
    weights = [np.interp(as_number(cell), knots, one_hot) for one_hot in np.eye(len(knots))]
    return np.r_[weights, 0]


def calendar_line(title, date):
    """Return the number of a date's line in the table of months, weekdays or hours with this title."""
    if title.endswith("month"):
        return date.month - 1
    if title.endswith("weekday"):
        return date.weekday()
    assert title.endswith("hour")
    is_midnight = date.hour == 0 and date.minute == 0
    return -1 if is_midnight else date.hour


def points_from(table, row, output):
    """Return the points that one table of a scorecard gives a row, for the score numbered ``output``."""
    (title,), header, *lines = table
    names = [line[0] for line in lines]
    points = np.array([line[1:] for line in lines])
    if "together" in title:
        if ", for " in title and not title.endswith(f"for {output}"):  # another class's grid
            return 0
        down, across = header[0].split(" \\ ")
        return shares(names, row[down]) @ points @ shares(header[1:], row[across])
    points = points[:, output]
    cell = row.get(header[0])
    if "base" in title:
        return points[0]
    if "straight" in title:
        at_start, per_unit, if_missing = points
        if pd.isna(cell):
            return if_missing
        return at_start + per_unit * (as_number(cell) - as_number(names[0]))
    if title.endswith(("curve", "category")):
        return shares(names, cell) @ points
    if pd.isna(cell):
        return 0
    return points[calendar_line(title, cell)]


def by_hand(tables, row, output=0):
    """Return a row's total points, added up from a scorecard's tables as a person would."""
    return sum(points_from(table, row, output) for table in tables)


@pytest.mark.parametrize(
    ("estimator", "terms", "classes"),
    [("logistic", "pairs", 2), ("logistic", "pairs", 3), ("logistic", "linear", 2), (None, "pairs", 2)],
)
def test_points_give_the_probability(estimator, terms, classes):
    X, signal = odd_table(300, 0)
    X = X[["score", "이름", "when"]] if classes == 3 else X
    y = np.digitize(signal, [0, 1][: classes - 1])
    positive = 0 if classes == 2 else None
    model = TableClassifier(estimator, terms=terms, positive=positive).fit(X, y)
    export(model, "m.xlsx")
    tables = list(tables_of("m.xlsx"))
    rows = pd.concat([X[:2], X[X["when"].isna()][:1], X[X["score"].isna()][:1]])
    for (_, row), probabilities in zip(rows.iterrows(), model.predict_proba(rows)):
        if classes == 2:
            assert 1 / (1 + np.exp(-by_hand(tables, row))) == pytest.approx(probabilities[0])
        else:
            log_odds = by_hand(tables, row, 2) - by_hand(tables, row, 1)
            assert log_odds == pytest.approx(np.log(probabilities[2] / probabilities[1]))


def test_points_give_the_amount_and_inspect_prints_them(cli):
    X, prices = houses()
    model = TableRegressor(link="identity").fit(X, prices)
    save(model, "m")
    cli("export m -o m.xlsx")
    tables = list(tables_of("m.xlsx"))
    rows = X[:3].assign(area=[10, 77.7, 999], district=["=east", "south", "unseen"])
    assert [by_hand(tables, row) for _, row in rows.iterrows()] == pytest.approx(model.predict(rows))
    for sheet in openpyxl.load_workbook("m.xlsx"):
        formulas = [cell for row in sheet for cell in row if cell.data_type == "f"]
        assert not formulas
    printed = cli("inspect m --top 0")
    assert all(title in printed for (title,), *_ in tables)
    assert "The total is the predicted 'price'" in printed
    cli("export m -o m.xlsx --lang ko")
    assert openpyxl.load_workbook("m.xlsx").sheetnames[0] == "사용법"
