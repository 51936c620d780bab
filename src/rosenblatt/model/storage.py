"""A model as the tree of settings and arrays that its file holds, and back. See docs/model-file.md."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.formats import model_file, stored
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms, migrations
from rosenblatt.model.array_layout import ArrayLayout
from rosenblatt.model.early_rows import EarlyRows
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile
from rosenblatt.model.recent_scores import RecentScores
from rosenblatt.model.saved_kinds import PRESETS, AnyModel, for_tagger
from rosenblatt.model.settings import Settings
from rosenblatt.model.sparse_layout import SparseLayout
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tasks.registry import TASKS

_LAYOUTS: dict[str, Any] = {layout.kind: layout for layout in (ArrayLayout, SparseLayout, TableLayout)}
_FIELDS: dict = {"notes": list, "preset": str | None}
_FIELDS |= dict.fromkeys(("learner", "layout", "task", "state"), dict)
_FIELDS |= dict.fromkeys(("settings", "early", "profile", "recent"), dict | None)


def _pack_setting(name: str, value: Any) -> Any:
    if isinstance(value, np.random.RandomState):
        return None  # a generator is no setting that a file can hold
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, dict):  # JSON's keys are text only
        return [[stored.plain(label, "a label"), float(weight)] for label, weight in value.items()]
    if not isinstance(value, str) and hasattr(value, "__iter__"):
        return [stored.plain(item, name) for item in value]
    return stored.plain(value, name)


def _known(saved: dict, names: Sequence[str], what: str) -> dict:
    """A setting that a file lacks is newer than the file, and has its default."""
    for name in saved.keys() - set(names):
        raise stored.from_the_future(what, name)
    return saved


def _pack_learner(learner: Learner) -> dict:
    settings = {name: _pack_setting(name, value) for name, value in learner.settings().items()}
    return {"kind": algorithms.of(learner).name, **settings}


def _unpack_learner(saved: dict) -> Learner:
    algorithm, settings = stored.kind_named(algorithms.by_name(), saved, "learner")
    learner = algorithm.learner_type(**_known(settings, algorithm.learner_type.setting_names(), "learner"))
    if isinstance(sizes := settings.get("hidden_layer_sizes"), list):  # JSON has no tuples
        learner = replace(learner, hidden_layer_sizes=tuple(sizes))
    if isinstance(learner.class_weight, list):
        return replace(learner, class_weight=dict(learner.class_weight))
    return learner


def _pack_settings(settings: Settings) -> dict:
    packed = {name: _pack_setting(name, getattr(settings, name)) for name in Settings.names()}
    return {**packed, "learner": settings.learner and _pack_learner(settings.learner)}


def _unpack_settings(saved: dict) -> Settings:
    given: dict[str, Any] = {
        name: tuple(value) if type(value) is list else value
        for name, value in _known(saved, ["learner", *Settings.names()], "settings").items()
    }
    return Settings(
        **{**given, "learner": None if saved["learner"] is None else _unpack_learner(saved["learner"])}
    )


def pack(model: Model) -> dict:
    return {
        "learner": _pack_learner(model.learner),
        "layout": {"kind": model.layout.kind, **model.layout.pack()},
        "task": {"kind": model.task.name, **model.task.pack()},
        "state": stored.pack(model.state),
        "settings": model.settings and _pack_settings(model.settings),
        "notes": model.notes,
        "preset": model.preset,
        "profile": model.profile and stored.pack(model.profile),
        "early": model.early and model.early.pack(),
        "recent": model.recent and stored.pack(model.recent),
    }


def _check(model: Model) -> None:
    stored.require(model.state.shape == (model.task.outputs, model.layout.width), "shape of the weights")
    stored.require(len(model.state.class_totals) in (0, model.task.strata), "class totals")
    stored.require((model.settings is not None) == isinstance(model.layout, TableLayout), "settings")
    if model.preset is not None:
        if model.preset not in PRESETS:
            raise stored.from_the_future("preset", model.preset)
        stored.require(PRESETS[model.preset].algorithm == algorithms.of(model.learner).name, "preset")
    stored.require(model.task.fits(model.layout.width, model.early.labels if model.early else []), "task")
    if model.profile:
        stored.require(model.settings and model.profile.fits(model.schema), "profile")
    stored.require(algorithms.of(model.learner).can_learn(model.task), "task")
    model.learner.check()
    if model.settings:
        model.settings.check()


def unpack(saved: dict) -> Model:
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
    )
    model.settings = None if fields["settings"] is None else _unpack_settings(fields["settings"])
    model.early = None if fields["early"] is None else EarlyRows.unpack(fields["early"])
    model.profile = (
        None if fields["profile"] is None else stored.unpack(Profile, fields["profile"], "profile")
    )
    model.recent = (
        None if fields["recent"] is None else stored.unpack(RecentScores, fields["recent"], "recent")
    )
    _check(model)
    return model


def write(
    model: AnyModel, path: str | os.PathLike, compact: bool = False, subclass: str | None = None
) -> None:
    """Save a ``Model`` or a tagger's. ``subclass`` names the user's own class that held it."""
    if isinstance(model, Model):
        if compact:
            raise ValueError("compact applies to a Tagger only.")
        with model.state.lock:
            model_file.write(path, "classifier", {**pack(model), "subclass": subclass})
    else:
        with model.lock:
            model_file.write(path, "tagger", {**for_tagger("pack")(model, compact), "subclass": subclass})


def read_with_subclass(path: str | os.PathLike) -> tuple[AnyModel, str | None]:
    with model_file.reading(path) as saved:
        kind, content, _ = migrations.current(saved)
        if kind == "checkpoint":
            raise Refusal("is_checkpoint")
        if kind not in ("classifier", "tagger"):
            raise stored.from_the_future("kind", kind)
        subclass = content.pop("subclass")
        if kind == "classifier":
            return unpack(content), subclass
        return for_tagger("unpack")(content), subclass


def read(path: str | os.PathLike) -> AnyModel:
    """Return the ``Model`` or ``TaggerModel`` that a file holds."""
    return read_with_subclass(path)[0]
