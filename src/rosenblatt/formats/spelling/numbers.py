"""Numbers as people write them: 1,250.5 and 1.250,5, 12%, $3, (40), 5,000원 and full-width digits."""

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

_PLAIN = {0xFF01 + n: 0x21 + n for n in range(94)} | str.maketrans("−–\u00a0\u202f\u2009\u3000’", "--    '")
_MONEY = (
    r"(?:US|R|C|CA|A|AU|NZ|S|HK)?\$|[€£¥₩￦￥₹₽₺₫₱฿¢원円元\\]|kr\.?|zł|Kč|Rs\.?"  # CP949 shows \ as ₩
    "|KRW|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|SGD|HKD|INR|CNY|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR"
)
# Korean writes a large price as 8억 5,170만원, where 억 is 10,000 만.
_HUNDRED_MILLIONS = re.compile(
    r"([0-9]{1,9}(?:\.[0-9]{1,4})?) ?억 ?(?:원?|((?:[0-9],?)?[0-9]{1,3}) ?(?:만 ?원?)?)"
)
_MEASURE = "kg|mg|g|km|cm|mm|m|ml|°C|°F|years|만원|천원|세|명|개월|개|회|점|건|시간|분"
MULTIPLES = ("만원", "천원")
_SAME_MONEY = dict.fromkeys(("원", "￦", "\\", "KRW"), "₩") | {"USD": "$", "US$": "$", "EUR": "€"}
_STARTS_AS_NUMBER = re.compile(r"[-+.,0-9]|(?i:inf|nan)")
_SIDE = r"(?i:[dc]r\.?)"
UNITS = f"%|{_MONEY}|{_MEASURE}"
# Accountants write a negative amount in brackets, with a trailing minus or a triangle, or as a debit.
# A leading DR or a trailing plus counts only with cents, since "CR 12" and "65+" are names.
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[+△▲-]?|{_SIDE}(?=.*[.,]\d\d$)) ?(?P<before>{_MONEY})? ?(?P<inner>\()?"
    r"(?P<late>[+-]?) ?(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.])?)(?P<power>[eE][+-]?[0-9]{1,4})?(?(inner)\))"
    rf"(?P<trailing>-?|(?<=[.,]\d\d)\+) ?(?P<after>{UNITS})?(?(open)\)) ?(?P<side>-|{_SIDE}|\({_SIDE}\))?"
)
_BODY = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}([{other}' ])(?:[0-9]{{2,3}}\1)*[0-9]{{3}})(?:[{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
BARE = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?")
_POINT_ONLY = re.compile(r"-?[0-9]{1,20}\.(?![0-9]{3}$)[0-9]{1,20}")  # but 1.250 may group thousands
_LONGEST = 400  # characters
_DIGIT = "[0-9０-９]"
_FIRST_CELLS = 4
_FEW_CELLS = 100  # among more, it pays to pass over those without a digit
_GROUPING = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


class Spelled(NamedTuple):
    forms: dict[str, str]  # the cell as ``float`` takes it, under each decimal mark that fits
    unit: str


@lru_cache(2**14)
def spelled(cell: str) -> Spelled:
    if _POINT_ONLY.fullmatch(cell):  # the commonest case, which the rest would take ten times as long over
        return Spelled({".": cell}, "")
    if "억" in cell and (price := _HUNDRED_MILLIONS.fullmatch(cell.translate(_PLAIN).strip())):
        amount = int(Decimal(price[1]) * 10_000) + int((price[2] or "0").replace(",", ""))
        return Spelled(dict.fromkeys(".,", str(amount)), "만원")
    match = _AMOUNT.fullmatch(unquoted(cell.translate(_PLAIN).strip())) if len(cell) < _LONGEST else None
    if not match:
        return Spelled({}, "")
    signs = list(filter(None, match.group("open", "sign", "inner", "late", "trailing", "side")))
    if len(signs) > 1:
        return Spelled({}, "")
    digits = match["digits"]
    unit = match["before"] or match["after"] or ""
    sign = "-" if signs and (signs[0].strip("()") or "-")[0] not in "+cC" else ""
    power = f"e{int((match['power'] or 'e0')[1:]) - 2}" if unit == "%" else match["power"] or ""
    marks = [mark for mark in ".," if _BODY[mark].fullmatch(digits) and digits != mark]
    forms = {mark: sign + digits.translate(_GROUPING[mark]) + power for mark in marks}
    return Spelled(forms, _SAME_MONEY.get(unit, unit))


def value_of(cell: str) -> float | None:
    """Return the cell's number under the first decimal mark that fits, or None if it is no number."""
    return next(map(float, spelled(cell).forms.values()), None)


def exact_label(text: str) -> int | float:
    """Return a numeric label as an int with all of its digits if it is whole, and otherwise as a float."""
    value = float(text)
    return int(Decimal(text)) if value.is_integer() else value


def is_number(cell: str) -> bool:
    return bool(BARE.fullmatch(cell) or spelled(cell).forms)


def _cast(cells: pa.Array, mark: str) -> np.ndarray | None:
    """Convert all cells at once with Arrow. Return None unless all are plain numbers with this mark."""
    if len(cells) and not _STARTS_AS_NUMBER.match(cells[0].as_py() or "0"):  # a failing cast is slow
        return None
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        cells[:20].cast(pa.float64())  # a failing cast still reads to the end
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def read(cells: pa.Array, mark: str, bare: np.ndarray | None = None) -> np.ndarray:
    """Return each cell's number, or NaN if it has none. ``bare`` is the result of ``as_bare``, if known."""
    if bare is not None and mark == ".":
        values = bare
    elif not pa.types.is_string(cells.type):
        values = np.asarray(cells.cast(pa.float64(), safe=False))
    elif (cast := _cast(cells, mark)) is not None:
        values = cast
    else:
        values = np.array([float(spelled(cell or "").forms.get(mark, "nan")) for cell in cells.to_pylist()])
    return values if np.isfinite(values).all() else np.where(np.isfinite(values), values, np.nan)


def as_bare(cells: pa.Array) -> np.ndarray | None:
    """Return the cells' numbers if all are text such as -12.5, with no unit or grouping, and else None."""
    return _cast(cells, ".") if pa.types.is_string(cells.type) else None


def _cells_with_mark(cells: pa.Array, mark: str) -> Iterator[tuple[int, str]]:
    """Yield the cells that contain the mark, with their positions. Callers mostly stop in the first few."""
    for at, cell in enumerate(cells[:_FIRST_CELLS].to_pylist()):
        if cell and mark in cell:
            yield at, cell
    later = cells[_FIRST_CELLS:]
    for at in np.flatnonzero(np.asarray(pc.match_substring(later, mark).fill_null(False))).tolist():
        yield _FIRST_CELLS + at, later[at].as_py()


def survey(cells: pa.Array, bare: np.ndarray | None = None) -> tuple[np.ndarray, dict[str, int]]:
    """Return a mask of the cells that are numbers, and the position of a cell for each sign of their style.

    The signs: "." or "," for a cell that only this decimal mark fits; "?." or "?," for one like 1.250 or
    1,250 that both fit; a unit; and "" for a number other than 0 that has neither.
    """
    if not pa.types.is_string(cells.type):
        numbers = np.isfinite(read(cells, "."))
        return numbers, {"": int(numbers.argmax())} if numbers.any() else {}
    signs: dict[str, int] = {}
    for mark in ".,":
        values = bare if mark == "." and bare is not None else _cast(cells, mark)
        if values is None:
            continue
        # Among plain numbers, it is enough to find one that settles the mark and one that is not 0.
        numbers = np.isfinite(values)
        if (nonzero := numbers & (values != 0)).any():
            signs[""] = int(nonzero.argmax())
        for at, cell in _cells_with_mark(cells, mark):
            _add_signs(cell, at, signs)
            if mark in signs:
                break
        return numbers, signs
    numbers = np.zeros(len(cells), bool)
    tried = np.arange(len(cells))
    if len(cells) > _FEW_CELLS:
        tried = np.flatnonzero(np.asarray(pc.match_substring_regex(cells, _DIGIT).fill_null(False)))
        cells = cells.take(tried)
    numbers[tried] = [_add_signs(cell or "", n, signs) for n, cell in zip(tried.tolist(), cells.to_pylist())]
    return numbers, signs


def _add_signs(cell: str, at: int, signs: dict[str, int]) -> bool:
    forms, unit = spelled(cell)
    if not forms or not isfinite(value := float(next(iter(forms.values())))):
        return False
    if len(forms) == 1:
        signs.setdefault(next(iter(forms)), at)
    elif forms["."] != forms[","]:
        signs.setdefault("?." if "." in forms["."] else "?,", at)
    if unit or value:
        signs.setdefault(unit, at)
    return True
