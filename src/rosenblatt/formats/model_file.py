"""The model file: one safetensors file that holds a tree of settings and arrays. See docs/model-file.md."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import safetensors.numpy

from rosenblatt.formats.files import replacing

VERSION = 1
_KEY = "rosenblatt"
_HEADER_BYTES = 100_000_000  # safetensors' own limit


def _split(node: Any, path: str, arrays: dict[str, np.ndarray]) -> Any:
    """The tree as JSON, with each array moved to ``arrays`` and named in its place."""
    if isinstance(node, np.ndarray):
        arrays[path] = np.ascontiguousarray(node)  # safetensors scrambles any other order
        return {"$array": path}
    if isinstance(node, dict):
        return {key: _split(value, f"{path}.{key}".lstrip("."), arrays) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_split(value, f"{path}.{n}", arrays) for n, value in enumerate(node)]
    return node.item() if isinstance(node, np.generic) else node


def _checksum(header: dict, arrays: dict[str, np.ndarray]) -> str:
    layout = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    digest = hashlib.sha256(json.dumps([header, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].astype(arrays[name].dtype.newbyteorder("<"), copy=False).ravel().data)
    return digest.hexdigest()


def pack_strings(strings: Any) -> np.ndarray:
    """Many strings as one array, since the metadata's size is limited."""
    return np.frombuffer(
        json.dumps(list(strings), ensure_ascii=False).encode("utf-8", "surrogatepass"), np.uint8
    )


def unpack_strings(array: np.ndarray) -> list[str]:
    strings = json.loads(array.tobytes().decode("utf-8", "surrogatepass"))
    require(type(strings) is list and all(type(s) is str for s in strings), "a list of names")
    return strings


def require(sound: Any, what: str) -> None:
    """Refuse a part of a file that is being unpacked."""
    if not sound:
        raise ValueError(f"{what} is malformed")


def write(path: str | os.PathLike, kind: str, content: dict) -> None:
    arrays: dict[str, np.ndarray] = {}
    header = {"format_version": VERSION, "kind": kind, "content": _split(content, "", arrays)}
    text = json.dumps({**header, "checksum": _checksum(header, arrays)}, separators=(",", ":"))
    with replacing(path) as file:
        file.write(safetensors.numpy.save(arrays, {_KEY: text}))


def _header(data: bytes) -> dict:
    if data[8:9] != b"{":
        if data[:1] == b"\x80" and data[1:2] in b"\2\3\4\5":
            raise ValueError("it is a pickle, which could run code and is never loaded. Use rosenblatt.save")
        raise ValueError("it is not a model file" if len(data) > 8 else "it is empty or cut off")
    end = 8 + int.from_bytes(data[:8], "little")
    if end > min(len(data), _HEADER_BYTES):
        raise ValueError("it is cut off or damaged")
    try:
        outer = json.loads(data[8:end])
        text = outer.get("__metadata__", {}).get(_KEY)
        header = json.loads(text) if text else None
        size = max(
            (entry["data_offsets"][1] for name, entry in outer.items() if name != "__metadata__"), default=0
        )
        missing = end + size - len(data)
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, RecursionError):
        raise ValueError("its header is damaged") from None
    if not isinstance(header, dict) or type(header.get("format_version")) is not int:
        raise ValueError("it is damaged, or a safetensors file from another program")
    if header["format_version"] > VERSION:
        raise ValueError(
            f"it has format version {header['format_version']}, newer than the {VERSION} that this "
            "release reads. Upgrade rosenblatt"
        )
    if missing > 0:
        raise ValueError(f"it is cut off: {missing:,} bytes are missing")
    return header


@contextmanager
def reading(path: str | os.PathLike) -> Iterator[tuple[str, dict]]:
    """A file's kind and content. Whatever goes wrong while unpacking them becomes one ValueError."""
    with open(path, "rb") as file:
        data = file.read(9)
        data += file.read() if data[8:] == b"{" else b""
    try:
        header = _header(data)
        try:
            arrays = safetensors.numpy.load(data)
        except safetensors.SafetensorError as error:
            raise ValueError(f"it is damaged ({error})") from None
        del data
        if header.pop("checksum", None) != _checksum(header, arrays):
            raise ValueError("it is damaged: its checksum does not match")

        def join(node: dict) -> Any:
            return np.require(arrays[node["$array"]], None, ("W", "A")) if "$array" in node else node

        yield header["kind"], json.loads(json.dumps(header["content"]), object_hook=join)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = str(error).rstrip(".") if isinstance(error, ValueError) else f"it is damaged ({error!r})"
        raise ValueError(f"Cannot load {os.fspath(path)}: {cause}.") from None
