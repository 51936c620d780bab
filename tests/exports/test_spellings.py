"""An export gives the answer of ``predict`` or none, however a cell is spelled."""

import os
import random
import sqlite3
import unicodedata
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import onnxruntime
import pandas as pd
import psycopg
import pytest

from rosenblatt import TableClassifier, TableRegressor, export

pytestmark = pytest.mark.filterwarnings("ignore")
ROUNDS = int(os.environ.get("SPELLING_ROUNDS", 30))  # spoiled cells in each column
DATABASES = ["SQLite", "DuckDB", "PostgreSQL"]


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


def moment(n):
    return pd.Timestamp("2019-01-01") + pd.Timedelta(minutes=int(2_000_000 * n))


def one_of(*cells):
    return lambda n: cells[int(n * len(cells))]


def accounting(n):
    return "$ -" if n < 0.1 else f"(${n * 3000:,.2f})" if n < 0.4 else f"${n * 3000:,.2f}"


# For each table, how each column writes a random number from 0 to 1.
TABLES = {
    "numbers": {
        "plain": lambda n: f"{n * 200 - 50:.3f}",
        "small": lambda n: f"{n / 1e5:.2E}",
        "count": lambda n: f"{n * 3000:.0f}",
        "grouped": lambda n: f"{n * n * 3e6:,.0f}",
        "comma": lambda n: european(f"{n * 3000 - 500:,.2f}"),
        "euros": lambda n: european(f"{n * 3000:,.1f} €").replace(".", "\u00a0"),
        "dollars": accounting,
        "won": lambda n: f"{n * 90000:,.0f}원",
        "share": lambda n: f"{n * 130:.1f}%",
        "weight": lambda n: f"{n * 90:.1f} kg",
        "clock": lambda n: f"{moment(n):%I:%M:%S %p}",
    },
    "categories": {
        "plan": one_of("Pro", "Pro", "Pro", "pro ", "Basic", "New York", "Acme Inc.", "it's", "NA"),
        "element": one_of("Co", "CO", "H", "-", "x_1"),
        "code": one_of("007", "010", "100", "230"),
        "city": one_of("서울", "부산 진구", "Zürich", "Évry"),
        "flag": one_of("True", "False"),
        "answer": one_of("Yes", "No", ""),
    },
    "days": {
        "iso": lambda n: f"{moment(n):%Y-%m-%d %H:%M:%S}",
        "zoned": lambda n: moment(n).tz_localize("UTC").tz_convert("America/New_York").isoformat(),
        "american": lambda n: f"{moment(n).month}/{moment(n).day}/{moment(n):%Y %I:%M %p}",
        "german": lambda n: f"{moment(n):%d.%m.%Y}",
        "short": lambda n: f"{moment(n):%m-%d-%y}",
        "named": lambda n: f"{moment(n):%b %d, %Y}",
        "korean": lambda n: f"{moment(n).year}. {moment(n).month}. {moment(n).day}. 오후 {moment(n):%I:%M}",
    },
    "periods": {
        "compact": lambda n: f"{moment(n):%Y%m%d}",
        "excel": lambda n: f"{moment(n):%b-%y}",
        "period": lambda n: f"{moment(n):%Y.%m}",
        "fourths": lambda n: f"{moment(n).year}.{moment(n).quarter}/4",
        "halves": lambda n: f"{moment(n).year}년 {'상하'[moment(n).month // 7]}반기",
        "of a month": lambda n: f"{moment(n).year}년 {moment(n).month}월 {1 + moment(n).day // 8}주",
        "weeks": lambda n: "{}-W{:02}".format(*moment(n).isocalendar()),
        "year": lambda n: f"{moment(n).year}년",
        "month": lambda n: f"{moment(n):%B}",
    },
}
ODD_CELLS = [
    *(
        "",
        " ",
        "n/a",
        "NaN",
        "-",
        ".",
        "none",
        "inf",
        "true",
        "0",
        "1.0",
        "-0",
        "1e999",
        "1e-999",
        "1e30",
        "9" * 400,
    ),
    *(
        "2,900",
        "1.250",
        "1,5",
        "9,E2",
        "12%",
        "5",
        "$5",
        "45292",
        "2023-02-30",
        "2024-03-05",
        "03/04/24",
        "제주",
        "new",
    ),
]
NOISE = "0011223456789  ..,,--+::/eE%$()'#Mz\t\u00a0１가é"


