"""The step between a table's dates, and the holidays that a model's errors show."""

import numpy as np
import pandas as pd
import pytest

from rosenblatt.tables.calendar import Cadence
from rosenblatt.tables.holidays import feast_days, find_holidays


def days(dates):
    return ((pd.DatetimeIndex(dates) - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()


@pytest.mark.parametrize("step", ["30min", "h", "bh", "D", "B", "W", "MS", "ME", "QS", "QE", "YS"])
def test_the_next_dates_go_on_as_the_earlier_ones_did(step):
    dates = days(pd.date_range("2019-01-01", periods=240, freq=step))
    earlier = np.delete(dates[:200], [17, 90])
    assert np.allclose(Cadence.of_dates(earlier).following(earlier[-1], 40), dates[200:], rtol=0, atol=1e-6)


def test_events_go_on_by_the_day():
    times = np.sort(np.random.default_rng(0).uniform(100, 130, 300))
    assert Cadence.of_dates(times).following(times[-1], 2).tolist() == [130, 131]


@pytest.mark.parametrize(
    ("feast", "dates"),
    [
        ("lunar_new_year", ["1997-02-08", "2020-01-25", "2024-02-10", "2027-02-07"]),
        ("chuseok", ["2009-10-03", "2017-10-04", "2024-09-17", "2025-10-06"]),
        ("easter", ["2008-03-23", "2025-04-20"]),
    ],
)
def test_moving_feasts_fall_on_their_days(feast, dates):
    assert feast_days(feast, pd.DatetimeIndex(dates).year.to_numpy()).tolist() == days(dates).tolist()


def test_days_that_recur_are_holidays_and_one_odd_day_or_a_winters_sundays_are_not():
    dates = pd.date_range("2019-01-01", "2023-12-31")
    errors = np.random.default_rng(0).normal(size=len(dates))
    assert find_holidays(days(dates), errors) == []
    errors[500] += 40
    errors[(dates.day_of_week == 6) & (dates.month <= 4)] += 3
    errors[(dates.month == 5) & (dates.day == 5)] -= 8
    errors[(dates.month == 11) & (dates.day_of_week == 3) & (dates.day > 21) & (dates.day < 29)] -= 8
    errors[np.isin(days(dates), feast_days("chuseok", np.arange(2019, 2024)) - 1)] += 8
    errors[dates.day == 25] += 3
    found = {str(holiday.name): holiday.days for holiday in find_holidays(days(dates), errors)}
    assert set(found) == {
        "May 5",
        "the fourth Thursday of November",
        "1 day before Chuseok",
        "day 25 of each month",
    }
    assert days(["2025-10-05"])[0] in found["1 day before Chuseok"]
