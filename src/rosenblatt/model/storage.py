"""Saving and loading models: converting between a ``Model`` and a file's content (docs/model-file.md)."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.formats import model_file, stored
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms, migrations
from rosenblatt.model.array_layout import ArrayLayout
from rosenblatt.model.early_rows import EarlyRows
from rosenblatt.model.horizon import Horizon
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile
from rosenblatt.model.recent_scores import RecentScores
from rosenblatt.model.saved_kinds import PRESETS, AnyModel, for_tagger
from rosenblatt.model.settings import Settings
from rosenblatt.model.sparse_layout import SparseLayout
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.model.training_score import TrainingScore
from rosenblatt.tasks.registry import TASKS

_LAYOUTS: dict[str, Any] = {layout.kind: layout for layout in (ArrayLayout, SparseLayout, TableLayout)}
# The top-level fields of a stored model, with their types.
_FIELDS: dict[str, Any] = {
    "notes": list,
    "preset": str | None,
    "learner": dict,
    "layout": dict,
    "task": dict,
    "state": dict,
    "settings": dict | None,
    "early": dict | None,
    "profile": dict | None,
    "recent": dict | None,
    "training_score": dict | None,
    "horizon": Horizon | None,
}


def _pack_setting(name: str, value: Any) -> Any:
    """Return a setting's value in a form that JSON can hold. ``name`` is for the error if it cannot."""
    if isinstance(value, np.random.RandomState):
        return None  # a generator is no setting that a file can hold
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, dict):  # JSON's keys are text only
        return [[stored.plain(label, "a label"), float(weight)] for label, weight in value.items()]
    if not isinstance(value, str) and hasattr(value, "__iter__"):
        return [stored.plain(item, name) for item in value]
    return stored.plain(value, name)


def _refuse_unknown(saved: dict, names: Sequence[str], what: str) -> None:
    """Refuse saved settings that include one outside ``names``, since a later release must have written it.

    A missing setting is fine: it is newer than the file, and gets its default. ``what`` names the part read.
    """
    unknown = saved.keys() - set(names)
    if unknown:
        raise stored.from_the_future(what, unknown.pop())


def _pack_learner(learner: Learner) -> dict:
    """Return a learner's algorithm name and settings as a dict to store in a model file."""
    settings = {name: _pack_setting(name, value) for name, value in learner.settings().items()}
    return {"kind": algorithms.of(learner).name, **settings}


def _unpack_learner(saved: dict) -> Learner:
    """Rebuild a learner from its algorithm's name and its settings, as a model file holds them."""
    algorithm, settings = stored.kind_named(algorithms.by_name(), saved, "learner")
    learner_type = algorithm.learner_type
    _refuse_unknown(settings, learner_type.setting_names(), "learner")
    learner = learner_type(**settings)
    layer_sizes = settings.get("hidden_layer_sizes")
    if isinstance(layer_sizes, list):  # JSON has no tuples
        learner = replace(learner, hidden_layer_sizes=tuple(layer_sizes))
    if isinstance(learner.class_weight, list):  # stored as pairs of a label and a weight
        learner = replace(learner, class_weight=dict(learner.class_weight))
    return learner


def _pack_settings(settings: Settings) -> dict:
    """Return a table model's training settings as a dict to store in a model file."""
    packed = {name: _pack_setting(name, getattr(settings, name)) for name in Settings.names()}
    packed["learner"] = _pack_learner(settings.learner) if settings.learner else None
    return packed


def _unpack_settings(saved: dict) -> Settings:
    """Rebuild a table model's training settings from a model file's dict. Lists become tuples."""
    _refuse_unknown(saved, ["learner", *Settings.names()], "settings")
    values = dict(saved)
    for name, value in saved.items():
        if type(value) is list:
            values[name] = tuple(value)
    if saved["learner"] is not None:
        values["learner"] = _unpack_learner(saved["learner"])
    return Settings(**values)


def _pack_optional(pack_part: Callable[[Any], dict | None], part: object) -> dict | None:
    """Return ``pack_part(part)``, or None if the model lacks that part."""
    return None if part is None else pack_part(part)


