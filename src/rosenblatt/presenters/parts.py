"""What each module of a task's presenter must have. A module serves as an instance of its protocol."""

from typing import TYPE_CHECKING, Protocol

from rosenblatt.display.document import Cards, Document, Figure
from rosenblatt.exports.formula import Formula
from rosenblatt.model.model import Model
from rosenblatt.reports.comparison_results import ChartedMeasure
from rosenblatt.training.scoring.evaluation import Evaluation, Mistake
from rosenblatt.wording.words import Words

if TYPE_CHECKING:
    from rosenblatt.exports.onnx import Inputs


class Results(Protocol):
    """What ``train``, ``evaluate`` and ``inspect`` print. ``facts`` is what their ``--json`` prints."""

    def headline(self, facts: dict, say: Words) -> list[str]: ...

    def tables(self, facts: dict, say: Words) -> Document: ...

    def learned_from(self, facts: dict, say: Words) -> str: ...

    def about_model(self, facts: dict, say: Words) -> list[str]: ...

    def is_nearly_perfect(self, facts: dict) -> bool: ...

    def groups(self, shown: list[dict], facts: dict, say: Words) -> Document: ...

    def versus(self, found: dict, rows: int, say: Words) -> Document: ...

    def scorecard_total(self, facts: dict, say: Words) -> list[str]:
        """Return the sentences on what to make of a scorecard's total."""


class Report(Protocol):
    """The parts of the page that ``--report`` writes."""

    def summary(self, facts: dict, say: Words) -> list[str]: ...

    def cards(self, facts: dict, say: Words) -> Cards: ...

    def colours(self, facts: dict) -> list[int]: ...

    def decisions(self, facts: dict, say: Words) -> Document: ...

    def scores(self, facts: dict, evaluation: Evaluation, say: Words) -> Document: ...

    def learning(
        self, losses: list[float], errors: list[float], counts_updates: bool, say: Words
    ) -> Figure: ...

    def glossary(self, facts: dict, say: Words) -> list[str]: ...

    def mistakes_intro(self, count: int, say: Words) -> str: ...

    def kind_title(self, mistake: Mistake, evaluation: Evaluation, say: Words) -> str: ...

    def about_mistake(self, mistake: Mistake, evaluation: Evaluation, say: Words) -> dict[str, str]: ...


class Comparison(Protocol):
    """What ``compare`` says. A ``learner`` is one entry of its facts' list of learners."""

    CHART: ChartedMeasure
    TRAITS: tuple[str, ...]  # the columns of the table of how each learner works

    def opening(self, facts: dict, say: Words) -> str:
        """Return the line that says what was compared, and what guessing would score."""

    def header(self, say: Words) -> list[str]:
        """Return the headings of the measures."""

    def cells(self, learner: dict) -> list[str]:
        """Return a learner's measures as text."""

    def lag_of_ours(self, ran: list[dict], say: Words) -> tuple[dict, str]:
        """Return the learner of ours to advise, and a sentence on how it compares with the best."""


class Sql(Protocol):
    """How an exported query turns scores into answers."""

    ANSWERS: tuple[str, ...]  # how the names of the added columns begin

    def expressions(self, model: Model, formula: Formula) -> tuple[dict[str, str], dict[str, str]]:
        """Return the SQL of each score by its quoted name, and of each answer in terms of those names."""


class Onnx(Protocol):
    """How an exported graph turns scores into answers."""

    def add_outputs(self, inputs: "Inputs", scores: str, model: Model) -> None:
        """Add the graph's outputs. ``scores`` names the node of the scores, which is (rows, outputs)."""
