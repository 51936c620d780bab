"""The exported SQL on a real PostgreSQL, whose address is in ROSENBLATT_POSTGRES."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg
import pytest
from samples import houses, odd_table

from rosenblatt import TableClassifier, TableRegressor, export

pytestmark = pytest.mark.filterwarnings("ignore")
TYPES = {"f": "double precision", "i": "bigint", "M": "timestamp", "b": "boolean"}


@pytest.fixture
def database():
    if "ROSENBLATT_POSTGRES" not in os.environ:
        pytest.skip("set ROSENBLATT_POSTGRES to the address of a PostgreSQL server")
    with psycopg.connect(os.environ["ROSENBLATT_POSTGRES"]) as connection:
        yield connection


def answers(database, model, X):
    """Copy ``X`` into a temporary table, and return the rows that the model's exported query gives."""
    quoted = ['"{}"'.format(name.replace('"', '""')) for name in X]
    columns = ", ".join(f"{name} {TYPES.get(kind.kind, 'text')}" for name, kind in zip(quoted, X.dtypes))
    database.execute(f"CREATE TEMPORARY TABLE data ({columns})")
    with database.cursor().copy("COPY data FROM STDIN") as copy:
        for row in X.astype(object).where(X.notna(), None).values:
            copy.write_row(row)
    export(model, "m.sql")
    query = Path("m.sql").read_text("utf-8")
    # Binary results, since the client cannot read dates in another style.
    return database.execute(query, binary=True).fetchall()


def check(database, model, X):
    """Check that a classifier's exported query gives its predictions and probabilities for ``X``."""
    rows = answers(database, model, X)
    assert [row[0] for row in rows] == model.predict(X).tolist()
    probabilities = model.predict_proba(X)
    if len(model.classes_) == 2:
        from_sql = [row[1] for row in rows]
        expected = probabilities[:, 1]
    else:
        from_sql = [row[2] for row in rows]
        expected = probabilities.max(axis=1)
    assert np.allclose(from_sql, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(("terms", "classes", "style"), [("pairs", 2, "German"), ("curves", 3, "SQL, MDY")])
def test_any_date_style_and_columns_named_like_the_answers(database, terms, classes, style):
    X, signal = odd_table(400, 0)
    new, _ = odd_table(100, 1)
    X = X.drop(columns="score")
    model = TableClassifier(terms=terms).fit(X, np.digitize(signal, [0, 1][: classes - 1]))
    database.execute(f"SET DateStyle = '{style}'")
    check(database, model, new.assign(score_1=1, prediction=2))


def test_nine_hundred_columns(database):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(30, 900))).add_prefix("x").mask(rng.random((30, 900)) < 0.2)
    check(database, TableClassifier().fit(X, np.arange(30) % 2), X)


def test_an_amount(database):
    X, prices = houses()
    model = TableRegressor().fit(X, prices)
    from_sql = [row[:3] for row in answers(database, model, X)]
    assert np.allclose(from_sql, np.c_[model.predict(X), model.predict_interval(X)])
