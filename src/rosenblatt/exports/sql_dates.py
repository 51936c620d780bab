"""The SQL that reads a date column's cell as minutes since 1970, as ``predict`` reads it.

SQLite has no date type, so its dates are read from ISO text. A function here takes and returns SQL.
"""

from string import ascii_lowercase
from typing import NamedTuple

from rosenblatt.exports.sql_syntax import case, identifier, quoted
from rosenblatt.formats.spelling import dates, periods, zones
from rosenblatt.tables.columns import DateColumn
from rosenblatt.tables.encoding import DAYS_TO_1970, MINUTES_A_DAY

_FIRST_DAY = "CAST('1970-01-01' AS DATE)"
_HAS_DATES = f"CAST('1970-01-02' AS DATE) - {_FIRST_DAY} = 1"  # false in SQLite alone
_AROUND_NUMBERS = quoted(ascii_lowercase + " -/.,:'()년도年월月일시분기주차상하반")
_ZONE_MARGIN = 20 * 365  # summer time is written out for this many days on either side of the training range


class _Moment(NamedTuple):
    """The SQL for the parts of one reading of a cell. The ``minutes`` are added, and may exceed a day."""

    year: str = "1970"
    month: str = "1"
    day: str = "1"
    minutes: str = "0"
    rule: str = "''"  # 'monday' goes back to the day's Monday, and 'utc' on to the column's clock


def cell_text(name: str) -> str:
    """Return the cell of the column ``name`` as text, without spaces around it."""
    return f'TRIM(CAST("input".{identifier(name)} AS VARCHAR))'


def _digits(text: str, start: int, count: int) -> str:
    """Return the integer in ``count`` characters of a text, from ``start`` (the first is 1).

    It gives 0 where the text is too short, as a date without a time is.
    """
    return f"CAST(COALESCE(NULLIF(SUBSTRING({text}, {start}, {count}), ''), '0') AS INTEGER)"


def _bare(text: str) -> str:
    """Return a text without the letters and marks around its digits."""
    return f"TRIM(LOWER({text}), {_AROUND_NUMBERS})"


def _number_in(text: str) -> str:
    """Return the whole number in a text such as "3", "3.0", "Q3" or "3/4분기"."""
    bare = _bare(f"REPLACE(REPLACE({text}, '/4', ''), '.0', '')")
    return f"CAST({bare} AS INTEGER)"


def _month_in(text: str, otherwise: str) -> str:
    """Return the number of the month that a text names in English, or ``otherwise`` if it names none."""
    branches = [(f"LOWER({text}) LIKE '%{name[:3]}%'", str(n)) for n, name in enumerate(dates.MONTHS, 1)]
    return case(branches, otherwise)


def _from_iso_text(text: str) -> _Moment:
    """Return the parts of a text such as "2024-03-05 14:30", on its own clock."""
    minutes = f"60 * {_digits(text, 12, 2)} + {_digits(text, 15, 2)}"
    return _Moment(_digits(text, 1, 4), _digits(text, 6, 2), _digits(text, 9, 2), minutes)


def _from_date_type(text: str) -> _Moment:
    """Return the parts of a cell in a database that has dates, whose text depends on its settings."""
    timestamp = f"CAST({text} AS TIMESTAMP)"
    time = f"CAST(CAST({timestamp} AS TIME) AS VARCHAR)"
    day = f"1 + (CAST({timestamp} AS DATE) - {_FIRST_DAY})"
    return _Moment(day=day, minutes=f"60 * {_digits(time, 1, 2)} + {_digits(time, 4, 2)}")


def _serial_branch(text: str) -> tuple[str, _Moment]:
    """Return the condition that a cell is Excel's number for a day, and its parts."""
    has_five_digits = f"LENGTH({text}) >= 5 AND TRIM(SUBSTRING({text}, 1, 5), '0123456789') = ''"
    days = f"CAST({text} AS DOUBLE PRECISION) - {dates.SERIAL_OF_1970}"
    minutes = f"CAST(FLOOR((({days}) * 86400 + 0.5) / 60) AS BIGINT)"
    return f"{has_five_digits} AND SUBSTRING({text}, 6, 1) IN ('', '.')", _Moment(minutes=minutes)


def _zone_branch(text: str) -> tuple[str, _Moment]:
    """Return the condition that a cell is ISO text with a zone, and its parts in UTC."""
    suffix = f"LOWER(LTRIM(SUBSTRING({text}, 17), ':0123456789. '))"
    digits = f"REPLACE(LTRIM(SUBSTRING({text}, 17), ':0123456789. '), ':', '')"
    size = f"60 * {_digits(digits, 2, 2)} + {_digits(digits, 4, 2)}"
    names = [(quoted(name), str(60 * hours)) for name, hours in zones.ABBREVIATIONS.items()]
    signs = [("'+'", size), ("'-'", f"-({size})")]
    offset = case(signs, case(names, "0", subject=suffix), subject=f"SUBSTRING({suffix}, 1, 1)")
    written = _from_iso_text(text)
    in_utc = written._replace(minutes=f"{written.minutes} - {offset}", rule="'utc'")
    return f"SUBSTRING({text}, 5, 1) = '-' AND {suffix} <> ''", in_utc


def _own_offset(column: DateColumn, utc: str) -> str:
    """Return the minutes by which the column's zone is ahead of UTC, at ``utc`` minutes since 1970."""
    first_day = (column.low or column.mean) - _ZONE_MARGIN
    last_day = (column.high or column.mean) + _ZONE_MARGIN
    *earlier, (_, last_offset) = zones.offsets_between(column.zone, int(first_day), int(last_day))
    return case([(f"{utc} < {end}", str(offset)) for end, offset in earlier], str(last_offset))


