"""Models in forms that other programs run."""

from importlib.util import find_spec

from rosenblatt import rule
from rosenblatt.exports import sql
from rosenblatt.exports.formula import Formula
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.model import Model
from rosenblatt.model.sparse_layout import SparseLayout
from rosenblatt.model.table_layout import TableLayout


def written(model: Model, ending: str, table: str | None) -> bytes:
    rule.check_choice("The ending of the file", ending, (".sql", ".onnx"))
    if model.learner.form != "weights":
        raise Refusal("export_kernel", algorithm=algorithms.of(model.learner).class_name)
    if len(model.labels.names) < 2:
        raise Refusal("export_one_class")
    if isinstance(model.layout, SparseLayout) and model.layout.bits:
        raise Refusal("export_hashed")
    if ending == ".sql":
        layout = model.layout.shown()
        if not isinstance(layout, TableLayout):
            raise Refusal("sql_needs_table")
        return sql.query(model, Formula.of(model, layout), "data" if table is None else table).encode()
    if table is not None:
        raise Refusal("table_is_for_sql")
    if not find_spec("onnx"):
        raise Refusal("needs_onnx")
    from rosenblatt.exports import onnx

    if isinstance(model.layout, TableLayout):
        return onnx.of_table(model, Formula.of(model, model.layout))
    return onnx.of_array(model)
