"""Dated tables: the error on the last 15% of each, beside LightGBM, Prophet and the last cycle repeated."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
from harness import table

import rosenblatt

TRAINED_SHARE = 0.85


def split(path):
    """A table has its date first and its amount last, and is in order of time."""
    rows = pd.read_csv(path)
    cut = int(TRAINED_SHARE * len(rows))
    return rows[:cut], rows[cut:]


def dates_of(rows):
    return pd.to_datetime(rows.iloc[:, 0])


def categories_of(rows):
    return [name for name in rows.columns[1:-1] if not pd.api.types.is_numeric_dtype(rows[name])]


def by_lightgbm(past, future):
    from lightgbm import LGBMRegressor

    rows = pd.concat([past, future])
    dates = dates_of(rows).dt
    features = rows.iloc[:, 1:-1].astype(dict.fromkeys(categories_of(rows), "category"))
    features = features.assign(
        elapsed=(dates_of(rows) - dates_of(rows).min()).dt.total_seconds(),
        year=dates.year,
        month=dates.month,
        day=dates.day,
        weekday=dates.day_of_week,
        day_of_year=dates.day_of_year,
        hour=dates.hour + dates.minute / 60,
    )
    model = LGBMRegressor(verbose=-1, n_jobs=1).fit(features[: len(past)], past.iloc[:, -1])
    return model.predict(features[len(past) :])


def by_prophet(past, future):
    """With its defaults: one model for each series, and the columns of numbers as regressors."""
    from prophet import Prophet

    logging.getLogger("cmdstanpy").disabled = True
    categories = categories_of(past)
    numbers = [name for name in past.columns[1:-1] if name not in categories]
    predicted = pd.Series(past.iloc[:, -1].mean(), future.index)
    series = [rows[categories].astype(str).sum(axis=1) for rows in (past, future)]
    for name, rows in past.groupby(series[0]):
        later = future[series[1] == name]
        if len(later) and len(rows) > 1:
            model = Prophet(uncertainty_samples=0)
            for number in numbers:
                model.add_regressor(number)
            model.fit(rows[numbers].assign(ds=dates_of(rows), y=rows.iloc[:, -1]))
            predicted[later.index] = model.predict(later[numbers].assign(ds=dates_of(later)))[
                "yhat"
            ].to_numpy()
    return predicted.to_numpy()


def peer_errors(past, future):
    truth = future.iloc[:, -1].to_numpy()
    return [float(np.abs(peer(past, future) - truth).mean()) for peer in (by_lightgbm, by_prophet)]


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def forecasts(paths, peer_errors=peer_errors):
    lines = []
    ratios = []
    coverages = []
    for path in paths:
        past, future = split(path)
        trained = rosenblatt.train(past)
        scores = rosenblatt.evaluate(trained.model, future).scores
        errors = [scores["mae"], *peer_errors(past, future), scores["baseline_mae"], trained.scores["mae"]]
        ratios.append([errors[0] / error for error in errors[1:]])
        coverages.append(scores["coverage"])
        name = Path(path).name.partition(".")[0]
        lines.append([name, len(past), *(f"{error:,.4g}" for error in errors), f"{scores['coverage']:.0%}"])
    means = [f"{geometric_mean(column):.2f}" for column in zip(*ratios)]
    lines.append(["ours over theirs, geometric mean", "", "", *means, f"mean {np.mean(coverages):.0%}"])
    header = ["table", "rows", "ours", "LightGBM", "Prophet", "last cycle", "stated by `train`", "in range"]
    return table(header, lines)


def run(data):
    return {"forecasts": forecasts(sorted((data / "work/dated").glob("*.csv.gz")))}
