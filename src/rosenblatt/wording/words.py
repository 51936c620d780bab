"""Turning the name of a sentence and its values into text in the reader's language."""

import locale
import os
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any

from rosenblatt.wording import flagless

LANGUAGES = ("en", "ko")
ON_PAGE = "-x-page"  # after a language, as in ko-x-page: the words for ``rosenblatt app``, which has no flags
# The files of sentences. The commonest come first, so that a short run parses few of them.
_PARTS = ("results", "notes", "lessons", "marks", "errors", "tagging", "report", "pages", "serving", "app")
_QUOTED_CHARACTERS = 40
_LISTED = 12
# In Python a flag is a keyword with underscores, but for these.
KEYWORDS = {
    "--epochs": "max_iter",
    "--eta": "eta0",
    "--seed": "random_state",
    "--from": "from_",
    "--hidden": "hidden_layer_sizes",
}
_SWITCHES = {
    "--balanced": "class_weight='balanced'",
    "--force": "force=True",
    "--header": "header=True",
    "--keep-all-rows": "keep_all_rows=True",
    "--match-case": "match_case=True",
    "--quotes": "quotes=True",
    "--resume": "resume=True",
}


@cache
def sentences(part: str) -> dict[str, list[str]]:
    return tomllib.loads(files("rosenblatt.wording").joinpath(f"{part}.toml").read_text("utf-8"))


def _sentence(name: str) -> list[str]:
    for part in _PARTS:
        if name in sentences(part):
            return sentences(part)[name]
    raise KeyError(name)


def language_of_locale() -> str:
    chosen = filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")))
    name = next(chosen, None) or locale.getlocale()[0] or ""
    return "ko" if re.match(r"ko(\b|_|rean)", name, re.I) else "en"


def quoted(text: object) -> str:
    """A user's text inside a message: short, in quotes, and with control characters spelled out."""
    text = str(text)
    return repr(text if len(text) <= _QUOTED_CHARACTERS else text[: _QUOTED_CHARACTERS - 3] + "...")


def counted(count: int, noun: str) -> str:
    """'1 row', '1,200 rows' or '2 classes'."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}es" if noun.endswith("s") else f"{count:,} {noun}s"


class Sayable(ABC):
    """A record that can put itself into words."""

    @abstractmethod
    def in_words(self, say: "Words") -> str: ...


class _Flag(str):
    pass


class Words(Formatter):
    """``say("start", w, b)`` gives the sentence of that name, filled in.

    Beyond Python's own formats, a sentence may hold ``{x:q}`` to quote, ``{xs:list}`` or ``{xs:list5}`` for
    quoted items, ``{xs:names}`` for bare ones, ``{n:#row}`` for a count, and ``{--flag}`` or
    ``{--flag:value}`` for an option, which with ``keywords`` is written as Python takes it. On the page of
    ``rosenblatt app`` a sentence gives way to one named ``page_`` and its name, or else loses its flags.
    """

    def __init__(self, lang: str | None, keywords: bool = False) -> None:
        self._on_page = isinstance(lang, str) and lang.endswith(ON_PAGE)
        self.lang = language_of_locale() if lang is None else lang[:2] if self._on_page else lang
        self._keywords = keywords
        if self.lang not in LANGUAGES:
            raise ValueError(f"lang must be one of 'en', 'ko', not {self.lang!r}.")

    def __call__(self, kind: str, /, *values: Any, **named: Any) -> str:
        return self.vformat(self._template(kind), values, named)

    def _template(self, kind: str) -> str:
        if self._on_page and f"page_{kind}" in sentences("app"):
            kind = f"page_{kind}"
        english, korean = _sentence(kind)
        template = korean if self.lang == "ko" else english
        return flagless.rewritten(template, self) if self._on_page else template

    def get_field(self, field_name: str, args: Any, kwargs: Any) -> Any:
        if field_name.startswith("--"):
            return _Flag(field_name), field_name
        return super().get_field(field_name, args, kwargs)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, _Flag):
            return self.flag(value, format_spec)
        if isinstance(value, Sayable):
            return value.in_words(self)
        if format_spec == "flag":
            return self.flag(value) if value.startswith("--") else value
        if format_spec == "q":
            return quoted(value)
        if found := re.fullmatch(r"(list|names)(\d*)", format_spec):
            items = [quoted(item) if found[1] == "list" else self.format_field(item, "") for item in value]
            return self.listed(items, int(found[2] or _LISTED))
        if format_spec.startswith("#"):
            return counted(value, format_spec[1:])
        return format(value, format_spec)

    def listed(self, items: list[str], most: int = _LISTED) -> str:
        shown = ", ".join(items[:most])
        return shown if len(items) <= most else self("and_more", shown, len(items) - most)

    def flag(self, flag: str, value: str = "") -> str:
        if self._on_page:
            return flagless.name_of(flag)
        if not self._keywords:
            return f"{flag} {value}".rstrip()
        if flag in _SWITCHES:
            return _SWITCHES[flag]
        keyword = KEYWORDS.get(flag, flag[2:].replace("-", "_"))
        if keyword.startswith("no_"):
            return f"{keyword[3:]}=False"
        if not value:
            return keyword
        is_number = re.fullmatch(r"\d+(\.\d+)?", value)
        return f"{keyword}={value if is_number else repr(value)}"

    def message(self, record: Sayable) -> str:
        """Return a message, a note or a place in words."""
        return record.in_words(self)

    def notes(self, notes: Iterable[Sayable]) -> list[str]:
        return list(map(self.message, notes))

    def feature(self, name: str, column: str | None) -> str:
        """A feature's name, with the month, weekday or gap that we added to it in the reader's language."""
        for kind in ("part_gap", "part_months", "part_weekdays"):
            for english, own in zip(_sentence(kind)[0].split(), self(kind).split()):
                if name == f"{column}: {english}":
                    return f"{column}: {own}"
        return name

    def plain(self, facts: Any) -> Any:
        """Facts for JSON, with their messages in words."""
        if isinstance(facts, dict):
            return {name: self.plain(value) for name, value in facts.items()}
        if isinstance(facts, list):
            return [self.plain(value) if isinstance(value, dict | Sayable) else value for value in facts]
        return self.message(facts) if isinstance(facts, Sayable) else facts
