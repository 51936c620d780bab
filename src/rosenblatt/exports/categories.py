"""Which texts an export can match with a column's categories as ``predict`` does, and which are surely new.

``predict`` sees through letter case, spaces and Unicode forms. No database and no ONNX runtime can do all of
that, so an export tries only texts of a plain ``alphabet``, and has no answer for a doubtful one.
"""

import unicodedata
from collections import Counter
from functools import cache

from rosenblatt.exports.formula import Formula
from rosenblatt.formats.spelling import names
from rosenblatt.formats.table import text_of
from rosenblatt.tables.columns import CategoryColumn

UNSEEN = -1
_ASCII = "".join(map(chr, range(ord(" "), ord("~") + 1)))
_LATIN = "".join(map(chr, range(ord("à"), ord("ÿ") + 1)))
_MIXED_CASE_GAPS = ("NaN", "NaT")  # their usual letter case is neither lower, upper nor title case
_TRUTH_WORDS = ("true", "false")
_ANSWERS = {"yes", "no", "y", "n", "t", "f"}  # which a database may have turned into booleans


@cache
def _common_hangul() -> str:
    """Return the 2,350 syllables of KS X 1001, which are those of nearly all Korean words."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xC9) for cell in range(0xA1, 0xFF))
    return b"".join(codes).decode("euc-kr")


def _is_plain(character: str) -> bool:
    """Return whether a character is a letter that no case folding or normalisation changes or joins."""
    is_jamo = "\u1100" <= character <= "\u11ff"
    is_stable = unicodedata.normalize("NFKC", character).casefold() == character
    return character.isalpha() and is_stable and not is_jamo


def alphabet(column: CategoryColumn) -> str:
    """Return the characters of the texts whose key needs only ASCII's rules."""
    characters = set("".join(column.values) + _LATIN)
    if any("가" <= character <= "힣" for character in characters):
        characters.update(_common_hangul())
    return _ASCII + "".join(sorted(filter(_is_plain, characters.difference(_ASCII))))


def by_spelling(column: CategoryColumn, formula: Formula) -> dict[str, int]:
    """Return the category number for the names from training, and for whole numbers also as floats."""
    number_of = {name: n for n, name in enumerate(column.values)}
    floats = [f"{name}.0" for name in column.values if name.lstrip("-").isdecimal()]
    number_of |= {text: column.find(text) for text in floats}
    for code in map(text_of, formula.gap_numbers):
        number_of |= dict.fromkeys([code, code if "." in code else f"{code}.0"], column.find(""))
    return number_of


def by_usual_spelling(column: CategoryColumn, formula: Formula) -> dict[str, int]:
    """Return ``by_spelling`` with the usual letter cases, truth values and the words for a gap."""
    truth_values = [text for text in (*_TRUTH_WORDS, "1", "0", "1.0", "0.0") if column.find(text) != UNSEEN]
    number_of = {}
    for name in [*column.values, *truth_values, *formula.gaps, *_MIXED_CASE_GAPS]:
        for text in (name, name.lower(), name.upper(), name.title(), unicodedata.normalize("NFD", name)):
            number_of[text] = column.find("" if text.lower() in formula.gaps else text)
    return number_of | by_spelling(column, formula)


def by_key(column: CategoryColumn, formula: Formula) -> dict[str, int | None]:
    """Return the category number for each key that is not surely new, or None if the key leaves it open.

    A text's key is in lower case, without spaces and a final period. A whole number's has no extra zeros.
    """
    keys = [names.unquoted(names.key(name)) for name in column.values]
    counts = Counter(keys)
    number_of: dict[str, int | None] = {key: n if counts[key] == 1 else None for n, key in enumerate(keys)}
    for key in (*_TRUTH_WORDS, "1", "0"):
        if key not in counts and column.find(key) != UNSEEN:
            number_of[key] = column.find(key)
    if _ANSWERS & counts.keys():
        number_of = dict.fromkeys(_TRUTH_WORDS) | number_of
    return number_of | dict.fromkeys(map(text_of, formula.gap_numbers))
