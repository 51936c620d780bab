"""Help and usage errors in Korean. Typer writes them in English, and ``wording/help.toml`` translates that.

This module is imported only when the language is Korean.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

import typer

_WIDE = re.compile("[가-힣]")
_FILLER = "\ue000"  # follows each wide letter while lines are wrapped, so that the letter counts as two
_UNWRAPPED = "\b\n"  # begins a paragraph of examples


@cache
def catalogue() -> dict[str, str]:
    return tomllib.loads(files("rosenblatt.wording").joinpath("help.toml").read_text("utf-8"))


def translated(text: str) -> str:
    """Return the Korean for a text, or the text itself if the catalogue lacks it."""
    if text in catalogue():
        return catalogue()[text]
    for english, korean in catalogue().items():
        pattern = "(.*?)".join(map(re.escape, english.split("{}"))) if "{}" in english else None
        if pattern and (found := re.fullmatch(pattern, text, re.S)):
            return korean.format(*map(_translated_part, found.groups()))
    return text


def _translated_part(text: str) -> str:
    """A part may be a sentence, such as an error's cause. A single word is a name or a value, and stays."""
    return translated(text) if " " in text else text


def _paragraph(text: str) -> str:
    if not text.startswith(_UNWRAPPED):
        return _widened(translated(" ".join(text.split())))
    heading, _, examples = text.removeprefix(_UNWRAPPED).partition("\n")
    return f"{_UNWRAPPED}{translated(heading)}\n{examples}"


def _widened(text: str) -> str:
    return _WIDE.sub(lambda found: found[0] + _FILLER, text)


def _description(text: str) -> str:
    """Typer ends a flag's help with remarks, such as [default: 5; required]."""
    found = re.fullmatch(r"(.*?)  \[(.*)\]", text, re.S)
    if not found:
        return _paragraph(text)
    remarks = (remark if re.search("[<>]", remark) else translated(remark) for remark in found[2].split("; "))
    return f"{_paragraph(found[1])}  [{_widened('; '.join(remarks))}]"


def _korean_context(context: Any) -> type:
    """Return a subclass of Typer's context whose help is Korean. Typer does not export its base classes."""

    class Formatter(context.formatter_class):
        def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
            super().write_usage(prog, args, _widened(translated("Usage:")) + " ")

        def write_heading(self, heading: str) -> None:
            super().write_heading(translated(heading))

        def write_text(self, text: str) -> None:
            super().write_text("\n\n".join(map(_paragraph, text.split("\n\n"))))

        def write_dl(self, rows: Iterable[tuple[str, str]], *sizes: int) -> None:
            super().write_dl([(name, _description(text)) for name, text in rows], *sizes)

        def getvalue(self) -> str:
            return str(super().getvalue()).replace(_FILLER, "")

    return type("KoreanContext", (context,), {"formatter_class": Formatter})


def _speak_korean(command: Any) -> None:
    command.context_class = _korean_context(command.context_class)
    for child in getattr(command, "commands", {}).values():
        child.short_help = child.help.partition("\n\n")[0]  # or Typer would cut it off in mid-sentence
        _speak_korean(child)


@cache
def parser(app: typer.Typer) -> Any:
    command = typer.main.get_command(app)
    _speak_korean(command)
    return command
