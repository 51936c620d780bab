"""Turning the name of a sentence and its values into text in the reader's language."""

import locale
import os
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any

from rosenblatt.wording import flagless, particles

LANGUAGES = ("en", "ko")
ON_PAGE = "-x-page"  # after a language, as in ko-x-page: the words for ``rosenblatt app``, which has no flags
# The files of sentences. The commonest come first, so that a short run parses few of them.
_PARTS = (
    "results",
    "notes",
    "several_labels",
    "lessons",
    "marks",
    "errors",
    "tagging",
    "report",
    "workbook",
    "pages",
    "serving",
    "app",
)
_QUOTED_CHARACTERS = 40  # longer quotations are cut
_LISTED = 12  # the items of a list that are shown before "and 5 more"
# A field and the Korean particle after it, as in "{0:q}을(를)".
_FIELD_WITH_PARTICLE = re.compile(
    r"\{([^{}:]+):?([^{}]*)\}(" + "|".join(map(re.escape, particles.FORMS)) + ")"
)
# A flag's keyword in Python is its name with underscores, except for the flags listed here.
KEYWORDS = {
    "--epochs": "max_iter",
    "--eta": "eta0",
    "--seed": "random_state",
    "--from": "from_",
    "--hidden": "hidden_layer_sizes",
}
# Flags that take no value, and how each is written in Python.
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
    """Return the templates in ``wording/PART.toml``, each as [English, Korean] under its name."""
    return tomllib.loads(files("rosenblatt.wording").joinpath(f"{part}.toml").read_text("utf-8"))


def _sentence(name: str) -> list[str]:
    """Return the [English, Korean] templates of the named sentence, from whichever file has them."""
    for part in _PARTS:
        if name in sentences(part):
            return sentences(part)[name]
    raise KeyError(name)


def language_of_locale() -> str:
    """Return "ko" if the user's locale is Korean, and otherwise "en"."""
    settings = filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")))
    name = next(settings, None) or locale.getlocale()[0] or ""
    return "ko" if re.match(r"ko(\b|_|rean)", name, re.I) else "en"


def quoted(text: object) -> str:
    """Return a user's text for use in a message: shortened, in quotes, with control characters escaped."""
    text = str(text)
    if len(text) > _QUOTED_CHARACTERS:
        text = text[: _QUOTED_CHARACTERS - 3] + "..."
    return repr(text)


def counted(count: int, noun: str) -> str:
    """Return a count with its English noun: "1 row", "1,200 rows" or "2 classes"."""
    if count == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def without_exponent(text: str) -> str:
    """Return a formatted number in full, as 70,150 for 7.015e+04, unless that would take over 15 zeros."""
    _, _, exponent = text.partition("e")
    if not exponent or abs(int(exponent)) >= 15:
        return text
    sign = "+" if text.startswith("+") else ""
    return format(Decimal(text).normalize(), f"{sign},f")


class Sayable(ABC):
    """A record, such as a message, note or place, that can be turned into text in either language."""

    @abstractmethod
    def in_words(self, say: "Words") -> str:
        """Return the record as text in the language of ``say``."""


class _Flag(str):
    """The name of a flag that a template holds as a field, as in ``{--label}``."""


