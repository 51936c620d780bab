"""The names of a model's several labels, in the order of its outputs."""

from collections.abc import Mapping

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.messages import Place

_SHOWN_MERGES = 5  # the most notes about spellings that were merged into one label


def _numbers_first(name: str) -> tuple[bool, float, str]:
    """Return a key that sorts labels by value if they are numbers, and else alphabetically."""
    value = numbers.value_of(name)
    return value is None, value or 0.0, name


class LabelNames(names.Names):
    """The labels that a model can give. Unlike classes they keep any order, such as that of y's columns."""

    @property
    def classes(self) -> np.ndarray:
        """The estimator's ``classes_``: the names or, for the unnamed columns of an array, their numbers."""
        positions = np.arange(len(self.names))
        if self.names == list(map(str, positions)):
            return positions
        return np.array(self.names, object)

    def extended(
        self, counts: Mapping[str, int], where: Place, notes: Notes, match_case: bool
    ) -> "LabelNames":
        """Return these labels followed by the new ones in ``counts``, sorted and with their variants merged.

        ``counts`` has the number of rows with each spelling.
        """
        unseen = {text: rows for text, rows in counts.items() if self.find(text) < 0}
        new, merges = names.distinct(unseen, match_case)
        new.sort(key=_numbers_first)
        for variant, name in merges[:_SHOWN_MERGES]:
            notes.add("merged_label", where, "--match-case", other=variant, first=name)
        if self.names and new:
            notes.add("new_labels", where, names=tuple(new))
        return LabelNames([*self.names, *new])
