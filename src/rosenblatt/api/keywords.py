"""Keywords that several functions share, each declared once."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, TypedDict, TypeVar, get_args

Function = TypeVar("Function", bound=Callable)
Columns = str | int | Sequence[str | int]


class Reading(TypedDict, total=False):
    """How a file is read. docs/reading.md has each."""

    format: str | None
    encoding: str | None
    separator: str | None
    quotes: bool | None
    sheet: str | int | None
    skip_rows: int | None
    header: bool | None
    keep_all_rows: bool
    decimal: str | None
    date_order: str | None
    missing: Sequence[str] | None
    index_base: int | None


_DEFAULTS = {"keep_all_rows": False}


def spelled_out(function: Function) -> Function:
    """For ``**options: Unpack[...]``: show each in the function's signature, and refuse others."""
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    (shared,) = get_args(rest.annotation)
    added = [
        inspect.Parameter(name, rest.KEYWORD_ONLY, default=_DEFAULTS.get(name), annotation=kind)
        for name, kind in shared.__annotations__.items()
    ]
    signature = signature.replace(parameters=[*own, *added])

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords.keys() - signature.parameters.keys():
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}")
        return function(*arguments, **keywords)

    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked  # type: ignore[return-value]


def for_reading(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in Reading.__annotations__}
