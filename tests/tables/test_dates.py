"""Periods, hours, zones, Excel's day numbers and dates in parts are read as dates, by every way in."""

import sqlite3
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from rosenblatt import TableRegressor, export, load, read_table, save
from rosenblatt.web.fields import fields_of

pytestmark = pytest.mark.filterwarnings("ignore")

MONTHS = pd.date_range("2018-01-01", periods=48, freq="MS")
QUARTERS = pd.date_range("2012-01-01", periods=48, freq="QS")
HALVES = pd.date_range("1990-01-01", periods=48, freq="6MS")
WEEKS = pd.date_range("2020-10-05", periods=48, freq="W-MON")
HOURS = pd.date_range("2024-05-01 01:00", periods=48, freq="h")
DAYS = pd.date_range("2024-01-01", periods=48)


def hour_ending(moment, form):
    """Spell a moment with the hours 1 to 24."""
    before = moment - pd.Timedelta(hours=1)
    return form.format(before, before.hour + 1)


def week_of_month(monday):
    thursday = monday + pd.Timedelta(days=3)
    return f"{thursday.year}년 {thursday.month}월 {(thursday.day + 6) // 7}주"


SPELLINGS = {
    "2018-01": (MONTHS, lambda d: f"{d:%Y-%m}"),
    "2018.01": (MONTHS, lambda d: f"{d:%Y.%m}"),
    "2018.01 as a float": (MONTHS, lambda d: float(f"{d:%Y.%m}")),
    "2018.1": (MONTHS, lambda d: f"{d.year}.{d.month}"),
    "2018.01 p)": (MONTHS, lambda d: f"{d:%Y.%m}" + " p)" * (d == MONTHS[-1])),
    "201801": (MONTHS, lambda d: int(f"{d:%Y%m}")),
    "2018M01": (MONTHS, lambda d: f"{d:%YM%m}"),
    "1/2018": (MONTHS, lambda d: f"{d.month}/{d.year}"),
    "Jan-18": (MONTHS, lambda d: f"{d:%b-%y}"),
    "January 2018": (MONTHS, lambda d: f"{d:%B %Y}"),
    "2018 JAN": (MONTHS, lambda d: f"{d:%Y %b}".upper()),
    "2018 nyeon 1 wol": (MONTHS, lambda d: f"{d.year}년 {d.month}월"),
    "2012Q1": (QUARTERS, lambda d: f"{d.year}Q{d.quarter}"),
    "Q1 2012": (QUARTERS, lambda d: f"Q{d.quarter} {d.year}"),
    "1Q12": (QUARTERS, lambda d: f"{d.quarter}Q{d:%y}"),
    "2012.1/4": (QUARTERS, lambda d: f"{d.year}.{d.quarter}/4"),
    "2012 nyeon 1 bungi": (QUARTERS, lambda d: f"{d.year}년 {d.quarter}분기"),
    "1990 bangi": (HALVES, lambda d: f"{d.year}년 {'상하'[d.month // 7]}반기"),
    "2020-W41": (WEEKS, lambda d: "{}-W{:02}".format(*d.isocalendar())),
    "week of a month": (WEEKS, week_of_month),
    "2024-05-01 24": (HOURS, lambda d: hour_ending(d, "{:%Y-%m-%d} {:02}")),
    "45292": (DAYS, lambda d: (d - pd.Timestamp("1899-12-30")).days),
}


def fitted(X):
    y = np.random.default_rng(0).normal(size=len(X)) + np.arange(len(X))
    return TableRegressor(terms="linear").fit(X, y)


def check_sql(model, X, in_duckdb=False):
    """Check that SQLite, and perhaps the slower DuckDB, predict the rows of ``X`` as the model does."""
    export(model, "m.sql")
    query = Path("m.sql").read_text("utf-8")
    expected = model.predict(X)
    X = X.assign(number=np.arange(len(X)))
    with sqlite3.connect(":memory:") as database:
        X.to_sql("data", database, index=False)
        assert np.allclose(pd.read_sql(query, database).sort_values("number")["prediction"], expected)
    if in_duckdb:
        database = duckdb.connect()
        database.register("data", X)
        assert np.allclose(database.sql(query).df().sort_values("number")["prediction"], expected)


def read_column(name, cells):
    return read_table(pd.DataFrame({name: cells}))[name].to_pylist()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_spelling_gives_the_dates_that_it_means(spelling):
    moments, spell = SPELLINGS[spelling]
    assert read_column("date", list(map(spell, moments))) == list(moments)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_saved_model_and_its_sql_read_later_rows(spelling):
    moments, spell = SPELLINGS[spelling]
    X = pd.DataFrame({"date": list(map(spell, moments))})
    save(fitted(X[:36]), "m.model")
    model = load("m.model")
    expected = model.predict(pd.DataFrame({"date": moments[36:]}))
    assert np.array_equal(model.predict(X[36:]), expected)
    assert model.predict({"date": spell(moments[45])})[0] == expected[9]
    check_sql(model, X[36:], in_duckdb=spelling in ("Jan-18", "2020-W41", "45292"))


