"""The way from a task to the code that words, draws and exports its results."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rosenblatt.presenters import parts


@dataclass(frozen=True)
class Presenter:
    """A package with one module for each way to present a task. ``presenters.parts`` says what each has.

    A module is imported when it is first used, so that printing a result loads neither Matplotlib nor ONNX.
    """

    package: str

    def part(self, name: str) -> Any:
        """Import and return the package's module of this name."""
        return import_module(f"{self.package}.{name}")

    @property
    def results(self) -> "parts.Results":
        return self.part("results")

    @property
    def report(self) -> "parts.Report":
        return self.part("report")

    @property
    def comparison(self) -> "parts.Comparison":
        return self.part("comparison")

    @property
    def sql(self) -> "parts.Sql":
        return self.part("sql")

    @property
    def onnx(self) -> "parts.Onnx":
        return self.part("onnx")
