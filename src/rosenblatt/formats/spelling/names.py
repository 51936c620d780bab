"""Matching names whose spellings differ in spaces, letter case, Unicode form or a trailing period."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property

from rosenblatt.messages import Refusal

_UNSEEN = re.compile("[\\s\u200b\ufeff]+")
_WHOLE = re.compile(r"(?:\+|(-))?0*(\d+)(?:\.0*)?", re.ASCII)
_SHORT_WORDS = {"no", "ok", "ja", "si", "sí", "ng"}
_FLAGS = {*"ynmftox", "", "yes", *_SHORT_WORDS}
_TRUTH = {"true": "1", "false": "0"}
_FEW = 20
_COMMON_ROWS, _COMMON_SHARE = 5, 0.1  # of the commonest spelling's rows


def cased_key(text: str) -> str:
    """Return the text without spaces or a trailing period, in NFKC form, and with +1, 01 and 1.0 as 1."""
    text = _UNSEEN.sub("", unicodedata.normalize("NFKC", text)).replace("−", "-")
    whole = _WHOLE.fullmatch(text)
    return (whole[1] or "") + whole[2] if whole else text.removesuffix(".") or text


def key(text: str) -> str:
    return cased_key(text).casefold()


def unquoted(text: str) -> str:
    """Remove the single quotes that Weka and some SQL clients put around a cell."""
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == "'" else text


def _tidy_key(text: str) -> str:
    """Return a key like that of ``cased_key``, which keeps inner spaces, leading zeros and a last period."""
    text = _UNSEEN.sub(" ", unicodedata.normalize("NFKC", text)).strip().replace("−", "-")
    return re.sub(r"^\+?(-?\d+)(\.0+)?$", r"\1", text)


def _trimmed(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


_KEYS: tuple[Callable[[str], str], ...] = (  # the ways to compare spellings, from the strictest
    _trimmed,
    _tidy_key,
    cased_key,
    lambda text: _tidy_key(text).casefold(),
    lambda text: unquoted(cased_key(text)).casefold(),
    lambda text: _TRUTH.get(key(text), key(text)),
)


class Names:
    """A list of names that finds a text's position, by the strictest match that there is."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._exact = {name: n for n, name in enumerate(self.names)}
        self._by_key: dict[int, dict[str, int]] = {}  # for each of the keys, once a text needs it

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _levels(self) -> int:
        """How many of the keys apply. The last one is only for names that are all True, False, 1 or 0."""
        return len(_KEYS) if _are_truth_values(self.names) else len(_KEYS) - 1

    def _positions(self, level: int) -> dict[str, int]:
        if level not in self._by_key:
            positions: dict[str, int] = {}
            for n, spelling in enumerate(map(_KEYS[level], self.names)):
                positions[spelling] = -1 if spelling in positions else n
            self._by_key[level] = positions
        return self._by_key[level]

    def find(self, text: str) -> int:
        """Return the position of the name, or -1 if none matches, or several do."""
        if text in self._exact or not self.names:
            return self._exact.get(text, -1)
        found = (self._positions(level).get(_KEYS[level](text), -1) for level in range(self._levels))
        return next((position for position in found if position >= 0), -1)

    def column(self, wanted: str | int, where: str) -> int:
        """Return the position of a column that a user gave by name, or by number from 1."""
        found = self.find(str(wanted))
        is_position = re.fullmatch("[0-9]{1,9}", str(wanted)) and 1 <= int(wanted) <= len(self)
        if is_position and (found < 0 or not isinstance(wanted, str)):
            return int(wanted) - 1
        if found < 0:
            close = get_close_matches(str(wanted), self.names, 1)
            if close:
                raise Refusal("close_column", file=where, name=wanted, close=close[0])
            raise Refusal("no_column", file=where, name=wanted, names=self.names)
        return found


def _are_truth_values(spellings: Collection[str]) -> bool:
    return len(spellings) <= _FEW and {key(text) for text in spellings} <= {"", *_TRUTH, *_TRUTH.values()}


def _groups(counts: Mapping[str, int], match_case: bool) -> list[list[str]]:
    """Return the spellings that may be one name, in the order of their keys, each with the commonest first.

    Codes of one or two letters, such as a and A or Co and CO, are often different things and stay apart.
    """
    groups = defaultdict(list)
    flags = len(counts) <= _FEW and {key(text) for text in counts} <= _FLAGS
    mixes_truth = _are_truth_values(counts) and any(key(text) in _TRUTH for text in counts) and not match_case
    for text in counts:
        cased = cased_key(text)
        is_code = len(cased) <= 2 and not flags and cased.casefold() not in _SHORT_WORDS
        if match_case:
            groups[cased.casefold(), cased, _tidy_key(text)].append(text)
        elif mixes_truth:
            groups[_TRUTH.get(key(text), key(text)), "", ""].append(text)
        else:
            groups[cased.casefold(), cased if is_code else "", ""].append(text)
    return [
        sorted(groups[name], key=lambda text: (-counts[text], len(text), text)) for name in sorted(groups)
    ]


def distinct(
    counts: Mapping[str, int], match_case: bool, differ: Callable[[str, str], bool] = lambda one, other: False
) -> tuple[list[str], list[tuple[str, str]]]:
    """Return each name's commonest spelling, and the pairs (other spelling, name) that were merged.

    Spellings that ``differ`` in what they predict stay apart. So do common ones that differ in more than
    letter case, such as 7 and 007, unless every name has such a twin, as when two files were joined.
    """
    groups = _groups(counts, match_case)
    names = []
    merged = []
    all_have_twins = len(groups) > 1 and all(
        len({text.endswith(".") for text in group}) == 2 for group in groups if group != [""]
    )

    def is_separate(text: str, name: str) -> bool:
        if _trimmed(text) == _trimmed(name):
            return False
        is_common = counts[text] >= max(_COMMON_ROWS, _COMMON_SHARE * counts[name])
        is_alike = _tidy_key(text).casefold() == _tidy_key(name).casefold() or key(text) != key(name)
        return (is_common and not is_alike and not all_have_twins) or differ(text, name)

    for first, *others in groups:
        kept = [first]
        for text in others:
            name = next((name for name in kept if not is_separate(text, name)), None)
            # Among several names, a spelling is merged only if it would be found again.
            if name is None or (len(kept) > 1 and Names(kept).find(text) < 0):
                kept.append(text)
            else:
                merged.append((text, name))
        names += [unicodedata.normalize("NFC", name) for name in kept]
    return names, merged
