"""From the vectors of a text's pieces to one vector: the pooling, and any layers that follow it."""

from collections.abc import Callable

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from rosenblatt.messages import Refusal
from rosenblatt.vectors.files import EncoderFiles

Array = np.ndarray
Layer = Callable[[Array], Array]
# By the names of PyTorch's classes.
_ACTIVATIONS: dict[str, Layer] = {
    "Identity": lambda vector: vector,
    "Tanh": np.tanh,
    "ReLU": lambda vector: np.maximum(vector, 0),
}


def unit_length(vectors: Array) -> Array:
    """Return a vector, or each row of a matrix, scaled to length 1. A vector of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, np.float32(1e-12))


def pooled(output: Array, pooling: str, skipped: int = 0) -> Array:
    """Return one vector for a text, by pooling the network's ``output``, which has a row for each token.

    ``pooling`` names the method, such as "mean". The first ``skipped`` tokens are a prompt that should not
    count.
    """
    if pooling == "model":  # the network has already pooled the rows
        return output
    if pooling == "cls":
        return output[0]
    if pooling == "lasttoken":
        return output[-1]
    skipped = min(skipped, len(output) - 1)
    rows = output[skipped:]
    if pooling == "max":
        return rows.max(axis=0)
    if pooling == "weightedmean":
        return np.average(rows, axis=0, weights=np.arange(skipped + 1, len(output) + 1, dtype=np.float32))
    if pooling == "mean_sqrt_len":
        return rows.sum(axis=0) / len(rows) ** 0.5
    return rows.mean(axis=0)


def _dense_layer(files: EncoderFiles, folder: str, width: int) -> tuple[Layer, int]:
    """Load the dense layer in an encoder's ``folder``, for vectors of ``width``. Return its own width too."""
    settings = files.read_json(f"{folder}/config.json")
    activation_name = str(settings.get("activation_function", "Tanh")).rpartition(".")[2]
    if activation_name not in _ACTIVATIONS:
        raise Refusal("encoder_layer", name=files.name, layer=f"{folder} ({activation_name})")
    file_name = f"{folder}/model.safetensors"
    if not files.inside(file_name).is_file():
        raise Refusal("encoder_lacks_weights", name=files.name, file=file_name)
    try:
        arrays = load_file(files.inside(file_name))
        weights = arrays.pop("linear.weight").astype(np.float32)
    except (SafetensorError, KeyError, TypeError, AttributeError) as error:  # or a type that NumPy lacks
        raise Refusal("encoder_damaged", name=files.name, file=file_name) from error
    bias = arrays.pop("linear.bias", np.zeros(weights.shape[:1])).astype(np.float32)
    if arrays or settings.get("use_residual"):
        raise Refusal("encoder_layer", name=files.name, layer=folder)
    shapes_fit = bias.ndim == 1 and weights.shape == (len(bias), width)
    if not (shapes_fit and np.isfinite(weights).all() and np.isfinite(bias).all()):
        raise Refusal("encoder_damaged", name=files.name, file=file_name)
    activation = _ACTIVATIONS[activation_name]
    return lambda vector: activation(weights @ vector + bias), len(bias)


def load_layers(files: EncoderFiles, width: int) -> tuple[list[Layer], int]:
    """Load the layers that follow the pooling of vectors of ``width``. Return the last one's width too.

    A kind of layer that cannot be applied is refused, since the vectors would be wrong without it.
    """
    layers: list[Layer] = []
    for module in files.later_modules():
        if module.kind == "Normalize":
            layers.append(unit_length)
        elif module.kind == "Dense":
            layer, width = _dense_layer(files, module.folder, width)
            layers.append(layer)
        else:
            raise Refusal("encoder_layer", name=files.name, layer=module.kind)
    return layers, width
