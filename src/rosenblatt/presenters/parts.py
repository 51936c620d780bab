"""The protocols that the modules of a task's presenter follow: ``results.py`` is a ``Results``, and so on.

A module's functions stand for the protocol's methods, without ``self``. ``facts`` is the dict that the
command's ``--json`` prints, and ``say`` words a named sentence in the reader's language.
"""

from typing import TYPE_CHECKING, Any, Protocol

from rosenblatt.display.document import Cards, Document, Figure
from rosenblatt.exports.formula import Formula
from rosenblatt.model.model import Model
from rosenblatt.reports.comparison_results import ChartedMeasure
from rosenblatt.reports.ranked_workbook import Heading
from rosenblatt.training.scoring.evaluation import Evaluation, Mistake
from rosenblatt.wording.words import Words

if TYPE_CHECKING:
    from rosenblatt.exports.onnx import Inputs


class Results(Protocol):
    """The parts of the output of ``train``, ``evaluate`` and ``inspect`` that differ from task to task."""

    def headline(self, facts: dict, say: Words) -> list[str]:
        """Return the lines with a model's main scores. The first has the chief measure and its baseline."""

    def tables(self, facts: dict, say: Words) -> Document:
        """Return the tables of scores that are printed under the headline."""

    def learned_from(self, facts: dict, say: Words) -> str:
        """Return the first line of ``train``, which says what was learned from how many rows."""

    def about_model(self, facts: dict, say: Words) -> list[str]:
        """Return the first lines of ``inspect``, which say what the model predicts and how it decides."""

    def is_nearly_perfect(self, facts: dict) -> bool:
        """Return True if the scores are so good that advice to try richer terms would be pointless."""

    def groups(self, shown: list[dict], facts: dict, say: Words) -> Document:
        """Return the table of ``evaluate --by`` for the ``shown`` groups, and name those that stand out."""

    def versus(self, against: dict, rows: int, say: Words) -> Document:
        """Return how a new model differs from an old one on ``rows`` rows, given ``facts["against"]``."""

    def scorecard_total(self, facts: dict, say: Words) -> list[str]:
        """Return the sentences on how a row's total points in a scorecard become a prediction."""


class Report(Protocol):
    """The parts of the HTML report of ``train`` and ``evaluate`` that differ from task to task."""

    def summary(self, facts: dict, say: Words) -> list[str]:
        """Return the page's opening: a verdict on the model, and then one or more sentences that back it."""

    def cards(self, facts: dict, say: Words) -> Cards:
        """Return the few key figures that stand in large type under the page's opening."""

    def colours(self, facts: dict) -> list[int]:
        """Return, for each of the model's outputs, the number of its colour in the figures."""

    def decisions(self, facts: dict, say: Words) -> Document:
        """Return the sections on what a reader must decide, such as a cutoff. There may be none."""

    def scores(self, facts: dict, evaluation: Evaluation, say: Words) -> Document:
        """Return the section with the detailed scores and their figures, under its own title."""

    def learning(self, losses: list[float], errors: list[float], counts_updates: bool, say: Words) -> Figure:
        """Return the learning curve, given each epoch's loss per row and its held-out error, if measured.

        If ``counts_updates``, a loss is the share of the rows that caused an update.
        """

    def glossary(self, facts: dict, say: Words) -> list[str]:
        """Return the sentences that explain the measures in the section on how the model was scored."""

    def mistakes_intro(self, count: int, say: Words) -> str:
        """Return the paragraph that opens the section on the worst mistakes, of which there are ``count``."""

    def kind_title(self, mistake: Mistake, evaluation: Evaluation, say: Words) -> str:
        """Return the title for the table of all mistakes that are of the same kind as ``mistake``."""

    def about_mistake(self, mistake: Mistake, evaluation: Evaluation, say: Words) -> dict[str, str]:
        """Return the task's own cells in a mistake's row, such as its probability, by their headings."""


class Comparison(Protocol):
    """The parts of the output of ``compare`` that differ from task to task.

    A ``learner`` is one entry of ``facts["learners"]``.
    """

    CHART: ChartedMeasure
    TRAITS: tuple[str, ...]  # the columns of the table of how each learner works

    def opening(self, facts: dict, say: Words) -> str:
        """Return the line that says what was compared, and what a constant guess would score."""

    def header(self, say: Words) -> list[str]:
        """Return the headings of the measures in the table of learners."""

    def cells(self, learner: dict) -> list[str]:
        """Return a learner's measures as text, in the order of ``header``."""

    def lag_of_ours(self, learners: list[dict], say: Words) -> tuple[dict, str]:
        """Return which of rosenblatt's learners to advise, and a sentence on how it compares with the best.

        ``learners`` are those that were not skipped, the simplest of rosenblatt's first.
        """


class Workbook(Protocol):
    """The parts of the workbook of ``predict`` that differ from task to task."""

    def order(self, task: Any, say: Words) -> str:
        """Return the sentence that says which row has rank 1."""

    def headings(self, task: Any, label: str, top: int, say: Words) -> dict[str, Heading]:
        """Return the heading of each column that the task may add, by its name, in the reader's order.

        ``label`` names the column that is predicted, and ``top`` is the number of classes that are listed.
        """


class Sql(Protocol):
    """The part of an exported SQL query that turns scores into the task's answers."""

    ANSWERS: tuple[str, ...]  # how the names of the added columns begin

    def expressions(self, model: Model, formula: Formula) -> tuple[dict[str, str], dict[str, str]]:
        """Return the SQL of each score by its quoted name, and of each answer in terms of those names."""


class Onnx(Protocol):
    """The part of an exported ONNX graph that turns scores into the task's answers."""

    def add_outputs(self, inputs: "Inputs", scores: str, model: Model) -> None:
        """Add the graph's outputs. ``scores`` names the node of the scores, which is (rows, outputs)."""
