"""Upgrading the content of an older model file to the current format, one version at a time.

A name that ends in a number deals with that version of the format. Unknown fields are carried along.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rosenblatt.formats import stored
from rosenblatt.formats.model_file import VERSION, Saved
from rosenblatt.model.saved_kinds import for_tagger

# Version 1 named an algorithm by its class.
_ALGORITHMS_1 = {
    "Perceptron": "perceptron",
    "AveragedPerceptron": "averaged",
    "PocketPerceptron": "pocket",
    "Adaline": "adaline",
}
# The fields of a state that only one algorithm uses.
_OWN_STATE_1 = {"averaged": ("sums", "bias_sums"), "pocket": ("pocket", "pocket_bias"), "adaline": ("rate",)}
# Version 1 used phrases of an error message as the keys of a checkpoint's fingerprint.
_FINGERPRINT_1 = {
    "the model of --from": "base",
    "the data, or how its columns are read,": "data",
    "the number of blocks, which follows --memory,": "blocks",
}


def _learner_1(saved: dict) -> dict:
    """Convert a version 1 estimator's class name and settings into a version 2 learner."""
    algorithm = _ALGORITHMS_1.get(saved["kind"], saved["kind"])
    return {"kind": algorithm, **saved["settings"]}


def _state_1(saved: dict, algorithm: str) -> dict:
    """Convert a version 1 state, which had the fields of every algorithm, keeping only ``algorithm``'s."""
    unused = {name for owner, names in _OWN_STATE_1.items() if owner != algorithm for name in names}
    state = {name: value for name, value in saved.items() if name not in unused}
    if algorithm == "pocket" and not state["pocket"].size:
        state["pocket"] = state["weights"].copy()
        state["pocket_bias"] = state["bias"].copy()
    return state


def _schema_1(saved: dict) -> dict:
    """Convert a version 1 schema into a version 2 table layout, by giving each column one linear term."""
    schema = dict(saved)
    terms = []
    for n, column in enumerate(schema["columns"]):
        if column["kind"] in ("number", "date"):
            column["had_gaps"] = column.pop("flagged")
            column |= {"clock": False, "constant": False, "unit": None}
            terms.append({"kind": "line", "columns": [n], "standardised": column.pop("standardised")})
        elif column["kind"] == "text":
            terms.append({"kind": "n-grams", "columns": [n]})
        else:
            terms.append({"kind": "one-hot", "columns": [n]})
    header = {"names": schema.pop("source"), "named": schema.pop("named"), "label": schema.pop("label")}
    return {**schema, "kind": "table", "header": header, "terms": terms, "optional": []}


def _layout_1(file: dict, estimator: dict, state: dict) -> dict:
    """Return the version 2 layout for a version 1 classifier. ``file`` describes any training file."""
    if "schema" in file:
        return _schema_1(file["schema"])
    if "indices" in file:
        width = file["indices"].pop("width")
        return {"kind": "sparse", "features": width, **file["indices"]}
    width = np.shape(state["weights"])[-1]
    return {"kind": "array", "features": width, "names": estimator["feature_names"]}


