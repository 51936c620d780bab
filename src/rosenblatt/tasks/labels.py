"""The classes, and how files spell them."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.classes import find_classes, merge_classes
from rosenblatt.formats import stored
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.formats.spelling.names import Names
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.rule import sign_of

_SHOWN_MERGES = 5


def check_count(count: int, where: Place) -> None:
    limits.check(count, limits.CLASSES, Message("many_labels", place=where))


def _are_numbers(spellings: list[str]) -> bool:
    return all(numbers.is_number(text) and names.unquoted(text) == text for text in spellings)


def fraction_among(spellings: list[str]) -> str | None:
    """Return a label that has a fraction, if all labels are numbers."""
    if not _are_numbers(spellings):
        return None
    return next((text for text in spellings if not (numbers.value_of(text) or 0.0).is_integer()), None)


def _values(spellings: list[str], as_text: bool, where: Place) -> np.ndarray:
    keys = [names.key(text) for text in spellings]
    as_text = as_text or len(set(keys)) < len(keys)  # such as 1 and 001
    if not as_text and _are_numbers(spellings):
        exact = [numbers.value_of(text) or 0.0 for text in spellings]
        if all(re.fullmatch("-?[0-9]{1,18}", key) for key in keys):
            return np.array(list(map(int, keys)), np.int64)
        if text := fraction_among(spellings):
            raise Refusal("continuous_label", place=where, text=text)
        if len(set(exact)) == len(exact) and max(map(abs, exact)) < 2**53:
            return np.array(exact, np.int64)
    return np.array(spellings, object)


@dataclass(frozen=True, eq=False)
class Labels(stored.Lazy):
    classes: np.ndarray  # sorted, as the estimator has them
    names: list[str]
    flipped: bool = False  # of two classes, the first is the positive one

    @classmethod
    def of(cls, classes: np.ndarray) -> "Labels":
        return cls(classes, list(map(str, classes.tolist())))

    @classmethod
    def learn(
        cls, counts: Mapping[str, int], where: Place, notes: Notes, as_text: bool, match_case: bool
    ) -> "Labels":
        spellings, merged = names.distinct(counts, match_case)
        for other, first in merged[:_SHOWN_MERGES]:
            notes.add("merged_label", where, "--match-case", other=other, first=first)
        values = _values(spellings, as_text, where)
        order = np.argsort(values)
        return cls(values[order], [spellings[n] for n in order])

    @classmethod
    def as_given(
        cls, counts: Mapping[str, int], known: "Labels | None", where: Place, notes: Notes, match_case: bool
    ) -> "Labels":
        """Return the classes of labels from a program, which must get back the very strings that it gave."""
        unseen = {text: count for text, count in counts.items() if not known or known.find(text) < 0}
        tidy, _ = names.distinct(unseen, match_case)
        finder = Names(tidy)
        spellings: dict[int, str] = {}
        for text in sorted(unseen, key=lambda text: (-unseen[text], len(text), text)):
            spellings.setdefault(finder.find(text), text)
        labels = cls.of(np.array(sorted(spellings.values()), object))
        if known:
            if unseen:
                notes.add("new_classes", where, names=tuple(labels.names))
            labels = known.merged(labels)
        merged = [(text, name) for text in counts if text != (name := labels.names[labels.find(text)])]
        for other, first in merged[:_SHOWN_MERGES]:
            notes.warn("merged_label", where, "--match-case", other=other, first=first)
        return labels

    def grown(self, counts: Mapping[str, int], where: Place, notes: Notes) -> "Labels":
        unseen = Counter({text: count for text, count in counts.items() if self.find(text) < 0})
        if not unseen:
            return self
        new = Labels.learn(unseen, where, notes, isinstance(self.classes.tolist()[0], str), False)
        notes.add("new_classes", where, names=tuple(new.names))
        return self.merged(new)

    def merged(self, new: "Labels") -> "Labels":
        classes = merge_classes(self.classes, new.classes)
        if classes is self.classes:
            return self
        spelled = dict(zip(new.classes.tolist() + self.classes.tolist(), new.names + self.names))
        return Labels(
            classes, [spelled[value] for value in classes.tolist()], self.flipped and len(classes) == 2
        )

    def with_positive(self, label: object) -> "Labels":
        if label is None:
            signs = list(map(sign_of, self.names))  # + sorts before -, but is positive
            return Labels(self.classes, self.names, flipped=True) if signs == [1, -1] else self
        if len(self.names) > 2:
            raise Refusal("positive_of_many", classes=len(self.names))
        if self.find(str(label)) < 0:
            raise Refusal("unknown_positive", name=label, names=self.names)
        return Labels(self.classes, self.names, self.find(str(label)) == 0)

    @cached_property
    def _finder(self) -> Names:
        return Names(self.names)

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return {value: n for n, value in enumerate(self.classes.tolist())}

    def find(self, text: str) -> int:
        """Return the number of the class that a text spells, or -1."""
        found = self._finder.find(text)
        forms = numbers.spelled(text).forms if found < 0 and self.classes.dtype.kind in "biuf" else None
        if forms:
            return self._numbers.get(numbers.exact_label(next(iter(forms.values()))), -1)
        return int(found)

    def pack(self) -> dict:
        names = stored.pack_strings(self.names)
        return {"classes": _pack_classes(self.classes), "names": names, "flipped": self.flipped}

    @classmethod
    def unpack(cls, saved: dict) -> "Labels":
        fields = stored.take(saved, {"classes": dict, "names": np.ndarray | None, "flipped": bool}, "labels")
        classes = _unpack_classes(fields["classes"])
        if fields["names"] is None:
            return cls.of(classes)
        names = stored.unpack_strings(fields["names"])
        stored.require(len(names) == len(classes) and (len(names) <= 2 or not fields["flipped"]), "labels")
        return cls(classes, names, fields["flipped"])


class HasLabels(Protocol):
    """A task that predicts classes."""

    @property
    def labels(self) -> Labels: ...


def _pack_classes(classes: np.ndarray) -> dict:
    if classes.dtype.kind in "OUT":
        values = [stored.plain(label, "a label") for label in classes.tolist()]
        return {"type": classes.dtype.kind, "values": values}
    return {"type": classes.dtype.str, "bytes": np.frombuffer(classes.tobytes(), np.uint8)}


def _unpack_classes(saved: dict) -> np.ndarray:
    if "values" in saved:
        dtypes: dict[str, Any] = {"O": object, "U": str, "T": "T"}
        classes = np.array(
            [stored.plain(label, "a label") for label in saved["values"]], dtypes[saved["type"]]
        )
    else:
        stored.require(np.dtype(saved["type"]).kind in "biufSMm", "classes")
        classes = np.frombuffer(saved["bytes"].tobytes(), saved["type"]).copy()
    stored.require(
        0 < len(classes) <= limits.CLASSES and np.array_equal(classes, find_classes(classes)), "classes"
    )
    return classes
