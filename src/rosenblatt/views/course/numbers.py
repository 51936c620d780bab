"""Exact numbers as text."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain
from typing import Any

from rosenblatt.lessons.tracing import Setup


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
        start = (
            chain(*setup.weights, setup.bias)
            if isinstance(setup.bias, tuple)
            else (*setup.weights, setup.bias)
        )
        return cls(chain(*setup.X, start, (setup.rule.eta, setup.rule.min_margin)))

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
        terms = [
            (w, f"x{j}" if abs(w) == 1 else f"{self.term(abs(w))}·x{j}") for j, w in enumerate(weights, 1)
        ]
        text = "".join(f" {'+-'[bool(w < 0)]} {term}" for w, term in [*terms, (bias, self(abs(bias)))] if w)
        return f"{'-' * text.startswith(' -')}{text[3:]} = 0"
