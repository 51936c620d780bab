"""Reading numbers as people write them: 1,250.5, 1.250,5, 12%, $3, (40), 5,000원 or in full width."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from math import isfinite
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.spelling.names import unquoted

# Translates full-width characters, and typographers' dashes, spaces and apostrophe, to ASCII.
_TO_ASCII = {0xFF01 + n: 0x21 + n for n in range(94)} | str.maketrans(
    "−–\u00a0\u202f\u2009\u3000’", "--    '"
)
_MONEY = (
    r"(?:US|R|C|CA|A|AU|NZ|S|HK)?\$|[€£¥₩￦￥₹₽₺₫₱฿¢원円元\\]|kr\.?|zł|Kč|Rs\.?"  # CP949 shows \ as ₩
    "|KRW|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|SGD|HKD|INR|CNY|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR"
)
DASHES = ("-", "–", "—")
_MONEY_DASH = re.compile(rf"({_MONEY}) *[-–—]|[-–—] *({_MONEY})")  # Excel's accounting format writes 0 so
# Korean writes a large price as 8억 5,170만원, where 억 is 10,000 만.
_HUNDRED_MILLIONS = re.compile(
    r"([0-9]{1,9}(?:\.[0-9]{1,4})?) ?억 ?(?:원?|((?:[0-9],?)?[0-9]{1,3}) ?(?:만 ?원?)?)"
)
_MEASURE = "kg|mg|g|km|cm|mm|m|ml|°C|°F|years|만원|천원|세|명|개월|개|회|점|건|시간|분"
MULTIPLES = ("만원", "천원")  # units that multiply the number: 10,000 won and 1,000 won
_SAME_MONEY = dict.fromkeys(("원", "￦", "\\", "KRW"), "₩") | {"USD": "$", "US$": "$", "EUR": "€"}
_STARTS_AS_NUMBER = re.compile(r"[-+.,0-9]|(?i:inf|nan)")
_SIDE = r"(?i:[dc]r\.?)"  # debit or credit
UNITS = f"%|{_MONEY}|{_MEASURE}"
# Accountants write a negative amount in brackets, with a trailing minus or a triangle, or as a debit.
# A leading DR or a trailing plus counts only with cents, since "CR 12" and "65+" are names.
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[+△▲-]?|{_SIDE}(?=.*[.,]\d\d$)) ?(?P<before>{_MONEY})? ?(?P<inner>\()?"
    r"(?P<late>[+-]?) ?(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.])?)(?P<power>[eE][+-]?[0-9]{1,4})?(?(inner)\))"
    rf"(?P<trailing>-?|(?<=[.,]\d\d)\+) ?(?P<after>{UNITS})?(?(open)\)) ?(?P<side>-|{_SIDE}|\({_SIDE}\))?"
)
# For each decimal mark, the digits that fit it. They may be grouped by the other mark, a space or a quote.
_BODY = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}([{other}' ])(?:[0-9]{{2,3}}\1)*[0-9]{{3}})(?:[{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
BARE = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?")  # a number as a program writes it
_POINT_ONLY = re.compile(r"-?[0-9]{1,20}\.(?![0-9]{3}$)[0-9]{1,20}")  # but 1.250 may group thousands
_LONGEST = 400  # characters in a number
_DIGIT = "[0-9０-９]|^[-–—]|[-–—]$"  # or a dash that may be 0
_FIRST_CELLS = 4  # these are searched in Python, which is quicker than a call to Arrow
_TRIAL_CELLS = 20
_FEW_CELLS = 100  # among more, it pays to pass over those without a digit
# For each decimal mark, the translation that removes the grouping and leaves a decimal point.
_GROUPING = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


class Spelled(NamedTuple):
    """A cell parsed as a number. "1,250" has the forms {".": "1250", ",": "1.250"}, and a word has none."""

    forms: dict[str, str]  # for each decimal mark that fits, the number as ``float`` takes it
    unit: str  # such as "%", "$" or "kg"; "" for none


def _korean_price(cell: str) -> Spelled | None:
    """Parse a price such as 8억 5,170만원 into the unit 만원. Return None for any other text."""
    match = _HUNDRED_MILLIONS.fullmatch(cell.translate(_TO_ASCII).strip())
    if not match:
        return None
    hundred_millions, ten_thousands = match.groups("0")
    amount = int(Decimal(hundred_millions) * 10_000) + int(ten_thousands.replace(",", ""))
    return Spelled(dict.fromkeys(".,", str(amount)), "만원")


@lru_cache(2**14)
def spelled(cell: str) -> Spelled:
    """Parse a cell as a number with an optional sign, grouping and unit. A percentage is divided by 100."""
    if _POINT_ONLY.fullmatch(cell):  # the commonest case, and ten times as quick this way
        return Spelled({".": cell}, "")
    if "억" in cell:
        price = _korean_price(cell)
        if price:
            return price
    if len(cell) >= _LONGEST:
        return Spelled({}, "")
    dash = _MONEY_DASH.fullmatch(cell.translate(_TO_ASCII).strip())
    if dash:
        money = dash[1] or dash[2]
        return Spelled(dict.fromkeys(".,", "0"), _SAME_MONEY.get(money, money))
    match = _AMOUNT.fullmatch(unquoted(cell.translate(_TO_ASCII).strip()))
    if not match:
        return Spelled({}, "")
    signs = list(filter(None, match.group("open", "sign", "inner", "late", "trailing", "side")))
    if len(signs) > 1:
        return Spelled({}, "")
    is_negative = signs and not signs[0].lstrip("(").startswith(("+", "c", "C"))  # CR is a credit
    sign = "-" if is_negative else ""
    unit = match["before"] or match["after"] or ""
    power = match["power"] or ""
    if unit == "%":
        exponent = int(power[1:] or 0)
        power = f"e{exponent - 2}"
    digits = match["digits"]
    forms = {}
    for mark in ".,":
        if _BODY[mark].fullmatch(digits) and digits != mark:
            forms[mark] = sign + digits.translate(_GROUPING[mark]) + power
    return Spelled(forms, _SAME_MONEY.get(unit, unit))


def spellings_of(unit: str) -> list[str]:
    """Return the ways to write a unit, such as ₩, 원 and KRW."""
    return [unit, *(other for other, same in _SAME_MONEY.items() if same == unit)]


def is_money_dash(cell: str) -> bool:
    """Return whether a cell is a dash with a currency, such as "$ -", which is 0."""
    return bool(_MONEY_DASH.fullmatch(cell.translate(_TO_ASCII).strip()))


def value_of(cell: str) -> float | None:
    """Return a cell's number, or None if it has none. If both decimal marks fit, the point is assumed."""
    values = map(float, spelled(cell).forms.values())
    return next(values, None)


