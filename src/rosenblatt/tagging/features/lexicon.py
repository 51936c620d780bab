"""A gazetteer or word clusters: phrases with a class each, and where a sentence has them."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from numbers import Integral

import numpy as np

from rosenblatt import limits
from rosenblatt.messages import Message
from rosenblatt.tagging.characters import composed

_PIECES = re.compile(r"\w+|\S")


def _key(text: str) -> str:
    """Return a spelling that ignores letter case, Unicode form and how punctuation was split off."""
    return "".join(piece + " " for piece in _PIECES.findall(composed(text).casefold()))


class Lexicon:
    def __init__(self, entries: Mapping[str, str]) -> None:
        pairs = entries.items() if isinstance(entries, Mapping) else ()
        limits.check(len(pairs), limits.LEXICON_ENTRIES, Message("many_entries"))
        if not pairs or not all(isinstance(a, str) and isinstance(b, str | Integral) for a, b in pairs):
            raise ValueError("lexicon must be a file, or a dict from each phrase to its class.")
        self.entries = {phrase: str(kind) for phrase, kind in entries.items()}

    @cached_property
    def _classes(self) -> dict[str, str]:
        """Map each phrase to its class, and each mere beginning of a phrase to the empty string."""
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

    def marks_of(self, tokens: Sequence[str], ends: np.ndarray) -> list[str]:
        """Mark each token with B- or I- and the class of its phrase. From the left, the longest one wins."""
        known = {token: _key(token) or "\0" for token in set(tokens)}
        keys = [known[token] for token in tokens]
        classes = self._classes
        marks = [""] * len(tokens)
        start = 0
        for end in ends.tolist():
            while start < end:
                key = ""
                reached = start
                stop = start + 1
                while reached < end and (key := key + keys[reached]) in classes:
                    reached += 1
                    if classes[key]:
                        stop = reached
                        marks[start] = "B-" + classes[key]
                for n in range(start + 1, stop):
                    marks[n] = "I" + marks[start][1:]
                start = stop
        return marks
