"""The classes, and how files spell them."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rosenblatt import limits
from rosenblatt.estimators import inputs
from rosenblatt.formats import names, numbers
from rosenblatt.formats.model_file import pack_strings, require, unpack_strings
from rosenblatt.formats.names import Names
from rosenblatt.formats.notes import Notes, listed, quoted

_OTHER_COLUMN = "Name the column of classes with --label."


def check_count(count: int, where: str) -> None:
    limits.check(count, limits.CLASSES, f"classes in {where}", _OTHER_COLUMN)


def _values(spellings: list[str], as_text: bool, where: str) -> np.ndarray:
    keys = [names.key(text) for text in spellings]
    if not as_text and all(map(numbers.is_number, spellings)):
        exact = [float(next(iter(numbers.spelled(text)[0].values()))) for text in spellings]
        if all(re.fullmatch("-?[0-9]{1,18}", key) for key in keys):
            return np.array(list(map(int, keys)), np.int64)
        for text, value in zip(spellings, exact):
            if not value.is_integer():
                raise ValueError(
                    f"{where}: the label is continuous ({quoted(text)}), but a classifier needs classes. "
                    f"{_OTHER_COLUMN} If these are classes, name their column with --category."
                )
        if len(set(exact)) == len(exact) and max(map(abs, exact)) < 2**53:
            return np.array(exact, np.int64)
    return np.array(spellings, object)


@dataclass(eq=False)
class Labels:
    classes: np.ndarray  # sorted, as the estimator has them
    names: list[str]
    flipped: bool = False  # of two classes, the first is the positive one

    @classmethod
    def of(cls, classes: np.ndarray) -> "Labels":
        return cls(classes, list(map(str, classes.tolist())))

    @classmethod
    def learn(
        cls, counts: Mapping[str, int], where: str, notes: Notes, as_text: bool, match_case: bool
    ) -> "Labels":
        spellings, merged = names.distinct(counts, match_case)
        for other, first in merged[:5]:
            notes.add(f"{where}: the label {quoted(other)} is read as {quoted(first)} (--match-case).")
        values = _values(spellings, as_text, where)
        order = np.argsort(values)
        return cls(values[order], [spellings[n] for n in order])

    def grown(self, counts: Mapping[str, int], where: str, notes: Notes) -> "Labels":
        unseen = Counter({text: count for text, count in counts.items() if self.find(text) < 0})
        if not unseen:
            return self
        new = Labels.learn(unseen, where, notes, isinstance(self.classes.tolist()[0], str), False)
        notes.add(f"{where}: new classes {listed(new.names)}.")
        return self.merged(new)

    def merged(self, new: "Labels") -> "Labels":
        classes = inputs.merge_classes(self.classes, new.classes)
        spelled = dict(zip(new.classes.tolist() + self.classes.tolist(), new.names + self.names))
        return Labels(
            classes, [spelled[value] for value in classes.tolist()], self.flipped and len(classes) == 2
        )

    def with_positive(self, label: object) -> "Labels":
        if label is None:
            return self
        if len(self.names) > 2:
            raise ValueError(f"A positive class needs two classes, but there are {len(self.names)}.")
        if self.find(str(label)) < 0:
            raise ValueError(
                f"The positive class {quoted(label)} is not among the labels {listed(self.names)}."
            )
        return Labels(self.classes, self.names, self.find(str(label)) == 0)

    @property
    def positive(self) -> int | None:
        return int(not self.flipped) if len(self.names) == 2 else None

    @cached_property
    def _finder(self) -> Names:
        return Names(self.names)

    def find(self, text: str) -> int:
        """The class's number, or -1."""
        found = self._finder.find(text)
        if found < 0 and self.classes.dtype.kind in "biuf" and (forms := numbers.spelled(text)[0]):
            equal = np.flatnonzero(self.classes == float(next(iter(forms.values()))))
            found = int(equal[0]) if len(equal) else -1
        return int(found)

    def pack(self) -> dict:
        return {"names": pack_strings(self.names), "flipped": self.flipped}

    @classmethod
    def unpack(cls, saved: dict, classes: np.ndarray) -> "Labels":
        labels = cls(classes, unpack_strings(saved["names"]), bool(saved["flipped"]))
        require(len(labels.names) == len(classes), "the list of labels")
        return labels
