"""Matching names whose spellings differ in spaces, letter case, Unicode form or a trailing period."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property

from rosenblatt.messages import Refusal

_BLANKS = re.compile("[\\s\u200b\ufeff]+")
_WHOLE = re.compile(r"(?:\+|(-))?0*(\d+)(?:\.0*)?", re.ASCII)  # the groups are the minus and the digits
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\dA-Za-z_]+|\d+")
_SHORT_WORDS = {"no", "ok", "ja", "si", "sí", "ng"}  # words of two letters, which are not codes
_FLAGS = {*"ynmftox", "", "yes", *_SHORT_WORDS}  # answers such as y/n, m/f, t/f and o/x
_TRUTH = {"true": "1", "false": "0"}
_FEW = 20  # a column of flags or truth values has at most this many spellings
_COMMON_ROWS = 5  # a spelling is common if it has this many rows,
_COMMON_SHARE = 0.1  # and this share of the rows of the name that it might be merged into


def cased_key(text: str) -> str:
    """Return a form of the text for comparing spellings, in which letter case still matters.

    Spaces and a trailing period go, Unicode is normalised to NFKC, and +1, 01 and 1.0 all become 1.
    """
    text = _BLANKS.sub("", unicodedata.normalize("NFKC", text)).replace("−", "-")
    whole = _WHOLE.fullmatch(text)
    if whole:
        minus, digits = whole.groups("")
        return minus + digits
    if text == ".":
        return text
    return text.removesuffix(".")


def key(text: str) -> str:
    """Return a form of the text that is equal for all spellings of one name: "New York." gives "newyork"."""
    return cased_key(text).casefold()


def words_of(heading: str) -> str:
    """Return a column's name as lower-case words between single spaces: "YrSold" gives "yr sold"."""
    return " ".join(_WORD.findall(heading)).lower()


def unquoted(text: str) -> str:
    """Remove the single quotes that Weka and some SQL clients put around a cell."""
    if len(text) > 2 and text[0] == "'" and text[-1] == "'":
        return text[1:-1]
    return text


def _tidy_key(text: str) -> str:
    """Return a strict form for comparing spellings, which keeps inner spaces, leading zeros and periods."""
    text = _BLANKS.sub(" ", unicodedata.normalize("NFKC", text)).strip().replace("−", "-")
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
    """A list of names, such as columns or classes, in which a name can be found despite another spelling."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._exact = {name: n for n, name in enumerate(self.names)}
        self._by_key: dict[int, dict[str, int]] = {}  # for each level of _KEYS, built on first use

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _levels(self) -> int:
        """How many of the comparisons in ``_KEYS`` to try. The last suits only True, False, 1 and 0."""
        return len(_KEYS) if _are_truth_values(self.names) else len(_KEYS) - 1

    def _positions(self, level: int) -> dict[str, int]:
        """Return each name's position under its key of the given level. A key that names share gets -1."""
        if level not in self._by_key:
            positions: dict[str, int] = {}
            for n, spelling in enumerate(map(_KEYS[level], self.names)):
                positions[spelling] = -1 if spelling in positions else n
            self._by_key[level] = positions
        return self._by_key[level]

    def find(self, text: str) -> int:
        """Return the position of the name that matches the text best, or -1 if no single name does."""
        if text in self._exact:
            return self._exact[text]
        if not self.names:
            return -1
        for level in range(self._levels):
            key_of = _KEYS[level]
            position = self._positions(level).get(key_of(text), -1)
            if position >= 0:
                return position
        return -1

    def column(self, wanted: str | int, where: str) -> int:
        """Return the position of a column that a user gave by name, or by number from 1.

        If there is none, raise an error that names the file ``where`` and suggests a similar name.
        """
        text = str(wanted)
        position = self.find(text)
        is_number = re.fullmatch("[0-9]{1,9}", text) and 1 <= int(text) <= len(self)
        is_name = position >= 0 and isinstance(wanted, str)  # a column may be named "2"
        if is_number and not is_name:
            return int(text) - 1
        if position >= 0:
            return position
        similar = get_close_matches(text, self.names, 1)
        if similar:
            raise Refusal("close_column", file=where, name=wanted, close=similar[0])
        raise Refusal("no_column", file=where, name=wanted, names=self.names)


def _are_truth_values(spellings: Collection[str]) -> bool:
    """Return whether every spelling means True, False, 1, 0 or nothing."""
    if len(spellings) > _FEW:
        return False
    return {key(text) for text in spellings} <= {"", *_TRUTH, *_TRUTH.values()}


def _groups(counts: Mapping[str, int], match_case: bool) -> list[list[str]]:
    """Group the spellings that may be one name. Each group has its commonest spelling first.

    ``counts`` has the rows of each spelling. Codes of one or two letters, such as Co and CO, are often
    different things, and stay apart.

    With ``match_case``, so do all spellings that differ in letter case.
    """
    are_flags = len(counts) <= _FEW and {key(text) for text in counts} <= _FLAGS
    has_truth_words = _are_truth_values(counts) and any(key(text) in _TRUTH for text in counts)
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for text in counts:
        cased = cased_key(text)
        folded = cased.casefold()
        is_code = len(cased) <= 2 and not are_flags and folded not in _SHORT_WORDS
        if match_case:
            groups[folded, cased, _tidy_key(text)].append(text)
        elif has_truth_words:  # True goes with 1, and False with 0
            groups[_TRUTH.get(folded, folded), ""].append(text)
        elif is_code:
            groups[folded, cased].append(text)
        else:
            groups[folded, ""].append(text)

    def commonest_first(text: str) -> tuple[int, int, str]:
        return -counts[text], len(text), text

    return [sorted(groups[group_key], key=commonest_first) for group_key in sorted(groups)]


def distinct(
    counts: Mapping[str, int], match_case: bool, differ: Callable[[str, str], bool] = lambda one, other: False
) -> tuple[list[str], list[tuple[str, str]]]:
    """Merge the spellings of each name. Return the names, and the merges as (spelling, name) pairs.

    ``counts`` has the rows of each spelling, and a name is its commonest spelling. Two spellings stay apart
    if ``differ`` says so. They also do if both are common and differ in more than letter case, such as 7 and
    007, unless every name occurs with and without a final period, as when two files were joined.
    """
    groups = _groups(counts, match_case)
    names = []
    merged = []
    all_have_period_twins = len(groups) > 1 and all(
        len({text.endswith(".") for text in group}) == 2 for group in groups if group != [""]
    )

    def is_separate(text: str, name: str) -> bool:
        """Return whether a spelling must stay apart from the commoner ``name`` in its group."""
        if _trimmed(text) == _trimmed(name):
            return False
        is_common = counts[text] >= max(_COMMON_ROWS, _COMMON_SHARE * counts[name])
        is_alike = _tidy_key(text).casefold() == _tidy_key(name).casefold() or key(text) != key(name)
        return (is_common and not is_alike and not all_have_period_twins) or differ(text, name)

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
