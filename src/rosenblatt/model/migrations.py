"""Bringing an older file's content up to date, a version at a time. Unknown fields are carried along."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rosenblatt.formats import stored
from rosenblatt.formats.model_file import VERSION, Saved
from rosenblatt.model.saved_kinds import for_tagger

_ALGORITHMS_1 = {
    "Perceptron": "perceptron",
    "AveragedPerceptron": "averaged",
    "PocketPerceptron": "pocket",
    "Adaline": "adaline",
}
_OWN_STATE_1 = {"averaged": ("sums", "bias_sums"), "pocket": ("pocket", "pocket_bias"), "adaline": ("rate",)}
_FINGERPRINT_1 = {
    "the model of --from": "base",
    "the data, or how its columns are read,": "data",
    "the number of blocks, which follows --memory,": "blocks",
}


def _learner_1(saved: dict) -> dict:
    return {"kind": _ALGORITHMS_1.get(saved["kind"], saved["kind"]), **saved["settings"]}


def _state_1(saved: dict, algorithm: str) -> dict:
    """In version 1, every state had the fields of every learner."""
    others = {name for kind, names in _OWN_STATE_1.items() if kind != algorithm for name in names}
    state = {name: value for name, value in saved.items() if name not in others}
    if algorithm == "pocket" and not state["pocket"].size:
        state["pocket"], state["pocket_bias"] = state["weights"].copy(), state["bias"].copy()
    return state


def _schema_1(saved: dict) -> dict:
    """In version 1, a column was its own term."""
    schema = dict(saved)
    terms = []
    for n, column in enumerate(schema["columns"]):
        if column["kind"] in ("number", "date"):
            column["had_gaps"] = column.pop("flagged")
            column |= {"clock": False, "constant": False, "unit": None}
            terms.append({"kind": "line", "columns": [n], "standardised": column.pop("standardised")})
        else:
            terms.append({"kind": "n-grams" if column["kind"] == "text" else "one-hot", "columns": [n]})
    header = {"names": schema.pop("source"), "named": schema.pop("named"), "label": schema.pop("label")}
    return {**schema, "kind": "table", "header": header, "terms": terms, "optional": []}


def _calibration_1(saved: list, state: dict) -> dict:
    """In version 1, a calibration did not keep its rows' number. By default it was a fifth of an epoch."""
    slope, offset = saved
    return {"slope": slope, "offset": offset, "rows": state["steps"] // max(state["epoch"], 1) // 5}


def _settings_1(content: dict, learner: dict, layout: dict) -> dict:
    """In version 1, the command did not save its chosen defaults, or flags that had no parameter."""
    given = content["given"] and _learner_1(content["given"])
    if (
        given
        and given["kind"] == learner["kind"] == "averaged"
        and given["min_margin"] != learner["min_margin"]
    ):
        given = dict(learner)
    columns = layout["columns"]
    return {
        **content["settings"],
        "learner": given,
        "hash_bits": max(column.get("bits", 0) for column in columns) or None,
        "match_case": any(column.get("match_case", False) for column in columns),
        "missing": layout["missing"],
    }


def _classifier_1(kind: str, content: dict) -> dict:
    """In version 1, a classifier was an estimator, wrapped in one of three ways."""
    estimator = content.pop("estimator")
    file = content.pop("file", None) or {}
    learner = _learner_1(estimator)
    state = _state_1(estimator["state"], learner["kind"])
    layout: dict[str, Any]
    if "schema" in file:
        layout = _schema_1(file["schema"])
    elif "indices" in file:
        layout = {"kind": "sparse", "features": file["indices"].pop("width"), **file["indices"]}
    else:
        layout = {
            "kind": "array",
            "features": np.shape(state["weights"])[-1],
            "names": estimator["feature_names"],
        }
    model = {
        "learner": learner,
        "layout": layout,
        "labels": {"classes": estimator["classes"], **file.get("labels", {"names": None, "flipped": False})},
        "state": state,
        "calibration": _calibration_1(file["calibration"], state) if file.get("calibration") else None,
        "settings": _settings_1(content, learner, layout) if kind == "table" else None,
        "notes": content.get("notes", []),
        "preset": content.get("preset"),
        "cutoff": None,
        "early": None,
        "profile": None,
    }
    if kind == "textbook":
        state["history"] = content["curve"]
        settings = content["settings"]
        learner |= {
            "eta0": settings["eta"],
            "max_iter": settings["n_iter"],
            "random_state": settings["random_state"],
        }
    return {**{name: content[name] for name in content.keys() - {"given", "curve"}}, **model}


def _checkpoint_1(content: dict) -> dict:
    fingerprint = {_FINGERPRINT_1.get(name, name): value for name, value in content["fingerprint"].items()}
    algorithm = _ALGORITHMS_1[fingerprint["--algorithm"]]
    fingerprint["--algorithm"] = algorithm
    fits = {
        name: {**fit, "state": _state_1(fit["state"], algorithm)} for name, fit in content["fits"].items()
    }
    return {**content, "fingerprint": fingerprint, "fits": fits}


def _from_1(kind: str, content: dict) -> tuple[str, dict]:
    if kind == "checkpoint":
        return kind, _checkpoint_1(content)
    if kind in ("estimator", "table", "textbook"):
        kind, content = "classifier", _classifier_1(kind, content)
    return kind, {**content, "subclass": None}


def _from_2(kind: str, content: dict) -> tuple[str, dict]:
    if kind == "tagger":
        return kind, for_tagger("from_version_2")(content)
    if kind != "classifier":
        return kind, content
    content["task"] = {
        "kind": "classes",
        "sure_from": None,
        **{name: content.pop(name) for name in ("labels", "calibration", "cutoff")},
    }
    content["recent"] = None
    if content["profile"]:
        content["profile"] |= {"term_sizes": np.zeros(0), "medians": np.zeros(0), "median_rows": 0}
    if calibration := content["task"]["calibration"]:
        calibration["exact"] = False
    if (layout := content["layout"])["kind"] == "table":
        layout["header"]["subheadings"] = stored.pack_strings([])
        for column in layout["columns"]:
            if column["kind"] in ("number", "date"):
                column |= {"low": None, "high": None}
            elif column["kind"] == "text":
                column |= {"encoder": None, "centre": np.zeros(0)}
        for term in layout["terms"]:
            if term["kind"] == "line":
                term["direction"] = 0
    return kind, content


_STEPS: dict[int, Callable[[str, dict], tuple[str, dict]]] = {1: _from_1, 2: _from_2}


def current(saved: Saved) -> Saved:
    kind, content, version = saved
    stored.require(version >= 1, "version")
    for older in range(version, VERSION):
        kind, content = _STEPS[older](kind, content)
    return Saved(kind, content, VERSION)
