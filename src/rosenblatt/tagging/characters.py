"""Sorting characters into the kinds that splitting tells apart, alike in every Unicode form."""

import re
import unicodedata
from functools import cache

import numpy as np

Array = np.ndarray
SPACE, MARK, SINGLE, DIGIT, LETTER, SYLLABLE = range(6)  # the last three join their neighbours in runs
# Thai, Lao, Burmese, Khmer, kana and Chinese characters, which are written without spaces.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0010ffff]"
)
# Joiners, skin tones, and the invisible letters in flags such as Scotland's: all belong to what precedes.
_MODIFIERS = re.compile("[\u200c\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_JOINER = 0x200D
_FIRST_PICTURE = 0x2190
_FLAG_LETTERS = range(0x1F1E6, 0x1F200)  # two of these make a country's flag
_KINDS = {"M": MARK, "L": LETTER, "N": DIGIT, "Z": SPACE}


@cache
def _kind(code: int) -> int:
    character = chr(code)
    if character.isspace():
        return SPACE
    if _MODIFIERS.match(character):
        return MARK
    category = unicodedata.category(character)
    if category == "Lo":
        return SINGLE if _UNSPACED.match(character) else SYLLABLE
    return _KINDS.get(category[0], SINGLE)


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def codes_of(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def text_of(codes: Array) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def kinds_of(codes: Array) -> Array:
    """Return each character's kind. The later parts of an emoji are marks, so they stay with its first."""
    present = np.flatnonzero(np.bincount(codes))
    table = np.zeros(present.max(initial=0) + 1, np.uint8)
    table[present] = list(map(_kind, present.tolist()))
    kinds = table[codes]
    if _JOINER in present:
        joined = np.flatnonzero(codes[:-1] == _JOINER) + 1
        is_picture = (kinds[joined] == SINGLE) & (codes[joined] >= _FIRST_PICTURE)
        kinds[joined[is_picture]] = MARK
    if len(table) > _FLAG_LETTERS.start:
        for letter in np.flatnonzero((codes >= _FLAG_LETTERS.start) & (codes < _FLAG_LETTERS.stop)).tolist():
            if letter and int(codes[letter - 1]) in _FLAG_LETTERS and kinds[letter - 1] != MARK:
                kinds[letter] = MARK
    return kinds
