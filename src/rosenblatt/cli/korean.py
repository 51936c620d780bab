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
    """Return the Korean for each English text of the help. In both, "{}" stands for a part that varies."""
    return tomllib.loads(files("rosenblatt.wording").joinpath("help.toml").read_text("utf-8"))


def translated(text: str) -> str:
    """Return the Korean for a text, or the text itself if the catalogue lacks it."""
    if text in catalogue():
        return catalogue()[text]
    for english, korean in catalogue().items():
        if "{}" not in english:
            continue
        pattern = "(.*?)".join(map(re.escape, english.split("{}")))
        match = re.fullmatch(pattern, text, re.S)
        if match:
            return korean.format(*map(_translated_part, match.groups()))
    return text


def _translated_part(text: str) -> str:
    """Translate the varying part of a text if it is a sentence. One word is a name or a value, and stays."""
    return translated(text) if " " in text else text


def _widened(text: str) -> str:
    """Return text with a filler after each Hangul letter, so that its length is its width on a terminal."""
    return _WIDE.sub(lambda letter: letter[0] + _FILLER, text)


def _paragraph(text: str) -> str:
    """Return a paragraph of help in Korean, ready to be wrapped. Of examples, only the heading changes."""
    if not text.startswith(_UNWRAPPED):
        on_one_line = " ".join(text.split())
        return _widened(translated(on_one_line))
    heading, _, examples = text.removeprefix(_UNWRAPPED).partition("\n")
    return f"{_UNWRAPPED}{translated(heading)}\n{examples}"


def _remark(text: str) -> str:
    """Return one of Typer's remarks on a flag in Korean. A range such as "x>=1" stays as it is."""
    is_range = "<" in text or ">" in text
    return text if is_range else translated(text)


def _description(text: str) -> str:
    """Return a flag's help in Korean, with the remarks that Typer adds, such as [default: 5; required]."""
    match = re.fullmatch(r"(.*?)  \[(.*)\]", text, re.S)
    if not match:
        return _paragraph(text)
    help_text, remarks = match.groups()
    korean_remarks = "; ".join(map(_remark, remarks.split("; ")))
    return f"{_paragraph(help_text)}  [{_widened(korean_remarks)}]"


def _korean_context(context: Any) -> type:
    """Return a subclass of Typer's context whose help is Korean. Typer does not export its base classes."""

    class Formatter(context.formatter_class):
        """Typer's help formatter, translating each piece of text before it is laid out."""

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
    """Make the help of a Typer command, and of all its subcommands, Korean."""
    command.context_class = _korean_context(command.context_class)
    for child in getattr(command, "commands", {}).values():
        child.short_help = child.help.partition("\n\n")[0]  # or Typer would cut it off in mid-sentence
        _speak_korean(child)


def make_room_for_hangul(stream: Any) -> None:
    """Switch a stream to UTF-8 if it cannot encode Korean, as when redirected on English Windows."""
    if stream.encoding and not "가".encode(stream.encoding, "ignore"):
        stream.reconfigure(encoding="utf-8", errors=stream.errors)


@cache
def parser(app: typer.Typer) -> Any:
    """Return a parser for the app's command line whose help is Korean."""
    command = typer.main.get_command(app)
    _speak_korean(command)
    return command