def spoiled(cell, dice):
    """Return a cell with a slip or two, or in another letter case or Unicode form."""
    at = dice.randint(0, len(cell))
    noise = dice.choice(NOISE)
    changes = [
        cell[:at] + noise + cell[at:],
        cell[:at] + noise + cell[at + 1 :],
        cell[:at] + cell[at + 1 :],
        dice.choice([cell[:at], cell[at:], cell + noise, noise + cell]),
        dice.choice([cell.upper(), cell.swapcase(), f"'{cell}'", unicodedata.normalize("NFD", cell)]),
    ]
    cell = dice.choice(changes)
    return spoiled(cell, dice) if dice.random() < 0.3 else cell


def written(table, rows, dice):
    return [{name: write(dice.random()) for name, write in TABLES[table].items()} for _ in range(rows)]


@cache
def case_of(table):
    """Return a model, rows that are written as in training, and rows that each have one odd cell."""
    dice = random.Random(0)
    X = pd.DataFrame(written(table, 150, dice))
    model = TableRegressor(terms="linear", time="none", link="identity")
    model.fit(X, [dice.gauss(0, 1000) for _ in range(len(X))])
    empty = dict.fromkeys(X, "") | ({"year": "2020", "month": "3"} if "year" in X else {})
    odd = []
    for name in X:
        cells = [*ODD_CELLS, *(spoiled(row[name], dice) for row in written(table, ROUNDS, dice))]
        # A number among times is a count of seconds to an export, since it may be of a numeric type.
        odd += [empty | {name: cell} for cell in cells if name != "clock" or ":" in cell]
    return model, written(table, 20, dice), odd


@cache
def predicted(table, cells):
    """Return the answer of ``predict`` for one row, or NaN if it refuses the row."""
    model, *_ = case_of(table)
    try:
        return model.predict(dict(zip(TABLES[table], cells)), allow_missing=True)[0]
    except ValueError:
        return np.nan


def check(table, rows, answers):
    """Check that each row's answer is NaN, or that of ``predict``."""
    answered = [(tuple(row.values()), answer) for row, answer in zip(rows, answers) if not np.isnan(answer)]
    wrong = [
        cells for cells, answer in answered if answer != pytest.approx(predicted(table, cells), 1e-9, 1e-7)
    ]
    assert not wrong


def run(database, model, rows, column_type="TEXT"):
    """Return the result of a model's query as a frame, given the table's rows as dicts."""
    export(model, "m.sql")
    mark = "?"
    if database == "PostgreSQL":
        if "ROSENBLATT_POSTGRES" not in os.environ:
            pytest.skip("set ROSENBLATT_POSTGRES to the address of a PostgreSQL server")
        connection = psycopg.connect(os.environ["ROSENBLATT_POSTGRES"])
        mark = "%s"
    else:
        connection = sqlite3.connect(":memory:") if database == "SQLite" else duckdb.connect()
    columns = ", ".join(f'"{name}" {column_type}' for name in rows[0])
    connection.execute(f"CREATE TEMPORARY TABLE data ({columns}, number INTEGER)")
    rows = [row | {"number": n} for n, row in enumerate(rows)]
    for start in range(0, len(rows), 500):
        batch = rows[start : start + 500]
        values = ", ".join("(" + ", ".join([mark] * len(row)) + ")" for row in batch)
        connection.execute(
            f"INSERT INTO data VALUES {values}", [cell for row in batch for cell in row.values()]
        )
    cursor = connection.execute(Path("m.sql").read_text("utf-8"))
    result = pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])
    connection.close()
    return result.sort_values("number", ignore_index=True)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("database", DATABASES)
def test_sql_reads_the_spellings_of_training_and_misreads_no_other(database, table):
    model, usual, odd = case_of(table)
    assert set(model.columns_) == set(TABLES[table]) - {"month"}
    result = run(database, model, usual + odd)
    answers = result["prediction"].astype(float).to_numpy()
    assert not np.isnan(answers[: len(usual)]).any()
    check(table, usual + odd, answers)
    assert (result["rosenblatt unread"].notna() == np.isnan(answers)).all()
    assert (result["high"].isna() == np.isnan(answers)).all()


def by_onnx(model, inputs):
    export(model, "m.onnx")
    session = onnxruntime.InferenceSession("m.onnx")
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs)))


