"""SQLite's work grows in step with the rows and the columns. It is counted in instructions, not timed."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rosenblatt import TableClassifier, export

pytestmark = pytest.mark.filterwarnings("ignore")


def table_and_query(pairs):
    """Return a table with so many pairs of a number and a category, and the query of a model with curves."""
    dice = np.random.default_rng(0)
    X = pd.DataFrame(dice.normal(size=(400, pairs))).add_prefix("x")
    for n in range(pairs):
        X[f"kind{n}"] = dice.choice([f"{letter}{letter}{n}" for letter in "abcde"], 400)
    export(TableClassifier("averaged", terms="curves").fit(X, X.x0.to_numpy() ** 2 > 1), "m.sql")
    return X, Path("m.sql").read_text("utf-8")


def kept_constants(X, query):
    """Return how many different constants SQLite keeps. It compares each new one with all of those."""
    with closing(sqlite3.connect(":memory:")) as database:
        X[:1].to_sql("data", database, index=False)
        program = database.execute(f"EXPLAIN {query}").fetchall()
    first_constant = program[0][3]  # the first instruction jumps to them, at the program's end
    return len({(opcode, whole, other) for _, opcode, whole, _, _, other, *_ in program[first_constant:]})


def thousands_of_instructions(X, query):
    calls = []
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("data", database, index=False)
        database.set_progress_handler(lambda: calls.append(1), 1000)
        database.execute(query).fetchall()
    return len(calls)


def test_more_columns_give_sqlite_no_more_constants_to_compare():
    assert kept_constants(*table_and_query(12)) < 1.1 * kept_constants(*table_and_query(2))


def test_twice_the_rows_are_twice_the_work():
    X, query = table_and_query(1)
    assert thousands_of_instructions(X, query) < 2.1 * thousands_of_instructions(X[:200], query)
