"""A table's time is found, its trend and seasons go on, and the model is scored on later rows."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from samples import shops

import rosenblatt
from rosenblatt import TableClassifier, TableRegressor, evaluate, inspect, predict, train
from rosenblatt.reports import charts

pytestmark = pytest.mark.filterwarnings("ignore")


def monthly(months=120, seed=0, slope=2.0):
    """A trend and a season, with noise whose mean size is 2.4."""
    dates = pd.date_range("2010-01-01", periods=months, freq="MS")
    noise = np.random.default_rng(seed).normal(0, 3, months)
    sales = 500 + slope * np.arange(months) + 30 * np.sin(dates.month) + noise
    return pd.DataFrame({"month": dates, "sales": sales})


def people(name, years, seed=0):
    """Unsorted rows whose label follows a date."""
    dice = np.random.default_rng(seed)
    shares = dice.random(400)
    dates = pd.Timestamp("1960-01-01") + pd.to_timedelta((shares * years * 365).astype(int), "D")
    return pd.DataFrame({name: dates, "cost": 10 * shares + dice.normal(size=400)})


@pytest.fixture(scope="module")
def trained():
    return train(monthly()[:102])


@pytest.fixture(scope="module")
def of_shops():
    rows = shops()
    return train(rows[rows.day < "2023-10-01"]), rows[rows.day >= "2023-10-01"]


def test_trend_and_season_go_on_and_the_stated_error_holds(trained):
    later = evaluate(trained.model, monthly()[102:]).scores
    assert later["mae"] < 3.5 and 0.7 < later["mae"] / trained.scores["mae"] < 1.4
    assert trained.scores["origins"] == 3 and "up to 15 months ahead" in str(trained)
    assert any("time='none'" in note or "--time none" in note for note in trained.notes)


def test_a_clean_trend_is_not_taken_for_a_leak():
    assert not any("leak" in note for note in train(monthly(slope=50)).notes)


def test_a_date_in_two_columns_is_forecast_in_those_columns():
    rows = monthly(59)
    model = train({"year": rows.month.dt.year, "month": rows.month.dt.month, "sales": rows.sales}).model
    ahead = predict(model, ahead=2).to_pandas()
    assert ahead[["year", "month"]].astype(int).values.tolist() == [[2014, 12], [2015, 1]]
    assert ahead.prediction.tolist() == pytest.approx(monthly(61).sales[59:].tolist(), abs=12)


def test_the_baseline_is_the_same_month_of_the_last_year(trained):
    rows = monthly()
    later = evaluate(trained.model, rows[102:114]).scores
    assert later["baseline_rule"] == "year"
    assert later["baseline_mae"] == pytest.approx(rows.sales.diff(12)[102:114].abs().mean())


def test_the_trend_slows_and_at_last_is_level(trained):
    januaries = pd.DataFrame({"month": pd.to_datetime(["2020", "2021", "2040", "2041", "2100", "2101"])})
    soon, _, later, _, last = np.diff(trained.model.predict(januaries))
    assert soon > later > 0 and last == pytest.approx(0)


def widths(model, months):
    forecast = predict(model, ahead=months).to_pandas()
    return (forecast.high - forecast.low).to_numpy()


def test_ranges_widen_fast_for_a_wandering_amount_and_slowly_for_a_steady_one(trained):
    rows = monthly(240, slope=0)
    rows["sales"] += np.random.default_rng(0).normal(0, 8, 240).cumsum()
    wandering = widths(train(rows, link="identity").model, 97)[::12]
    assert (np.diff(wandering) > 0).all() and wandering[3] > 1.5 * wandering[0]
    steady = widths(trained.model, 121)
    assert steady[12] < 1.3 * steady[0] and steady[120] > 2 * steady[0]


def test_a_continued_model_does_not_narrow_its_ranges_and_widens_them_from_its_new_end(trained):
    rosenblatt.save(trained.model, "m.model")
    after_few = widths(train(monthly(130)[102:], from_="m.model").model, 90)
    assert after_few == pytest.approx(widths(trained.model, 90), rel=0.15)
    after_many = widths(train(monthly(260)[102:], from_="m.model", force=True).model, 90)
    assert after_many[0] > 0.9 * after_few[0] and after_many[-1] > 1.3 * after_many[0]


def test_irregular_times_whose_hour_matters_go_on_by_the_hour():
    dice = np.random.default_rng(0)
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta(dice.integers(40 * 1440, size=600), "min")
    rows = pd.DataFrame({"at": at, "load": 50 + 20 * np.sin(at.hour / 4) + dice.normal(size=600)})
    following = pd.to_datetime(predict(train(rows).model, ahead=3)["at"].to_pylist())
    assert following.tolist() == pd.date_range(at.max().floor("h"), periods=4, freq="h")[1:].tolist()


def test_no_tested_row_is_known_to_the_fit_that_predicts_it():
    rows = monthly()
    rows.loc[102:, "sales"] += 300  # a jump just after the last origin
    assert train(rows).scores["mae"] > 95


def test_time_none_splits_at_random():
    scores = train(monthly(), time="none").scores
    assert scores["time"] is None and scores["from_trial"]
    assert (
        inspect(TableRegressor(time="none").fit(monthly()[["month"]], monthly().sales)).scores["time"] is None
    )


@pytest.mark.parametrize(
    ("name", "years", "is_time"),
    [("ordered", 12, True), ("ordered", 60, False), ("dateOfBirth", 12, False), ("생년월일", 12, False)],
)
def test_a_birth_date_is_not_the_time(name, years, is_time):
    assert (train(people(name, years), terms="linear").scores["time"] is not None) == is_time


def test_a_date_that_tells_nothing_is_not_the_time_unless_it_is_named():
    rows = monthly().assign(sales=np.random.default_rng(0).normal(size=120))
    assert train(rows).scores["time"] is None
    assert train(rows, time="month").scores["time"]["seasons"] == []


def test_a_strong_column_does_not_hide_the_date():
    rows = monthly(400, slope=0).assign(size=np.random.default_rng(1).choice(["S", "L"], 400))
    rows["sales"] = rows.pop("sales") + 5_000 * (rows["size"] == "L")
    assert train(rows).scores["time"]["needs"] == ["size"]


def test_the_order_of_the_rows_a_missing_date_and_a_slip_change_little(trained):
    rows = monthly()[:102].astype({"month": str})
    rows.loc[[5, 6], "month"] = ["9999-12-01", ""]
    forecast = predict(train(rows.sample(frac=1, random_state=0)).model, ahead=3).to_pandas()
    assert forecast.month.tolist() == ["2018-07-01", "2018-08-01", "2018-09-01"]
    assert np.allclose(forecast.prediction, predict(trained.model, ahead=3)["prediction"], atol=3)


def test_each_series_has_its_own_trend_and_holidays_recur(of_shops):
    trained, later = of_shops
    time = trained.scores["time"]
    assert time["series"] == ["shop"] and "weekday" in time["seasons"] and time["holidays"] == ["December 25"]
    assert np.abs(trained.model.predict(later.drop(columns="sales")) - later.sales).mean() < 2


def test_old_rows_count_less_if_the_season_has_changed():
    rows = monthly(180, slope=0)
    rows["sales"] += np.arange(180) / 2 * np.cos(rows.month.dt.month)
    latest = train(rows[:168]).model.predict(rows[168:][["month"]])
    assert np.abs(latest - rows.sales[168:]).mean() < 15  # with equal weights it would be near 28


def test_a_number_can_be_the_time():
    rows = pd.DataFrame({"year": np.arange(1980, 2020), "price": np.arange(40) * 1.5 + 100.25})
    forecast = predict(train(rows, time="year").model, ahead=2).to_pandas()
    assert forecast.year.tolist() == [2020, 2021] and np.allclose(
        forecast.prediction, [160.25, 161.75], atol=0.1
    )


def test_classes_are_scored_and_cut_off_on_later_rows():
    dice = np.random.default_rng(0)
    X = pd.DataFrame({"day": pd.date_range("2020", periods=900), "x": dice.normal(size=900)})
    y = np.where(2 * X.x + np.linspace(-3, 3, 900) + dice.logistic(size=900) > 0, "yes", "no")
    scores = train(X.assign(y=y), cutoff="recall=0.9", positive="yes").scores
    assert scores["origins"] == 3 and scores["rows"] == 405 and scores["cutoff"] is not None
    assert TableClassifier(time="day").fit(X, y).predict_proba(X[-1:].assign(x=0))[0, 1] > 0.8


def test_a_network_has_the_seasons_and_a_trend_that_goes_on():
    rows = monthly(400)
    model = TableRegressor("multilayer", link="identity").fit(rows[["month"]][:376], rows.sales[:376])
    errors = model.predict(rows[["month"]][376:]) - rows.sales[376:]
    assert errors.std() < 15 and errors.abs().mean() < 40


def test_a_saved_model_forecasts_alike_and_a_continued_one_goes_on_from_its_new_end(trained):
    rosenblatt.save(trained.model, "m.model")
    assert predict("m.model", ahead=5).equals(predict(trained.model, ahead=5))
    continued = train(monthly()[102:], from_="m.model").model
    (row,) = predict(continued, ahead=1).to_pylist()
    assert row["month"] == "2020-01-01" and row["prediction"] == pytest.approx(
        monthly(121).sales[120], abs=12
    )


def test_ahead_gives_each_series_the_answers_that_a_file_would_get(of_shops, cli):
    trained, later = of_shops
    forecast = predict(trained.model, ahead=4).to_pandas()
    assert forecast.shop.tolist() == later.shop[:12].tolist()
    assert np.allclose(forecast.prediction, trained.model.predict(later[:12].drop(columns="sales")))
    rosenblatt.save(trained.model, "m.model")
    assert cli("predict m.model --ahead 1").splitlines()[1].startswith("2023-10-01,east,")


def test_predict_says_when_rows_lie_further_ahead_than_was_tested(trained, cli):
    rosenblatt.save(trained.model, "m.model")
    cli("predict m.model --ahead 15")
    assert "further ahead" not in cli.err
    cli("predict m.model --ahead 16")
    assert "more than 15 months past 2018-06-01" in cli.err


def test_ahead_is_refused_where_it_cannot_be_done(trained):
    rows = monthly().assign(ads=np.random.default_rng(0).random(120))[["month", "ads", "sales"]]
    for model, options, message in [
        (train(rows).model, {"ahead": 3}, "future values of 'ads'"),
        (train(rows, time="none").model, {"ahead": 3}, "has no time"),
        (trained.model, {}, "either"),
        (trained.model, {"ahead": 3, "data": rows}, "not both"),
        (trained.model, {"ahead": 0}, "ahead"),
        (trained.model, {"ahead": 100_000}, "9999"),
        (trained.model, {"ahead": 1_000_001}, "past the limit"),
    ]:
        with pytest.raises(ValueError, match=message):
            predict(model, **options)


def test_the_report_draws_the_forecast_and_each_season(of_shops):
    of_shops[0].save_report("r.html")
    page = Path("r.html").read_text("utf-8")
    for words in (
        "shop = east",
        "backtest",
        "its 90% range",
        "day: the weekday",
        "December 25",
        "seasons (the time of year, the weekday)",
    ):
        assert words in page


def customer_months():
    """Fourteen months of sixty customers, who differ in their level but share one trend."""
    dice = np.random.default_rng(0)
    months = pd.date_range("2023-01-01", periods=14, freq="MS")
    rows = pd.DataFrame({"customer": np.tile([f"c{n}" for n in range(60)], 14), "month": months.repeat(60)})
    score = np.tile(dice.normal(0, 2, 60), 14) + np.arange(14).repeat(60) / 4 - 2
    return rows, score + dice.logistic(size=len(rows))


def test_short_series_get_no_trends_of_their_own_by_chance():
    rows, score = customer_months()
    of_classes = train(rows.assign(late=score > 0), group="none")
    assert of_classes.scores["origins"] == 3 and of_classes.scores["log_loss"] < 0.55
    assert list(train(rows.assign(spend=score)).model.term_names_) == ["customer", "month"]


def test_short_series_that_move_apart_keep_their_own_trends():
    rows, score = customer_months()
    slopes = np.tile(np.linspace(-2, 6, 60), 14)
    result = train(rows.assign(spend=score + slopes * np.arange(14).repeat(60)))
    assert "customer & month" in result.model.term_names_


def test_several_labels_follow_a_time():
    rows, score = customer_months()
    tags = np.where(score > 0, "late", "paid") + np.where(np.arange(len(rows)) % 3, "", ", called")
    scores = train(rows.assign(tags=tags), task="labels", group="none").scores
    assert scores["origins"] == 3 and scores["f1_micro"] > 0.8 and "baseline_rule" not in scores


def test_later_dates_are_no_drift(trained):
    assert not any("drifted" in note for note in evaluate(trained.model, monthly()[102:]).notes)


def test_a_saved_score_names_its_baseline(trained):
    rosenblatt.save(trained.model, "sales.model")
    assert "By repeating the last year, it would" in str(inspect("sales.model"))


def test_a_series_with_seasons_is_drawn(of_shops):
    model = of_shops[0].model
    (pair,) = [name for name in model.term_names_ if "&" in name]
    assert rosenblatt.plots.effects(model, pair).texts


def test_two_years_of_dates_get_a_few_ticks(trained):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        ax = Figure().subplots()
        ax.set_xlim(19_000, 19_690)
        charts.set_value_ticks(ax, trained.model._model.schema.columns[0], 19_000, 19_690)
    assert 2 <= len(ax.get_xticks()) <= 4


def test_a_few_shop_codes_are_categories():
    rows = pd.concat(monthly(36, seed).assign(shop_code=seed) for seed in (101, 205, 307))
    assert train(rows, label="sales").model.columns_["shop_code"] == "category"


def test_groups_that_overlap_in_time_are_not_called_later_rows():
    rows, score = customer_months()
    text = str(train(rows.assign(spend=score), group="customer", time="month", report="spend.html"))
    assert "tests no forecast" in text and "later rows" not in text


def test_a_series_that_a_later_batch_brings_is_forecast():
    def sales_of(levels):
        return pd.concat(
            monthly(48).assign(shop=shop).eval(f"sales = sales + {level}") for shop, level in levels.items()
        )

    rows = sales_of({"b": 0, "c": 100, "a": 200})
    first = train(rows[(rows.month < "2013") & (rows.shop != "a")], label="sales").model
    continued = train(rows[rows.month >= "2013"], from_=first, force=True).model
    forecast = predict(continued, ahead=1).to_pandas().sort_values("prediction")
    assert list(forecast.shop) == ["b", "c", "a"]
