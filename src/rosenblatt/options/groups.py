"""The options that several commands, or a command and the table estimators, have in common."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rosenblatt import limits, rule
from rosenblatt.messages import Refusal
from rosenblatt.options.declaring import option

Column = str | int  # by name, or by number from 1
Columns = str | int | Sequence[str | int]
Path = str | os.PathLike

# The sections of ``--help``, in their order.
DECIDING = "Deciding"
SCORING = "Scoring"
COLUMNS = "Columns"
LEARNER = "The learner"
LARGE_DATA = "Large data"
READING = "Reading the file"
HEADINGS = (DECIDING, SCORING, COLUMNS, LEARNER, LARGE_DATA, READING)

LINKS = ("identity", "log")
LARGEST_SEED = 2**32 - 1
_LEAST_MEMORY = 1024


@dataclass(eq=False, repr=False, kw_only=True)
class GapOptions:
    """Which cells count as empty. A model remembers this, so it is both a way to read and a setting."""

    missing: Sequence[str] | None = option(
        None, "What marks a gap, instead of NA, ? and so on.", value="TEXT", heading=READING
    )


@dataclass(eq=False, repr=False, kw_only=True)
class ReadingOptions(GapOptions):
    """The user's overrides of what is otherwise guessed about a file. docs/reading.md has the guesses."""

    format: str | None = option(
        None, "csv, tsv, xlsx, parquet, json, jsonl, fasttext or libsvm.", value="KIND", heading=READING
    )
    encoding: str | None = option(
        None, "Such as utf-8, utf-16, cp949 or cp1252.", value="NAME", heading=READING
    )
    separator: str | None = option(None, "A character, or tab, space or none.", value="CHAR", heading=READING)
    quotes: bool | None = option(None, 'Whether " encloses cells.', heading=READING)
    sheet: str | int | None = option(
        None, "A workbook's sheet, by name or number.", value="NAME", heading=READING
    )
    skip_rows: int | None = option(None, "Lines above the table.", value="N", least=0, heading=READING)
    header: bool | None = option(None, "Whether names come first.", heading=READING)
    keep_all_rows: bool = option(False, "Keep units, totals and remarks.", heading=READING)
    decimal: str | None = option(None, "The decimal mark.", value=".|,", heading=READING)
    date_order: str | None = option(None, "How to read 03/04/05.", value="dmy|mdy|ymd", heading=READING)
    index_base: int | None = option(
        None, "LIBSVM's first index.", value="0|1", least=0, most=1, heading=READING
    )


@dataclass(eq=False, repr=False, kw_only=True)
class ColumnOptions(GapOptions):
    """The user's overrides of what each column is taken to hold."""

    numeric: Columns = option(
        (), "Read this column as numbers. May be repeated.", value="COL", heading=COLUMNS
    )
    category: Columns = option((), "Read this column as categories.", value="COL", heading=COLUMNS)
    text: Columns = option((), "Read this column as free text.", value="COL", heading=COLUMNS)
    ignore: Columns = option((), "Leave this column out. May be repeated.", value="COL", heading=COLUMNS)
    match_case: bool = option(False, "Keep Yes and yes apart.", heading=COLUMNS)


@dataclass(eq=False, repr=False, kw_only=True)
class FeatureOptions(ColumnOptions):
    """How the columns become features."""

    terms: str | None = option(
        None,
        "linear, curves, pairs, or auto for the simplest that does best. "
        "Default: auto, or linear if a classifier is named.",
        value="KIND",
    )
    scale: bool = option(
        True, "Do not standardise numbers.", python="Whether to standardise numbers.", heading=COLUMNS
    )
    hash_bits: int | None = option(
        None,
        "Hash text, many-valued columns and LIBSVM indices.",
        python="Hash text, many-valued columns and LIBSVM indices into 2**hash_bits features.",
        value="N",
        least=1,
        most=limits.HASH_BITS,
        heading=COLUMNS,
    )


@dataclass(eq=False, repr=False, kw_only=True)
class TimeOptions:
    """The column that orders the rows in time."""

    time: Column | None = option(
        None,
        "Score on later rows by this column, and carry its trend on. "
        "Default: auto, a date that the label follows.",
        python="The column by which the model is scored on later rows, and whose trend it carries on. "
        'None or "auto" takes a date that the label follows, and "none" takes no column.',
        value="auto|COL|none",
        heading=SCORING,
    )


