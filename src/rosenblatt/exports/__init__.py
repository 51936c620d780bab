"""Models in forms that other programs run."""

from importlib.util import find_spec

from rosenblatt.exports import sql
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.model import Model
from rosenblatt.model.sparse_layout import SparseLayout
from rosenblatt.model.table_layout import TableLayout


def check(model: Model, ending: str, table: str | None) -> None:
    """Refuse a model that cannot be written as a file with this ending."""
    if model.learner.form == "support vectors":
        raise Refusal("export_kernel", algorithm=algorithms.of(model.learner).class_name)
    if model.learner.form == "layers" and ending != ".onnx":
        raise Refusal("network_as_onnx")
    if len(model.task.spellings) == 1:
        raise Refusal("export_one_class")
    if isinstance(model.layout, SparseLayout) and model.layout.bits:
        raise Refusal("export_hashed")
    if ending != ".onnx" and not isinstance(model.layout.shown(), TableLayout):
        raise Refusal("sql_needs_table" if ending == ".sql" else "scorecard_needs_table")
    if table is not None and ending != ".sql":
        raise Refusal("table_is_for_sql")
    columns = model.layout.schema.columns if model.layout.schema else []
    if texts := [column.name for column in columns if column.kind == "text"]:
        raise Refusal("export_text", names=texts)
    if any(getattr(column, "bits", 0) for column in columns):
        raise Refusal("export_hashed")


def as_sql(model: Model, table: str | None) -> bytes:
    return sql.query(model, "data" if table is None else table).encode()


def as_onnx(model: Model) -> bytes:
    if not find_spec("onnx"):
        raise Refusal("needs_onnx")
    from rosenblatt.exports import onnx

    return onnx.graph_of(model)