def _period_start(kind: str, year: str, number: str, month: str = "1") -> _Moment:
    """Return the parts of a period's first day. A week's ``number`` counts from ``month``."""
    if kind == "week":  # the first week has the month's fourth day
        return _Moment(year, month, day=f"{number} * 7 - 3", rule="'monday'")
    months = periods.MONTHS_IN[kind]
    return _Moment(year, f"{number} * {months} - {months - 1}")


def _from_period(column: DateColumn, text: str) -> _Moment:
    """Return the parts of a period that is written like the column's example."""
    period = periods.read(column.example) or periods.read_numeric_month(column.example, 1)
    assert period
    match = period.match
    width = len(match["year"])
    bare = _bare(text)
    if match.start("year") < match.start("number"):
        year = _digits(bare, 1, width)
        rest = f"SUBSTRING({bare}, {width + 1})"
    else:
        year = f"CAST(SUBSTRING({bare}, LENGTH({bare}) - {width - 1}) AS INTEGER)"
        rest = f"SUBSTRING({bare}, 1, LENGTH({bare}) - {width})"
    if width == 2:
        year = f"1900 + {dates.FIRST_SHORT_YEAR} + MOD({year} + 100 - {dates.FIRST_SHORT_YEAR}, 100)"
    if "month" in match.groupdict():  # such as 2024년 3월 2주
        week = f"CAST(SUBSTRING({bare}, LENGTH({bare})) AS INTEGER)"
        month = f"CAST({_bare(f'SUBSTRING({text}, 6, 3)')} AS INTEGER)"
        return _period_start("week", year, week, month)
    number = f"CAST({_bare(rest)} AS INTEGER)"
    if column.period != "month" and "/" in column.example:  # such as 2024.1/4
        number = f"CAST(SUBSTRING({_bare(rest)}, 1, 1) AS INTEGER)"
    if column.period == "half":
        number = case([(f"{text} LIKE '%상%'", "1"), (f"{text} LIKE '%하%'", "2")], number)
    elif match["number"].isalpha():
        number = _month_in(text, "NULL")
    elif column.point_one:
        number = case([(f"{rest} = '.1'", str(column.point_one))], number)
    return _period_start(column.period, year, number)


def _from_parts(column: DateColumn, text: str) -> _Moment:
    """Return the parts of a date whose year is ``text``, and whose other parts are in other columns."""
    cells = {part: cell_text(name) for part, name in column.part_columns.items()}
    if "quarter" in cells:
        return _period_start("quarter", _number_in(text), _number_in(cells["quarter"]))
    month = _month_in(cells["month"], _number_in(cells["month"]))
    day = _number_in(cells["day"]) if "day" in cells else "1"
    hour = _number_in(cells["hour"]) if "hour" in cells else "0"
    return _Moment(_number_in(text), month, day, f"60 * {hour}")


def _moment_in(column: DateColumn, is_gap: str) -> str:
    """Return a SELECT of the parts of a date column's cell, each named as in ``_Moment`` with "its_"."""
    text = cell_text(column.name)
    branches = [(is_gap, _Moment(year="NULL")), _serial_branch(text)]
    if column.zone:
        branches.append(_zone_branch(text))
    is_not_iso = f"{text} NOT LIKE '____-__-__%'"
    if column.parts:
        branches.append((is_not_iso, _from_parts(column, text)))
    elif column.period:
        branches.append((is_not_iso, _from_period(column, text)))
    # ISO text is read by hand in every database, since not all take an hour alone.
    branches.append((f"{_HAS_DATES} AND {is_not_iso}", _from_date_type(text)))
    parts = []
    for n, (name, otherwise) in enumerate(_from_iso_text(text)._asdict().items()):
        choices = [(condition, moment[n]) for condition, moment in branches]
        parts.append(f"{case(choices, otherwise)} AS its_{name}")
    return f"SELECT {', '.join(parts)}"


def minutes_since_1970(column: DateColumn, is_gap: str) -> str:
    """Return the whole minutes since 1970 in a date column's cell, or NULL where ``is_gap`` holds."""
    # Hinnant's days_from_civil. Its years begin in March, so that a leap day is a year's last.
    year = "(its_year - CASE WHEN its_month < 3 THEN 1 ELSE 0 END)"
    leap_days = f"FLOOR({year} / 4e0) - FLOOR({year} / 100e0) + FLOOR({year} / 400e0)"
    day_of_year = "FLOOR((153 * MOD(its_month + 9, 12) + 2) / 5e0) + its_day - 1"
    days = f"CAST(365 * {year} + {leap_days} + {day_of_year} - {DAYS_TO_1970} AS BIGINT)"
    if column.period == "week":  # 1970 began on a Thursday
        weekday = f"MOD(MOD({days}, 7) + 10, 7)"
        days = f"({days} - CASE its_rule WHEN 'monday' THEN {weekday} ELSE 0 END)"
    minutes = f"CAST({MINUTES_A_DAY} * {days} + its_minutes AS BIGINT)"
    moment = f"({_moment_in(column, is_gap)} LIMIT 1) AS moment"
    if not column.zone:
        return f"(SELECT {minutes} FROM {moment})"
    offset = f"CASE its_rule WHEN 'utc' THEN {_own_offset(column, 'total')} ELSE 0 END"
    instant = f"(SELECT {minutes} AS total, its_rule FROM {moment} LIMIT 1) AS instant"
    return f"(SELECT total + {offset} FROM {instant})"
