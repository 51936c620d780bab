"""Saving, loading and exporting. docs/model-file.md describes the file."""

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
    """Write a fitted model, with all that it needs to go on training. If that fails, an old file stays whole.

    ``compact`` drops a tagger's training state.
    """
    held = model_of(model)
    subclass = subclass_name(model)
    if subclass:
        warnings.warn(f"{subclass} is a subclass. {_NO_CODE}", stacklevel=2)
    storage.write(held, path, compact, subclass)


def load(path: str | os.PathLike) -> Any:
    """Read a model that ``save`` or the command wrote. It runs no code; a bad file raises ``ValueError``."""
    model, subclass = storage.read_with_subclass(path)
    if subclass:
        warnings.warn(f"{os.fspath(path)} was saved from the subclass {subclass!r}. {_NO_CODE}", stacklevel=2)
    return estimator_of(model)


def model_from(given: object) -> AnyModel:
    """Return the model of a fitted estimator or tagger, or of a file that holds one."""
    return storage.read(given) if isinstance(given, str | os.PathLike) else model_of(given)


def predictor_from(given: object) -> Model:
    """Return ``model_from(given)``, but refuse a tagger."""
    model = model_from(given)
    if not isinstance(model, Model):
        raise Refusal("is_tagger", file=os.fspath(given) if isinstance(given, str | os.PathLike) else "model")
    return model


def export(
    model: object, path: str | os.PathLike, *, table: str | None = None, lang: str | None = None
) -> None:
    """Write a fitted or saved model as ``.onnx``, ``.sql``, or an ``.xlsx`` scorecard.

    The SQL reads ``table``, by default data. docs/export.md says what each form takes and gives.
    """
    from rosenblatt import exports
    from rosenblatt.reports.scorecard import workbook

    destinations.check_targets([path], [model])
    found = predictor_from(model)
    ending = Path(path).suffix.lower()
    rule.check_choice("The ending of the file", ending, (".sql", ".onnx", ".xlsx"))
    exports.check(found, ending, table)
    if ending == ".xlsx":
        content = workbook({**found.task.describe(), "scorecard": scorecard(found)}, Words(lang))
    else:
        content = exports.as_sql(found, table) if ending == ".sql" else exports.as_onnx(found)
    with destinations.replacing(path) as file:
        file.write(content)
