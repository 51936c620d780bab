"""The options of each command that works on tables. Its function has the same ones."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rosenblatt import rule
from rosenblatt.messages import Refusal
from rosenblatt.options import groups
from rosenblatt.options.declaring import described, option
from rosenblatt.options.groups import DECIDING, LEARNER, SCORING, Column, Columns, Path

_DATA = "A path, several paths, the name of a built-in table, or a frame: pandas, Polars, Arrow or a dict."
_MODEL = "A fitted estimator, or the path of a saved one."


@dataclass(eq=False, repr=False, kw_only=True)
class TrainOptions(
    groups.EventOptions,
    groups.ReportOptions,
    groups.ReadingOptions,
    groups.Resources,
    groups.LearnerOptions,
    groups.AmountOptions,
    groups.DecisionOptions,
    groups.ModelOptions,
    groups.SpecialColumns,
):
    """The options of ``train``."""

    data: object = field(kw_only=False, metadata=described(_DATA))
    output: Path | None = option(None, "Save the model here.", value="MODEL", short="-o")
    algorithm: str | None = option(
        None,
        "perceptron, averaged, pocket, adaline, passive-aggressive, kernel, logistic, linear, multilayer, "
        "or auto to try a neuron and a network. Default: the neuron (logistic or linear), "
        "or averaged for text alone and for LIBSVM.",
        value="NAME",
        heading=LEARNER,
    )
    test: object = option(None, "Score on this, and not on held-out rows.", value="DATA", heading=SCORING)
    cv: int | None = option(None, "Score by K-fold cross-validation.", value="K", least=2, heading=SCORING)
    suspects: Path | None = option(
        None,
        "Write all rows, the likeliest wrong labels first (.csv or .xlsx).",
        value="FILE",
        heading=DECIDING,
    )
    from_: object = option(None, "Go on from this model.", value="MODEL", heading=LEARNER)
    force: bool = option(
        False, "With --from, go on even if the new rows look like a mistake.", heading=LEARNER
    )
    cancel: threading.Event | None = option(
        None,
        python="Setting this event ends the run with concurrent.futures.CancelledError, "
        "before any file is written.",
    )


@dataclass(eq=False, repr=False, kw_only=True)
class CompareOptions(
    groups.ReportOptions,
    groups.ReadingOptions,
    groups.MemoryOptions,
    groups.SeedOptions,
    groups.AmountOptions,
    groups.FeatureOptions,
    groups.TargetOptions,
):
    """The options of ``compare``."""

    data: object = field(kw_only=False, metadata=described(_DATA))
    cv: int = option(5, "The number of folds.", value="K", least=2, heading=SCORING)


@dataclass(eq=False, repr=False, kw_only=True)
class EvaluateOptions(
    groups.ReportOptions, groups.ReadingOptions, groups.ApplyingOptions, groups.WeightOptions
):
    """The options of ``evaluate``."""

    model: object = field(kw_only=False, metadata=described(_MODEL))
    data: object = field(kw_only=False, metadata=described(_DATA))
    label: Column | Sequence[str] | None = option(
        None, "The column of labels. Default: as in training.", value="COL"
    )
    by: Column | None = option(None, "Also score each group of rows in this column.", value="COL")
    against: object = option(None, "Compare with this model, on the same rows.", value="OLD_MODEL")


@dataclass(eq=False, repr=False, kw_only=True)
class AnswerOptions:
    """Which rows and columns ``predict`` gives."""

    sort: bool = option(False, "Put the rows with the highest probability, or amount, first.")
    limit: int | None = option(None, "Write only the first N rows.", value="N", least=1)
    keep: Columns = option(
        (),
        "Keep only this column of the file. May be repeated. "
        "If an added column is named, such as probability, the other added ones are left out.",
        value="COL",
    )
    explain: bool = option(False, "Add each row's three strongest reasons.")
    against_only: bool = option(False, "Add only the reasons that pushed toward the row's prediction.")
    all_probabilities: bool = option(False, "Add a column of probabilities for each class.")
    top: int = option(1, "Of many classes, give the K likeliest.", value="K", least=1)

    def check(self) -> None:
        """Refuse values that are out of range, or that contradict each other."""
        rule.check_count("--top", self.top)
        if self.limit is not None:
            rule.check_count("--limit", self.limit)
        if self.all_probabilities and self.top > 1:  # probability_2 might be the second likeliest, or class 2
            raise Refusal("not_together", flag="--all-probabilities", other="--top")


@dataclass(eq=False, repr=False, kw_only=True)
class PredictOptions(
    groups.EventOptions, groups.OutputOptions, groups.ReadingOptions, groups.ApplyingOptions, AnswerOptions
):
    """The options of ``predict``."""

    model: object = field(kw_only=False, metadata=described(_MODEL))
    data: object = field(default=None, kw_only=False, metadata=described(f"{_DATA} None with ``ahead``."))
    ahead: int | None = option(
        None,
        "Predict the next N periods of a dated table, for each series, with no data.",
        value="N",
        least=1,
    )
    coverage: float | None = option(
        None, "The share of true amounts that the ranges should hold. Default: 0.9.", value="SHARE"
    )
    output: Path | Callable[[Any], object] | None = option(
        None,
        "Write here: .xlsx, or CSV for Excel.",
        python="A .csv or .xlsx file to write the rows to as well. For data too large for memory, "
        "a function: it then receives the table in pieces, and nothing is returned.",
        value="FILE",
        short="-o",
    )


@dataclass(eq=False, repr=False, kw_only=True)
class ReadTableOptions(groups.ColumnOptions, groups.ReadingOptions):
    """The options of ``read_table``."""

    path: Any = field(kw_only=False, metadata=described(_DATA))
