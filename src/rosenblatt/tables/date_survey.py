"""Finding the dates that no single cell proves: numbers that are months or days, and dates in parts."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import pairwise

from rosenblatt.formats.spelling import dates, numbers, periods
from rosenblatt.formats.spelling.names import words_of
from rosenblatt.messages import Place, Refusal

_MONTH_NAME = re.compile(r"\b(date|month|period|time|ym|yearmonth|yyyymm)\b|(월|시점|기간|날짜|일자|시기)\b")
_DAY_NAME = re.compile(
    r"^(day|dob|birthday|birthdate|datetime|timestamp)$|^date\b|(?<!to )\bdate$|ed (at|on)$| since$"
    r"|^(joined|hired|born|created|updated|opened|signup|signed up|registered)$"
    r"|(일자|일시|날짜|(?<![과파메타오])일)$"
)
_MIN_UNNAMED_MONTHS = 6  # fewer numbers may look like months by chance
_MIN_REGULAR_SHARE = 0.7  # of the steps between a column's months, this share must be equal
_MIN_SERIALS = 13  # fewer different numbers may be codes
_LONGEST_MONTH = 31

# The words for the parts of a date. The rest of their columns' names must be the same, as in YrSold, MoSold.
_PART_WORDS = {
    "year": r"\b(year|yr|yyyy|년|연)\b|연도\b|년도\b|년\b",
    "month": r"\b(month|mon|mo|mnth|mth|mm)\b|월\b",
    "quarter": r"\b(quarter|qtr)\b|분기\b",
    "day": r"\b(day of month|dayof month|day|dd)\b|일\b",
    "hour": r"\b(hour|hr|hh)\b|시간?\b",
}
_MIN_LAST_DAY = 28  # a column of days that stops earlier may hold weekdays


def _are_regular(months: list[int]) -> bool:
    """Return whether sorted month counts, year * 12 + month, run through several years in even steps."""
    if len(months) < _MIN_UNNAMED_MONTHS or months[0] // 12 == months[-1] // 12:
        return False
    steps = Counter(later - earlier for earlier, later in pairwise(months))
    step, count = steps.most_common(1)[0]
    return step < 12 and count >= _MIN_REGULAR_SHARE * steps.total()


def point_one_of_months(name: str, cells: Collection[str]) -> int | None:
    """Return None if a column's numbers are not months like 2024.03 or 202403, and else 2024.1's month.

    A spreadsheet shortens 2024.10 to 2024.1, so that may be January or October. The result is 1 or 10, as the
    other cells imply, or 0 if they do not tell. A column that could be read either way is refused.

    ``cells`` are the column's distinct cells. Every number must be a valid month, and either ``name``
    suggests a date or the months are evenly spaced.
    """
    matches = []
    for text in filter(numbers.is_number, cells):
        match = periods.NUMERIC_MONTH.fullmatch(text)
        if not match:
            return None
        matches.append(match)
    written = {match["number"] for match in matches}
    if all(len(number) == 1 for number in written):  # these may be tenths, or quarters
        return None
    has_leading_zeros = any(number.startswith("0") for number in written)
    lacks_leading_zeros = bool(written & set("23456789"))
    if has_leading_zeros and lacks_leading_zeros:
        return None
    months = sorted({12 * int(match["year"]) + int(match["number"]) - 1 for match in matches})
    if not (_MONTH_NAME.search(words_of(name)) or _are_regular(months)):
        return None
    if not lacks_leading_zeros:
        return 10 if any("." in match.string for match in matches) else 0
    if "1" in written and "10" not in written:
        cell = next(match.string for match in matches if match["number"] == "1")
        raise Refusal("january_or_october", place=Place(column=name), cell=cell)
    return 1


def are_serials(name: str, cells: Collection[str]) -> bool:
    """Return whether a column's different ``cells`` are Excel's day numbers: dates that lost their format."""
    if len(cells) < _MIN_SERIALS or not _DAY_NAME.search(words_of(name)):
        return False
    return all(dates.from_serial(text) is not None for text in filter(numbers.is_number, cells))


def are_days_without_year(cells: list[str]) -> bool:
    """Return whether cells like Mar-10 mean 10 March, with no year, and not March 2010.

    They do if, in the file's order, the number usually rises by one while the month stays the same.
    """
    matches = [period.match for period in map(periods.read, dict.fromkeys(cells)) if period]
    if not all(match["number"].isalpha() and int(match["year"]) <= _LONGEST_MONTH for match in matches):
        return False
    next_days = sum(
        one["number"] == other["number"] and int(other["year"]) - int(one["year"]) == 1
        for one, other in pairwise(matches)
    )
    return next_days > len(matches) / 2


def part_named(name: str) -> tuple[str, str] | None:
    """Return the part of a date that a column's name mentions, and the rest of the name, or None.

    "YrSold" gives ("year", "sold"). Columns with the same rest may belong to one date.
    """
    words = words_of(name)
    for part in ("day", "year", "month", "quarter", "hour"):  # "day of month" is a day
        rest, count = re.subn(_PART_WORDS[part], "", words, count=1)
        if count:
            return part, rest.replace(" ", "")
    return None


def _holds_part(part: str, cells: Collection[str]) -> bool:
    """Return whether all of a column's different ``cells`` fit a part of a date, such as "month"."""
    values = [dates.part_number(part, text) for text in cells]
    if not values or None in values:
        return False
    return part != "day" or max(filter(None, values)) >= _MIN_LAST_DAY


def dates_in_parts(cells_of: Mapping[str, Collection[str]]) -> list[dict[str, str]]:
    """Return each date that stands in several columns, as a dict from its parts to those columns' names.

    The parts are a year, and then a quarter, or a month with perhaps a day and an hour. ``cells_of`` has the
    different cells of each column that is named for a part.
    """
    families: dict[str, dict[str, str]] = {}
    for name, cells in cells_of.items():
        named = part_named(name)
        if named and _holds_part(named[0], cells):
            part, rest = named
            families.setdefault(rest, {}).setdefault(part, name)
    found = []
    for family in families.values():
        wanted = ("year", "month", "day", "hour") if "month" in family else ("year", "quarter")
        parts = {}
        for part in wanted:
            if part not in family:
                break
            parts[part] = family[part]
        if len(parts) > 1:
            found.append(parts)
    return found
