"""Bringing the cells of new rows to the unit of training, and refusing those whose unit is unclear."""

from typing import TYPE_CHECKING

import numpy as np

from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.table import cell_texts
from rosenblatt.messages import Message, Refusal
from rosenblatt.tables.cells import Cells

if TYPE_CHECKING:
    from rosenblatt.tables.columns import NumberColumn

# Units that can be converted into each other, each as a multiple of its family's smallest.
_FAMILIES = (
    {"₩": 1, "천원": 1_000, "만원": 10_000},
    {"mg": 1, "g": 1_000, "kg": 1_000_000},
    {"mm": 1, "cm": 10, "m": 1_000, "km": 1_000_000},
    {"분": 1, "시간": 60},
    {"개월": 1, "years": 12, "세": 12},
    {"¥": 1, "￥": 1, "円": 1, "JPY": 1},
    {"£": 1, "GBP": 1},
)


def _is_other(unit: str, trained: str | None) -> bool:
    """Return whether a cell's ``unit`` surely differs from the ``trained`` one.

    ``trained`` is "" if training showed no unit, and then only a multiple, such as thousands of won, differs.
    It is None if training's unit is unknown, and then nothing does.
    """
    if trained is None or unit == trained:
        return False
    return bool(trained) or unit in numbers.MULTIPLES


def converted(column: "NumberColumn", cells: Cells, values: np.ndarray) -> np.ndarray:
    """Return the parsed ``values`` of the cells converted to training's unit, such as grams to kilograms.

    A unit that cannot be converted is refused.
    """
    style = cells.style
    others = [unit for unit in style.units if _is_other(unit, column.unit)]
    if not others:
        return values
    values = values.copy()
    cell_units = np.array([numbers.spelled(text).unit for text in cells.texts()])
    for unit in others:
        family = next((family for family in _FAMILIES if unit in family and column.unit in family), None)
        if family is None:
            trained = column.unit or Message("no_unit")
            raise Refusal("unit_differs", place=style.place, cell=style.number_signs[unit], trained=trained)
        has_unit = cell_units == unit
        values[has_unit] = values[has_unit] * family[unit] / family[column.unit or ""]
        cells.table.notes.add("unit_converted", style.place, unit=unit, trained=column.unit)
    return values


def check_percents(column: "NumberColumn", cells: Cells, values: np.ndarray) -> None:
    """Refuse a cell like 5, which may be 5% or 500%, in a column that was trained on percentages."""
    style = cells.style
    if not (column.percent and "" in style.number_signs):
        return
    above_one = np.flatnonzero((np.abs(values) > 1) & cells.in_use)
    for position, text in zip(above_one.tolist(), cell_texts(cells.values, above_one)):
        if numbers.spelled(text).unit == "%":
            continue
        value = float(values[position])
        if "%" in style.units or abs(value) > column.largest_fraction:
            cell = cells.place(position)
            raise Refusal("percent_unclear", place=style.place, cell=cell, small=value, large=100 * value)
