"""The SQL that reads a cell as a number, with the unit and the decimal mark of training.

Each step turns one text into a plainer one, so that a wide table stays within a database's limit of columns.
A gap becomes '', and a cell that is not understood NULL. Only a text that is surely a number is ever cast,
since SQLite would read any other as 0, and the other databases would fail.
"""

from rosenblatt.exports.formula import Formula
from rosenblatt.exports.sql_steps import ColumnSteps, Reading
from rosenblatt.exports.sql_syntax import (
    DIGITS,
    case,
    cell,
    cell_text,
    in_type_of,
    is_among,
    literal,
    quoted,
    without_end,
)
from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.table import NO_NUMBER
from rosenblatt.tables.columns import NumberColumn

# How a sign and a unit may stand around the digits, which are #. Those that ``predict`` reads are used.
_SIGNED = ("{}", "-{}", "+{}", "−{}", "({})", "{}-")
_WITH_UNIT = ("{0}{1}", "{0} {1}", "{1}{0}", "{1} {0}")
_HUNDREDTHS = "e-2"
_GROUPS = 6  # of three digits, at most
_LONGEST = 40  # characters. With a short exponent, a longer number could overflow
_LONGEST_TINY = 25  # likewise with an exponent of three digits
_IS_SQLITE = "CAST('1970-01-02' AS DATE) - CAST('1970-01-01' AS DATE) = 0"


def _with_units(column: NumberColumn, text: str) -> list[str]:
    """Return a text with each spelling of the column's unit, before and after it."""
    unit = "%" if column.percent else column.unit
    units = numbers.spellings_of(unit) if unit else []
    return [form.format(text, spelling) for spelling in units for form in _WITH_UNIT]


def _frames(column: NumberColumn) -> dict[float, list[str]]:
    """Return the ways to write a sign and the column's unit around digits, such as "($#)" or "#%".

    The # stands for the digits. The patterns are grouped by the factor that they imply, such as -1 or 0.01.
    """
    candidates = [sign.format(text) for text in ["#", *_with_units(column, "#")] for sign in _SIGNED]
    candidates += [text for signed in ("-#", "(#)") for text in _with_units(column, signed)]
    frames: dict[float, list[str]] = {}
    for frame in candidates:
        factor = numbers.value_of(frame.replace("#", "1"))
        if factor:
            frames.setdefault(factor, []).append(frame)
    return frames


def _unframed(column: NumberColumn, formula: Formula, text: str) -> str:
    """Return the SQL that strips a number's text of its unit and brackets, with any minus put in front.

    A percentage gets the ending "e-2". A missing value becomes '', and text with an unknown unit NULL. Where
    the column allows it, a dash becomes '0', and "true" and "false" become '1' and '0'.
    """
    lower = f"LOWER({text})"
    branches = []
    no_numbers = list(NO_NUMBER)
    zeros = []
    if column.zero_dashes != "none":
        zeros = [dash for dash in _with_units(column, "-") if numbers.is_money_dash(dash)]
    if column.zero_dashes == "all":
        zeros += numbers.DASHES
        no_numbers = [word for word in no_numbers if word not in zeros]
    branches.append((is_among(lower, [*formula.gaps, *no_numbers]), "''"))
    if zeros:
        branches.append((is_among(text, zeros), "'0'"))
    if column.may_be_boolean():
        branches += [(f"{lower} = 'true'", "'1'"), (f"{lower} = 'false'", "'0'")]

    frames = _frames(column)
    around = {character for group in frames.values() for frame in group for character in frame}
    core = f"TRIM({text}, {quoted(''.join(sorted(around - {'#'})))})"
    branches.append((f"{core} = ''", "NULL"))
    for factor, group in frames.items():
        minus = "'-' || " if factor < 0 else ""
        power = f" || '{_HUNDREDTHS}'" if abs(factor) < 1 else ""
        branches.append((is_among(f"REPLACE({text}, {core}, '#')", group), f"{minus}LOWER({core}){power}"))
    return case(branches, "NULL")


