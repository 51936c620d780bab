"""Describing a table model's input columns, for a form or an API client that must fill in a row."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

import numpy as np

from rosenblatt.formats.spelling import clock, dates
from rosenblatt.model.model import Model
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn

FieldKind = Literal["number", "percent", "time", "date", "category", "text"]
_LISTED_CATEGORIES = 200  # more would swamp a form or an API description
_EPOCH = date(1970, 1, 1)
_EXACT_INTEGERS = 2**53  # a float holds every whole number below this


@dataclass(frozen=True)
class Field:
    """One input column of a model: its type, a typical value, and the values that training saw."""

    name: str
    kind: FieldKind
    usual: float | str  # the median or the commonest category, written as a client would send it
    low: float | str | None = None  # the range of the training values
    high: float | str | None = None
    categories: list[str] = field(default_factory=list)  # the first of those that training saw
    category_count: int = 0  # of all that training saw


def _number_kind(column: NumberColumn) -> FieldKind:
    if column.clock:
        return "time"
    if isinstance(column, DateColumn):
        return "date"
    return "percent" if column.percent else "number"


def _as_cell(value: float, kind: FieldKind) -> float | str:
    """Return a parsed number as a client would send it, such as "2024-03-05", "12%" or 7."""
    if kind == "date":
        return str(_EPOCH + timedelta(days=value))
    if kind == "time":
        return clock.spelled(timedelta(seconds=round(value)))
    if kind == "percent":
        return f"{100 * value:.10g}%"
    if value.is_integer() and abs(value) < _EXACT_INTEGERS:
        return int(value)
    return value


def _number_field(column: NumberColumn, quantiles: np.ndarray | None) -> Field:
    """Return the field for a numeric column. Its usual value is the median, or without quantiles the mean."""
    kind = _number_kind(column)
    usual = column.mean if quantiles is None else quantiles[len(quantiles) // 2]
    low = None if column.low is None else _as_cell(column.low, kind)
    high = None if column.high is None else _as_cell(column.high, kind)
    return Field(column.name, kind, _as_cell(float(usual), kind), low, high)


def _category_field(column: CategoryColumn, quantiles: np.ndarray | None) -> Field:
    """Return the field for a column of categories, whose usual value is the commonest category.

    ``quantiles`` holds evenly spaced picks from the sorted category numbers of the training rows, so the
    number that it repeats most is the commonest.
    """
    if column.bits:  # its categories were hashed, and not kept
        return Field(column.name, "category", usual="")
    commonest = 0
    if quantiles is not None:
        commonest, _ = Counter(quantiles.tolist()).most_common(1)[0]
    categories = [value for value in column.values if value]
    return Field(
        column.name,
        "category",
        usual=column.values[int(commonest)],
        categories=categories[:_LISTED_CATEGORIES],
        category_count=len(categories),
    )


def _field(column: Column, quantiles: np.ndarray | None) -> Field:
    """Return the field for a column of any kind, given the quantiles of its training values if known."""
    if isinstance(column, NumberColumn):
        return _number_field(column, quantiles)
    if isinstance(column, CategoryColumn):
        return _category_field(column, quantiles)
    return Field(column.name, "text", usual="")


def _part_fields(column: DateColumn, whole: Field) -> dict[str, Field]:
    """Return a numeric field for each part of a date that is split over columns: year, month and so on.

    Their usual values come from ``whole``, the field of the combined date.
    """
    usual = date.fromisoformat(str(whole.usual))
    values = {"quarter": (usual.month + 2) // 3, "month": usual.month, "day": usual.day, "hour": 12}
    fields = {column.name: Field(column.name, "number", usual.year)}
    for part, name in column.part_columns.items():
        fields[name] = Field(name, "number", values[part], *dates.PART_RANGES[part])
    return fields


def fields_of(model: Model) -> list[Field]:
    """Return a ``Field`` for each column that the model uses, in the order of its training table."""
    schema = model.schema
    quantiles = dict(zip(schema.names, model.profile.quantiles)) if model.profile else {}
    by_name = {column.name: _field(column, quantiles.get(column.name)) for column in schema.columns}
    for column in schema.columns:
        if isinstance(column, DateColumn) and column.parts:
            by_name |= _part_fields(column, by_name[column.name])
    return [by_name[name] for name in schema.header.names if name in by_name]
