"""An estimator as the tree of settings and arrays that a model file holds, and back."""

from typing import Any

import numpy as np

from rosenblatt.engine.state import State, check_size
from rosenblatt.estimators import inputs
from rosenblatt.estimators.adaline import Adaline
from rosenblatt.estimators.base import LinearClassifier
from rosenblatt.estimators.perceptron import AveragedPerceptron, Perceptron, PocketPerceptron
from rosenblatt.formats.model_file import pack_strings, require, unpack_strings

KINDS: dict[str, type[LinearClassifier]] = {
    kind.__name__: kind for kind in (Perceptron, AveragedPerceptron, PocketPerceptron, Adaline)
}


def plain(value: Any, what: str) -> Any:
    """A value that JSON gives back unchanged."""
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | None):
        raise ValueError(f"Cannot save {what} of type {type(value).__name__}. Use text or numbers.")
    return value


def pack_settings(estimator: LinearClassifier) -> dict:
    kind = next(kind for kind in type(estimator).__mro__ if kind in KINDS.values())
    settings = {name: getattr(estimator, name) for name in kind().get_params()}
    if isinstance(settings["random_state"], np.random.RandomState):
        settings["random_state"] = None  # a generator is no setting that a file can hold
    weights = settings.pop("class_weight")
    if isinstance(weights, dict):  # JSON's keys are text only
        weights = [[plain(label, "a label"), float(weight)] for label, weight in weights.items()]
    settings = {name: plain(value, name) for name, value in settings.items()}
    return {"kind": kind.__name__, "settings": {**settings, "class_weight": weights}}


def unpack_settings(saved: dict) -> LinearClassifier:
    estimator = KINDS[saved["kind"]](**saved["settings"])
    if isinstance(estimator.class_weight, list):
        estimator.class_weight = dict(estimator.class_weight)
    estimator._check_params()
    return estimator


def _pack_classes(classes: np.ndarray) -> dict:
    if classes.dtype.kind in "OUT":
        return {"type": classes.dtype.kind, "values": [plain(label, "a label") for label in classes.tolist()]}
    return {"type": classes.dtype.str, "bytes": np.frombuffer(classes.tobytes(), np.uint8)}


def _unpack_classes(saved: dict) -> np.ndarray:
    if "values" in saved:
        dtypes: dict[str, Any] = {"O": object, "U": str, "T": "T"}
        classes = np.array([plain(label, "a label") for label in saved["values"]], dtypes[saved["type"]])
    else:
        require(np.dtype(saved["type"]).kind in "biufSMm", "the type of the classes")
        classes = np.frombuffer(saved["bytes"].tobytes(), saved["type"]).copy()
    require(len(classes) and np.array_equal(classes, inputs.find_classes(classes)), "the list of classes")
    check_size(len(classes), 1)
    return classes


def pack(estimator: LinearClassifier) -> dict:
    state, names = estimator._fitted(), getattr(estimator, "feature_names_in_", None)
    return {
        **pack_settings(estimator),
        "classes": _pack_classes(estimator.classes_),
        "feature_names": None if names is None else pack_strings(names),
        "state": state.pack(),
    }


def unpack(saved: dict) -> LinearClassifier:
    estimator, state = unpack_settings(saved), State.unpack(saved["state"])
    estimator.classes_ = classes = _unpack_classes(saved["classes"])
    outputs, estimator.n_features_in_ = state.weights.shape
    sound = outputs == inputs.outputs_for(len(classes)) and len(state.class_totals) in (0, len(classes))
    require(sound and bool(state.sums.size) == estimator._averaged, "the shape of the weights")
    if saved["feature_names"] is not None:
        estimator.feature_names_in_ = np.array(unpack_strings(saved["feature_names"]), object)
        require(len(estimator.feature_names_in_) == estimator.n_features_in_, "the list of feature names")
    estimator._adopt(state)
    return estimator