@dataclass(eq=False, repr=False, kw_only=True)
class ModelOptions(FeatureOptions, TimeOptions):
    """The options that ``train`` shares with both table estimators, and that a saved model remembers."""

    increasing: Columns = option(
        (),
        "The prediction may only rise with this number or date. May be repeated.",
        value="COL",
        heading=COLUMNS,
    )
    decreasing: Columns = option(
        (),
        "The prediction may only fall with it.",
        python="The prediction may only fall with this number or date.",
        value="COL",
        heading=COLUMNS,
    )
    vectors: Path | None = option(
        None, "Add a pretrained encoder's vectors to text columns.", value="NAME|FOLDER", heading=COLUMNS
    )
    holdout: float = option(
        0.2, "Rows held out to score and calibrate; 0 for none.", value="SHARE", heading=SCORING
    )


@dataclass(eq=False, repr=False, kw_only=True)
class SeedOptions:
    """The seed of a run that starts from nothing."""

    random_state: Any = option(0, "Seeds all that is random.", value="N", least=0, most=LARGEST_SEED)


@dataclass(eq=False, repr=False, kw_only=True)
class DecisionOptions:
    """How a classifier turns probabilities into a prediction."""

    cutoff: float | str | None = option(
        None,
        "The probability from which to predict the positive class, or a goal for it: f1, "
        "recall=0.8, precision=0.5, share=0.05 (of the rows) or cost=5 (a miss costs five false alarms). "
        "With any number of classes, accuracy=0.95 marks the rows that are sure enough, "
        "and sure=0.8 those with at least that probability.",
        value="P|GOAL",
        heading=DECIDING,
    )
    positive: object = option(
        None, "The class that counts as +1. Default: the later one.", value="LABEL", heading=DECIDING
    )


@dataclass(eq=False, repr=False, kw_only=True)
class AmountOptions:
    """The options that only an amount has."""

    link: str = option(
        "auto",
        "Whether the columns add to an amount (identity) or multiply it (log). Default: what does better.",
        python='Whether the columns add to the amount ("identity") or multiply it ("log"). '
        '"auto" takes what does better on rows that are set aside.',
        value="auto|identity|log",
        heading=LEARNER,
    )
    exposure: Column | None = option(
        None,
        "The column, such as years insured, to which the amount is proportional.",
        value="COL",
        heading=COLUMNS,
    )
    keep_outliers: bool = option(False, "Learn from an amount even if it looks mistyped.", heading=COLUMNS)


@dataclass(eq=False, repr=False, kw_only=True)
class TargetOptions(TimeOptions):
    """What a file's rows are to predict, and which columns say how to split them."""

    label: Column | Sequence[str] | None = option(
        None, "The column to predict, or several of 0 and 1. Default: the last.", value="COL"
    )
    task: str | None = option(
        None,
        "What the label is. Default: an amount if it looks measured or counted, labels if it is a list.",
        value="classes|amount|labels",
        heading=COLUMNS,
    )
    group: Column | None = option(
        None,
        "Keep rows that are alike in this column on one side of every split. "
        "Default: auto, an ID whose rows share their label.",
        value="auto|COL|none",
        heading=SCORING,
    )


@dataclass(eq=False, repr=False, kw_only=True)
class WeightOptions:
    """The column that weighs the rows."""

    weight: Column | None = option(None, "How much each row counts.", value="COL", heading=DECIDING)


@dataclass(eq=False, repr=False, kw_only=True)
class SpecialColumns(TargetOptions, WeightOptions):
    """The columns of a training file that say something other than features, and what the label is."""

    weighting: str = option(
        "auto",
        "Whether the weights count rows, or only their ratios matter. "
        "Default: counts, if they are whole and small, or those of a frequency table.",
        value="auto|counts|relative",
        heading=DECIDING,
    )

    @property
    def names_any(self) -> bool:
        """True if the user named any of these columns."""
        splitting = {self.group, self.time} - {None, "auto", "none"}
        return bool(self.label or self.weight or splitting)


@dataclass(eq=False, repr=False, kw_only=True)
class LearnerOptions:
    """Overrides of the learner's own settings. Each field has the name of the setting that it overrides."""

    hidden_layer_sizes: str | Sequence[int] | None = option(
        None, "The units in each hidden layer of a network. Default: 128,128.", value="N,N", heading=LEARNER
    )
    max_iter: int | None = option(None, "The most passes over the rows.", value="N", least=1, heading=LEARNER)
    eta0: float | None = option(None, "The learning rate.", value="RATE", heading=LEARNER)
    min_margin: float | None = option(None, "Update while y*s is at most this.", value="M", heading=LEARNER)
    penalty: str | None = option(
        None, "Shrink a plain perceptron's weights.", value="l2|l1|elasticnet", heading=LEARNER
    )
    alpha: float | None = option(
        None, "The penalty's strength. A neuron chooses its own.", value="A", heading=LEARNER
    )
    half_life: float | None = option(
        None, "Let the average forget. For a drift, add --no-shuffle.", value="ROWS", least=1, heading=LEARNER
    )
    class_weight: str | dict | None = option(
        None,
        "Weigh rare classes up.",
        python='"balanced" weighs rare classes up. A dict gives each class a weight.',
        sets="balanced",
        heading=DECIDING,
    )
    # Unlike in ``SeedOptions``, there is no default: a model that goes on keeps its own seed.
    random_state: Any = option(
        None, "Seeds all that is random. Default: 0.", value="N", least=0, most=LARGEST_SEED, heading=LEARNER
    )
    shuffle: bool = option(
        True,
        "Visit the rows in the file's order.",
        python="False visits the rows in the file's order.",
        heading=LEARNER,
    )


