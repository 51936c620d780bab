"""Exporting a model as SQL or ONNX, so that it runs without Python. Both are built on ``formula.py``."""

from importlib.util import find_spec

from rosenblatt.exports import sql
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.model import Model
from rosenblatt.model.sparse_layout import SparseLayout
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.schema import Schema


def check(model: Model, ending: str, table: str | None) -> None:
    """Refuse a model that cannot be exported to a file with the ``ending`` ".sql", ".onnx" or ".xlsx".

    ``table`` is the name of the database table to query, which is allowed only for SQL.
    """
    if model.learner.form == "support vectors":
        raise Refusal("export_kernel", algorithm=algorithms.of(model.learner).class_name)
    if model.learner.form == "layers" and ending != ".onnx":
        raise Refusal("network_as_onnx")
    if model.task.takes_several and ending != ".xlsx":
        raise Refusal("export_labels")
    if len(model.task.spellings) == 1:
        raise Refusal("export_one_class")
    if isinstance(model.layout, SparseLayout) and model.layout.bits:
        raise Refusal("export_hashed")
    if ending != ".onnx" and not isinstance(model.layout.shown(), TableLayout):
        raise Refusal("sql_needs_table" if ending == ".sql" else "scorecard_needs_table")
    if table is not None and ending != ".sql":
        raise Refusal("table_is_for_sql")
    if model.layout.schema:
        _check_columns(model.layout.schema)


def _check_columns(schema: Schema) -> None:
    """Refuse to export a table model that has text columns or hashed categories."""
    text_names = [column.name for column in schema.columns if column.kind == "text"]
    if text_names:
        raise Refusal("export_text", names=text_names)
    if any(getattr(column, "bits", 0) for column in schema.columns):
        raise Refusal("export_hashed")


def as_sql(model: Model, table: str | None) -> bytes:
    """Return a linear model as a UTF-8 SQL query that scores the rows of ``table``, by default "data"."""
    if table is None:
        table = "data"
    return sql.query(model, table).encode()


def as_onnx(model: Model) -> bytes:
    """Return a model as the bytes of an ONNX file. Refuse if the ``onnx`` package is not installed."""
    if not find_spec("onnx"):
        raise Refusal("needs_onnx")
    from rosenblatt.exports import onnx

    return onnx.graph_of(model)