def pack(model: Model) -> dict:
    """Return a model as the nested dict of plain values and arrays that a model file holds."""
    return {
        "learner": _pack_learner(model.learner),
        "layout": {"kind": model.layout.kind, **model.layout.pack()},
        "task": {"kind": model.task.name, **model.task.pack()},
        "state": stored.pack(model.state),
        "settings": _pack_optional(_pack_settings, model.settings),
        "notes": model.notes,
        "preset": model.preset,
        "profile": _pack_optional(stored.pack, model.profile),
        "early": _pack_optional(EarlyRows.pack, model.early),
        "recent": _pack_optional(stored.pack, model.recent),
        "training_score": _pack_optional(stored.pack, model.training_score),
        "horizon": _pack_optional(stored.pack, model.horizon),
    }


def _check(model: Model) -> None:
    """Refuse a loaded model whose parts do not fit together. The kernels rely on this for their bounds."""
    task = model.task
    width = model.layout.width
    algorithm = algorithms.of(model.learner)
    stored.require(model.state.shape == (task.outputs, width), "shape of the weights")
    stored.require(len(model.state.class_totals) in (0, task.strata), "class totals")
    has_settings = model.settings is not None
    stored.require(has_settings == isinstance(model.layout, TableLayout), "settings")
    if model.preset is not None:
        if model.preset not in PRESETS:
            raise stored.from_the_future("preset", model.preset)
        stored.require(PRESETS[model.preset].algorithm == algorithm.name, "preset")
    early_labels = model.early.labels if model.early else []
    stored.require(task.fits(width, early_labels), "task")
    if model.profile:
        stored.require(has_settings and model.profile.fits(model.schema), "profile")
    if model.horizon:
        stored.require(has_settings and model.horizon.fits(model.schema), "horizon")
    stored.require(algorithm.can_learn(task), "task")
    model.learner.check()
    if model.settings:
        model.settings.check()


def unpack(saved: dict) -> Model:
    """Rebuild a model from the dict that ``pack`` returned. Raise a ``Refusal`` if it is malformed."""
    fields = stored.take(saved, _FIELDS, "model")
    learner = _unpack_learner(fields["learner"])
    layout_type, layout = stored.kind_named(_LAYOUTS, fields["layout"], "layout")
    task_type, task = stored.kind_named(TASKS, fields["task"], "task")
    model = Model(
        learner,
        layout_type.unpack(layout),
        task_type.unpack(task),
        stored.unpack(learner.stored_state_type(fields["state"]), fields["state"], "weights or counters"),
        notes=list(map(str, fields["notes"])),
        preset=fields["preset"],
        horizon=fields["horizon"],
    )
    if fields["settings"] is not None:
        model.settings = _unpack_settings(fields["settings"])
    if fields["early"] is not None:
        model.early = EarlyRows.unpack(fields["early"])
    if fields["profile"] is not None:
        model.profile = stored.unpack(Profile, fields["profile"], "profile")
    if fields["recent"] is not None:
        model.recent = stored.unpack(RecentScores, fields["recent"], "recent")
    if fields["training_score"] is not None:
        model.training_score = stored.unpack(TrainingScore, fields["training_score"], "score")
    _check(model)
    return model


def write(
    model: AnyModel, path: str | os.PathLike, compact: bool = False, subclass: str | None = None
) -> None:
    """Save a ``Model`` or a ``TaggerModel`` to a file.

    ``compact`` asks for a tagger's smaller form. If the model was held by the user's own subclass of an
    estimator, ``subclass`` is that class's name, so that loading can warn of its loss.
    """
    if isinstance(model, Model):
        if compact:
            raise ValueError("compact applies to a Tagger only.")
        with model.state.lock:
            # The kind "classifier" is that of every ``Model``, a regressor's too.
            model_file.write(path, "classifier", {**pack(model), "subclass": subclass})
    else:
        with model.lock:
            pack_tagger = for_tagger("pack")
            model_file.write(path, "tagger", {**pack_tagger(model, compact), "subclass": subclass})


def read_with_subclass(path: str | os.PathLike) -> tuple[AnyModel, str | None]:
    """Load a model file of any released version.

    Return the model, and the name of the user's subclass that it was saved from, or None.
    """
    with model_file.reading(path) as saved:
        kind, content, _ = migrations.current(saved)
        if kind == "checkpoint":
            raise Refusal("is_checkpoint")
        if kind not in ("classifier", "tagger"):
            raise stored.from_the_future("kind", kind)
        subclass = content.pop("subclass")
        if kind == "classifier":
            return unpack(content), subclass
        unpack_tagger = for_tagger("unpack")
        return unpack_tagger(content), subclass


def read(path: str | os.PathLike) -> AnyModel:
    """Return the ``Model`` or ``TaggerModel`` that a file holds."""
    return read_with_subclass(path)[0]
