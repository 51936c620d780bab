"""Converting records to and from the dicts that a model file stores.

A record's class maps its fields to their types in ``STORED``, and checks their values in ``is_sound``.
"""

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
    """Refuse a model file as malformed unless ``sound`` is true. ``what`` names the part being read."""
    if not sound:
        raise Refusal("malformed", what=what)


def from_the_future(what: str, name: object) -> Refusal:
    """Return the error for a model file that holds a name that only a later release can know.

    ``name`` is the unknown field or kind, and ``what`` is the part of the file that holds it.
    """
    return Refusal("unknown_in_model", what=what, name=name)


def pack_strings(strings: Iterable[str]) -> np.ndarray:
    """Return strings as one array of bytes, which holds their JSON list in UTF-8."""
    text = json.dumps(list(strings), ensure_ascii=False)
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def unpack_strings(array: np.ndarray) -> list[str]:
    """Return the strings that ``pack_strings`` put into an array of bytes."""
    strings = json.loads(array.tobytes().decode("utf-8", "surrogatepass"))
    require(type(strings) is list and all(type(item) is str for item in strings), "names")
    return strings


def plain(value: Any, what: str) -> Any:
    """Return a value as a Python string, number or None, for JSON. ``what`` names the value in an error."""
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, str | int | float | None):
        raise ValueError(f"Cannot save {what} of type {type(value).__name__}. Use text or numbers.")
    return value


@cache
def _record_in(kind: object) -> type | None:
    """Return the record class in a type such as ``list[Record]`` or ``Record | None``, or else None."""
    return next((inner for inner in get_args(kind) if hasattr(inner, "STORED")), None)


def _unpacked_field(value: Any, kind: Any, what: str) -> Any:
    """Return one saved field as a value of the type ``kind``. Refuse a value of any other type."""
    if kind == STRINGS:
        return unpack_strings(value)
    record_class = _record_in(kind)
    if record_class is None:
        require(isinstance(value, kind), what)
        if type(value) is float:
            require(isfinite(value), what)
        if type(value) is bool:  # isinstance takes a bool for an int
            require(kind in (bool, object), what)
        return value
    if get_origin(kind) is list:
        require(type(value) is list, what)
        return [unpack(record_class, item, what) for item in value]
    if value is None:
        return None
    return unpack(record_class, value, what)


def take(saved: dict, types: dict[str, Any], what: str) -> dict[str, Any]:
    """Return the unpacked fields of a saved record, which must be exactly those that ``types`` lists.

    ``types`` maps each field's name to its type. ``what`` names the record in an error.
    """
    require(isinstance(saved, dict), what)
    unknown = saved.keys() - types.keys()
    if unknown:
        raise from_the_future(what, unknown.pop())
    require(saved.keys() == types.keys(), what)
    return {name: _unpacked_field(saved[name], kind, what) for name, kind in types.items()}


def _packed_field(value: Any, kind: object) -> object:
    """Return the value of a field of the type ``kind`` in the form that a model file stores."""
    if kind == STRINGS:
        return pack_strings(value)
    if value is None or not _record_in(kind):
        return value
    if type(value) is list:
        return [pack(record) for record in value]
    return pack(value)


def pack(record: Any) -> dict[str, Any]:
    """Return the fields that a record's class lists in ``STORED``, as a dict for a model file."""
    return {name: _packed_field(getattr(record, name), kind) for name, kind in record.STORED.items()}


def unpack(kind: type[Record], saved: dict, what: str) -> Record:
    """Rebuild a record of the class ``kind`` from the dict that ``pack`` made, and validate the record."""
    record: Any = kind(**take(saved, kind.STORED, what))  # type: ignore[attr-defined]
    require(record.is_sound(), what)
    return record


def kind_named(kinds: dict[str, Record], saved: dict, what: str) -> tuple[Record, dict]:
    """Look up a saved record's field "kind" in ``kinds``. Return that class, and the remaining fields."""
    require(isinstance(saved, dict) and type(saved.get("kind")) is str, what)
    if saved["kind"] not in kinds:
        raise from_the_future(what, saved["kind"])
    return kinds[saved["kind"]], {name: value for name, value in saved.items() if name != "kind"}


class Lazy:
    """A base class whose cached properties are left out of pickles, so that use never changes a pickle."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.__dict__.items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }
