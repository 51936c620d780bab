"""Between what a model file holds and the ``Model`` that the commands work with."""

from typing import Any

from rosenblatt import persistence, rule
from rosenblatt.estimators.adaline import Adaline
from rosenblatt.estimators.base import LinearClassifier
from rosenblatt.estimators.perceptron import AveragedPerceptron, Perceptron, PocketPerceptron
from rosenblatt.estimators.progress import announce_compiling
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options, Table
from rosenblatt.tables.classifier import TableClassifier
from rosenblatt.tables.model import Model
from rosenblatt.tables.schema import Schema

_ALGORITHMS = {
    "averaged": AveragedPerceptron,
    "perceptron": Perceptron,
    "pocket": PocketPerceptron,
    "adaline": Adaline,
}


def estimator_named(algorithm: str) -> LinearClassifier:
    rule.check_choice("--algorithm", algorithm, _ALGORITHMS)
    announce_compiling()
    return _ALGORITHMS[algorithm]()


def unwrap(saved: Any, path: str, for_table: bool) -> Model:
    announce_compiling()
    if isinstance(saved, TableClassifier):
        return saved._model
    estimator = getattr(saved, "_model", saved)  # a textbook class holds one
    if not isinstance(estimator, LinearClassifier):
        raise ValueError(f"{path} is a tagger. Use it with: rosenblatt tagger")
    return Model.around(estimator, for_table)


def open_with_data(path: str, data: str, options: Options, notes: Notes) -> tuple[Model, Any]:
    saved = persistence.load(path)
    opened = open_data(data, unwrap(saved, path, True).layout.reading(options), notes)
    return unwrap(saved, path, isinstance(opened, Table)), opened


def wrap(model: Model, shell: TableClassifier, notes: Notes) -> Any:
    """What to save: a ``TableClassifier`` for a table, and for LIBSVM the estimator itself."""
    if isinstance(model.layout, Schema):
        shell._model, shell.notes_ = model, list(notes)
        return shell
    model.estimator._file_part = model.pack()
    return model.estimator
