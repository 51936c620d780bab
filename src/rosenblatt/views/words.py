"""The lessons' words in the reader's language, and exact numbers as text."""

import locale
import os
import re
import tomllib
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any

from rosenblatt import rule
from rosenblatt.lessons.tracing import Setup


@cache
def _wording() -> dict[str, list[str]]:
    return tomllib.loads(files("rosenblatt.views").joinpath("words.toml").read_text("utf-8"))


class Words:
    """``say("start", w, b)`` gives the sentence of that name in words.toml."""

    def __init__(self, lang: str | None) -> None:
        if lang is None:
            chosen = filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")))
            lang = (
                "ko"
                if re.match(r"ko(\b|_|rean)", next(chosen, None) or locale.getlocale()[0] or "", re.I)
                else "en"
            )
        rule.check_choice("lang", lang, rule.Language)
        self.lang = lang

    def __call__(self, name: str, *values: Any) -> str:
        return _wording()[name][self.lang == "ko"].format(*values)


def _places(value: Fraction) -> int | None:
    """The decimals that write the value exactly, if any do."""
    rest, counts = value.denominator, [0, 0]
    for n, prime in enumerate((2, 5)):
        while rest % prime == 0:
            rest, counts[n] = rest // prime, counts[n] + 1
    return max(counts) if rest == 1 else None


class Numbers:
    """Writes decimals where the input had them, and else fractions. Nothing is rounded."""

    def __init__(self, given: Iterable[Fraction] = ()) -> None:
        denominators = {value.denominator for value in given}
        self._decimal = bool(denominators - {1})
        self._decimal &= all(_places(Fraction(1, d)) is not None for d in denominators)

    @classmethod
    def of(cls, setup: Setup) -> "Numbers":
        return cls(chain(*setup.X, setup.weights, (setup.bias, setup.rule.eta)))

    def __call__(self, value: Any) -> str:
        if isinstance(value, tuple | list):
            return f"({', '.join(map(self, value))})"
        if isinstance(value, float):
            return f"{value + 0:.6g}"
        if not (self._decimal and (places := _places(Fraction(value)))):
            return str(value)
        whole, part = divmod(int(abs(value) * 10**places), 10**places)
        return f"{'-' * (value < 0)}{whole}.{part:0{places}}"

    def term(self, value: Any) -> str:
        text = self(value)
        return f"({text})" if value < 0 or "/" in text else text

    def equation(self, weights: Sequence, bias: Any) -> str:
        """Such as 2·x1 - x2 + 1 = 0."""
        terms = [(w, f"{self.term(abs(w))}·" * (abs(w) != 1) + f"x{j}") for j, w in enumerate(weights, 1)]
        text = "".join(f" {'+-'[bool(w < 0)]} {term}" for w, term in [*terms, (bias, self(abs(bias)))] if w)
        return f"{'-' * text.startswith(' -')}{text[3:]} = 0"