def _ungrouped(text: str, mark: str) -> str:
    """Return the SQL that removes a number's thousands separators, and makes its decimal ``mark`` a point.

    Separators are removed only if they stand every three digits, so that "1,23" is not read as 123.
    """
    separators = "," if mark == "." else ". \u00a0\u202f"
    fraction = f"LTRIM({text}, '-{DIGITS}{separators}')"
    signed = without_end(text, fraction)
    whole = f"LTRIM({signed}, '-')"
    branches = []
    for separator in separators:
        pattern = separator.join(["___"] * _GROUPS)
        only_digits = f"REPLACE({whole}, '{separator}', '')"
        tests = [
            f"{text} LIKE '%_{separator}___%'",
            f"{whole} LIKE SUBSTRING('{pattern}', {len(pattern) + 1} - LENGTH({whole}))",
            f"LENGTH({only_digits}) = CEIL(LENGTH({whole}) * 0.75e0)",  # every fourth is a separator
            f"SUBSTRING({whole}, 1, 1) NOT IN ('0', '{separator}')",
        ]
        if separator not in ".,":
            tests.append(f"{text} NOT LIKE '%.%'")
        branches.append((" AND ".join(tests), f"REPLACE({signed}, '{separator}', '') || {fraction}"))
    ungrouped = case(branches, text)
    if mark == ",":  # a point after the thousands is no decimal mark
        return case([(f"{text} LIKE '%.%' AND {text} LIKE '% %'", "NULL")], f"REPLACE({ungrouped}, ',', '.')")
    return ungrouped


def is_plain(text: str) -> str:
    """Return the SQL condition that a text is a number like -1.5e3, which any database can safely cast.

    The text must be in lower case, and start with at most one minus.
    """
    exponent = f"LTRIM(LTRIM({text}, '-'), '.{DIGITS}')"
    is_tiny = f"({exponent} LIKE 'e-1__' OR {exponent} LIKE 'e-2__') AND LENGTH({text}) <= {_LONGEST_TINY}"
    has_exponent = [
        f"RTRIM({exponent}, '{DIGITS}') IN ('e', 'e+', 'e-')",
        f"LTRIM({text}, '-') NOT LIKE 'e%' AND {text} NOT LIKE '%.e%'",
        f"(LENGTH(LTRIM({exponent}, 'e+-')) <= 2 OR {is_tiny})",
    ]
    tests = [
        f"RTRIM({text}, '{DIGITS}') <> {text}",
        f"LENGTH({text}) <= {_LONGEST}",
        f"{text} NOT LIKE '%.%.%'",
        f"({exponent} = '' OR {' AND '.join(has_exponent)})",
    ]
    return " AND ".join(tests)


def _text_with_comma(name: str) -> str:
    """Return the SQL for the text of a cell in the column ``name``, which was trained with decimal commas.

    If the database stores the cell as a number, its point becomes a comma. Otherwise 1.125 would be read as
    1125.
    """
    # SQLite sorts any number before any text. The COALESCE keeps it from converting either.
    sorts_first = f"COALESCE({cell(name)}, NULL) < '+0' AND CAST({cell(name)} AS VARCHAR) = {cell_text(name)}"
    is_bare = f"LTRIM({cell_text(name)}, '-.{DIGITS}') = ''"
    is_typed = case([(_IS_SQLITE, sorts_first)], f"{in_type_of(name, '+0')} <> '+0'")
    return case([(f"{is_bare} AND {is_typed}", f"REPLACE({cell_text(name)}, '.', ',')")], cell_text(name))


def without_strays(column: NumberColumn, value: str, codes: list[float]) -> str:
    """Return the SQL that gives ``value``, or NULL if it counts as missing.

    It does if it lies beyond the column's outlier limits, or is one of the ``codes`` for "unknown", such as
    999.
    """
    fences = (("<", column.low_fence), (">", column.high_fence))
    tests = [f"{value} {sign} {literal(fence)}" for sign, fence in fences if fence is not None]
    tests += [f"{value} = {literal(code)}" for code in codes]
    return case([(test, "NULL") for test in tests], value)


def read(column: NumberColumn, formula: Formula, step: ColumnSteps) -> Reading:
    """Add to a query the expressions that parse a cell of a column of numbers, and return the result."""
    as_text = _text_with_comma if column.style == "," else cell_text
    text = step.source("text", as_text(column.name))
    text = step("unframed", _unframed(column, formula, text))
    if column.style:
        text = step("ungrouped", _ungrouped(text, column.style))
    is_valid = is_plain(text) if column.required else f"{text} = '' OR {is_plain(text)}"
    plain = step("plain", case([(is_valid, text)], "NULL"))
    value = f"CAST(NULLIF({plain}, '') AS DOUBLE PRECISION)"
    is_unread = f"{plain} IS NULL"
    if column.percent:  # 5 may be 5% or 500%
        largest = literal(column.largest_fraction)
        is_unread += f" OR {plain} NOT LIKE '%{_HUNDREDTHS}' AND ABS({value}) > {largest}"
    return Reading(without_strays(column, value, formula.gap_numbers), is_unread)
