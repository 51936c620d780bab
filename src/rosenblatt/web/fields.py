"""A table model's columns, as someone who must fill in a row needs to know them."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

import numpy as np

from rosenblatt.formats.spelling import clock
from rosenblatt.model.model import Model
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn

_LISTED_CATEGORIES = 200
_FIRST_DAY = date(1970, 1, 1)


@dataclass(frozen=True)
class Field:
    name: str
    kind: Literal["number", "percent", "time", "date", "category", "text"]
    usual: float | str  # the median or the commonest category, as a row would give it
    low: float | str | None = None  # the range of the training values
    high: float | str | None = None
    categories: list[str] = field(default_factory=list)  # the first of those that training saw
    category_count: int = 0


def _number_field(column: NumberColumn, median: float) -> Field:
    kind: Literal["number", "percent", "time", "date"] = "percent" if column.percent else "number"
    if column.clock or isinstance(column, DateColumn):
        kind = "time" if column.clock else "date"

    def written(value: float) -> float | str:
        if kind == "date":
            return str(_FIRST_DAY + timedelta(days=value))
        if kind == "time":
            return clock.spelled(timedelta(seconds=round(value)))
        if kind == "percent":
            return f"{100 * value:.10g}%"
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    low, high = (None if end is None else written(end) for end in (column.low, column.high))
    return Field(column.name, kind, written(median), low, high)


def _field(column: Column, quantiles: np.ndarray | None) -> Field:
    if isinstance(column, NumberColumn):
        return _number_field(
            column, float(column.mean if quantiles is None else quantiles[len(quantiles) // 2])
        )
    if not isinstance(column, CategoryColumn):
        return Field(column.name, "text", "")
    if column.bits:  # its categories were hashed, and not kept
        return Field(column.name, "category", "")
    commonest = 0 if quantiles is None else int(Counter(quantiles.tolist()).most_common(1)[0][0])
    named = [value for value in column.values if value]
    return Field(
        column.name,
        "category",
        column.values[commonest],
        categories=named[:_LISTED_CATEGORIES],
        category_count=len(named),
    )


def fields_of(model: Model) -> list[Field]:
    """Return the columns that the model uses, in the order of its training table."""
    schema = model.schema
    quantiles = dict(zip(schema.names, model.profile.quantiles)) if model.profile else {}
    by_name = {column.name: _field(column, quantiles.get(column.name)) for column in schema.columns}
    return [by_name[name] for name in schema.header.names if name in by_name]
