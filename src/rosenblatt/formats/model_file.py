"""The model file: one safetensors file that holds a tree of settings and arrays. See docs/model-file.md."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from rosenblatt.formats.writers.destinations import replacing
from rosenblatt.messages import Message, Refusal

VERSION = 3
_SCALARS = {str, int, float, bool, type(None)}
_KEY = "rosenblatt"
_START = b'{"__metadata__":{"rosenblatt"'  # after the eight bytes of the header's length
_HEADER_BYTES = 100_000_000  # safetensors' own limit


class Saved(NamedTuple):
    kind: str
    content: dict
    version: int


def _split(node: object, path: str, arrays: dict[str, np.ndarray]) -> object:
    """Return a tree of settings as JSON values. Each array is moved to ``arrays``, and leaves its name."""
    if isinstance(node, np.ndarray):
        arrays[path] = np.ascontiguousarray(node)  # safetensors scrambles any other order
        return {"$array": path}
    if isinstance(node, dict):
        return {
            key: value if type(value) in _SCALARS else _split(value, f"{path}.{key}".lstrip("."), arrays)
            for key, value in node.items()
        }
    if isinstance(node, list | tuple):
        return [_split(value, f"{path}.{n}", arrays) for n, value in enumerate(node)]
    return node.item() if isinstance(node, np.generic) else node


def _checksum(header: dict, arrays: dict[str, np.ndarray]) -> str:
    layout = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    digest = hashlib.sha256(json.dumps([header, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].astype(arrays[name].dtype.newbyteorder("<"), copy=False).ravel().data)
    return digest.hexdigest()


def check_replaceable(path: str | os.PathLike | None) -> None:
    """Refuse to write a model over a file that is neither empty nor a model."""
    if path is not None and os.path.isfile(path):
        with open(path, "rb") as file:
            start = file.read(len(_START) + 8)
        if start and not (len(start) > 8 and _START.startswith(start[8:])):
            raise Refusal("overwrites_other_file", file=os.fspath(path))


def write(path: str | os.PathLike, kind: str, content: dict, version: int = VERSION) -> None:
    arrays: dict[str, np.ndarray] = {}
    header = {"format_version": version, "kind": kind, "content": _split(content, "", arrays)}
    text = json.dumps({**header, "checksum": _checksum(header, arrays)}, separators=(",", ":"))
    check_replaceable(path)
    with replacing(path) as file:
        file.write(safetensors.numpy.save(arrays, {_KEY: text}))


def _header(data: bytes) -> dict:
    if data[8:9] != b"{":
        if data[:1] == b"\x80" and data[1:2] in b"\2\3\4\5":
            raise Refusal("is_pickle")
        raise Refusal("no_model_file" if len(data) > 8 else "empty_model_file")
    end = 8 + int.from_bytes(data[:8], "little")
    if end > min(len(data), _HEADER_BYTES):
        raise Refusal("cut_or_damaged")
    try:
        outer = json.loads(data[8:end])
        text = outer.get("__metadata__", {}).get(_KEY)
        header = json.loads(text) if text else None
        array_ends = [entry["data_offsets"][1] for name, entry in outer.items() if name != "__metadata__"]
        missing = end + max(array_ends, default=0) - len(data)
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, RecursionError):
        raise Refusal("bad_header") from None
    if not isinstance(header, dict) or type(header.get("format_version")) is not int:
        raise Refusal("foreign_model_file")
    if header["format_version"] > VERSION:
        raise Refusal("newer_version", version=header["format_version"], known=VERSION)
    if missing > 0:
        raise Refusal("cut_off", bytes=missing)
    return header


@contextmanager
def reading(path: str | os.PathLike) -> Iterator[Saved]:
    """Open a model file. Any failure, here or while the caller unpacks it, becomes one clear refusal."""
    with open(path, "rb") as file:
        data = file.read(9)
        data += file.read() if data[8:] == b"{" else b""
    try:
        header = _header(data)
        try:
            arrays = safetensors.numpy.load(data)
        except safetensors.SafetensorError as error:
            raise Refusal("damaged", cause=str(error)) from None
        del data
        if header.pop("checksum", None) != _checksum(header, arrays):
            raise Refusal("bad_checksum")

        def join(node: dict) -> np.ndarray | dict:
            return np.require(arrays[node["$array"]], None, ("W", "A")) if "$array" in node else node

        content = json.loads(json.dumps(header["content"]), object_hook=join)
        yield Saved(header["kind"], content, header["format_version"])
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = error.message if isinstance(error, Refusal) else Message("damaged", cause=repr(error))
        raise Refusal("cannot_load", file=os.fspath(path), cause=cause) from None
