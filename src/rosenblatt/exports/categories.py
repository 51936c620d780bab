"""Which texts an export can match to a column's categories as ``predict`` does, and which are surely new.

``predict`` ignores letter case, spaces and Unicode forms, by comparing each text's normalised form, its
"key". No database and no ONNX runtime can do all of that. So an export computes the key only of a text that
is written in the column's ``alphabet``, and gives no prediction for a row whose category is in doubt.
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
    """Return the characters that an export can match to a column's categories without Unicode's rules.

    They are printable ASCII, and the column's own and other common letters that normalisation leaves alone.
    """
    characters = set("".join(column.values) + _LATIN)
    if any("가" <= character <= "힣" for character in characters):
        characters.update(_common_hangul())
    return _ASCII + "".join(sorted(filter(_is_plain, characters.difference(_ASCII))))


def by_spelling(column: CategoryColumn, formula: Formula) -> dict[str, int]:
    """Return a dict from each exact text that an export recognises to its category's number.

    The texts are the categories' names, "3.0" for the name "3", and the numbers that mean a missing value.
    """
    number_of = {name: n for n, name in enumerate(column.values)}
    floats = [f"{name}.0" for name in column.values if name.lstrip("-").isdecimal()]
    number_of |= {text: column.find(text) for text in floats}
    for code in map(text_of, formula.gap_numbers):
        number_of |= dict.fromkeys([code, code if "." in code else f"{code}.0"], column.find(""))
    return number_of


def by_usual_spelling(column: CategoryColumn, formula: Formula) -> dict[str, int]:
    """Return a dict from texts to category numbers, with the likely variants of each category's name.

    It adds to ``by_spelling`` the lower, upper and title case, decomposed Unicode, truth values, and the
    words for a missing value. It serves ONNX, which can only look up exact texts.
    """
    truth_values = [text for text in (*_TRUTH_WORDS, "1", "0", "1.0", "0.0") if column.find(text) != UNSEEN]
    number_of = {}
    for name in [*column.values, *truth_values, *formula.gaps, *_MIXED_CASE_GAPS]:
        for text in (name, name.lower(), name.upper(), name.title(), unicodedata.normalize("NFD", name)):
            number_of[text] = column.find("" if text.lower() in formula.gaps else text)
    return number_of | by_spelling(column, formula)


def by_key(column: CategoryColumn, formula: Formula) -> dict[str, int | None]:
    """Return a dict from normalised texts ("keys") to category numbers, with None for an ambiguous key.

    A key is in lower case, without spaces or a final period. A whole number's key has no extra zeros. A text
    whose key is not in the dict is surely a new category.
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