@pytest.mark.parametrize("form", ["{:%Y%m%d}{:02}", "{:%Y-%m-%d}:{:02}", "{:%Y년 %m월 %d일} {}시"])
def test_hours_without_minutes(form):
    assert read_column("at", [hour_ending(moment, form) for moment in HOURS]) == list(HOURS)


@pytest.mark.parametrize(
    "cells",
    [
        ["2019.10", "2020.05", "1999.99", "2018.25"] * 5,
        ["2019.10", "2020.05", "1950.12", "2044.01", "1987.03", "2001.11", "1999.10"],
        [f"2019.{cents:02}" for cents in range(1, 13)],
        [f"{tenths / 10:.1f}" for tenths in range(20181, 20210) if tenths % 10],
        [str(45292 + n) for n in range(40)],
    ],
)
def test_prices_stay_numbers(cells):
    assert read_column("price", cells) == list(map(float, cells))


def test_even_steps_show_months_without_a_name():
    assert read_column("a", [f"{month:%Y.%m}" for month in MONTHS]) == list(MONTHS)


def test_days_without_a_year_are_no_months():
    cells = [f"{day:%b-%d}" for day in DAYS]
    assert read_column("date", cells) == cells


def test_months_whose_october_lost_its_zero_are_refused():
    with pytest.raises(ValueError, match=r"2018\.1 may be January or October"):
        read_column("month", [float(f"{month.year}.{month.month}") for month in MONTHS])


def test_day_numbers_are_read_among_dates_and_in_new_rows():
    serials = [45292 + n for n in range(48)]
    assert read_column("a", [*DAYS[:40].astype(str), *map(str, serials[40:])]) == list(DAYS)
    model = fitted(pd.DataFrame({"a": DAYS}))
    assert np.array_equal(
        model.predict(pd.DataFrame({"a": serials})), model.predict(pd.DataFrame({"a": DAYS}))
    )
    check_sql(model, pd.DataFrame({"a": serials}))


@pytest.mark.parametrize("zone", ["Asia/Seoul", "America/New_York"])
def test_an_instant_gets_one_answer_in_every_zone(zone):
    moments = pd.date_range("2024-01-01", periods=300, freq="31h", tz=zone)
    model = fitted(pd.DataFrame({"at": moments[:200]}))
    expected = model.predict(pd.DataFrame({"at": moments.tz_localize(None)}))
    for other in (zone, "UTC", "Asia/Kolkata"):
        there = moments.tz_convert(other)
        texts = pd.DataFrame({"at": [moment.isoformat() for moment in there]})
        assert np.array_equal(model.predict(pd.DataFrame({"at": there})), expected)
        assert np.array_equal(model.predict(texts), expected)
        check_sql(model, texts, in_duckdb=other == zone)
    named = moments.tz_convert("Asia/Seoul").strftime("%a %b %d %H:%M:%S KST %Y")
    assert np.array_equal(model.predict(pd.DataFrame({"at": named})), expected)


@pytest.mark.parametrize(
    ("moments", "columns"),
    [
        (MONTHS, {"YrSold": MONTHS.year, "MoSold": MONTHS.month}),
        (MONTHS, {"year": MONTHS.year, "month": MONTHS.strftime("%B")}),
        (MONTHS, {"연도": MONTHS.strftime("%Y년"), "월": MONTHS.strftime("%m월")}),
        (QUARTERS, {"year": QUARTERS.year, "quarter": [f"Q{n}" for n in QUARTERS.quarter]}),
        (DAYS, {"year": DAYS.year, "month": DAYS.month, "day": DAYS.day}),
    ],
)
def test_a_date_in_several_columns(moments, columns):
    X = pd.DataFrame(columns)
    year, part, *_ = columns
    model = fitted(X)
    assert model.columns_[year] == "date"
    assert [field.name for field in fields_of(model._model)] == list(columns)
    expected = model.predict(pd.DataFrame({year: moments}))
    assert np.array_equal(model.predict(X), expected)
    assert model.predict(X.iloc[7].to_dict())[0] == expected[7]
    check_sql(model, X.assign(**{part: X[part].where(X.index != 3)}))
    with pytest.raises(ValueError, match=f"lacks the column '{part}'"):
        model.predict(X.drop(columns=part))


def test_unrelated_parts_stay_apart():
    X = pd.DataFrame({"birth year": MONTHS.year, "month": MONTHS.month})
    assert fitted(X).columns_ == {"birth year": "number", "month": "number"}
