"""The perceptron, to understand, to use and to scale.

Names are imported on first use, so that a trace or ``--help`` loads neither Numba nor scikit-learn.
Whatever is not listed in ``__all__`` is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rosenblatt import plots, textbook
    from rosenblatt.estimators.adaline import Adaline
    from rosenblatt.estimators.perceptron import AveragedPerceptron, Perceptron, PocketPerceptron
    from rosenblatt.lessons.separation import separability
    from rosenblatt.lessons.tracing import trace
    from rosenblatt.persistence import load, save
    from rosenblatt.scale.dask_arrays import fit_dask
    from rosenblatt.tables.classifier import TableClassifier
    from rosenblatt.tagging.tagger import Tagger

__version__ = "1.0.0"
__all__ = [
    "Adaline",
    "AveragedPerceptron",
    "Perceptron",
    "PocketPerceptron",
    "TableClassifier",
    "Tagger",
    "fit_dask",
    "load",
    "plots",
    "save",
    "separability",
    "textbook",
    "trace",
]

_HOMES = {
    "Adaline": "estimators.adaline",
    "AveragedPerceptron": "estimators.perceptron",
    "Perceptron": "estimators.perceptron",
    "PocketPerceptron": "estimators.perceptron",
    "TableClassifier": "tables.classifier",
    "Tagger": "tagging.tagger",
    "fit_dask": "scale.dask_arrays",
    "load": "persistence",
    "save": "persistence",
    "separability": "lessons.separation",
    "trace": "lessons.tracing",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'rosenblatt' has no attribute {name!r}")
    module = import_module(f"rosenblatt.{_HOMES.get(name, name)}")
    value = globals()[name] = getattr(module, name) if name in _HOMES else module
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
