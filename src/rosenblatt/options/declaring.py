"""Declaring an option as a dataclass field, and making keywords and docstrings from such fields."""

import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import MISSING, Field, dataclass, field, fields
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from rosenblatt.wording.words import KEYWORDS, Words

Group = TypeVar("Group")
Documented = TypeVar("Documented")
Returned = TypeVar("Returned")
Keywords = ParamSpec("Keywords")

_PLACEHOLDER = "{parameters}"
_DOCSTRING_WIDTH = 96
_FLAG_OF_KEYWORD = {keyword: flag for flag, keyword in KEYWORDS.items()} | {"class_weight": "--balanced"}


@dataclass(frozen=True)
class Option:
    """What an option has besides the name, the type and the default of its field."""

    help: str | None  # for the flag. None if only Python has the option
    python: str | None = None  # the help for Python, where that of the flag would not serve
    value: str | None = None  # how the flag's help shows its value, such as COL
    heading: str | None = None  # the section of ``--help`` that lists the flag
    flag: str | None = None  # the flag's name, where the keyword does not give it
    short: str | None = None  # a second name of the flag, such as -o
    least: float | None = None
    most: float | None = None
    sets: object = None  # makes the flag a switch, which gives the option this value
    parse: Callable[[Any], Any] | None = None  # turns the flag's text into the option's value


def option(default: Any, help: str | None = None, **details: Any) -> Any:
    """Return the dataclass field that declares an option. ``details`` are further fields of ``Option``."""
    return field(default=default, metadata={"option": Option(help, **details)})


def described(python: str) -> dict[str, Option]:
    """Return the metadata for the field of a parameter that has no flag, such as the data."""
    return {"option": Option(None, python)}


def declaration(declared: Field) -> Option:
    """Return the ``Option`` that ``option`` or ``described`` attached to a field."""
    return declared.metadata["option"]


def flag_of(keyword: str) -> str:
    """Return the command's flag for a keyword: --epochs for max_iter, and --half-life for half_life."""
    return _FLAG_OF_KEYWORD.get(keyword, "--" + keyword.replace("_", "-"))


def part_of(options: object, group: Callable[..., Group], **others: Any) -> Group:
    """Return an instance of ``group``, with the values of those of its fields that ``options`` has."""
    names = [declared.name for declared in fields(group) if hasattr(options, declared.name)]  # type: ignore[arg-type]
    shared = {name: getattr(options, name) for name in names}
    return group(**(shared | others))


def _python_help(declared: Field) -> str:
    """Return an option's help as a Python user needs it, with keywords in place of flags."""
    about = declaration(declared)
    if about.python:
        return about.python
    text = str(about.help).replace(" May be repeated.", " A list names several.")
    as_keyword = Words("en", keywords=True).flag
    return re.sub(r"--[a-z-]+", lambda flag: as_keyword(flag[0]), text)


def _parameter_entry(declared: Field) -> str:
    """Return one entry of a NumPy-style "Parameters" section."""
    kind = re.sub(r"\b[a-z_.]+\.", "", inspect.formatannotation(declared.type))
    heading = f"{declared.name} : {kind}"
    if declared.default is not MISSING:
        heading += f", default={declared.default!r}"
    text = textwrap.fill(_python_help(declared), _DOCSTRING_WIDTH)
    return f"{heading}\n{textwrap.indent(text, '    ')}"


def _with_parameters(docstring: str | None, group: Any) -> str:
    """Return the docstring with its placeholder replaced by an entry for each field of the group."""
    in_signature_order = sorted(fields(group), key=lambda declared: declared.kw_only is True)
    entries = "\n".join(map(_parameter_entry, in_signature_order))
    return inspect.cleandoc(docstring or "").replace(_PLACEHOLDER, entries)


def lists_parameters(estimator: type[Documented]) -> type[Documented]:
    """Decorate a dataclass of options, so that ``{parameters}`` in its docstring lists them."""
    estimator.__doc__ = _with_parameters(estimator.__doc__, estimator)
    return estimator


def takes(
    group: Callable[Keywords, Group],
) -> Callable[[Callable[[Group], Returned]], Callable[Keywords, Returned]]:
    """Decorate a function of one group of options, so that callers give each option as an argument.

    The options appear in the function's signature, and in place of ``{parameters}`` in its docstring.
    """

    def decorate(function: Callable[[Group], Returned]) -> Callable[Keywords, Returned]:
        returned = inspect.signature(function).return_annotation
        signature = inspect.signature(group).replace(return_annotation=returned)

        @wraps(function)
        def with_keywords(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Returned:
            try:
                signature.bind(*arguments, **keywords)
            except TypeError as error:  # the group's own error would name a class that users never see
                raise TypeError(f"{function.__name__}() {error}") from None
            return function(group(*arguments, **keywords))

        with_keywords.__signature__ = signature  # type: ignore[attr-defined]
        with_keywords.__doc__ = _with_parameters(function.__doc__, group)
        return with_keywords

    return decorate
