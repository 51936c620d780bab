"""A small builder of ONNX graphs, in which a tensor is referred to by its name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

_ROWS = "rows"  # the name of the first dimension of every input and output, whose size may vary
# What an output holds for a row that was not understood, by NumPy's kind of its type.
_NO_ANSWER = {"f": np.nan, "i": np.iinfo(np.int64).min, "O": np.array("", object)}


def _tensor_info(name: str, dtype: Any, row_shape: Sequence[int]) -> Any:
    """Return the declaration of a graph's input or output, whose shape is (rows, *row_shape)."""
    element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element_type, [_ROWS, *row_shape])


class GraphBuilder:
    """Collects the nodes, constants, inputs and outputs of an ONNX graph.

    Calling it adds a node: ``graph("Add", x, 1.0)`` returns the name of the tensor x + 1. No other tensor
    gets one of the ``input_names``.
    """

    def __init__(self, input_names: Sequence[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self._taken_names = set(input_names)
        self._understood: str | None = None  # the tensor of the rows that get answers, or None for all

    def _unique_name(self, name: str) -> str:
        """Reserve and return a tensor's name, with "model_" put in front if it is already taken."""
        while name in self._taken_names:
            name = f"model_{name}"
        self._taken_names.add(name)
        return name

    def constant(self, value: Any) -> str:
        """Add a number or an array to the graph as a constant tensor, and return the tensor's name."""
        name = self._unique_name(f"constant {len(self.constants)}")
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def __call__(self, operator: str, *arguments: Any, **attributes: Any) -> str:
        """Add a node that applies an ONNX operator, and return the name of its result.

        An argument that is a string names a tensor. Any other argument becomes a constant.
        """
        names = [argument if isinstance(argument, str) else self.constant(argument) for argument in arguments]
        result = self._unique_name(f"{operator} {len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def add_input(self, name: str, dtype: Any, *row_shape: int) -> None:
        """Declare an input of the graph, with a NumPy ``dtype`` and the shape (rows, *row_shape)."""
        self.inputs.append(_tensor_info(name, dtype, row_shape))

    def require(self, is_understood: str) -> None:
        """Withhold the predictions of the rows in which the boolean tensor ``is_understood`` is false.

        Outputs that are added afterwards hold a placeholder, such as NaN or "", in those rows.
        """
        if self._understood:
            is_understood = self("And", self._understood, is_understood)
        self._understood = is_understood

    def add_understood(self) -> None:
        """Add the boolean output "understood", which marks the rows that got a prediction.

        It is left out if ``require`` was never called, since every row then gets one.
        """
        if self._understood:
            self.add_output("understood", self._understood, bool)

    def add_output(self, name: str, tensor: str, dtype: Any, *row_shape: int) -> None:
        """Make ``tensor`` an output called ``name``, with a NumPy ``dtype`` and shape (rows, *row_shape)."""
        if self._understood:
            understood = self.as_column(self._understood) if row_shape else self._understood
            kind = np.dtype(dtype).kind
            if kind == "b":
                tensor = self("And", understood, tensor)
            else:
                tensor = self("Where", understood, tensor, _NO_ANSWER[kind])
        name = self._unique_name(name)
        self.nodes.append(helper.make_node("Identity", [tensor], [name]))
        self.outputs.append(_tensor_info(name, dtype, row_shape))

    def as_column(self, tensor: str) -> str:
        """Add a node that reshapes a tensor from (rows,) to (rows, 1), and return the result's name."""
        return self("Unsqueeze", tensor, [1])

    def as_integers(self, tensor: str) -> str:
        """Add a node that casts a tensor to int64, and return the result's name."""
        return self("Cast", tensor, to=TensorProto.INT64)
