"""``save``, ``load`` and ``export``. docs/model-file.md describes the file of a saved model."""

import os
import warnings
from pathlib import Path
from typing import Any

from rosenblatt import rule
from rosenblatt.estimators.wrapping import estimator_of, model_of, subclass_name
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Refusal
from rosenblatt.model import storage
from rosenblatt.model.model import Model
from rosenblatt.model.saved_kinds import AnyModel
from rosenblatt.model.scorecard import scorecard
from rosenblatt.wording.words import Words

_NO_CODE = "A model file holds no code, so it gives back rosenblatt's own class. Use pickle to keep yours."


def save(model: object, path: str | os.PathLike, *, compact: bool = False) -> None:
    """Write a fitted model to a file, with all that it needs to go on training.

    The file holds no code, and opens in every later release. If writing fails, an old file stays whole.

    Parameters
    ----------
    model : estimator or Tagger
        A fitted one.
    path : str or path
        The file to write.
    compact : bool, default=False
        For a tagger only: write a smaller file, which tags the same but cannot be trained further.

    Examples
    --------
    >>> from rosenblatt import Perceptron
    >>> save(Perceptron().fit([[-1], [1]], ["no", "yes"]), "sign.model")
    """
    fitted = model_of(model)
    subclass = subclass_name(model)
    if subclass:
        warnings.warn(f"{subclass} is a subclass. {_NO_CODE}", stacklevel=2)
    storage.write(fitted, path, compact, subclass)


def load(path: str | os.PathLike) -> Any:
    """Read a model that ``save`` or the command wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path
        The model's file. A damaged one raises ``ValueError``.

    Returns
    -------
    estimator or Tagger
        Fitted, and of the class that was saved. A model that the command learned from a table is a
        ``TableClassifier`` or a ``TableRegressor``, and one from a LIBSVM file is an estimator on arrays.

    Examples
    --------
    >>> from rosenblatt import Perceptron
    >>> save(Perceptron().fit([[-1], [1]], ["no", "yes"]), "sign.model")
    >>> load("sign.model").predict([[3]]).tolist()
    ['yes']
    """
    model, subclass = storage.read_with_subclass(path)
    if subclass:
        warnings.warn(f"{os.fspath(path)} was saved from the subclass {subclass!r}. {_NO_CODE}", stacklevel=2)
    return estimator_of(model)


def model_from(given: object) -> AnyModel:
    """Return the model that a fitted estimator or tagger holds, or the one in the file at a given path."""
    if isinstance(given, str | os.PathLike):
        return storage.read(given)
    return model_of(given)


def predictor_from(given: object) -> Model:
    """Return the model of a fitted estimator, or the one in the file at a given path. A tagger is refused."""
    model = model_from(given)
    if isinstance(model, Model):
        return model
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else "model"
    raise Refusal("is_tagger", file=name)


def export(
    model: object, path: str | os.PathLike, *, table: str | None = None, lang: str | None = None
) -> None:
    """Write a model as SQL, as ONNX or as a scorecard for Excel, so that it can be used without Python.

    docs/export.md says which models each form takes, and what it gives.

    Parameters
    ----------
    model : estimator or path
        A fitted estimator, or the path of a saved one.
    path : str or path
        The file to write. Its ending chooses the form: .sql, .onnx or .xlsx.
    table : str, optional
        The table that the SQL reads. By default, "data".
    lang : {"en", "ko"}, optional
        The language of a scorecard. By default, the locale's.

    Examples
    --------
    >>> from rosenblatt import train
    >>> export(train("iris").model, "iris.sql", table="flowers")
    >>> from pathlib import Path
    >>> "flowers" in Path("iris.sql").read_text("utf-8")
    True
    """
    from rosenblatt import exports
    from rosenblatt.reports.scorecard import workbook

    destinations.check_targets([path], [model])
    fitted = predictor_from(model)
    ending = Path(path).suffix.lower()
    rule.check_choice("The ending of the file", ending, (".sql", ".onnx", ".xlsx"))
    exports.check(fitted, ending, table)
    if ending == ".xlsx":
        facts = {**fitted.task.describe(), "scorecard": scorecard(fitted)}
        content = workbook(facts, Words(lang))
    elif ending == ".sql":
        content = exports.as_sql(fitted, table)
    else:
        content = exports.as_onnx(fitted)
    with destinations.replacing(path) as file:
        file.write(content)
