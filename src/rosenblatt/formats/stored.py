"""Packing records for a model file, and unpacking them. A class lists its fields and types in ``STORED``."""

import json
from collections.abc import Iterable
from functools import cache, cached_property
from math import isfinite
from typing import Any, TypeVar, get_args, get_origin

import numpy as np

from rosenblatt.messages import Refusal

Record = TypeVar("Record")
STRINGS = list[str]  # stored as one array, since the size of a file's metadata is limited


def require(sound: object, what: str) -> None:
    """Refuse the model file as malformed unless ``sound`` is true. ``what`` names the part being read."""
    if not sound:
        raise Refusal("malformed", what=what)


def from_the_future(what: str, name: object) -> Refusal:
    return Refusal("unknown_in_model", what=what, name=name)


def pack_strings(strings: Iterable[str]) -> np.ndarray:
    text = json.dumps(list(strings), ensure_ascii=False)
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def unpack_strings(array: np.ndarray) -> list[str]:
    strings = json.loads(array.tobytes().decode("utf-8", "surrogatepass"))
    require(type(strings) is list and all(type(s) is str for s in strings), "names")
    return strings


def plain(value: Any, what: str) -> Any:
    """Return the value as a Python string, number or None, which JSON gives back unchanged."""
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | None):
        raise ValueError(f"Cannot save {what} of type {type(value).__name__}. Use text or numbers.")
    return value


@cache
def _record_in(kind: object) -> type | None:
    """Return the class of the records that a field holds, for ``list[Record]`` or ``Record | None``."""
    return next((inner for inner in get_args(kind) if hasattr(inner, "STORED")), None)


def take(saved: dict, types: dict[str, Any], what: str) -> dict[str, Any]:
    """Return the saved fields, after checking their types. An unknown field means a later release's file."""
    require(isinstance(saved, dict), what)
    for name in saved.keys() - types.keys():
        raise from_the_future(what, name)
    require(saved.keys() == types.keys(), what)
    fields = {}
    for name, kind in types.items():
        value = saved[name]
        if kind == STRINGS:
            value = unpack_strings(value)
        elif (inner := _record_in(kind)) and get_origin(kind) is list:
            require(type(value) is list, what)
            value = [unpack(inner, item, what) for item in value]
        elif inner:
            value = None if value is None else unpack(inner, value, what)
        else:
            require(isinstance(value, kind) and (type(value) is not float or isfinite(value)), what)
            require(type(value) is not bool or kind in (bool, object), what)
        fields[name] = value
    return fields


def _packed(value: Any, kind: object) -> object:
    if kind == STRINGS:
        return pack_strings(value)
    if value is None or not _record_in(kind):
        return value
    return list(map(pack, value)) if type(value) is list else pack(value)


def pack(record: Any) -> dict[str, Any]:
    return {name: _packed(getattr(record, name), kind) for name, kind in record.STORED.items()}


def unpack(kind: type[Record], saved: dict, what: str) -> Record:
    """Rebuild a record that ``pack`` saved, checking the types of its fields and that it ``is_sound``."""
    record: Any = kind(**take(saved, kind.STORED, what))  # type: ignore[attr-defined]
    require(record.is_sound(), what)
    return record


def kind_named(kinds: dict[str, Record], saved: dict, what: str) -> tuple[Record, dict]:
    """Return the class that a saved record names as its kind, and the record's other fields."""
    require(isinstance(saved, dict) and type(saved.get("kind")) is str, what)
    if saved["kind"] not in kinds:
        raise from_the_future(what, saved["kind"])
    return kinds[saved["kind"]], {name: value for name, value in saved.items() if name != "kind"}


class Lazy:
    """A base class that keeps cached properties out of pickles, so that they do not depend on use."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.__dict__.items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }
