"""A model as an ONNX graph: named inputs in, and the columns of ``predict`` out.

A function here that takes or returns a tensor uses the tensor's name in the graph, which is a string.
"""

import json
from functools import cache
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from onnx import TensorProto, helper

from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.network.state import NetworkState
from rosenblatt.exports import categories, onnx_categories
from rosenblatt.exports.formula import Axis, Formula, Lookup, Straight
from rosenblatt.exports.onnx_graph import GraphBuilder
from rosenblatt.model.model import Model
from rosenblatt.tables.encoding import DAYS_AN_ERA, DAYS_TO_1970, MINUTES_A_DAY, Kind

# The versions of ONNX that the file declares.
_OPSET = 17
_PATTERN_OPSET = 20  # the first with RegexFullMatch
_ML_OPSET = 2
_ML_DOMAIN = "ai.onnx.ml"  # has LabelEncoder, which maps strings to numbers
_ROUNDING = 1e-6  # in minutes. Keeps a whole minute from being floored to the one before


class _Position(NamedTuple):
    """Each row's position on one axis of a lookup table, as tensors."""

    indices: str  # (rows,)
    share: str | None = None  # (rows, 1): this position's weight in an interpolation. None means 1


def _month(graph: GraphBuilder, days: str) -> str:
    """Return a tensor of months, with January as 0, for a tensor of whole days since 1970."""
    # Hinnant's civil_from_days. An era has 400 years, each of which begins in March.
    day_of_era = graph("Mod", graph("Add", days, DAYS_TO_1970), DAYS_AN_ERA)
    four_year_cycles = graph("Div", day_of_era, 1460)
    centuries = graph("Div", day_of_era, 36_524)
    leap_days = graph("Sub", four_year_cycles, centuries)
    leap_days = graph("Add", leap_days, graph("Div", day_of_era, DAYS_AN_ERA - 1))
    year = graph("Div", graph("Sub", day_of_era, leap_days), 365)
    julian_year_start = graph("Add", graph("Mul", year, 365), graph("Div", year, 4))
    year_start = graph("Sub", julian_year_start, graph("Div", year, 100))
    day_of_year = graph("Sub", day_of_era, year_start)
    # From March on, every 5 months have 153 days.
    fifths_of_days = graph("Add", graph("Mul", day_of_year, 5), 2)
    months_since_march = graph("Div", fifths_of_days, 153)
    return graph("Mod", graph("Add", months_since_march, 2), 12)


