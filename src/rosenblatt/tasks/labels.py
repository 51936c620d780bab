"""A classifier's classes: their values, their names, and the spellings by which files refer to them."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from rosenblatt import limits
from rosenblatt.engine.classes import find_classes, merge_classes
from rosenblatt.formats import stored
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.formats.spelling.names import Names
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.rule import sign_of

_SHOWN_MERGES = 5  # the most notes about spellings that were merged into one class
_INT64_TEXT = "-?[0-9]{1,18}"  # any integer of 18 digits fits into an int64
_EXACT_FLOATS = 2**53  # below this, a float holds every integer exactly


def check_count(count: int, where: Place) -> None:
    """Refuse a column of labels that has more distinct values than the limit on classes."""
    limits.check(count, limits.CLASSES, Message("many_labels", place=where))


def _are_numbers(spellings: list[str]) -> bool:
    """Return whether every label is a number without quotation marks."""
    return all(numbers.is_number(text) and names.unquoted(text) == text for text in spellings)


def _number_in(text: str) -> float:
    return numbers.value_of(text) or 0.0


def fraction_among(spellings: list[str]) -> str | None:
    """Return the first label that is not a whole number, such as "2.5", if all labels are numbers.

    Return None if all are whole numbers, or if any is not a number.
    """
    if not _are_numbers(spellings):
        return None
    for text in spellings:
        if not _number_in(text).is_integer():
            return text
    return None


def _class_values(spellings: list[str], as_text: bool, where: Place) -> np.ndarray:
    """Return the classes as integers if they are distinct whole numbers, and otherwise as strings.

    Numbers with fractions are refused, unless ``as_text`` asks for strings in any case.
    """
    keys = [names.key(text) for text in spellings]
    has_equal_keys = len(set(keys)) < len(keys)  # such as 1 and 001
    if as_text or has_equal_keys or not _are_numbers(spellings):
        return np.array(spellings, object)
    if all(re.fullmatch(_INT64_TEXT, key) for key in keys):
        return np.array([int(key) for key in keys], np.int64)
    fraction = fraction_among(spellings)
    if fraction:
        raise Refusal("continuous_label", place=where, text=fraction)
    values = [_number_in(text) for text in spellings]
    are_distinct = len(set(values)) == len(values)
    if are_distinct and max(map(abs, values)) < _EXACT_FLOATS:
        return np.array(values, np.int64)
    return np.array(spellings, object)


def _commonest_spellings(counts: Mapping[str, int], match_case: bool) -> list[str]:
    """Group labels that spell one class, and return each group's commonest spelling, unaltered and sorted."""
    class_names, _ = names.distinct(counts, match_case)
    finder = Names(class_names)
    spelling_of_class: dict[int, str] = {}
    commonest_first = sorted(counts, key=lambda text: (-counts[text], len(text), text))
    for text in commonest_first:
        spelling_of_class.setdefault(finder.find(text), text)
    return sorted(spelling_of_class.values())


