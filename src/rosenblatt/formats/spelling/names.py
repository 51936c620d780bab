"""When two spellings are one name: across spaces, letter case, Unicode form and a trailing period."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from rosenblatt.messages import Refusal

_UNSEEN = re.compile("[\\s\u200b\ufeff]+")
_WHOLE = re.compile(r"(?:\+|(-))?0*(\d+)(?:\.0*)?", re.ASCII)
_SHORT_WORDS = {"no", "ok", "ja", "si", "sí", "ng"}
_FLAGS = {*"ynmftox", "", "yes", *_SHORT_WORDS}


def cased_key(text: str) -> str:
    """Also, +1, 01 and 1.0 are 1: programs respell whole numbers as they please."""
    text = _UNSEEN.sub("", unicodedata.normalize("NFKC", text)).replace("−", "-")
    whole = _WHOLE.fullmatch(text)
    return (whole[1] or "") + whole[2] if whole else text.removesuffix(".") or text


def key(text: str) -> str:
    return cased_key(text).casefold()


def unquoted(text: str) -> str:
    """Weka and some SQL clients put cells in single quotes."""
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == "'" else text


class Names:
    """A list of names that finds a text's position, by the strictest match that there is."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._exact = {name: n for n, name in enumerate(self.names)}
        self._cased: dict[str, int] = {}
        self._loose: dict[str, int] = {}
        for n, name in enumerate(self.names):
            cased = cased_key(name)
            for table, spelling in ((self._cased, cased), (self._loose, unquoted(cased).casefold())):
                table[spelling] = -1 if spelling in table else n

    def __len__(self) -> int:
        return len(self.names)

    def find(self, text: str) -> int:
        """-1 if no name matches, or several do."""
        if text in self._exact:
            return self._exact[text]
        cased = cased_key(text)
        return self._cased.get(cased, self._loose.get(unquoted(cased).casefold(), -1))

    def column(self, wanted: str | int, where: str) -> int:
        """The position of a column that a user gave by name, or by number from 1."""
        found = self.find(wanted) if isinstance(wanted, str) else -1
        if found < 0 and re.fullmatch("[0-9]{1,9}", str(wanted)) and 1 <= int(wanted) <= len(self):
            return int(wanted) - 1
        if found < 0:
            close = get_close_matches(str(wanted), self.names, 1)
            if close:
                raise Refusal("close_column", file=where, name=wanted, close=close[0])
            raise Refusal("no_column", file=where, name=wanted, names=self.names)
        return found


def distinct(counts: Mapping[str, int], match_case: bool) -> tuple[list[str], list[tuple[str, str]]]:
    """Each name's commonest spelling, in the order of their keys, and the spellings merged into them.

    Codes of one or two letters, such as a and A or Co and CO, are often different things and stay apart.
    """
    groups = defaultdict(list)
    flags = len(counts) <= 20 and {key(text) for text in counts} <= _FLAGS
    for text in counts:
        cased = cased_key(text)
        apart = match_case or (len(cased) <= 2 and not flags and cased.casefold() not in _SHORT_WORDS)
        groups[cased.casefold(), cased if apart else ""].append(text)
    names, merged = [], []
    for group in sorted(groups):
        first, *others = sorted(groups[group], key=lambda text: (-counts[text], len(text), text))
        names.append(unicodedata.normalize("NFC", first))
        merged += [(other, first) for other in others]
    return names, merged
