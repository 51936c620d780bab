"""A lexicon (a gazetteer, or word clusters): phrases with a class each, and finding them in sentences."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from numbers import Integral

import numpy as np

from rosenblatt import limits
from rosenblatt.messages import Message
from rosenblatt.tagging.characters import composed

_WORD_OR_SIGN = re.compile(r"\w+|\S")
_MATCHES_NOTHING = "\0"  # the key of a token that is empty, or only white space


def _key_of(text: str) -> str:
    """Return a spelling of a phrase that ignores letter case, Unicode form and spaces around punctuation.

    Each word and each sign is followed by one space, so "St. Louis" becomes "st . louis ".
    """
    pieces = _WORD_OR_SIGN.findall(composed(text).casefold())
    return "".join(piece + " " for piece in pieces)


class Lexicon:
    """Phrases with a class each, such as {"New York": "city"}. Several classes are joined by "|"."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        pairs = entries.items() if isinstance(entries, Mapping) else ()
        limits.check(len(pairs), limits.LEXICON_ENTRIES, Message("many_entries"))
        are_valid = all(
            isinstance(phrase, str) and isinstance(kind, str | Integral) for phrase, kind in pairs
        )
        if not pairs or not are_valid:
            raise ValueError("lexicon must be a file, or a dict from each phrase to its class.")
        self.entries = {phrase: str(kind) for phrase, kind in pairs}

    @cached_property
    def _class_by_key(self) -> dict[str, str]:
        """A dict from each phrase's key to its class.

        The first words of a phrase are listed too, with an empty class, so that a search knows to go on.
        """
        class_by_key: dict[str, str] = {}
        for phrase, kind in self.entries.items():
            key = _key_of(phrase)
            for beginning in accumulate(piece + " " for piece in key.split()):
                class_by_key.setdefault(beginning, "")
            earlier_kind = class_by_key.get(key, "")  # of another spelling of this phrase
            kinds = {*earlier_kind.split("|"), *kind.split("|")} - {""}
            class_by_key[key] = "|".join(sorted(kinds))
        return class_by_key

    @property
    def marks(self) -> list[str]:
        """Every mark that this lexicon can give a token, such as "B-city", "I-city" and "" for no match."""
        marks = [""]
        for kind in set(self._class_by_key.values()):
            marks += [f"B-{kind}", f"I-{kind}"]
        return marks

    def marks_of(self, tokens: Sequence[str], sentence_ends: np.ndarray) -> list[str]:
        """Return a mark for each token: "B-city" starts a phrase of the class city, and "I-city" goes on.

        A token in no phrase gets "". Phrases are matched from the left, and the longest one wins.
        """
        key_by_token = {token: _key_of(token) or _MATCHES_NOTHING for token in set(tokens)}
        keys = [key_by_token[token] for token in tokens]
        marks = [""] * len(tokens)
        start = 0
        for sentence_end in sentence_ends.tolist():
            while start < sentence_end:
                stop = start + 1
                if keys[start] in self._class_by_key:
                    kind, stop = self._longest_phrase(keys, start, sentence_end)
                    if kind:
                        marks[start] = f"B-{kind}"
                        marks[start + 1 : stop] = [f"I-{kind}"] * (stop - start - 1)
                start = stop
        return marks

    def _longest_phrase(self, token_keys: list[str], start: int, sentence_end: int) -> tuple[str, int]:
        """Return the class and the end of the longest phrase that begins at the token ``start``.

        If no phrase begins there, return an empty class and ``start + 1``.
        """
        longest = ("", start + 1)
        key = ""
        for position in range(start, sentence_end):
            key += token_keys[position]
            kind = self._class_by_key.get(key)
            if kind is None:
                break
            if kind:
                longest = (kind, position + 1)
        return longest
