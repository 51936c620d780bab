"""A spreadsheet's number formats, such as ``0%`` and ``"$"#,##0.00``, and the text that they stand for."""

import re
from math import isclose
from typing import TypeAlias

NumberFormat: TypeAlias = str | int  # a format's code, or the number of one that Excel has built in

_BUILT_IN_PERCENTS = {9: "0%", 10: "0.00%"}
_AFFIX = r'([^\d"\\]{0,12}?)'  # such as "$" or " kg"
_WRITTEN = {  # by the decimal mark
    ".": re.compile(_AFFIX + r"(\d{1,3}(?:[, ']\d{3})+|\d+)(?:\.(\d{1,15}))?" + _AFFIX, re.ASCII),
    ",": re.compile(_AFFIX + r"(\d{1,3}(?:[. ']\d{3})+|\d+)(?:,(\d{1,15}))?" + _AFFIX, re.ASCII),
}
_MINUS_MARKS = re.compile(r"[-−–()△▲]")


def _literal(text: str) -> str:
    """Return ``text`` quoted for an Excel number format. A % stays unquoted, so that it scales by 100."""
    return "%".join(f'"{part}"' if part else "" for part in text.split("%"))


def _digits_code(whole: str, fraction: str) -> str:
    """Return the Excel format, such as ``#,##0.00`` or ``00000``, that shows digits as these are written.

    ``whole`` and ``fraction`` are a number's text before and after its decimal mark.
    """
    if not whole.isdigit():
        code = "#,##0"
    elif whole.startswith("0"):
        code = "0" * len(whole)
    else:
        code = "0"
    if fraction:
        code += "." + "0" * len(fraction)
    return code


def format_showing(text: str, value: float) -> str | None:
    """Return the format in which ``value`` looks like ``text``, or None if no format would give its digits.

    >>> format_showing("$1,250.50", 1250.5), format_showing("5%", 0.05), format_showing("1.2k", 1200)
    ('"$"#,##0.00', '0%', None)
    """
    for pattern in _WRITTEN.values():
        match = pattern.fullmatch(text.strip())
        if not match:
            continue
        before, whole, fraction, after = match.groups("")
        shown = float(re.sub(r"\D", "", whole) + "." + fraction)
        scale = 100 ** text.count("%")
        if not isclose(shown, round(abs(value) * scale, len(fraction))):
            continue
        digits = _digits_code(whole, fraction)
        code = _literal(before) + digits + _literal(after)
        if value >= 0:
            return code
        if not _MINUS_MARKS.search(before + after):  # such as "12 DR"
            return f"{digits};{code}"
        positive = _literal(_MINUS_MARKS.sub("", before)) + digits + _literal(_MINUS_MARKS.sub("", after))
        return f"{positive};{code}"
    return None


def as_shown(cell: str, number_format: NumberFormat | None) -> str:
    """Return a number's text with the leading zeros or the percent sign of its format, to quote it.

    >>> as_shown("2139", "00000"), as_shown("0.05", "0%"), as_shown("7.5", "#,##0")
    ('02139', '5%', '7.5')
    """
    if isinstance(number_format, int):
        number_format = _BUILT_IN_PERCENTS.get(number_format)
    if not number_format or not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell):
        return cell
    if re.fullmatch("0+", number_format) and cell.isdigit():
        return cell.zfill(len(number_format))
    if re.fullmatch(r"[#,0.]+%", number_format):
        return f"{float(cell) * 100:.12g}%"
    return cell