class _TableInputs:
    """A graph with one input for each column of a table model, which can compute linear scores from them."""

    def __init__(self, model: Model) -> None:
        """Declare the inputs, and give no prediction for rows with an ambiguous category or percentage."""
        self._model = model
        # Only the formula's columns and spellings are needed here, so any weights will do.
        no_weights = LinearWeights(np.zeros((1, model.layout.width)), np.zeros(1))
        self._formula = Formula.of(model, no_weights)
        self._columns = {column.name: column for column in self._formula.columns}
        self.graph = GraphBuilder(list(self._columns))
        for name, column in self._columns.items():
            dtype = object if column.kind == "category" else float
            self.graph.add_input(name, dtype)
        # The nodes that read a column are added once, however many terms use it.
        self._filled = cache(self._add_filled)
        self._listed_category = cache(self._add_listed_category)
        for name, column in self._columns.items():
            if column.kind == "category":
                is_listed = self.graph("Less", self._listed_category(name), column.size + 1)
                is_new = onnx_categories.is_surely_new(self.graph, column, self._formula)
                self.graph.require(self.graph("Or", is_listed, is_new))
            elif column.percent:  # 5 may be 5% or 500%
                is_large = self.graph("Greater", self.graph("Abs", name), column.largest_fraction)
                self.graph.require(self.graph("Or", self._is_code(name), self.graph("Not", is_large)))

    def _add_filled(self, name: str) -> str:
        """Return a tensor of a number or date column's values, with its training mean in place of gaps."""
        graph = self.graph
        column = self._columns[name]
        values = name
        if column.kind == "date":  # ``predict`` drops the seconds
            minutes = graph("Mul", name, float(MINUTES_A_DAY))
            whole_minutes = graph("Floor", graph("Add", minutes, _ROUNDING))
            values = graph("Div", whole_minutes, float(MINUTES_A_DAY))
        return graph("Where", self._is_gap(name), column.mean, values)

    def _is_code(self, name: str) -> str:
        """Return a boolean tensor of the rows whose number is not finite, or is a code for a gap."""
        graph = self.graph
        is_code = graph("Not", graph("Less", graph("Abs", name), np.inf))
        if self._columns[name].kind == "number":
            for gap_number in self._formula.gap_numbers:
                is_code = graph("Or", is_code, graph("Equal", name, gap_number))
        return is_code

    def _is_gap(self, name: str) -> str:
        """Return a boolean tensor of the rows in which a number or date column is missing.

        A value beyond the column's outlier limits, its fences, counts as missing too.
        """
        is_gap = self._is_code(name)
        column = self._columns[name]
        for test, fence in (("Less", column.low_fence), ("Greater", column.high_fence)):
            if fence is not None:
                is_gap = self.graph("Or", is_gap, self.graph(test, name, fence))
        return is_gap

    def _add_listed_category(self, name: str) -> str:
        """Return a tensor of each row's category number in a column.

        A text that is known to name no category gets ``column.size``. A text that is not in the lookup at all
        gets ``column.size + 1``, and may be either a new category or an odd spelling of a known one.
        """
        column = self._columns[name]
        number_of = categories.by_usual_spelling(column, self._formula)
        return self.graph(
            "LabelEncoder",
            name,
            domain=_ML_DOMAIN,
            keys_strings=list(number_of),
            values_int64s=[column.size if n == categories.UNSEEN else n for n in number_of.values()],
            default_int64=column.size + 1,
        )

    def _calendar_part(self, axis: Axis) -> str:
        """Return a tensor of each row's hour, weekday, month or holiday, as a date's ``axis`` asks."""
        graph = self.graph
        minutes = graph("Mul", self._filled(axis.column), float(MINUTES_A_DAY))
        minutes = graph.as_integers(graph("Round", minutes))
        minute_of_day = graph("Mod", minutes, MINUTES_A_DAY)
        days = graph("Div", graph("Sub", minutes, minute_of_day), MINUTES_A_DAY)
        if axis.kind == Kind.HOUR:
            is_midnight = graph("Equal", minute_of_day, 0)  # which counts as having no hour
            hour = graph("Div", minute_of_day, 60)
            return graph("Where", is_midnight, axis.size - 1, hour)
        if axis.kind == Kind.DAYS:
            return graph(
                "LabelEncoder",
                days,
                domain=_ML_DOMAIN,
                keys_int64s=axis.days.tolist(),
                values_int64s=axis.places.tolist(),
                default_int64=axis.size - 1,
            )
        if axis.kind == Kind.WEEKDAY:
            return graph("Mod", graph("Add", days, 3), 7)  # 1970 began on a Thursday
        return _month(graph, days)

    def _neighbouring_knots(self, axis: Axis) -> list[_Position]:
        """Return the knots to the left and right of each row's number, with their interpolation weights."""
        graph = self.graph
        knots = axis.knots
        numbers = self._filled(axis.column)
        if axis.kind == Kind.CYCLE:
            cycles = graph("Floor", graph("Div", numbers, axis.period))
            phases = graph("Sub", numbers, graph("Mul", cycles, axis.period))
            numbers = graph("Where", self._is_gap(axis.column), knots[-1], phases)
        numbers = graph("Clip", numbers, knots[0], knots[-1])
        # The left knot's index is the count of inner knots that the number has reached.
        has_reached = graph("GreaterOrEqual", graph.as_column(numbers), np.r_[knots[1:-1], np.inf])
        left = graph("ReduceSum", graph.as_integers(has_reached), [1], keepdims=0)
        distance = graph("Sub", numbers, graph("Gather", knots, left))
        spacing = graph("Gather", np.diff(knots), left)
        right_share = graph.as_column(graph("Div", distance, spacing))
        left_share = graph("Sub", 1.0, right_share)
        right = graph("Add", left, 1)
        return [_Position(left, left_share), _Position(right, right_share)]

    def _positions(self, axis: Axis) -> list[_Position]:
        """Return where each row falls on a lookup axis: at one position, or between two knots."""
        graph = self.graph
        last = axis.size - 1
        if axis.kind in (Kind.KNOTS, Kind.CYCLE):
            return self._neighbouring_knots(axis)
        if axis.kind == Kind.CATEGORY:
            index = graph("Gather", np.r_[axis.places, last, last], self._listed_category(axis.column))
        elif axis.kind == Kind.GAP:
            index = graph("Where", self._is_gap(axis.column), 0, last)
        else:
            calendar_part = self._calendar_part(axis)
            index = graph("Where", self._is_gap(axis.column), last, calendar_part)
        return [_Position(index)]

    def _straight_score(self, part: Straight) -> str:
        """Return a tensor, as (rows, outputs), of what a formula's straight line adds to the scores."""
        graph = self.graph
        code = part.code
        values = self._filled(code.column)
        if code.kind == Kind.LOGARITHM:
            scaled = graph("Log", graph("Div", graph("Max", values, code.low), code.scale))
        else:
            scaled = graph("Div", graph("Sub", values, code.shift), code.scale)
        return graph("Mul", graph.as_column(scaled), part.weights)

    def _lookup_scores(self, part: Lookup) -> list[str]:
        """Return tensors, each (rows, outputs), that add up to what a lookup table adds to the scores.

        There is one for each table cell that a row's value is interpolated from: one, two or four.
        """
        graph = self.graph
        outputs = part.values.shape[-1]
        flat_table = graph.constant(part.values.reshape(-1, outputs))
        positions_by_axis = [self._positions(axis) for axis in part.axes]
        summands = []
        for corner in product(*positions_by_axis):
            index = corner[0].indices
            if len(corner) == 2:
                row_start = graph("Mul", index, part.axes[1].size)
                index = graph("Add", row_start, corner[1].indices)
            scores = graph("Gather", flat_table, index)
            for position in corner:
                if position.share:
                    scores = graph("Mul", scores, position.share)
            summands.append(scores)
        return summands

    def linear_scores(self, linear: LinearWeights) -> str:
        """Return a tensor of the scores, as (rows, outputs), that ``linear`` gives the rows' features."""
        formula = Formula.of(self._model, linear)
        summands = []
        for part in formula.parts:
            if isinstance(part, Straight):
                summands.append(self._straight_score(part))
            else:
                summands.extend(self._lookup_scores(part))
        return self.graph("Sum", *summands, formula.bias)


