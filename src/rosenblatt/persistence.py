"""Saving and loading: which kind of model a file holds. docs/model-file.md describes the file."""

import os
import sys
from typing import Any

from rosenblatt.formats import model_file

_COLUMN_LISTS = ("numeric", "category", "text", "ignore")


def _is_a(model: Any, module: str, name: str) -> bool:
    """Whether the model is of a class, without importing one that nobody has used."""
    home = sys.modules.get(f"rosenblatt.{module}")
    return home is not None and isinstance(model, getattr(home, name))


def _pack(model: Any, compact: bool) -> tuple[str, dict]:
    if _is_a(model, "tagging.tagger", "Tagger"):
        from rosenblatt.tagging import packing as tagger_packing

        return "tagger", tagger_packing.pack(model, compact)
    if compact:
        raise ValueError("compact applies to a Tagger only.")
    from rosenblatt.estimators import packing

    if _is_a(model, "textbook", "_Preset"):
        settings = {name: packing.plain(value, name) for name, value in model.get_params().items()}
        content = {"preset": model._name, "settings": settings, "curve": model._curve()}
        return "textbook", {**content, "estimator": packing.pack(model._fitted())}
    if _is_a(model, "tables.classifier", "TableClassifier"):
        settings, trained = model.get_params(deep=False), model._fitted()
        given = settings.pop("estimator")
        for name, value in settings.items():
            several = name in _COLUMN_LISTS and not isinstance(value, str | int)
            settings[name] = (
                [packing.plain(v, name) for v in value] if several else packing.plain(value, name)
            )
        content = {
            "settings": settings,
            "given": given and packing.pack_settings(given),
            "notes": model.notes_,
        }
        return "table", {**content, "estimator": packing.pack(trained.estimator), "file": trained.pack()}
    if any(isinstance(model, kind) for kind in packing.KINDS.values()):
        return "estimator", {"estimator": packing.pack(model), "file": model._file_part}
    raise TypeError(f"save takes a fitted rosenblatt model and then a path, not a {type(model).__name__}.")


def _unpack(kind: str, content: dict) -> Any:
    if kind == "tagger":
        from rosenblatt.tagging import packing as tagger_packing

        return tagger_packing.unpack(content)
    if kind == "checkpoint":
        raise ValueError("it is a checkpoint, not a model. Finish the run with train --resume")
    model_file.require(kind in ("estimator", "table", "textbook"), "the model's kind")
    from rosenblatt.estimators import packing

    estimator = packing.unpack(content["estimator"])
    if kind == "textbook":
        from rosenblatt import textbook

        return textbook._restore(content["preset"], content["settings"], estimator, content["curve"])
    if kind == "estimator" and content["file"] is None:
        return estimator
    from rosenblatt.tables.classifier import TableClassifier
    from rosenblatt.tables.model import Model

    model_file.require(("schema" in content["file"]) == (kind == "table"), "the model's kind")
    trained = Model.unpack(content["file"], estimator)
    if kind == "estimator":
        estimator._file_part = content["file"]
        return estimator
    settings: dict[str, Any] = {
        name: tuple(value) if type(value) is list else value for name, value in content["settings"].items()
    }
    model = TableClassifier(content["given"] and packing.unpack_settings(content["given"]), **settings)
    model._check_params()
    model._model, model.notes_ = trained, list(map(str, content["notes"]))
    return model


def save(model: Any, path: str | os.PathLike, *, compact: bool = False) -> None:
    """Write a fitted model, with all that it needs to go on training. If that fails, an old file stays whole.

    ``compact`` drops a tagger's training state.
    """
    model_file.write(path, *_pack(model, compact))


def load(path: str | os.PathLike) -> Any:
    """Read a model that ``save`` or the command wrote. It runs no code; a bad file raises ``ValueError``."""
    with model_file.reading(path) as (kind, content):
        return _unpack(kind, content)
