"""The SQL that takes a text apart into its numbers, and that reads a time of day or a duration.

None of the databases share regular expressions, so LTRIM does their work. A function takes and returns SQL.
"""

from string import ascii_lowercase
from typing import NamedTuple

from rosenblatt.exports import sql_numbers
from rosenblatt.exports.formula import Formula
from rosenblatt.exports.sql_steps import ColumnSteps, Reading
from rosenblatt.exports.sql_syntax import DIGITS, are_digits, case, cell_text, is_among, quoted, without_end
from rosenblatt.formats.table import NO_NUMBER
from rosenblatt.tables.columns import NumberColumn

# What may stand between a date's numbers. The capitals are marks that ``sql_dates`` puts in.
_BETWEEN = quoted(ascii_lowercase + "MH -/.,:'()년도年월月일시분기주차반오전후")
_HALF_DAYS = ("am", "pm", " am", " pm")


class Token(NamedTuple):
    """The SQL for a text's first run of digits, which is '' if it has none, and for what surrounds it."""

    before: str
    digits: str
    after: str

    def number(self, *lengths: int) -> str:
        """Return the SQL for the digits as an integer, or NULL unless their count is among ``lengths``."""
        has_length = f"LENGTH({self.digits}) IN ({', '.join(map(str, lengths))})"
        return case([(has_length, f"CAST({self.digits} AS INTEGER)")], "NULL")


def first_token(text: str, word: str, step: ColumnSteps) -> Token:
    """Return the SQL that splits a text into its first run of digits, and what comes before and after.

    ``step`` adds the three to the query as named values, whose names begin with ``word``.
    """
    from_digits = f"LTRIM({text}, {_BETWEEN})"
    after = f"LTRIM({from_digits}, '{DIGITS}')"
    return Token(
        before=step(f"{word}before", without_end(text, from_digits)),
        digits=step(word, without_end(from_digits, after)),
        after=step(f"{word}after", after),
    )


def is_gap(text: str, formula: Formula) -> str:
    """Return the SQL condition that a lower-case text, such as "na" or "-", means a missing date or time."""
    return is_among(text, [*formula.gaps, *NO_NUMBER])


class Time(NamedTuple):
    """The SQL for the parts of a text such as " 2:30:05 pm". A part that is not understood is NULL."""

    hours: Token  # as they are written
    minutes: str  # from 0 to 59
    seconds: str  # with any fraction
    ending: str  # what follows the numbers, but for "am" and "pm"
    half: str  # 0 before noon and 12 after it, or NULL if the text says neither

    def hours_of_day(self, *lengths: int) -> str:
        """Return the SQL for the hour on a 24-hour clock, or NULL unless it has one of ``lengths`` digits."""
        hours = self.hours.number(*lengths)
        return case([(f"{self.half} IS NULL", hours)], f"MOD({hours}, 12) + {self.half}")


def time_in(text: str, step: ColumnSteps) -> Time:
    """Return the SQL that splits a text such as "2:30:05 pm" into hours, minutes, seconds and the rest.

    ``step`` adds the intermediate values to the query.
    """
    hours = first_token(text, "hours", step)
    ending = f"LTRIM({hours.after}, ':.{DIGITS}')"
    rest = step("clock", without_end(hours.after, ending))  # such as :30:05.25
    ending = step("ending", ending)

    def is_sixtieths(start: int) -> str:
        """Return the SQL condition that the two characters from ``start`` are a number from 00 to 59."""
        two_digits = f"SUBSTRING({rest}, {start}, 2)"
        return f"{are_digits(two_digits)} AND SUBSTRING({rest}, {start}, 1) NOT IN ('6', '7', '8', '9')"

    has_minutes = f"{rest} LIKE ':__%' AND {is_sixtieths(2)}"
    minutes = case([(has_minutes, f"CAST(SUBSTRING({rest}, 2, 2) AS INTEGER)")], "NULL")
    fraction = are_digits(f"SUBSTRING({rest}, 8)")
    has_fraction = f"{rest} LIKE ':__:__._%' AND LENGTH({rest}) <= 16 AND {fraction}"
    has_seconds = f"({rest} LIKE ':__:__' OR {has_fraction}) AND {is_sixtieths(5)}"
    seconds = [
        (f"LENGTH({rest}) = 3", "0e0"),
        (has_seconds, f"CAST(SUBSTRING({rest}, 5) AS DOUBLE PRECISION)"),
    ]
    halves = [
        (is_among(ending, ["am", " am"]), "0"),
        (is_among(ending, ["pm", " pm"]), "12"),
        (f"{hours.before} LIKE '%오전%'", "0"),
        (f"{hours.before} LIKE '%오후%'", "12"),
    ]
    return Time(
        hours,
        minutes=step("minutes", minutes),
        seconds=step("seconds", case(seconds, "NULL")),
        ending=step("zone", case([(is_among(ending, _HALF_DAYS), "''")], ending)),
        half=step("half", case(halves, "NULL")),
    )


def read(column: NumberColumn, formula: Formula, step: ColumnSteps) -> Reading:
    """Add to a query the expressions that parse a time of day or a duration, and return the result.

    Its value is in seconds. A cell that is a plain number is taken as seconds already.
    """
    text = step.source("text", f"LOWER({cell_text(column.name)})")
    time = time_in(text, step)
    starts_right = is_among(time.hours.before, ["", "오전", "오후", "오전 ", "오후 "])
    total = f"3600e0 * ({time.hours_of_day(*range(1, 8))}) + 60 * {time.minutes} + {time.seconds}"
    branches = [
        (is_gap(text, formula), "NULL"),
        (f"{text} NOT LIKE '--%' AND {sql_numbers.is_plain(text)}", f"CAST({text} AS DOUBLE PRECISION)"),
        (f"{starts_right} AND {time.ending} = ''", total),
    ]
    seconds = step("total", case(branches, "NULL"))
    is_unread = f"{seconds} IS NULL AND NOT {is_gap(text, formula)}"
    as_time = sql_numbers.without_strays(column, seconds, [])
    as_number = sql_numbers.without_strays(column, seconds, formula.gap_numbers)
    return Reading(case([(f"{text} LIKE '%:%'", as_time)], as_number), is_unread)
