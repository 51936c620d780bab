"""Giving a command the flags that a group of options declares."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from functools import wraps
from typing import Annotated, Any, get_args

import typer

from rosenblatt.options.declaring import declaration, flag_of


def _is_switch(declared: Field) -> bool:
    """True if the option's flag takes no value, and is simply given or not."""
    return declared.type is bool or declaration(declared).sets is not None


def _is_repeated(declared: Field) -> bool:
    """True if the option is a list, to which each use of its flag adds one item."""
    return declared.default == () or Sequence[str] in get_args(declared.type)


def _flag_type(declared: Field) -> Any:
    """Return the type to which Typer converts the flag's text."""
    if _is_switch(declared):
        return bool
    if _is_repeated(declared):
        return list[str] | None
    if declared.type is Any:  # a seed. Python may also give a generator
        return int | None
    is_simple = declared.type in (int, int | None, float, float | None, bool | None)
    if is_simple and not declaration(declared).parse:
        return declared.type
    return str | None


def _flag_name(declared: Field) -> str:
    """Return an option's flag as Typer declares it: "--x", "--no-x" if on by default, or "--x/--no-x"."""
    given_name = declaration(declared).flag
    if given_name:
        return given_name
    flag = flag_of(declared.name)
    negated = f"--no-{flag[2:]}"
    if declared.type == bool | None:
        return f"{flag}/{negated}"
    return negated if declared.default is True else flag


def _parameter(declared: Field) -> inspect.Parameter:
    """Return the parameter from which Typer makes the option's flag."""
    about = declaration(declared)
    names = [name for name in (about.short, _flag_name(declared)) if name]
    flag = typer.Option(
        *names,
        metavar=about.value,
        help=about.help,
        min=about.least,
        max=about.most,
        callback=about.parse,
        rich_help_panel=about.heading,
    )
    default = declared.default
    if _is_switch(declared):
        default = False
    elif _is_repeated(declared):
        default = None
    annotation = Annotated[_flag_type(declared), flag]  # type: ignore[valid-type]
    return inspect.Parameter(
        declared.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _keyword_value(declared: Field, given: Any) -> Any:
    """Return the option's value, given what Typer parsed for its flag."""
    if _is_switch(declared):
        if not given:
            return declared.default
        return declaration(declared).sets or not declared.default
    if _is_repeated(declared):
        return tuple(given) if given else declared.default
    return given


def flags_of(group: Any, own_first: bool = False) -> Callable[[Callable], Callable]:
    """Decorate a command, so that it has a flag for each option of the group that is not for Python alone.

    The command's parameter ``options`` receives them as a dict of keywords. The help lists the group's flags
    before the command's own, or after them if ``own_first``.
    """
    flagged = [declared for declared in fields(group) if declaration(declared).help]

    def decorate(command: Callable) -> Callable:
        @wraps(command)
        def run(**given: Any) -> None:
            options = {
                declared.name: _keyword_value(declared, given.pop(declared.name)) for declared in flagged
            }
            command(**given, options=options)

        parameters = inspect.signature(command).parameters.values()
        own = [one.replace(kind=one.KEYWORD_ONLY) for one in parameters if one.name != "options"]
        added = list(map(_parameter, flagged))
        every = own + added if own_first else added + own
        run.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in every}
        return run

    return decorate
