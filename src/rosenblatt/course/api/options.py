"""The options of the course's commands. Every ``--help`` imports this module, so it imports little."""

from collections.abc import Collection
from dataclasses import dataclass, field

from rosenblatt import limits
from rosenblatt.course.conventions import Conventions, LabelOptions, UpdateOptions
from rosenblatt.options.declaring import described, option
from rosenblatt.options.groups import LARGEST_SEED, OutputOptions, Path, ReadingOptions, language_option


@dataclass(eq=False, repr=False, kw_only=True)
class RowOptions(ReadingOptions, LabelOptions, OutputOptions):
    """The options of ``separable`` and ``play``, which read labelled rows and follow no rule."""


@dataclass(eq=False, repr=False, kw_only=True)
class RunOptions(ReadingOptions, Conventions, OutputOptions):
    """The options of the commands ``trace`` and ``plot``, which read labelled rows and run a rule on them."""


@dataclass(eq=False, repr=False, kw_only=True)
class _CheckFiles:
    """The files that ``check`` reads and writes."""

    data: object = field(
        kw_only=False,
        metadata=described(
            'The problem\'s rows: a path, a built-in name such as "worksheet", or a frame. '
            "For homework or a class, the folder that ``exercise`` wrote."
        ),
    )
    answers: object = field(
        kw_only=False,
        metadata=described(
            "The file that a sheet's page saved. Or the student's table, as a path or a frame, with the "
            "columns of ``rosenblatt trace --csv``. To mark a class, a folder of such files, in which a "
            "table is named as in sheet-07-kim.xlsx."
        ),
    )
    output: Path | None = option(
        None, "Write a class's grades to this .xlsx or .csv file.", value="FILE", short="-o"
    )


@dataclass(eq=False, repr=False, kw_only=True)
class CheckOptions(RunOptions, _CheckFiles):
    """The options of ``check``."""


@dataclass(eq=False, repr=False, kw_only=True)
class ExerciseOptions(UpdateOptions):
    """The options of ``exercise``."""

    folder: Path = field(
        kw_only=False, metadata=described("The folder to write. It gets the folders teacher and student.")
    )
    count: int = option(1, "How many different sheets to write.", value="N", least=1, most=limits.SHEETS)
    kinds: Collection[str] | str | None = option(
        None,
        "The kinds of problem. The default is score,labels,update,trace,order,average,separable,concepts. "
        "There are also zero-one, adaline, many-class, dual, forward, logistic, softmax, batch and backprop.",
        value="A,B",
    )
    practice: bool = option(
        False, "Make sheets that judge each answer at once, and give hints and the worked answers."
    )
    random_state: int = option(
        0,
        "Seeds all that is random.",
        python="The seed. The same seed always gives the same sheets.",
        value="N",
        least=0,
        most=LARGEST_SEED,
    )
    lang: str | None = language_option()