@dataclass(frozen=True, eq=False)
class Labels(stored.Lazy):
    """The sorted classes of a classifier, with their names. A class's number is its position here."""

    classes: np.ndarray  # the estimator's ``classes_``
    names: list[str]  # each class as the training data spelled it
    flipped: bool = False  # True if the first of two classes is the positive one

    @classmethod
    def of(cls, classes: np.ndarray) -> "Labels":
        """Return the labels for a sorted array of classes, naming each class by its ``str``."""
        return cls(classes, [str(value) for value in classes.tolist()])

    @classmethod
    def learn(
        cls, counts: Mapping[str, int], where: Place, notes: Notes, as_text: bool, match_case: bool
    ) -> "Labels":
        """Return the classes among a file's labels, merging variant spellings such as "Yes" and "yes".

        ``counts`` has the number of rows with each label. Whole numbers become integers unless ``as_text``.
        """
        spellings, merges = names.distinct(counts, match_case)
        for variant, name in merges[:_SHOWN_MERGES]:
            notes.add("merged_label", where, "--match-case", other=variant, first=name)
        values = _class_values(spellings, as_text, where)
        order = np.argsort(values)
        return cls(values[order], [spellings[n] for n in order])

    @classmethod
    def as_given(
        cls, counts: Mapping[str, int], known: "Labels | None", where: Place, notes: Notes, match_case: bool
    ) -> "Labels":
        """Return the classes among the strings passed to ``fit``, added to any ``known`` classes.

        Variant spellings are merged, but no name is tidied: ``predict`` must return strings that were given.
        """
        unseen = {text: count for text, count in counts.items() if not known or known.find(text) < 0}
        labels = cls.of(np.array(_commonest_spellings(unseen, match_case), object))
        if known:
            if unseen:
                notes.add("new_classes", where, names=tuple(labels.names))
            labels = known.merged(labels)
        name_of = {text: labels.names[labels.find(text)] for text in counts}
        variants = [text for text in counts if text != name_of[text]]
        for variant in variants[:_SHOWN_MERGES]:
            notes.warn("merged_label", where, "--match-case", other=variant, first=name_of[variant])
        return labels

    def grown(self, counts: Mapping[str, int], where: Place, notes: Notes) -> "Labels":
        """Return these classes plus any new ones among a file's labels, which are the keys of ``counts``."""
        unseen = Counter({text: count for text, count in counts.items() if self.find(text) < 0})
        if not unseen:
            return self
        are_text = isinstance(self.classes.tolist()[0], str)
        new = Labels.learn(unseen, where, notes, as_text=are_text, match_case=False)
        notes.add("new_classes", where, names=tuple(new.names))
        return self.merged(new)

    def merged(self, new: "Labels") -> "Labels":
        """Return the sorted union of these classes and the ``new`` ones. A known class keeps its name."""
        classes = merge_classes(self.classes, new.classes)
        if classes is self.classes:
            return self
        name_of = dict(zip(new.classes.tolist(), new.names))
        name_of.update(zip(self.classes.tolist(), self.names))
        class_names = [name_of[value] for value in classes.tolist()]
        return Labels(classes, class_names, flipped=self.flipped and len(classes) == 2)

    def as_type(self, given: pa.DataType) -> "Labels":
        """Return a copy whose classes have the type of a data frame's column: booleans, numbers or strings.

        The classes of any other column, such as one of dates, stay as they are.
        """
        is_number = pa.types.is_integer(given) or pa.types.is_floating(given)
        is_text = given in (pa.string(), pa.large_string(), pa.string_view())
        if not (is_number or is_text or pa.types.is_boolean(given)):
            return self
        values = pa.array(self.names).cast(given).to_numpy(zero_copy_only=False, writable=True)
        order = np.argsort(values)
        return Labels(values[order], [self.names[n] for n in order])

    def with_positive(self, label: object) -> "Labels":
        """Return a copy in which ``label`` is the positive one of two classes. None takes the default."""
        if label is None:
            signs = [sign_of(name) for name in self.names]
            if signs == [1, -1]:  # "+" sorts before "-", but is the positive class
                return Labels(self.classes, self.names, flipped=True)
            return self
        if len(self.names) > 2:
            raise Refusal("positive_of_many", classes=len(self.names))
        position = self.find(str(label))
        if position < 0:
            raise Refusal("unknown_positive", name=label, names=self.names)
        return Labels(self.classes, self.names, flipped=position == 0)

    @cached_property
    def _finder(self) -> Names:
        return Names(self.names)

    @cached_property
    def _position_of_value(self) -> dict[Any, int]:
        return {value: n for n, value in enumerate(self.classes.tolist())}

    def find(self, text: str) -> int:
        """Return the number of the class that a label spells, or -1 if there is no such class.

        Numeric classes are also found by value, so "1.0" finds the class 1.
        """
        position = int(self._finder.find(text))
        if position >= 0 or self.classes.dtype.kind not in "biuf":
            return position
        readings = numbers.spelled(text).forms
        if not readings:
            return position
        first_reading = next(iter(readings.values()))
        return self._position_of_value.get(numbers.exact_label(first_reading), -1)

    def pack(self) -> dict:
        """Return the classes and their names as a dict to store in a model file."""
        return {
            "classes": _pack_classes(self.classes),
            "names": stored.pack_strings(self.names),
            "flipped": self.flipped,
        }

    @classmethod
    def unpack(cls, saved: dict) -> "Labels":
        """Rebuild the labels from a model file's dict. Raise a ``Refusal`` if it is malformed."""
        fields = stored.take(saved, {"classes": dict, "names": np.ndarray | None, "flipped": bool}, "labels")
        classes = _unpack_classes(fields["classes"])
        if fields["names"] is None:
            return cls.of(classes)
        class_names = stored.unpack_strings(fields["names"])
        stored.require(len(class_names) == len(classes), "labels")
        if fields["flipped"]:
            stored.require(len(classes) <= 2, "labels")
        return cls(classes, class_names, fields["flipped"])


class HasLabels(Protocol):
    """Any task that predicts classes, and so has a ``labels`` attribute."""

    @property
    def labels(self) -> Labels:
        """The sorted classes and their names."""


def _pack_classes(classes: np.ndarray) -> dict:
    """Return an array of classes for a model file: strings and objects as a list, other types as bytes."""
    if classes.dtype.kind in "OUT":  # objects, and NumPy's two types of string
        values = [stored.plain(label, "a label") for label in classes.tolist()]
        return {"type": classes.dtype.kind, "values": values}
    return {"type": classes.dtype.str, "bytes": np.frombuffer(classes.tobytes(), np.uint8)}


def _unpack_classes(saved: dict) -> np.ndarray:
    """Rebuild the array that ``_pack_classes`` stored, checking that the classes are sorted and distinct."""
    if "values" in saved:
        dtypes: dict[str, Any] = {"O": object, "U": str, "T": "T"}
        values = [stored.plain(label, "a label") for label in saved["values"]]
        classes = np.array(values, dtypes[saved["type"]])
    else:
        # Booleans, numbers, byte strings, dates and durations are safe to read from raw bytes.
        stored.require(np.dtype(saved["type"]).kind in "biufSMm", "classes")
        classes = np.frombuffer(saved["bytes"].tobytes(), saved["type"]).copy()
    stored.require(0 < len(classes) <= limits.CLASSES, "classes")
    stored.require(np.array_equal(classes, find_classes(classes)), "classes")
    return classes