def _calibration_1(saved: list | None, state: dict) -> dict | None:
    """Convert a version 1 calibration, which was [slope, offset] and did not record its number of rows."""
    if not saved:
        return None
    slope, offset = saved
    training_rows = state["steps"] // max(state["epoch"], 1)
    return {"slope": slope, "offset": offset, "rows": training_rows // 5}  # a fifth was held out by default


def _settings_1(content: dict, learner: dict, layout: dict) -> dict:
    """Convert a version 1 table model's settings, recovering from its layout those that were not saved."""
    requested = _learner_1(content["given"]) if content["given"] else None
    if requested:
        # The command did not save the defaults that it chose, so they are taken from the fitted learner.
        are_averaged = requested["kind"] == "averaged" and learner["kind"] == "averaged"
        if are_averaged and requested["min_margin"] != learner["min_margin"]:
            requested = dict(learner)
    columns = layout["columns"]
    hash_bits = max(column.get("bits", 0) for column in columns)
    return {
        **content["settings"],
        "learner": requested,
        "hash_bits": hash_bits or None,
        "match_case": any(column.get("match_case", False) for column in columns),
        "missing": layout["missing"],
    }


def _classifier_1(kind: str, content: dict) -> dict:
    """Convert a version 1 model of ``kind`` "estimator", "table" or "textbook" to a version 2 classifier."""
    estimator = content.pop("estimator")
    file = content.pop("file", None) or {}
    learner = _learner_1(estimator)
    state = _state_1(estimator["state"], learner["kind"])
    layout = _layout_1(file, estimator, state)
    class_names = file.get("labels", {"names": None, "flipped": False})
    model = {
        "learner": learner,
        "layout": layout,
        "labels": {"classes": estimator["classes"], **class_names},
        "state": state,
        "calibration": _calibration_1(file.get("calibration"), state),
        "settings": None,
        "notes": content.get("notes", []),
        "preset": content.get("preset"),
        "cutoff": None,
        "early": None,
        "profile": None,
    }
    if kind == "table":
        model["settings"] = _settings_1(content, learner, layout)
    if kind == "textbook":
        state["history"] = content["curve"]
        settings = content["settings"]
        learner["eta0"] = settings["eta"]
        learner["max_iter"] = settings["n_iter"]
        learner["random_state"] = settings["random_state"]
    other_fields = {name: value for name, value in content.items() if name not in ("given", "curve")}
    return {**other_fields, **model}


def _checkpoint_1(content: dict) -> dict:
    """Convert a version 1 checkpoint: its fingerprint of the run, and the state of each unfinished fit."""
    fingerprint = {_FINGERPRINT_1.get(name, name): value for name, value in content["fingerprint"].items()}
    algorithm = _ALGORITHMS_1[fingerprint["--algorithm"]]
    fingerprint["--algorithm"] = algorithm
    fits = {}
    for name, fit in content["fits"].items():
        fits[name] = {**fit, "state": _state_1(fit["state"], algorithm)}
    return {**content, "fingerprint": fingerprint, "fits": fits}


def _from_1(kind: str, content: dict) -> tuple[str, dict]:
    """Return a version 1 file's kind and content as version 2 has them."""
    if kind == "checkpoint":
        return kind, _checkpoint_1(content)
    if kind in ("estimator", "table", "textbook"):
        content = _classifier_1(kind, content)
        kind = "classifier"
    return kind, {**content, "subclass": None}


def _upgrade_table_layout_2(layout: dict) -> None:
    """Add to a version 2 table layout the fields that version 3 introduced, with neutral values."""
    layout["header"]["subheadings"] = stored.pack_strings([])
    for column in layout["columns"]:
        if column["kind"] in ("number", "date"):
            column |= {"low": None, "high": None}
        elif column["kind"] == "text":
            column |= {"encoder": None, "centre": np.zeros(0)}
    for term in layout["terms"]:
        if term["kind"] == "line":
            term["direction"] = 0


def _from_2(kind: str, content: dict) -> tuple[str, dict]:
    """Return a version 2 file's kind and content as version 3 has them, where the classes are in a task."""
    if kind == "tagger":
        return kind, for_tagger("from_version_2")(content)
    if kind != "classifier":
        return kind, content
    task: dict[str, Any] = {"kind": "classes", "sure_from": None}
    for name in ("labels", "calibration", "cutoff"):
        task[name] = content.pop(name)
    if task["calibration"]:
        task["calibration"]["exact"] = False
    content["task"] = task
    content["recent"] = None
    if content["profile"]:
        content["profile"] |= {"term_sizes": np.zeros(0), "medians": np.zeros(0), "median_rows": 0}
    if content["layout"]["kind"] == "table":
        _upgrade_table_layout_2(content["layout"])
    return kind, content


def _upgrade_settings_3(content: dict) -> None:
    """Make a version 3 model's settings ask for what they meant then, since the defaults have changed."""
    settings = content["settings"]
    if not settings:
        return
    settings["time"] = "none"
    if "ranges" in content["task"]:  # as only an amount has
        settings["link"] = "identity"
    if settings.get("algorithm") == "auto" and settings.get("terms") == "linear":
        settings["terms"] = None
    if content["task"]["kind"] == "classes" and not settings["learner"]:
        settings["algorithm"] = settings.get("algorithm") or "averaged"


def _upgrade_numbers_3(column: dict) -> None:
    """Make a version 3 column of numbers or dates read as it did: no outlier limits, and no dash as 0."""
    column |= {"low_fence": None, "high_fence": None, "keeps_strays": False, "zero_dashes": "none"}


def _upgrade_encoder_3(holder: dict) -> None:
    """Make the encoder of a version 3 text column or tagger give the vectors that it gave then."""
    if holder.get("encoder"):
        holder["encoder"] |= {"prompt": "", "pools_prompt": True, "has_layers": False, "extra_sha256": ""}


def _upgrade_layout_3(layout: dict) -> None:
    """Add to a version 3 layout the fields that version 4 introduced, with neutral values."""
    for column in layout.get("columns", ()):
        if column["kind"] in ("number", "date"):
            _upgrade_numbers_3(column)
        if column["kind"] == "text":
            _upgrade_encoder_3(column)
        if column["kind"] == "date":
            column |= {"period": "", "example": "", "point_one": 0, "zone": ""}
            column["parts"] = stored.pack_strings([])
    if layout["kind"] == "table":
        layout["header"]["indicators"] = stored.pack_strings([])
        for term in layout["terms"]:
            if term["kind"] == "n-grams":
                term["vector_weight"] = 2.0


def _upgrade_task_3(task: dict) -> None:
    """Add to a version 3 task the fields that version 4 introduced, with neutral values."""
    if "ranges" in task:  # as only an amount has
        task["link"] = {"name": "identity", "scale": 1.0, "is_bounded": False}
    if task.get("ranges"):  # all rows were one band
        ranges = task["ranges"]
        ranges.update(errors=ranges["errors"][None], centres=np.zeros(1), zeros=np.zeros(1), growth=0.0)
    if "column" in task:
        _upgrade_numbers_3(task["column"])
    if task.get("calibration"):
        task["calibration"]["shifts"] = np.zeros(0)


def _upgrade_state_3(state: dict) -> None:
    """Turn the history of a version 3 network, which summed each epoch's loss, into means over the rows."""
    if "networks" in state and state["steps"]:
        rows_per_epoch = state["steps"] / max(state["epoch"], 1)
        state["history"] = [loss / rows_per_epoch for loss in state["history"]]


def _from_3(kind: str, content: dict) -> tuple[str, dict]:
    """Return a version 3 file's kind and content as version 4 has them."""
    if kind == "tagger":
        _upgrade_encoder_3(content.get("vectors", {}))
    if kind != "classifier":
        return kind, content
    content["horizon"] = None
    _upgrade_settings_3(content)
    _upgrade_layout_3(content["layout"])
    _upgrade_task_3(content["task"])
    _upgrade_state_3(content["state"])
    content["training_score"] = None
    if content["profile"]:
        content["profile"] |= {"weight_unit": None, "digests": [], "least_known": np.zeros(0)}
    return kind, content


# For each older version, the function that upgrades a file's kind and content to the next version.
_STEPS: dict[int, Callable[[str, dict], tuple[str, dict]]] = {1: _from_1, 2: _from_2, 3: _from_3}


def current(saved: Saved) -> Saved:
    """Return a model file's content upgraded to the current version of the format."""
    kind, content, version = saved
    stored.require(version >= 1, "version")
    for older_version in range(version, VERSION):
        kind, content = _STEPS[older_version](kind, content)
    return Saved(kind, content, VERSION)