class Words(Formatter):
    """Turns named templates into sentences in one language. Code names its instance ``say``.

    ``say("start", w, b)`` fills the template named "start" in ``wording/*.toml``. ``lang`` is "en", "ko", or
    None for the locale's. With ``keywords``, flags are written as Python keywords.

    Besides Python's own formats, a template may hold:

    - ``{x:q}``: the value in quotes.
    - ``{xs:list}``, or ``{xs:list5}`` for at most five: quoted items. ``{xs:names}`` leaves them unquoted.
    - ``{n:#row}``: a count with its noun, such as "3 rows".
    - ``{--flag}`` or ``{--flag:value}``: an option. ``{x:flag}`` is an option whose name is a value.
    - ``{x}을(를)``, or another of ``particles.FORMS``: the value with the Korean particle that suits it.

    If ``lang`` ends in ``ON_PAGE``, the text is for the page of ``rosenblatt app``. A template named
    ``page_NAME`` then replaces the template NAME, and flags are removed.
    """

    def __init__(self, lang: str | None, keywords: bool = False) -> None:
        self._on_page = isinstance(lang, str) and lang.endswith(ON_PAGE)
        if lang is None:
            lang = language_of_locale()
        self.lang = lang[:2] if self._on_page else lang
        self._keywords = keywords
        if self.lang not in LANGUAGES:
            raise ValueError(f"lang must be one of 'en', 'ko', not {self.lang!r}.")

    def __call__(self, kind: str, /, *values: Any, **named: Any) -> str:
        return self.vformat(self._template(kind), values, named)

    def _template(self, kind: str) -> str:
        """Return the named template in this instance's language, not yet filled in."""
        if self._on_page and f"page_{kind}" in sentences("app"):
            kind = f"page_{kind}"
        english, korean = _sentence(kind)
        template = english
        if self.lang == "ko":  # the particle moves into the field's format, for ``format_field``
            template = _FIELD_WITH_PARTICLE.sub(r"{\1:\2|\3}", korean)
        if self._on_page:
            return flagless.without_flags(template, self)
        return template

    def get_field(self, field_name: str, args: Any, kwargs: Any) -> Any:
        """Look up a field of a template. A field such as ``{--label}`` stands for that flag."""
        if field_name.startswith("--"):
            return _Flag(field_name), field_name
        return super().get_field(field_name, args, kwargs)

    def format_field(self, value: Any, format_spec: str) -> str:
        """Return the text of one field of a template, allowing the extra formats that ``Words`` lists."""
        own_spec, _, particle = format_spec.rpartition("|")
        if particle in particles.FORMS:
            return particles.attached(self.format_field(value, own_spec), particle)
        if isinstance(value, _Flag):
            return self.flag(value, format_spec)
        if isinstance(value, Sayable):
            return value.in_words(self)
        if format_spec == "flag":
            return self.flag(value) if value.startswith("--") else value
        if format_spec == "q":
            return quoted(value)
        list_spec = re.fullmatch(r"(list|names)(\d*)", format_spec)
        if list_spec:
            style, most = list_spec.groups()
            if style == "list":
                items = [quoted(item) for item in value]
            else:
                items = [self.format_field(item, "") for item in value]
            return self.listed(items, int(most or _LISTED))
        if format_spec.startswith("#"):
            return counted(value, format_spec[1:])
        if format_spec.endswith("g"):
            return without_exponent(format(value, format_spec))
        return format(value, format_spec)

    def listed(self, items: list[str], most: int = _LISTED) -> str:
        """Join items with commas. After ``most`` of them, say only how many more there are."""
        shown = ", ".join(items[:most])
        return shown if len(items) <= most else self("and_more", shown, len(items) - most)

    def flag(self, flag: str, value: str = "") -> str:
        """Return an option as its reader would give it: ``--eta 0.5``, or in Python ``eta0=0.5``."""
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
        if is_number:
            return f"{keyword}={value}"
        return f"{keyword}={value!r}"

    def message(self, record: Sayable) -> str:
        """Return a message, a note or a place as text."""
        return record.in_words(self)

    def notes(self, notes: Iterable[Sayable]) -> list[str]:
        """Return the text of each note."""
        return list(map(self.message, notes))

    def feature(self, name: str, column: str | None) -> str:
        """Translate the part that we add to a column's name to name a feature: a month, weekday or gap."""
        for kind in ("part_gap", "part_months", "part_weekdays"):
            for english, translated in zip(_sentence(kind)[0].split(), self(kind).split()):
                if name == f"{column}: {english}":
                    return f"{column}: {translated}"
        return name

    def plain(self, facts: Any) -> Any:
        """Return a copy of a result in which each message has become text, ready for JSON."""
        if isinstance(facts, dict):
            return {name: self.plain(value) for name, value in facts.items()}
        if isinstance(facts, list):
            return [self.plain(value) if isinstance(value, dict | Sayable) else value for value in facts]
        if isinstance(facts, Sayable):
            return self.message(facts)
        return facts
