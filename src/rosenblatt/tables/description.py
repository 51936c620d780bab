"""A model's settings and schema as plain data, for ``train`` and ``inspect`` to report."""

from typing import Any

from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.model import Model
from rosenblatt.tables.schema import Schema


def _detail(column: Column) -> str:
    if isinstance(column, DateColumn):
        return "trend by day, month, weekday, hour"
    if isinstance(column, NumberColumn):
        return (
            f"mean {column.mean:.6g}, deviation {column.spread:.6g}" if column.standardised else "not scaled"
        )
    if isinstance(column, CategoryColumn) and not column.bits:
        return ", ".join(column.features()[:5]) + ", ..." * (column.width > 5)
    return "hashed" if getattr(column, "bits", 0) else "word and character n-grams"


def describe(model: Model) -> dict[str, Any]:
    estimator, labels, layout = model.estimator, model.labels, model.layout
    columns = []
    if isinstance(layout, Schema):
        columns = [(column.name, column.kind, column.width, _detail(column)) for column in layout.columns]
        columns += [(name, "left out", 0, reason) for name, reason in layout.left_out.items()]
    return {
        "algorithm": type(estimator).__name__,
        "settings": {
            name: value for name, value in estimator.get_params().items() if name not in ("n_jobs", "verbose")
        },
        "epochs": estimator.n_iter_,
        "stop_reason": estimator.stop_reason_,
        "labels": labels.names,
        "positive": None if labels.positive is None else labels.names[labels.positive],
        "probabilities": model.calibration is not None,
        "features": layout.width,
        "index_base": None if isinstance(layout, Schema) or layout.bits else layout.base,
        "columns": [dict(zip(("name", "kind", "features", "detail"), column)) for column in columns],
    }
