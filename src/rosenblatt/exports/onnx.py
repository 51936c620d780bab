"""A model as an ONNX graph: named inputs in, and the columns of ``predict`` out."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.network.state import NetworkState
from rosenblatt.exports.formula import Axis, Formula, Lookup, Straight
from rosenblatt.model.model import Model
from rosenblatt.tables.encoding import DAYS_AN_ERA, DAYS_TO_1970, MINUTES_A_DAY, Kind

_OPSET = 17
_ML_OPSET = 2
_IR_VERSION = 8
_ML = "ai.onnx.ml"
_ROWS = "rows"


class _Graph:
    """A value is its name. An argument that is no name becomes a constant."""

    def __init__(self, input_names: Sequence[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self._taken = set(input_names)

    def _fresh(self, name: str) -> str:
        while name in self._taken:
            name = f"model_{name}"
        self._taken.add(name)
        return name

    def constant(self, value: Any) -> str:
        name = self._fresh(f"constant {len(self.constants)}")
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def __call__(self, operator: str, *arguments: Any, **attributes: Any) -> str:
        names = [argument if isinstance(argument, str) else self.constant(argument) for argument in arguments]
        result = self._fresh(f"{operator} {len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def add_input(self, name: str, dtype: Any, *shape: int) -> None:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, kind, [_ROWS, *shape]))

    def add_output(self, name: str, value: str, dtype: Any, *shape: int) -> None:
        name = self._fresh(name)
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, kind, [_ROWS, *shape]))

    def column(self, value: str) -> str:
        return self("Unsqueeze", value, [1])

    def whole(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.INT64)


class _Table:
    def __init__(self, model: Model) -> None:
        self._model = model
        formula = Formula.of(model, LinearWeights(np.zeros((1, model.layout.width)), np.zeros(1)))
        self._formula = formula
        self._columns = {column.name: column for column in formula.columns}
        self.graph = _Graph(list(self._columns))
        for column in formula.columns:
            self.graph.add_input(column.name, object if column.kind == "category" else float)
        self._filled, self._category = cache(self._fill), cache(self._number_of_category)

    def _fill(self, name: str) -> str:
        g = self.graph
        column = self._columns[name]
        value = name
        if column.kind == "date":  # predict drops the seconds. The small addend makes up for rounding
            minutes = g("Floor", g("Add", g("Mul", name, float(MINUTES_A_DAY)), 1e-6))
            value = g("Div", minutes, float(MINUTES_A_DAY))
        return g("Where", self._is_gap(name), column.mean, value)

    def _is_gap(self, name: str) -> str:
        is_gap = self.graph("IsNaN", name)
        for code in self._formula.gap_numbers if self._columns[name].kind == "number" else ():
            is_gap = self.graph("Or", is_gap, self.graph("Equal", name, code))
        return is_gap

    def _number_of_category(self, name: str) -> str:
        column = self._columns[name]
        numbers = self._formula.spellings(column)
        known = {"keys_strings": list(numbers), "values_int64s": list(numbers.values())}
        return self.graph("LabelEncoder", name, domain=_ML, default_int64=column.size, **known)

    def _calendar(self, axis: Axis) -> str:
        g = self.graph
        minutes = g.whole(g("Round", g("Mul", self._filled(axis.column), float(MINUTES_A_DAY))))
        minute = g("Mod", minutes, MINUTES_A_DAY)
        day = g("Div", g("Sub", minutes, minute), MINUTES_A_DAY)
        if axis.kind == Kind.HOUR:
            return g("Where", g("Equal", minute, 0), axis.size - 1, g("Div", minute, 60))
        if axis.kind == Kind.WEEKDAY:
            return g("Mod", g("Add", day, 3), 7)  # 1970 began on a Thursday
        # Hinnant's civil_from_days, in years that begin in March.
        day = g("Mod", g("Add", day, DAYS_TO_1970), DAYS_AN_ERA)
        leaps = g("Add", g("Sub", g("Div", day, 1460), g("Div", day, 36_524)), g("Div", day, DAYS_AN_ERA - 1))
        year = g("Div", g("Sub", day, leaps), 365)
        day = g("Sub", day, g("Sub", g("Add", g("Mul", year, 365), g("Div", year, 4)), g("Div", year, 100)))
        return g("Mod", g("Add", g("Div", g("Add", g("Mul", day, 5), 2), 153), 2), 12)

    def _places(self, axis: Axis) -> list[tuple[str, str | None]]:
        """One place along the axis, or two that each have a share."""
        g = self.graph
        if axis.kind == Kind.CATEGORY:
            return [(g("Gather", np.r_[axis.places, axis.size - 1], self._category(axis.column)), None)]
        if axis.kind != Kind.KNOTS:
            in_gap, known = (0, 1) if axis.kind == Kind.GAP else (axis.size - 1, self._calendar(axis))
            return [(g("Where", self._is_gap(axis.column), in_gap, known), None)]
        x = g("Clip", self._filled(axis.column), axis.knots[0], axis.knots[-1])
        knots = axis.knots
        passed = g("GreaterOrEqual", g.column(x), np.r_[knots[1:-1], np.inf])
        at = g("ReduceSum", g.whole(passed), [1], keepdims=0)
        share = g.column(g("Div", g("Sub", x, g("Gather", knots, at)), g("Gather", np.diff(knots), at)))
        return [(at, g("Sub", 1.0, share)), (g("Add", at, 1), share)]

    def _values(self, part: Straight | Lookup) -> list[str]:
        g = self.graph
        if isinstance(part, Straight):
            scaled = g("Div", g("Sub", self._filled(part.code.column), part.code.shift), part.code.scale)
            return [g("Mul", g.column(scaled), part.weights)]
        table = g.constant(part.values.reshape(-1, part.values.shape[-1]))
        values = []
        for corner in product(*map(self._places, part.axes)):
            places, shares = zip(*corner)
            row = (
                places[0] if len(places) == 1 else g("Add", g("Mul", places[0], part.axes[1].size), places[1])
            )
            value = g("Gather", table, row)
            for share in filter(None, shares):
                value = g("Mul", value, share)
            values.append(value)
        return values

    def sums(self, plane: LinearWeights) -> str:
        formula = Formula.of(self._model, plane)
        values = [value for part in formula.parts for value in self._values(part)]
        return self.graph("Sum", *values, formula.bias)


class _Array:
    def __init__(self, model: Model, dtype: np.dtype) -> None:
        self.graph = _Graph(["X"])
        self._dtype = dtype
        self.graph.add_input("X", dtype, model.layout.width)

    def sums(self, plane: LinearWeights) -> str:
        g = self.graph
        (weights, bias) = (np.ascontiguousarray(array.T, self._dtype) for array in plane)
        return g("Cast", g("Add", g("MatMul", "X", weights), bias), to=TensorProto.DOUBLE)


Inputs: TypeAlias = _Table | _Array  # a graph with its inputs, from which it can sum any weights


def _network_scores(inputs: Inputs, state: NetworkState) -> str:
    (front, towers) = state.unfolded()
    units = state.hidden[0]
    g = inputs.graph
    sums = inputs.sums(LinearWeights(*(array[: -state.outputs] for array in front)))
    parts = [inputs.sums(LinearWeights(*(array[-state.outputs :] for array in front)))]
    for n, tower in enumerate(towers):
        values = g("Slice", sums, [n * units], [(n + 1) * units], [1])
        for weights, biases in tower:
            values = g("Add", g("MatMul", g("Max", values, 0.0), np.ascontiguousarray(weights)), biases)
        parts.append(values)
    return g("Sum", *parts)


def graph_of(model: Model) -> bytes:
    state = model.state
    explanation = model.explanation
    dtype = explanation.linear_weights.weights.dtype if explanation.has_weights else np.dtype(float)
    inputs = _Table(model) if model.layout.schema else _Array(model, dtype)
    scores = (
        _network_scores(inputs, state)
        if isinstance(state, NetworkState)
        else inputs.sums(explanation.linear_weights)
    )
    model.task.presenter.onnx.add_outputs(inputs, scores, model)
    g = inputs.graph
    whole = helper.make_model(
        helper.make_graph(g.nodes, "rosenblatt", g.inputs, g.outputs, g.constants),
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(_ML, _ML_OPSET)],
        ir_version=_IR_VERSION,
        producer_name="rosenblatt",
    )
    helper.set_model_props(whole, {"classes": json.dumps(model.task.spellings)})
    return whole.SerializeToString()
