"""The SQL that reads a date column's cell as minutes since 1970, as ``predict`` reads it.

Any cell is read from its text, since SQLite has no dates and the other databases fail on a bad one. A text's
"layout" has N for each run of digits, so that of 2024-03-05 is "N-N-N". An English month is first replaced by
its number between two Ms, so "5 Mar 2024" has the layout "N MNM N". A "step" is a named SQL expression that
later ones may refer to. A function here takes and returns SQL.
"""

import re
from typing import NamedTuple

from rosenblatt.exports import sql_calendar, sql_times
from rosenblatt.exports.formula import Formula
from rosenblatt.exports.sql_steps import ColumnSteps, Reading
from rosenblatt.exports.sql_syntax import (
    DIGITS,
    are_digits,
    case,
    cell_text,
    in_type_of,
    is_among,
    quoted,
    without_end,
)
from rosenblatt.exports.sql_times import Token, first_token
from rosenblatt.formats.spelling import dates, periods, zones
from rosenblatt.tables.columns import DateColumn
from rosenblatt.tables.encoding import MINUTES_A_DAY

# The words that stand for numbers, with the longer ones first.
_NUMBERED = {name: f"M{n}M" for n, name in enumerate(dates.MONTHS, 1)} | {"sept": "M9M"}
_NUMBERED |= {name[:3]: f"M{n}M" for n, name in enumerate(dates.MONTHS, 1)} | {"상": "H1H", "하": "H2H"}
_SHOWS_YEAR_FIRST = "CAST(CAST('1999-12-31' AS DATE) AS VARCHAR) LIKE '1999%'"
_YEAR_FIRST = ("N-N-N", "N/N/N", "N.N.N", "N. N. N", "N년 N월 N", "N년N월N")
_BEFORE_TIME = (" ", "t", ", ", " 오전 ", " 오후 ")
_PROVISIONAL = ("", "p)", " p)", "(p)", " (p)", "e)", " e)", "(e)", " (e)")
_PERIODS_A_YEAR = {"month": 12, "quarter": 4, "half": 2}
_PART_FRAMES = ("N", "N.0", "N년", "N년도", "N월", "N일", "N시", "N분기", "N/4", "N/4분기", "qN", "Nq")


class _Form(NamedTuple):
    """One date format, as SQL: the condition that a cell has it, and the date's parts (NULL if invalid)."""

    condition: str
    year: str
    month: str
    day: str = "1"
    minutes: str = "0"  # are added, and may exceed a day
    rule: str = "''"  # 'day' goes on to the time in the text, and 'week' back to the Monday


def _between(number: str, low: int, high: int) -> str:
    """Return the SQL that gives ``number`` if it lies from ``low`` to ``high``, and else NULL."""
    return case([(f"{number} BETWEEN {low} AND {high}", number)], "NULL")


def _digits(text: str, start: int, count: int) -> str:
    """Return the SQL for the integer in ``count`` characters of a text, from ``start`` (the first is 1)."""
    return f"CAST(SUBSTRING({text}, {start}, {count}) AS INTEGER)"


def _year(token: Token) -> str:
    """Return the SQL for the year in a run of four or two digits, which is NULL for any other length.

    Two digits mean the first such year from 1900 + ``FIRST_SHORT_YEAR`` on.
    """
    first = dates.FIRST_SHORT_YEAR
    return f"COALESCE({token.number(4)}, 1900 + {first} + MOD({token.number(2)} + 100 - {first}, 100))"


def _with_numbered_words(text: str) -> str:
    """Return the SQL that rewrites a date's words as marked numbers: "mar" as M3M, and "상" as H1H.

    The rest of the query then needs to parse only digits. The ".0" of a whole float is dropped.
    """
    branches = [
        (f"LTRIM({text}, '{DIGITS}') = '.0'", without_end(text, "'.0'")),
        (f"LTRIM({text}, '{DIGITS} -/.:') = ''", text),
    ]
    branches += [
        (f"{text} LIKE '%{word}%'", f"REPLACE({text}, '{word}', '{number}')")
        for word, number in _NUMBERED.items()
    ]
    return case(branches, text)


def _layout_of(example: str) -> tuple[str, list[str]]:
    """Return a lower-case text with N for each run of digits, and those runs, as the SQL would find them.

    For example, "2024-q3" gives ("N-qN", ["2024", "3"]).
    """
    word = next((word for word in _NUMBERED if word in example), None)
    if word:
        example = example.replace(word, _NUMBERED[word])
    return re.sub("[0-9]+", "N", example), re.findall("[0-9]+", example)


