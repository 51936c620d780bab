"""A gazetteer or word clusters: phrases with a class each, and where a sentence has them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from numbers import Integral

from rosenblatt import limits
from rosenblatt.messages import Message

_PIECES = re.compile(r"\w+|\S")


def _key(text: str) -> str:
    """The same whatever the letter case, the Unicode form, or how the punctuation was split off."""
    return "".join(piece + " " for piece in _PIECES.findall(unicodedata.normalize("NFC", text).casefold()))


class Lexicon:
    def __init__(self, entries: Mapping[str, str]) -> None:
        pairs = entries.items() if isinstance(entries, Mapping) else ()
        limits.check(len(pairs), limits.LEXICON_ENTRIES, Message("many_entries"))
        if not pairs or not all(
            isinstance(phrase, str) and isinstance(kind, str | Integral) for phrase, kind in pairs
        ):
            raise ValueError(
                "lexicon must be a file, or a dict from each phrase to its class: {'Lyon': 'LOC'}."
            )
        self.entries = {phrase: str(kind) for phrase, kind in entries.items()}

    @cached_property
    def _classes(self) -> dict[str, str]:
        """Of each phrase, and "" for what only begins one."""
        classes: dict[str, str] = {}
        for phrase, kind in self.entries.items():
            key = _key(phrase)
            for beginning in accumulate(piece + " " for piece in key.split()):
                classes.setdefault(beginning, "")
            classes[key] = "|".join(sorted({*classes.get(key, "").split("|"), *kind.split("|")} - {""}))
        return classes

    @property
    def marks(self) -> list[str]:
        return ["", *(role + kind for kind in set(self._classes.values()) for role in ("B-", "I-"))]

    def marked(self, tokens: Sequence[str], ends: Sequence[int]) -> list[str]:
        """For each token, B- or I- and the class of the longest phrase that it is in, from the left."""
        known = {token: _key(token) or "\0" for token in set(tokens)}
        keys, classes, marks, start = [known[token] for token in tokens], self._classes, [""] * len(tokens), 0
        for end in ends:
            while start < end:
                key, reached, stop = "", start, start + 1
                while reached < end and (key := key + keys[reached]) in classes:
                    reached += 1
                    if classes[key]:
                        stop, marks[start] = reached, "B-" + classes[key]
                for n in range(start + 1, stop):
                    marks[n] = "I" + marks[start][1:]
                start = stop
        return marks
