"""The kinds of model that a file can hold, and the code that handles each.

The code is named and not imported, so that opening a table's model loads neither the tagger nor the course.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from rosenblatt.model.model import Model
    from rosenblatt.tagging.model import TaggerModel

AnyModel: TypeAlias = "Model | TaggerModel"


@dataclass(frozen=True)
class Preset:
    """How a model file that was saved from a class of ``rosenblatt.textbook`` is loaded again."""

    algorithm: str  # a name in the table of algorithms
    estimator: str  # the import path of the class


PRESETS = {
    "Perceptron": Preset("perceptron", "rosenblatt.course.api.presets:Perceptron"),
    "AdalineGD": Preset("adaline", "rosenblatt.course.api.presets:AdalineGD"),
    "AdalineSGD": Preset("adaline", "rosenblatt.course.api.presets:AdalineSGD"),
}

# The import path of the tagger's code for each job.
_TAGGER = {
    "pack": "rosenblatt.tagging.packing:pack",
    "unpack": "rosenblatt.tagging.packing:unpack",
    "from_version_2": "rosenblatt.tagging.older_files:from_version_2",
    "estimator": "rosenblatt.tagging.estimator:Tagger",
    "describe": "rosenblatt.tagging.description:describe",
    "inspection": "rosenblatt.tagging.views:inspection",
}


def for_tagger(job: str) -> Any:
    """Import and return the tagger's function or class for a job, such as "pack" or "estimator"."""
    return resolve_name(_TAGGER[job])