def test_onnx_reads_the_spellings_of_training_and_misreads_no_other():
    model, usual, odd = case_of("categories")
    rows = [row | {"plan": row["plan"].strip()} for row in usual] + odd
    outputs = by_onnx(model, {name: np.array([row[name] for row in rows], object) for name in rows[0]})
    assert outputs["understood"][: len(usual)].all()
    assert (outputs["understood"] != np.isnan(outputs["prediction"])).all()
    check("categories", rows, outputs["prediction"])


@pytest.fixture(scope="module")
def plans():
    dice = np.random.default_rng(0)
    plan = dice.choice(["Pro", "Basic", "기업"], 200)
    fee = dice.integers(500, 3000, 200)
    X = pd.DataFrame({"plan": plan, "fee": [f"{number:,}" for number in fee]})
    return TableClassifier(terms="linear").fit(X, np.where((plan == "Pro") | (fee > 2000), "yes", "no"))


@pytest.mark.parametrize("database", DATABASES)
def test_sql_answers_other_letter_cases_and_new_categories_and_names_a_doubtful_column(database, plans):
    cells = [("pro", "900"), ("PRO", "900"), ("Basic", "2,900"), ("Team", "900"), ("학생", "900")]
    rows = [{"plan": plan, "fee": fee} for plan, fee in [*cells, ("Ｐｒｏ", "900"), ("Pro", "9,00")]]
    result = run(database, plans, rows)
    assert result["prediction"].fillna("").tolist() == ["yes", "yes", "yes", "no", "no", "", ""]
    assert result["probability"][:5].tolist() == pytest.approx(plans.predict_proba(rows[:5])[:, 1])
    assert result["rosenblatt unread"][5:].tolist() == ["plan", "fee"]


def test_onnx_answers_new_categories_and_has_no_label_for_a_doubtful_one(plans):
    cells = np.array(["pro", "PRO", "Team", "학생", "P r o"], object)
    outputs = by_onnx(plans, {"plan": cells, "fee": np.full(5, 900.0)})
    assert outputs["label"].tolist() == ["yes", "yes", "no", "no", ""]
    assert outputs["understood"].tolist() == [True, True, True, True, False]
    assert np.isnan(outputs["probability"][4]).all()


def test_onnx_has_no_answer_for_a_percentage_that_is_no_fraction():
    model = TableClassifier().fit({"share": [f"{n}%" for n in range(60)]}, np.arange(60) // 30)
    outputs = by_onnx(model, {"share": np.array([0.55, 55, np.inf])})
    assert outputs["understood"].tolist() == [True, False, True]
    assert outputs["label"][0] == 1 and outputs["label"][1] not in model.classes_
    assert outputs["score"][2] == pytest.approx(
        model.decision_function([{"share": np.inf}, {"share": 0.1}])[0]
    )


@pytest.mark.parametrize("database", DATABASES)
def test_a_point_groups_thousands_in_text_and_not_in_a_numeric_type(database):
    amounts = np.linspace(1, 3000, 40)
    model = TableRegressor(terms="linear", link="identity")
    model.fit({"x": [european(f"{amount:,.2f}") for amount in amounts]}, amounts)
    assert run(database, model, [{"x": "1.125"}])["prediction"][0] == pytest.approx(1125, abs=5)
    assert run(database, model, [{"x": 1.125}], "FLOAT8")["prediction"][0] == pytest.approx(1.125, abs=5)


@pytest.mark.parametrize("database", DATABASES[1:])
def test_answers_that_a_database_made_booleans_are_not_taken_for_new_categories(database):
    model = TableClassifier().fit({"member": ["Yes", "No"] * 20}, [1, 0] * 20)
    assert run(database, model, [{"member": True}], "BOOLEAN")["prediction"][0] is None


@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize("column_type", ["DATE", "TIMESTAMP", "INTEGER"])
def test_a_date_of_any_type_is_read_under_a_model_that_learned_day_first(database, column_type):
    days = pd.date_range("2024-01-01", periods=40)
    model = TableRegressor(terms="linear", time="none").fit(
        {"day": days.strftime("%d/%m/%Y")}, np.arange(40.5, 80)
    )
    cell = 20240203 if column_type == "INTEGER" else "2024-02-03"
    answers = run(database, model, [{"day": cell}], column_type)["prediction"]
    assert answers[0] == pytest.approx(model.predict({"day": ["03/02/2024"]})[0])
