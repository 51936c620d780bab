"""The perceptron, to understand, to use and to scale.

- Tables: ``train``, ``predict``, ``evaluate``, ``compare`` and ``inspect`` do what the commands do.
  ``TableClassifier`` and ``TableRegressor`` are the same models as scikit-learn estimators.
- Arrays: ``Perceptron``, ``AveragedPerceptron``, ``LogisticNeuron``, ``MultilayerPerceptron`` and others.
- Text: ``Tagger`` tags the words of sentences.
- Courses: ``trace``, ``separability``, ``exercise``, ``check``, ``plots`` and ``textbook``.
- Files: ``save``, ``load``, ``export``, ``read_table``, ``read_libsvm`` and ``read_corpus``.

Names are imported on first use, so that a trace or ``--help`` loads neither Numba nor scikit-learn.
Whatever is not listed in ``__all__`` is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rosenblatt import plots, textbook
    from rosenblatt.api.compare import compare
    from rosenblatt.api.evaluate import evaluate, inspect
    from rosenblatt.api.persistence import export, load, save
    from rosenblatt.api.predict import predict
    from rosenblatt.api.readers import read_libsvm, read_table
    from rosenblatt.api.train import train
    from rosenblatt.course.api.separability import separability
    from rosenblatt.course.api.teaching import check, exercise
    from rosenblatt.course.api.tracing import trace
    from rosenblatt.estimators.adaline import Adaline
    from rosenblatt.estimators.dask import fit_dask
    from rosenblatt.estimators.kernel import KernelPerceptron
    from rosenblatt.estimators.multilayer import MultilayerPerceptron, MultilayerRegressor
    from rosenblatt.estimators.neurons import LinearNeuron, LogisticNeuron
    from rosenblatt.estimators.passive_aggressive import PassiveAggressiveClassifier
    from rosenblatt.estimators.perceptron import AveragedPerceptron, Perceptron, PocketPerceptron
    from rosenblatt.estimators.table_classifier import TableClassifier
    from rosenblatt.estimators.table_regressor import TableRegressor
    from rosenblatt.tagging.api.reading import read_corpus
    from rosenblatt.tagging.estimator import Tagger

__version__ = "1.0.0"
__all__ = [
    "Adaline",
    "AveragedPerceptron",
    "KernelPerceptron",
    "LinearNeuron",
    "LogisticNeuron",
    "MultilayerPerceptron",
    "MultilayerRegressor",
    "PassiveAggressiveClassifier",
    "Perceptron",
    "PocketPerceptron",
    "TableClassifier",
    "TableRegressor",
    "Tagger",
    "check",
    "compare",
    "evaluate",
    "exercise",
    "export",
    "fit_dask",
    "inspect",
    "load",
    "plots",
    "predict",
    "read_corpus",
    "read_libsvm",
    "read_table",
    "save",
    "separability",
    "textbook",
    "trace",
    "train",
]

# For each module, the public names that it defines. ``plots`` and ``textbook`` are modules themselves.
_NAMES_IN = {
    "api.compare": "compare",
    "api.evaluate": "evaluate inspect",
    "api.persistence": "export load save",
    "api.predict": "predict",
    "api.readers": "read_libsvm read_table",
    "api.train": "train",
    "course.api.separability": "separability",
    "course.api.teaching": "check exercise",
    "course.api.tracing": "trace",
    "estimators.adaline": "Adaline",
    "estimators.dask": "fit_dask",
    "estimators.kernel": "KernelPerceptron",
    "estimators.passive_aggressive": "PassiveAggressiveClassifier",
    "estimators.perceptron": "AveragedPerceptron Perceptron PocketPerceptron",
    "estimators.multilayer": "MultilayerPerceptron MultilayerRegressor",
    "estimators.neurons": "LinearNeuron LogisticNeuron",
    "estimators.table_classifier": "TableClassifier",
    "estimators.table_regressor": "TableRegressor",
    "tagging.api.reading": "read_corpus",
    "tagging.estimator": "Tagger",
}
_MODULE_OF = {name: module for module, names in _NAMES_IN.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    """Import a public name on its first use."""
    if name not in __all__:
        raise AttributeError(f"module 'rosenblatt' has no attribute {name!r}")
    if name in _MODULE_OF:
        value = getattr(import_module(f"rosenblatt.{_MODULE_OF[name]}"), name)
    else:
        value = import_module(f"rosenblatt.{name}")
    globals()[name] = value  # later uses then do not come here
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
