"""Unicode for the tagger: text as an array of code points, and the kinds of character that splitting sees."""

import re
import unicodedata
from functools import cache

import numpy as np

Array = np.ndarray

# The kinds of character. Neighbours of one kind join into a run if that kind is DIGIT or a later one.
SPACE = 0
MARK = 1  # belongs to the character before it, as a combining accent does
SINGLE = 2  # stands alone: punctuation, a symbol, or a character of a script without spaces
DIGIT = 3
LETTER = 4
SYLLABLE = 5  # a letter that has no upper or lower case, as in Hangul

_KIND_OF_CATEGORY = {"M": MARK, "L": LETTER, "N": DIGIT, "Z": SPACE}  # by a Unicode category's first letter
# Thai, Lao, Burmese, Khmer, kana and Chinese characters, which are written without spaces.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0010ffff]"
)
# Joiners, skin tones, and the invisible letters in flags such as Scotland's: all belong to what precedes.
_MODIFIERS = re.compile("[\u200c\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_JOINER = 0x200D  # the zero-width joiner, which makes one emoji out of several
_FIRST_PICTURE = 0x2190  # Unicode's arrows and pictures start here
_FLAG_LETTERS = range(0x1F1E6, 0x1F200)  # two of these make a country's flag


def composed(text: str) -> str:
    """Return the text in the Unicode form NFC, in which a letter and its accent are one character."""
    return unicodedata.normalize("NFC", text)


def codes_of(text: str) -> Array:
    """Return the text's Unicode code points, as a read-only array of uint32."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def text_of(codes: Array) -> str:
    """Return the text that an array of uint32 code points spells."""
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


@cache
def _kind_of(code: int) -> int:
    """Return the kind of one code point, such as SPACE, LETTER or DIGIT."""
    character = chr(code)
    if character.isspace():
        return SPACE
    if _MODIFIERS.match(character):
        return MARK
    category = unicodedata.category(character)
    if category == "Lo":  # a letter without case
        return SINGLE if _UNSPACED.match(character) else SYLLABLE
    return _KIND_OF_CATEGORY.get(category[0], SINGLE)


def _mark_joined_pictures(codes: Array, kinds: Array) -> None:
    """Set the kind of each picture after a zero-width joiner to MARK, so that an emoji stays in one piece."""
    after_joiner = np.flatnonzero(codes[:-1] == _JOINER) + 1
    is_picture = (kinds[after_joiner] == SINGLE) & (codes[after_joiner] >= _FIRST_PICTURE)
    kinds[after_joiner[is_picture]] = MARK


def _mark_flag_pairs(codes: Array, kinds: Array) -> None:
    """Set the kind of the second letter of each flag emoji to MARK, so that the flag stays in one piece."""
    is_flag_letter = (codes >= _FLAG_LETTERS.start) & (codes < _FLAG_LETTERS.stop)
    for position in np.flatnonzero(is_flag_letter).tolist():
        if position > 0 and is_flag_letter[position - 1] and kinds[position - 1] != MARK:
            kinds[position] = MARK


def kinds_of(codes: Array) -> Array:
    """Return the kind of each code point, such as SPACE, LETTER or DIGIT.

    All parts of an emoji but the first have the kind MARK, so that no token ends inside an emoji.
    """
    distinct_codes = np.flatnonzero(np.bincount(codes))
    highest_code = distinct_codes.max(initial=0)
    kind_by_code = np.zeros(highest_code + 1, np.uint8)
    kind_by_code[distinct_codes] = list(map(_kind_of, distinct_codes.tolist()))
    kinds = kind_by_code[codes]
    if _JOINER in distinct_codes:
        _mark_joined_pictures(codes, kinds)
    if highest_code >= _FLAG_LETTERS.start:
        _mark_flag_pairs(codes, kinds)
    return kinds