class _DateReader:
    """Writes the SQL that parses one date column, by trying each known date format on the cell's text."""

    def __init__(self, column: DateColumn, formula: Formula, step: ColumnSteps) -> None:
        """Add the SQL that splits the cell's text at its first three runs of digits, and finds its layout."""
        self._column = column
        self._formula = formula
        self._step = step
        self._written = step.source("written", f"LOWER({cell_text(column.name)})")
        self._gap_tests = [sql_times.is_gap(self._written, formula)]
        self._text = step("text", _with_numbered_words(self._written))
        self._tokens = [first_token(self._text, "first", step)]
        for word in ("second", "third"):
            self._tokens.append(first_token(self._tokens[-1].after, word, step))
        pieces = [
            f"{token.before} || " + case([(f"{token.digits} = ''", "''")], "'N'") for token in self._tokens
        ]
        self._start = step("start", " || ".join(pieces))  # the layout up to the third number
        self._layout = step("layout", f"{self._start} || {self._tokens[-1].after}")

    def _add_order(self) -> str:
        """Return the SQL for the order of day, month and year in the cell's text, such as 'dmy'.

        That is training's order, unless the column has a date type and PostgreSQL is set to print dates day
        or month first. The query finds that out by printing 1999-12-31 in the column's type.
        """
        trained = quoted(self._column.style)
        if self._column.parts:  # a year may be of too small a type for the trial
            return trained
        start = f"SUBSTRING({in_type_of(self._column.name, '19991231')}, 1, 2)"
        of_type = case([("'31'", "'dmy'"), ("'12'", "'mdy'")], trained, subject=start)
        return self._step.source("order", case([(_SHOWS_YEAR_FIRST, trained)], of_type))

    def _day_forms(self) -> list[_Form]:
        """Return the SQL for the date formats with three numbers, such as 2024-03-05 and "5 Mar 2024".

        A time of day may follow any of them.
        """
        first, second, third = self._tokens
        start = self._start
        order = self._add_order()
        has_short_parts = " AND ".join(f"LENGTH({token.digits}) = 2" for token in self._tokens)
        has_lines = is_among(start, ["N/N/N", "N-N-N"])
        has_dots = f"{start} = 'N.N.N' AND (LENGTH({third.digits}) = 4 OR {has_short_parts})"
        is_year_first = f"{is_among(start, _YEAR_FIRST)} AND LENGTH({first.digits}) = 4"
        forms = [
            (is_year_first, first, second, third),
            (f"{order} = 'ymd' AND {has_short_parts} AND ({has_lines} OR {has_dots})", first, second, third),
            (f"{order} = 'dmy' AND ({has_lines} OR {has_dots})", third, second, first),
            (f"{order} = 'mdy' AND {has_lines}", third, first, second),
            (is_among(start, ["N MNM N", "N-MNM-N"]), third, second, first),
            (is_among(start, ["MNM N, N", "MNM N N"]), third, first, second),
        ]
        return [
            _Form(condition, _year(year), month.number(1, 2), day.number(1, 2), rule="'day'")
            for condition, year, month, day in forms
        ]

    def _number_forms(self) -> list[_Form]:
        """Return the SQL conditions and date parts for the three formats in which a date is one number.

        They are 20240305, 2024030514 (with an hour), and Excel's serial day number, such as 45356.5.
        """
        text = self._text
        # In a layout, N stands for a run of digits: "N" is a whole number, and "N.N" has a fraction.
        is_compact = f"{self._layout} = 'N' AND SUBSTRING({text}, 1, 2) IN ('19', '20')"
        day = (_digits(text, 1, 4), _digits(text, 5, 2), _digits(text, 7, 2))
        hours = _between(_digits(text, 9, 2), 0, 24)
        is_serial = [
            is_among(self._layout, ["N", "N.N"]),
            f"{self._tokens[0].number(5)} BETWEEN 10000 AND 69999",  # five digits: the years 1927 to 2091
            f"LENGTH({text}) < 40",  # a cast of a very long number may fail
        ]
        days = f"CAST({text} AS DOUBLE PRECISION) - {dates.SERIAL_OF_1970}"
        # Round to the second, of which a day has 86,400, and then drop the seconds.
        minutes = f"CAST(FLOOR((({days}) * 86400 + 0.5) / 60) AS BIGINT)"
        return [
            _Form(f"{is_compact} AND LENGTH({text}) = 8", *day),
            _Form(f"{is_compact} AND LENGTH({text}) = 10", *day, minutes=f"60 * {hours}"),
            _Form(" AND ".join(is_serial), "1970", "1", minutes=minutes),
        ]

    def _period_start(self, condition: str, year: str, number: str, month: str = "") -> _Form:
        """Return the SQL date parts for the first day of a week, month, quarter or half year.

        ``number`` is the SQL of the period's number within ``year``, or of a week's within ``month`` if that
        is given. ``condition`` is the SQL that says when a cell has this format.
        """
        kind = self._column.period
        if kind == "week":  # as in ISO 8601, week 1 holds the 4th day of its year or month
            week = _between(number, 1, 5) if month else _between(number, 0, 53)
            minutes = f"({week} - 1) * {7 * MINUTES_A_DAY}"
            return _Form(condition, year, month or "1", "4", minutes, rule="'week'")
        months = periods.MONTHS_IN[kind]
        return _Form(condition, year, f"({_between(number, 1, _PERIODS_A_YEAR[kind])} - 1) * {months} + 1")

    def _period_form(self) -> _Form:
        """Return the SQL that reads a week, month, quarter or half year, such as "2024-Q3", as its first day.

        A cell must be laid out like the example that was kept from training. It may end in a mark for a
        provisional or estimated figure, such as "(p)".
        """
        column = self._column
        example = re.sub(r" ?\(?[pe]\)$", "", column.example.lower())
        layout, runs = _layout_of(example)
        endings = [ending for ending in _PROVISIONAL if not ending or periods.read(example + ending)]
        tests = [is_among(self._layout, [layout + ending for ending in endings])]
        if layout == "N":  # such as 202403
            year = _between(_digits(self._text, 1, 4), 1900, 2099)
            return self._period_start(
                f"{tests[0]} AND LENGTH({self._text}) = 6", year, _digits(self._text, 5, 2)
            )

        period = periods.read(example) or periods.read_numeric_month(example, 1)
        assert period
        in_order = sorted(period.match.groupdict(), key=period.match.start)
        token_of = dict(zip(in_order, self._tokens))
        tests.append(f"LENGTH({token_of['year'].digits}) = {len(period.match['year'])}")
        if len(runs) > len(in_order):  # the 4 of 2024.1/4
            tests.append(f"{self._tokens[-1].digits} = '{runs[-1]}'")
        is_short = column.period in ("quarter", "half") or "month" in token_of
        number = token_of["number"].number(1) if is_short else token_of["number"].number(1, 2)
        if layout == "N.N":
            # 2024.1 is January, or October if a spreadsheet dropped the last 0. Training decided which.
            is_point_one = f"{self._layout} = 'N.N' AND {token_of['number'].digits} = '1'"
            number = case([(is_point_one, str(column.point_one))], number)
        month = token_of["month"].number(1, 2) if "month" in token_of else ""
        year = _between(self._step("periodyear", _year(token_of["year"])), 1900, 2099)
        return self._period_start(" AND ".join(tests), year, self._step("period", number), month)

    def _part(self, part: str, token: Token) -> str:
        """Return the SQL for the number in a cell that holds one ``part`` of a date, such as "3월" or "Mar".

        It is NULL if the number is out of range, or has unexpected text around it.
        """
        frames = [*_PART_FRAMES, "MNM"] if part == "month" else _PART_FRAMES
        is_framed = is_among(f"{token.before} || 'N' || {token.after}", frames)
        number = _between(token.number(1, 2, 3, 4), *dates.PART_RANGES[part])
        return self._step(f"{part}part", case([(is_framed, number)], "NULL"))

    def _parts_form(self) -> _Form:
        """Return the SQL that reads a date with its year in this column, and its other parts in others."""
        step = self._step
        year = self._part("year", self._tokens[0])
        has_year = f"{year} IS NOT NULL"
        number_of = {"day": "1", "hour": "0"}
        for part, name in self._column.part_columns.items():
            written = step.source(f"{part}written", f"LOWER({cell_text(name)})")
            self._gap_tests.append(f"{has_year} AND {sql_times.is_gap(written, self._formula)}")
            text = step(f"{part}text", _with_numbered_words(written))
            number_of[part] = self._part(part, first_token(text, f"{part}token", step))
        if "quarter" in number_of:
            return self._period_start(has_year, year, number_of["quarter"])
        return _Form(has_year, year, number_of["month"], number_of["day"], f"60 * {number_of['hour']}")

    def _time_after_day(self) -> tuple[str, str]:
        """Return the SQL for the time that follows a date: its minutes since midnight, and its zone's text.

        A date with no time gives 0 and ''. The minutes are NULL if the time is not understood.
        """
        first, _, third = self._tokens
        has_last_mark = f"LENGTH({first.digits}) = 4 AND SUBSTRING({third.after}, 1, 1) IN ('.', '일')"
        text = self._step("time", case([(has_last_mark, f"SUBSTRING({third.after}, 2)")], third.after))
        time = sql_times.time_in(text, self._step)
        is_bare_hour = is_among(time.hours.after, ["", "시"])
        minutes = case([(is_bare_hour, "0"), (f"{time.seconds} IS NOT NULL", time.minutes)], "NULL")
        total = f"60 * ({time.hours_of_day(1, 2)}) + {minutes}"
        branches = [(f"{text} = ''", "0"), (is_among(time.hours.before, _BEFORE_TIME), total)]
        total = self._step("sincemidnight", case(branches, "NULL"))
        zone = case([(f"{text} = '' OR {is_bare_hour}", "''")], time.ending)
        return _between(total, 0, MINUTES_A_DAY), zone

    def _offset(self, zone: str) -> str:
        """Return the SQL for the minutes by which a zone, such as "+09:00" or "kst", is ahead of UTC.

        It is NULL for a zone that is not understood.
        """
        zone = self._step("zonename", case([(f"{zone} LIKE ' %'", f"SUBSTRING({zone}, 2)")], zone))
        digits = f"SUBSTRING(REPLACE({zone}, ':', '') || '00', 2, 4)"
        has_colon = f"{zone} LIKE '___:__' AND {zone} NOT LIKE '%:%:%'"
        has_form = f"(LENGTH({zone}) IN (3, 5) AND {zone} NOT LIKE '%:%' OR {has_colon})"
        hours = _between(_digits(digits, 1, 2), 0, 14)
        minutes = _between(_digits(digits, 3, 2), 0, 59)
        sign = case([("'+'", "1"), ("'-'", "-1")], "NULL", subject=f"SUBSTRING({zone}, 1, 1)")
        named = [(quoted(name), str(60 * east)) for name, east in zones.ABBREVIATIONS.items()]
        is_number = f"{has_form} AND LENGTH({digits}) = 4 AND {are_digits(digits)}"
        by_number = (is_number, f"{sign} * (60 * {hours} + {minutes})")
        return self._step("east", case([by_number], case(named, "NULL", subject=zone)))

    def reading(self) -> Reading:
        """Return the SQL for the cell's date, in whole minutes since 1970 in the column's time zone.

        The first format that fits the cell gives the year, month and day. Any time and zone are then applied.
        """
        column = self._column
        step = self._step
        forms = [*self._day_forms(), *self._number_forms()]
        if column.parts:
            forms.insert(0, self._parts_form())
        elif column.period:
            forms.insert(0, self._period_form())
        chosen = step("form", case([(form.condition, str(n)) for n, form in enumerate(forms)], "NULL"))
        year, month, day, minutes, rule = (
            step(
                f"its{part}",
                case([(str(n), getattr(form, part)) for n, form in enumerate(forms)], "NULL", chosen),
            )
            for part in _Form._fields[1:]
        )
        days = step("date", sql_calendar.days_since_1970(year, month, day))
        if column.period == "week":
            days = case([(f"{rule} = 'week'", f"{days} - {sql_calendar.weekday(days)}")], days)
        time, zone = self._time_after_day()
        is_day = f"{rule} = 'day'"
        zone = step("stated", case([(is_day, zone)], "''"))
        local = step("local", f"CAST({MINUTES_A_DAY} * {days} + {case([(is_day, time)], minutes)} AS BIGINT)")
        offset = self._offset(zone)
        if column.zone:
            moved = sql_calendar.on_clock_of(column, step("utc", f"{local} - {offset}"))
        else:  # times stay as written, but an unknown zone's NULL must still spread to the result
            moved = f"{local} + 0 * {offset}"
        is_gap = step("gap", "(" + " OR ".join(self._gap_tests) + ")")
        total = step("total", case([(is_gap, "NULL"), (f"{zone} = ''", local)], moved))
        return Reading(total, f"{total} IS NULL AND NOT {is_gap}")


def read(column: DateColumn, formula: Formula, step: ColumnSteps) -> Reading:
    """Add to a query the expressions that parse a date column's cell, and return the result.

    Its value is in whole minutes since 1970. Outliers, such as the year 9999, are left for the caller to
    remove.
    """
    return _DateReader(column, formula, step).reading()
