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

VERSION = 4
_SCALARS = {str, int, float, bool, type(None)}
_KEY = "rosenblatt"  # our entry in the safetensors metadata
_LENGTH_BYTES = 8  # a safetensors file opens with the length of its JSON header
_START = b'{"__metadata__":{"rosenblatt"'  # how that header begins in a model file
_HEADER_BYTES = 100_000_000  # safetensors' own limit


class Saved(NamedTuple):
    """A model file's contents: the kind of object, its tree of settings and arrays, and the version."""

    kind: str
    content: dict
    version: int


def _move_arrays_out(node: object, path: str, arrays: dict[str, np.ndarray]) -> object:
    """Return a tree of dicts and lists as plain JSON values, moving its arrays into ``arrays``.

    Each array is stored under its dotted ``path`` in the tree, and ``{"$array": path}`` takes its place.
    """
    if isinstance(node, np.ndarray):
        arrays[path] = np.ascontiguousarray(node)  # safetensors scrambles any other order
        return {"$array": path}
    if isinstance(node, dict):
        entries = dict(node)
        for key, value in node.items():
            if type(value) not in _SCALARS:
                entries[key] = _move_arrays_out(value, f"{path}.{key}".lstrip("."), arrays)
        return entries
    if isinstance(node, list | tuple):
        return [_move_arrays_out(value, f"{path}.{n}", arrays) for n, value in enumerate(node)]
    if isinstance(node, np.generic):
        return node.item()
    return node


def _checksum(header: dict, arrays: dict[str, np.ndarray]) -> str:
    """Return the SHA-256 of a model file's header and arrays, which is equal on every platform."""
    layout = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    digest = hashlib.sha256(json.dumps([header, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        array = arrays[name]
        little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
        digest.update(little_endian.ravel().data)
    return digest.hexdigest()


def check_replaceable(path: str | os.PathLike | None) -> None:
    """Refuse to write a model over a file that is neither empty nor a model."""
    if path is None or not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        start = file.read(_LENGTH_BYTES + len(_START))
    is_model = len(start) > _LENGTH_BYTES and _START.startswith(start[_LENGTH_BYTES:])
    if start and not is_model:
        raise Refusal("overwrites_other_file", file=os.fspath(path))


def write(path: str | os.PathLike, kind: str, content: dict, version: int = VERSION) -> None:
    """Write ``content``, a tree of settings and arrays, as a model file. ``kind`` says what it describes."""
    arrays: dict[str, np.ndarray] = {}
    header = {"format_version": version, "kind": kind, "content": _move_arrays_out(content, "", arrays)}
    text = json.dumps({**header, "checksum": _checksum(header, arrays)}, separators=(",", ":"))
    check_replaceable(path)
    with replacing(path) as file:
        file.write(safetensors.numpy.save(arrays, {_KEY: text}))


def _check_start(start: bytes) -> None:
    """Refuse a file whose first nine bytes are not those of a safetensors file."""
    if start[_LENGTH_BYTES:] == b"{":
        return
    if start[:1] == b"\x80" and start[1:2] in b"\2\3\4\5":  # pickle's mark, and its protocol
        raise Refusal("is_pickle")
    if len(start) > _LENGTH_BYTES:
        raise Refusal("no_model_file")
    raise Refusal("empty_model_file")


def _header(data: bytes) -> dict:
    """Return our header from a model file's bytes. Refuse a foreign, newer, damaged or cut-off file."""
    _check_start(data[: _LENGTH_BYTES + 1])
    end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")
    if end > min(len(data), _HEADER_BYTES):
        raise Refusal("cut_or_damaged")
    try:
        outer = json.loads(data[_LENGTH_BYTES:end])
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
    """Read and verify a model file, and yield its contents.

    Any failure, including one while the caller unpacks the contents inside the ``with`` block, becomes a
    ``Refusal`` that names the file.
    """
    with open(path, "rb") as file:
        data = file.read(_LENGTH_BYTES + 1)
        if data[_LENGTH_BYTES:] == b"{":  # any other file is refused, and may be large
            data += file.read()
    try:
        header = _header(data)
        try:
            arrays = safetensors.numpy.load(data)
        except safetensors.SafetensorError as error:
            raise Refusal("damaged", cause=str(error)) from None
        del data
        if header.pop("checksum", None) != _checksum(header, arrays):
            raise Refusal("bad_checksum")

        def put_array_back(node: dict) -> np.ndarray | dict:
            if "$array" not in node:
                return node
            return np.require(arrays[node["$array"]], requirements=("WRITEABLE", "ALIGNED"))

        content = json.loads(json.dumps(header["content"]), object_hook=put_array_back)
        yield Saved(header["kind"], content, header["format_version"])
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = error.message if isinstance(error, Refusal) else Message("damaged", cause=repr(error))
        raise Refusal("cannot_load", file=os.fspath(path), cause=cause) from None