@dataclass(eq=False, repr=False, kw_only=True)
class MemoryOptions:
    """The limit on the memory that a run's rows may take."""

    memory: str | int = option(
        "2GB", "How much memory the rows may take, such as 256MB.", value="SIZE", heading=LARGE_DATA
    )

    @property
    def memory_bytes(self) -> int:
        """The limit in bytes. A size that cannot be read is refused."""
        match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)i?b?", str(self.memory).strip().lower())
        if match:
            number, prefix = match.groups()
            size = int(float(number) * 1024 ** " kmgt".index(prefix or " "))
            if size >= _LEAST_MEMORY:
                return size
        raise Refusal("bad_size", value=self.memory)


@dataclass(eq=False, repr=False, kw_only=True)
class Resources(MemoryOptions):
    """Where a run works. Only ``memory`` and ``shards`` bear on its result."""

    temp: Path | None = option(
        None, "Where rows that do not fit are stored.", value="DIR", heading=LARGE_DATA
    )
    checkpoint: Path | None = option(None, "Save the run here as it goes.", value="FILE", heading=LARGE_DATA)
    checkpoint_every: float = option(
        30,
        "How often.",
        python="The seconds between checkpoints.",
        value="SECONDS",
        least=0,
        heading=LARGE_DATA,
    )
    resume: bool = option(False, "Go on from the checkpoint.", heading=LARGE_DATA)
    dask: str | None = option(
        None,
        "Train on a Dask cluster.",
        python='Train on a Dask cluster: "local", or the address of a scheduler.',
        value="local|ADDRESS",
        heading=LARGE_DATA,
    )
    shards: int | None = option(
        None, "Shards for Dask. Default: 8.", value="N", least=1, most=100_000, heading=LARGE_DATA
    )

    def check(self) -> None:
        """Refuse values that are out of range, or that need another option."""
        rule.check_count("--memory", self.memory_bytes)
        if self.shards is not None:
            rule.check_count("--shards", self.shards)
        rule.check_number("--checkpoint-every", self.checkpoint_every, zero=True)
        if self.resume and not self.checkpoint:
            raise Refusal("needs_flag", flag="--resume", other="--checkpoint")
        if self.shards and not self.dask:
            raise Refusal("needs_flag", flag="--shards", other="--dask")


def _probability(text: str | None) -> float | None:
    """Parse the cutoff for a trained model. A goal such as share=0.05 is refused, since it needs training."""
    if text is None:
        return None
    try:
        return float(text)
    except ValueError:
        raise Refusal("goal_needs_training", value=text) from None


@dataclass(eq=False, repr=False, kw_only=True)
class ApplyingOptions:
    """How a trained model is applied to new rows."""

    cutoff: float | None = option(
        None,
        "Predict the positive class from this probability up. Default: the model's.",
        value="P",
        parse=_probability,
    )
    allow_missing: bool = option(False, "Take a column that the file lacks as gaps.")
    vectors: Path | None = option(
        None, "Where the model's pretrained encoder is, if it has moved.", value="NAME|FOLDER"
    )


def language_option() -> Any:
    """Return the field that declares ``lang``, the language of the output."""
    return option(
        None,
        "The language. Default: the locale's.",
        python='The language, "en" or "ko". Default: the locale\'s.',
        value="ko|en",
    )


@dataclass(eq=False, repr=False, kw_only=True)
class OutputOptions:
    """The language of a run's notes, and whether it prints them."""

    lang: str | None = language_option()
    verbose: bool = option(False, python="Print notes and progress to standard error, as the command does.")


@dataclass(eq=False, repr=False, kw_only=True)
class ReportOptions(OutputOptions):
    """For a command whose result can also be a page."""

    report: Path | None = option(None, "Also write a self-contained page.", value="PAGE.html")


@dataclass(eq=False, repr=False, kw_only=True)
class EventOptions:
    """For a program that shows a run's notes and progress in its own way."""

    on_event: Callable[[Any], object] | None = option(
        None,
        python="A function that receives each note and each step of progress, as a record with a kind "
        '("note", "warning" or "progress") and a text.',
    )
