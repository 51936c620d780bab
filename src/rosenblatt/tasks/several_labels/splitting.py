"""Telling whether a column's cells list several labels, and splitting such cells into their labels."""

from collections import Counter
from collections.abc import Iterable, Mapping

from rosenblatt.formats.spelling import names, numbers
from rosenblatt.formats.spelling.lists import items_in_brackets
from rosenblatt.tasks.several_labels.names import LabelNames

SEPARATORS = (";", "|", ",")  # the comma is last, since a label's own name is likeliest to hold one
_SPACE = " "  # separates labels only in a column that is known to have several
_FEWEST_LISTS = 2  # different cells that are made of other cells. One may be a class such as "Food, drink"
_MOVING_SHARE = 1 / 3  # of the parts of lists, that must be seen both in first place and in a later one


def _tidied(parts: Iterable[str]) -> list[str]:
    """Return the parts without outer spaces, and without those that are empty or repeated."""
    stripped = (part.strip() for part in parts)
    return list(dict.fromkeys(part for part in stripped if part))


def _are_lists(cells: Iterable[str], separator: str) -> bool:
    """Return whether distinct cells are lists with this separator, rather than names that contain it.

    Lists are made of labels that also occur alone, or of a few labels that change places. The parts of
    names such as "Salem, OR" do neither.
    """
    alone = []
    lists = []
    for cell in cells:
        parts = _tidied(cell.split(separator))
        if len(parts) > 1:
            lists.append(tuple(map(names.key, parts)))
        else:
            alone += parts
    distinct_lists = set(lists)
    if len(distinct_lists) < _FEWEST_LISTS:
        return False
    lone_labels = set(map(names.key, alone))
    if sum(lone_labels.issuperset(parts) for parts in distinct_lists) >= _FEWEST_LISTS:
        return True
    first = {parts[0] for parts in distinct_lists}
    later = {part for parts in distinct_lists for part in parts[1:]}
    every = first | later
    return len(every) < len(distinct_lists) and len(first & later) >= max(2, _MOVING_SHARE * len(every))


def _are_bracketed(cells: Iterable[str]) -> bool:
    """Return whether the cells are lists in brackets, such as "[a, b]", and not bins such as "[0, 10]"."""
    lists = [items_in_brackets(cell) for cell in cells if cell]
    if not any(items and len(items) > 1 for items in lists):
        return False
    if not all(items and len(items) == 2 and all(map(numbers.is_number, items)) for items in lists):
        return True
    starts = [items[0] for items in lists if items]
    return len(set(starts)) < len(starts)  # no two ranges start alike


def hold_several(cells: Mapping[str, int]) -> bool:
    """Return whether a column's distinct cells show that a row may have several labels."""
    if _are_bracketed(cells):
        return True
    if all(numbers.is_number(cell) for cell in cells if "," in cell):  # such as 1,5 among 1 and 5
        return any(_are_lists(cells, separator) for separator in SEPARATORS if separator != ",")
    return any(_are_lists(cells, separator) for separator in SEPARATORS)


def _separator_of(cells: Mapping[str, int]) -> str | None:
    """Return what separates the labels in a column of several labels, or None if nothing does."""
    if _are_bracketed(cells):
        return None
    for separator in SEPARATORS:
        if _are_lists(cells, separator):
            return separator
    for separator in SEPARATORS:
        if any(separator in cell for cell in cells):
            return separator
    return _SPACE if _are_lists(cells, _SPACE) else None


def labels_by_cell(counts: Mapping[str, int]) -> dict[str, list[str]]:
    """Return the labels in each of a training column's cells. ``counts`` has the rows of each cell.

    A cell that recurs stays one label if none of its parts occurs in another cell, as "Food, drink" may.
    """
    separator = _separator_of(counts)
    labels_of = {}
    split_cells = []
    for cell in counts:
        items = items_in_brackets(cell)
        if items is None and separator:
            items = cell.split(separator)
            split_cells.append(cell)
        labels_of[cell] = _tidied([cell] if items is None else items)
    cells_with = Counter(names.key(label) for labels in labels_of.values() for label in labels)
    for cell in split_cells:
        parts = labels_of[cell]
        if len(parts) > 1 and counts[cell] > 1 and all(cells_with[names.key(part)] == 1 for part in parts):
            labels_of[cell] = [cell]
    return labels_of


def labels_in(cell: str, known: LabelNames) -> list[str]:
    """Return the labels in a cell of a file that is read after training, such as a test file.

    Of the possible separators, the one is used that yields the most labels that the model has in ``known``.
    """
    items = items_in_brackets(cell)
    if items is not None:
        return _tidied(items)
    if known.find(cell) >= 0:
        return [cell]

    def known_count(parts: list[str]) -> int:
        return sum(known.find(part) >= 0 for part in parts)

    splits = [_tidied(cell.split(separator)) for separator in SEPARATORS if separator in cell]
    if splits:
        return max(splits, key=known_count)
    words = _tidied(cell.split())
    return words if known_count(words) == len(words) else [cell]
