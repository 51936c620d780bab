"""The link from a task to the modules that word, draw and export its results."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rosenblatt.presenters import parts


@dataclass(frozen=True)
class Presenter:
    """Lazy access to the modules that present one task's results as text, reports, SQL and ONNX.

    A module is imported when it is first used, so that printing a result loads neither Matplotlib nor ONNX.
    ``presenters.parts`` lists the functions that each module must have.
    """

    package: str  # the dotted name of the package that holds the modules

    def part(self, name: str) -> Any:
        """Import and return one of the presenter's modules, such as "results" or "sql"."""
        return import_module(f"{self.package}.{name}")

    @property
    def results(self) -> "parts.Results":
        """The module that words what ``train``, ``evaluate`` and ``inspect`` print."""
        return self.part("results")

    @property
    def report(self) -> "parts.Report":
        """The module that builds the task's sections of the ``--report`` page."""
        return self.part("report")

    @property
    def comparison(self) -> "parts.Comparison":
        """The module that words the results of the ``compare`` command."""
        return self.part("comparison")

    @property
    def workbook(self) -> "parts.Workbook":
        """The module that heads and explains the task's answers in the workbook that ``predict`` writes."""
        return self.part("workbook")

    @property
    def sql(self) -> "parts.Sql":
        """The module that writes the task's output columns in an exported SQL query."""
        return self.part("sql")

    @property
    def onnx(self) -> "parts.Onnx":
        """The module that adds the task's outputs to an exported ONNX graph."""
        return self.part("onnx")
