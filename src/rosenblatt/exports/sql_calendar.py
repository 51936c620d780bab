"""The calendar's arithmetic in SQL, on days and minutes since 1970. A function takes and returns SQL."""

from rosenblatt.exports.sql_steps import ColumnSteps
from rosenblatt.exports.sql_syntax import case
from rosenblatt.formats.spelling import zones
from rosenblatt.tables.columns import DateColumn
from rosenblatt.tables.encoding import DAYS_AN_ERA, DAYS_TO_1970, MINUTES_A_DAY

_ZONE_MARGIN = 20 * 365  # summer time is written out for this many days on either side of the training range


def days_since_1970(year: str, month: str, day: str) -> str:
    """Return the SQL for a date's days since 1970, which is NULL if there is no such date."""
    is_leap = f"MOD({year}, 4) = 0 AND (MOD({year}, 100) <> 0 OR MOD({year}, 400) = 0)"
    lengths = [(f"{month} IN (4, 6, 9, 11)", "30"), (f"{month} <> 2", "31"), (is_leap, "29")]
    exists = f"{year} > 0 AND {month} BETWEEN 1 AND 12 AND {day} BETWEEN 1 AND {case(lengths, '28')}"
    # Hinnant's days_from_civil. Its years begin in March, so that a leap day is a year's last.
    years = f"({year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END)"
    leap_days = f"FLOOR({years} / 4e0) - FLOOR({years} / 100e0) + FLOOR({years} / 400e0)"
    day_of_year = f"FLOOR((153 * MOD({month} + 9, 12) + 2) / 5e0) + {day} - 1"
    days = f"CAST(365 * {years} + {leap_days} + {day_of_year} - {DAYS_TO_1970} AS BIGINT)"
    return case([(exists, days)], "NULL")


def month(days: str, step: ColumnSteps) -> str:
    """Return the SQL for the month, with January as 0, of ``days`` since 1970.

    ``step`` adds a named intermediate value to the query.
    """
    # Hinnant's civil_from_days. An era has 400 years, each of which begins in March.
    day = step("dayofera", f"MOD({days} + {DAYS_TO_1970}, {DAYS_AN_ERA})")
    leap_days = f"FLOOR({day} / 1460e0) - FLOOR({day} / 36524e0) + FLOOR({day} / 146096e0)"
    year = step("yearofera", f"FLOOR(({day} - ({leap_days})) / 365e0)")
    day_of_year = f"({day} - 365 * {year} - FLOOR({year} / 4e0) + FLOOR({year} / 100e0))"
    months_since_march = f"CAST(FLOOR((5 * {day_of_year} + 2) / 153e0) AS INTEGER)"
    return f"MOD({months_since_march} + 2, 12)"


def weekday(days: str) -> str:
    """Return the SQL for the weekday, with Monday as 0, of ``days`` since 1970."""
    # 1970 began on a Thursday, which is day 3. Another 7 makes up for a negative MOD before 1970.
    return f"MOD(MOD({days}, 7) + 10, 7)"


def hour(minutes: str) -> str:
    """Return the SQL for the hour of the day, given ``minutes`` since 1970.

    Exactly midnight gives NULL, since it is how a date without a time is stored.
    """
    minute_of_day = f"MOD(MOD({minutes}, {MINUTES_A_DAY}) + {MINUTES_A_DAY}, {MINUTES_A_DAY})"
    return f"FLOOR(NULLIF({minute_of_day}, 0) / 60e0)"


def on_clock_of(column: DateColumn, utc: str) -> str:
    """Return the SQL that converts ``utc``, in minutes since 1970, to the column's time zone.

    The databases share no time zone functions, so each change of daylight saving time is written out, up to
    20 years on either side of the training dates. Beyond those, a zone with such changes gives NULL.
    """
    first_day = int(column.low or column.mean) - _ZONE_MARGIN
    last_day = int(column.high or column.mean) + _ZONE_MARGIN
    *earlier, (_, last_offset) = zones.offsets_between(column.zone, first_day, last_day)
    branches = [(f"{utc} < {end}", str(offset)) for end, offset in earlier]
    if earlier:
        is_unlisted = f"{utc} NOT BETWEEN {first_day * MINUTES_A_DAY} AND {last_day * MINUTES_A_DAY}"
        branches.insert(0, (is_unlisted, "NULL"))
    return f"{utc} + {case(branches, str(last_offset))}"
