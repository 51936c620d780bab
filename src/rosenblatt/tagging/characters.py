"""What splitting needs to know of each character. It is the same in every Unicode form."""

import unicodedata
from functools import cache

import numpy as np

Array = np.ndarray
SPACE, MARK, SINGLE, DIGIT, LETTER, SYLLABLE = range(6)  # those from DIGIT on make runs
_PLANES = 2**17
_UNSPACED = (
    (0xE00, 0xF00),
    (0x1000, 0x10A0),
    (0x1780, 0x1800),
    (0x3040, 0x3100),
    (0x3400, 0xA000),
    (0xF900, 0xFB00),
)
_JOINERS = ((0x200C, 0x200E), (0x1F3FB, 0x1F400))  # and skin tones
_KINDS = {"M": MARK, "L": LETTER, "N": DIGIT, "Z": SPACE}


@cache
def _kind(code: int) -> int:
    character = chr(code)
    if character.isspace():
        return SPACE
    if any(low <= code < high for low, high in _JOINERS):
        return MARK
    category = unicodedata.category(character)
    if category == "Lo":
        unspaced = code >= _PLANES or any(low <= code < high for low, high in _UNSPACED)
        return SINGLE if unspaced else SYLLABLE
    return _KINDS.get(category[0], SINGLE)


def codes_of(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def text_of(codes: Array) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def kinds_of(codes: Array) -> Array:
    present = np.flatnonzero(np.bincount(codes))
    table = np.zeros(present.max(initial=0) + 1, np.uint8)
    table[present] = list(map(_kind, present.tolist()))
    return table[codes]