class _ArrayInputs:
    """A graph with the one input "X", a matrix of features, which can compute linear scores from it."""

    def __init__(self, model: Model) -> None:
        self._dtype = np.dtype(float)
        if model.explanation.has_weights:
            self._dtype = model.explanation.linear_weights.weights.dtype
        self.graph = GraphBuilder(["X"])
        self.graph.add_input("X", self._dtype, model.layout.width)

    def linear_scores(self, linear: LinearWeights) -> str:
        """Return a tensor of the scores, as (rows, outputs), that ``linear`` gives the rows of "X"."""
        graph = self.graph
        weights = np.ascontiguousarray(linear.weights.T, self._dtype)
        bias = np.ascontiguousarray(linear.bias, self._dtype)
        scores = graph("Add", graph("MatMul", "X", weights), bias)
        return graph("Cast", scores, to=TensorProto.DOUBLE)


Inputs: TypeAlias = _TableInputs | _ArrayInputs  # each has a ``graph``, and the method ``linear_scores``


def _network_scores(inputs: Inputs, state: NetworkState) -> str:
    """Add a multilayer perceptron's networks to the graph, and return the tensor of its scores."""
    graph = inputs.graph
    unfolded = state.unfolded()
    # The front has all networks' first layers side by side, and last a linear part of the scores.
    front_weights, front_bias = unfolded.front
    hidden = slice(None, -state.outputs)
    linear = slice(-state.outputs, None)
    first_sums = inputs.linear_scores(LinearWeights(front_weights[hidden], front_bias[hidden]))
    summands = [inputs.linear_scores(LinearWeights(front_weights[linear], front_bias[linear]))]
    units = state.hidden[0]
    for n, later_layers in enumerate(unfolded.towers):
        sums = graph("Slice", first_sums, [n * units], [(n + 1) * units], [1])
        for weights, biases in later_layers:
            activations = graph("Max", sums, 0.0)  # ReLU
            sums = graph("Add", graph("MatMul", activations, np.ascontiguousarray(weights)), biases)
        summands.append(sums)
    return graph("Sum", *summands)


def graph_of(model: Model) -> bytes:
    """Return a linear model or a multilayer perceptron as the bytes of an ONNX file."""
    inputs = _TableInputs(model) if model.layout.schema else _ArrayInputs(model)
    if isinstance(model.state, NetworkState):
        scores = _network_scores(inputs, model.state)
    else:
        scores = inputs.linear_scores(model.explanation.linear_weights)
    model.task.presenter.onnx.add_outputs(inputs, scores, model)

    graph = inputs.graph
    graph.add_understood()
    has_patterns = any(node.op_type == "RegexFullMatch" for node in graph.nodes)
    opsets = [
        helper.make_opsetid("", _PATTERN_OPSET if has_patterns else _OPSET),
        helper.make_opsetid(_ML_DOMAIN, _ML_OPSET),
    ]
    onnx_model = helper.make_model(
        helper.make_graph(graph.nodes, "rosenblatt", graph.inputs, graph.outputs, graph.constants),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="rosenblatt",
    )
    helper.set_model_props(onnx_model, {"classes": json.dumps(model.task.spellings)})
    return onnx_model.SerializeToString()