def exact_label(text: str) -> int | float:
    """Return a numeric label as an int with all of its digits if it is whole, and otherwise as a float."""
    value = float(text)
    return int(Decimal(text)) if value.is_integer() else value


def is_number(cell: str) -> bool:
    """Return whether a cell is a number under either decimal mark, with or without a unit."""
    return bool(BARE.fullmatch(cell) or spelled(cell).forms)


def _cast(cells: pa.Array, mark: str) -> np.ndarray | None:
    """Convert text to floats with Arrow, or return None unless all cells are plain numbers under ``mark``."""
    if len(cells) and not _STARTS_AS_NUMBER.match(cells[0].as_py() or "0"):  # a failing cast is slow
        return None
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        cells[:_TRIAL_CELLS].cast(pa.float64())  # fail early, since a failing cast reads to the end
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _read_text(cells: pa.Array, mark: str) -> np.ndarray:
    """Return a column of text as numbers with the decimal mark ``mark``, and NaN for other cells."""
    values = _cast(cells, mark)
    if values is not None:
        return values
    return np.array([float(spelled(cell or "").forms.get(mark, "nan")) for cell in cells.to_pylist()])


def read(cells: pa.Array, mark: str, bare: np.ndarray | None = None) -> np.ndarray:
    """Return a column as floats, with NaN for each cell that is not a finite number.

    ``mark`` is the decimal mark. ``bare`` is the result of ``as_bare``, if that is already known.
    """
    if bare is not None and mark == ".":
        values = bare
    elif not pa.types.is_string(cells.type):
        values = np.asarray(cells.cast(pa.float64(), safe=False))
    else:
        values = _read_text(cells, mark)
    is_finite = np.isfinite(values)
    if is_finite.all():
        return values
    return np.where(is_finite, values, np.nan)


def as_bare(cells: pa.Array) -> np.ndarray | None:
    """Return a column of text as floats if every cell is as plain as -12.5, and otherwise None."""
    return _cast(cells, ".") if pa.types.is_string(cells.type) else None


def _cells_with_mark(cells: pa.Array, mark: str) -> Iterator[tuple[int, str]]:
    """Yield (position, cell) for the cells that contain ``mark``. This is quickest for the first few."""
    for position, cell in enumerate(cells[:_FIRST_CELLS].to_pylist()):
        if cell and mark in cell:
            yield position, cell
    later = cells[_FIRST_CELLS:]
    has_mark = np.asarray(pc.match_substring(later, mark).fill_null(False))
    for position in np.flatnonzero(has_mark).tolist():
        yield _FIRST_CELLS + position, later[position].as_py()


def _survey_plain(cells: pa.Array, values: np.ndarray, mark: str) -> tuple[np.ndarray, dict[str, int]]:
    """Return a mask of the cells that are numbers, and the positions of cells that show their notation.

    This is the quick path for text that Arrow has already converted to ``values`` under the decimal ``mark``.
    Such cells have no units, so it is enough to find one that is not 0 and one that settles the mark.
    """
    are_numbers = np.isfinite(values)
    signs: dict[str, int] = {}
    are_nonzero = are_numbers & (values != 0)
    if are_nonzero.any():
        signs[""] = int(are_nonzero.argmax())
    for position, cell in _cells_with_mark(cells, mark):
        _add_signs(cell, position, signs)
        if mark in signs:
            break
    return are_numbers, signs


def _survey_each_cell(cells: pa.Array) -> tuple[np.ndarray, dict[str, int]]:
    """Return a mask of the cells that are numbers, and the positions of cells that show their notation.

    This is the slow path, which parses each cell in Python. The dict's keys are decimal marks and units.
    """
    are_numbers = np.zeros(len(cells), bool)
    positions = np.arange(len(cells))
    if len(cells) > _FEW_CELLS:
        has_digit = np.asarray(pc.match_substring_regex(cells, _DIGIT).fill_null(False))
        positions = np.flatnonzero(has_digit)
        cells = cells.take(positions)
    signs: dict[str, int] = {}
    are_numbers[positions] = [
        _add_signs(cell or "", position, signs)
        for position, cell in zip(positions.tolist(), cells.to_pylist())
    ]
    return are_numbers, signs


def survey(cells: pa.Array, bare: np.ndarray | None = None) -> tuple[np.ndarray, dict[str, int]]:
    """Return a mask of the cells that are numbers, and the evidence on how those numbers are written.

    ``bare`` is the result of ``as_bare``, if known. The evidence maps each of these keys to the position of
    the first cell that shows it:

    - "." or ",": only this decimal mark fits the cell.
    - "?." or "?,": both marks fit, with different values, as in 1.250 or 1,250.
    - a unit, such as "%" or "kg".
    - "": the number has no unit, and is not 0.
    """
    if not pa.types.is_string(cells.type):
        are_numbers = np.isfinite(read(cells, "."))
        signs = {"": int(are_numbers.argmax())} if are_numbers.any() else {}
        return are_numbers, signs
    if bare is not None:
        return _survey_plain(cells, bare, ".")
    for mark in ".,":
        values = _cast(cells, mark)
        if values is not None:
            return _survey_plain(cells, values, mark)
    return _survey_each_cell(cells)


def _add_signs(cell: str, position: int, signs: dict[str, int]) -> bool:
    """Return whether a cell is a number, and if so record the evidence on its notation in ``signs``.

    ``signs`` maps a decimal mark, an ambiguous one ("?." or "?,") or a unit to the first ``position`` with
    it.
    """
    forms, unit = spelled(cell)
    if not forms:
        return False
    mark = next(iter(forms))
    value = float(forms[mark])
    if not isfinite(value):
        return False
    if len(forms) == 1:
        signs.setdefault(mark, position)
    elif forms["."] != forms[","]:
        ambiguity = "?." if "." in forms["."] else "?,"
        signs.setdefault(ambiguity, position)
    if unit or value:
        signs.setdefault(unit, position)
    return True
